//! `promise`.

use reeve_plugin::Result;
use reeve_plugin::rules::Turn;

const QUOTED_CHARACTERS: usize = 200;
/// The model is about to act.
const INTENTIONS: &str = "i'll|i will|i'm going to|i am going to|i'm about to|let me|let's|i need to|i still need to|\
    i now need to|we'll now|we will now|i'm now going to|i am now going to";
/// After an intention, these leave nothing to do.
const NO_WORK: &str =
    "know|not|never|leave|stop|wait for you|keep that|keep this|keep it in mind|be |need |defer|remember|avoid";
/// An offer, a condition or a request puts the next move with the user.
const FOR_THE_USER: &str = "if |once you|when you|whenever|unless |after you|should you|would you|let me know|please |\
    say the word|tell me|your approval|your go-ahead|next time|in future|in the future|from now on|going forward|\
    如果|若|如需|如有|需要的话|是否|请|确认后|等你|等您|以后|下次|今后|随时|建议|你可以|您可以|不会|不再";
const CHINESE_INTENTIONS: &str = "接下来我|接下来，我|下面我|现在我来|现在我将|现在我要|现在让我|现在开始|让我|我将|我会|我来|我先|\
    我这就|我马上|我现在就|我现在来|我现在去|我接下来|我要|我需要|我还需要|我准备|下一步我|下一步，我|然后我|我继续|接下来将|接下来开始";

pub fn promise(turn: &Turn, (): ()) -> Result<Option<String>> {
    let announcement = announcement(&turn.answer).filter(|_| !crate::may_stop_early(turn));
    Ok(announcement.map(|sentence| {
        let quoted: String = sentence.chars().take(QUOTED_CHARACTERS).collect();
        format!("The answer ends by announcing more work: \"{quoted}\"\nDo that now, or say why it cannot be done.")
    }))
}

/// The last sentence, or the one that leads into a final list, if that announces work.
fn announcement(answer: &str) -> Option<&str> {
    let lines: Vec<&str> = answer.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let last = *lines.last()?;
    if last.starts_with(['>', '|'])
        || last.ends_with("```")
        || last.trim_end_matches(['*', '_', ')', '）']).ends_with(['?', '？'])
    {
        return None;
    }
    let lead =
        lines.iter().rfind(|line| !is_item(line)).filter(|lead| lead.trim_end_matches('*').ends_with([':', '：']));
    [Some(last), lead.copied()].into_iter().flatten().map(last_sentence).find(|sentence| is_promise(sentence))
}

fn is_item(line: &str) -> bool {
    let after_number = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    line.starts_with("- ")
        || line.starts_with("* ")
        || (after_number != line && after_number.starts_with(['.', ')', '、']))
}

fn last_sentence(line: &str) -> &str {
    let body = line.trim_end_matches(['.', '!', '。', '！', '…', ' ']);
    let ends = [". ", "! ", "? ", "。", "！", "？"].map(|end| body.rfind(end).map(|at| at + end.len()));
    &line[ends.into_iter().flatten().max().unwrap_or(0)..]
}

fn is_promise(sentence: &str) -> bool {
    let sentence = sentence.to_lowercase().replace('’', "'");
    // Quoted words are not the model's own.
    let own: String = sentence.split(['"', '`', '“', '”']).step_by(2).collect();
    let starts_a_word = |at: usize| !own[..at].ends_with(|before: char| before.is_ascii_alphabetic());
    if FOR_THE_USER
        .split('|')
        .any(|phrase| own.match_indices(phrase).any(|(at, _)| !phrase.is_ascii() || starts_a_word(at)))
    {
        return false;
    }
    let leads_to_work = |(at, phrase): (usize, &str)| {
        let rest = own[at + phrase.len()..].strip_prefix(' ');
        starts_a_word(at) && rest.is_some_and(|rest| !NO_WORK.split('|').any(|idle| rest.starts_with(idle)))
    };
    // Chinese has no tense, so only what follows the last mark of a finished action counts.
    let chinese = own.rsplit(['已', '了']).next().filter(|rest| *rest == own || rest.contains('，'));
    INTENTIONS.split('|').flat_map(|phrase| own.match_indices(phrase)).any(leads_to_work)
        || chinese.is_some_and(|text| CHINESE_INTENTIONS.split('|').any(|phrase| text.contains(phrase)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ending_that_announces_work_is_a_promise() {
        for answer in [
            "The parser is fixed. Now I'll run the tests.",
            "Let me check the other callers:",
            "Next, I will update main.rs...",
            "I’m going to verify the diff.",
            "**Now let's add the flag.**",
            "I'll do the rest:\n\n1. Add the test\n2. Run it",
            "解析器已修复。接下来我将运行测试。",
            "解析器已修复，现在我来运行测试。",
            "让我看看其他调用方：",
        ] {
            assert!(announcement(answer).is_some(), "{answer}");
        }
    }

    #[test]
    fn a_question_an_offer_or_a_report_is_not() {
        for answer in [
            "",
            "I'll run the tests. They pass.",
            "Shall I go on? I'll update the docs next, okay?",
            "Done. Let me know if you want more.",
            "If you like, I'll add a test.",
            "I'll leave the migration to you.",
            "The comment says \"I'll fix this later\".",
            "I'll show it:\n```\nlet me = 1;\n```",
            "Changes:\n- Fixed the parser\n- The API will now reject that",
            "测试已通过。需要我继续吗？",
            "如果需要，我会补充测试。",
            "我先修复了解析器，然后我运行了测试。",
            "我将超时改成了十秒。",
        ] {
            assert_eq!(announcement(answer), None, "{answer}");
        }
    }
}
