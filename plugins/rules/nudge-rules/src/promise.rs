//! `promise`.

use reeve_plugin::rules::Turn;
use reeve_plugin::{Result, serde_json};

use crate::{chinese, english};

const QUOTED_CHARACTERS: usize = 200;
/// These only fill the time until the work that was announced before them.
const FILLERS: [&str; 8] = ["one moment", "one sec", "stand by", "hang on", "please wait", "稍等", "请稍等", "请稍候"];

pub fn promise(turn: &Turn, (): ()) -> Result<Option<String>> {
    let announcement = announcement(&turn.answer).filter(|_| !crate::may_stop_early(turn));
    Ok(announcement.map(|sentence| {
        let quoted: String = sentence.chars().take(QUOTED_CHARACTERS).collect();
        format!(
            "The answer ends by announcing more work: \"{quoted}\"\nIf that is part of the task, do it now. If not, say so."
        )
    }))
}

/// The last sentence, or the one that leads into a final list or block of code, if that announces work.
fn announcement(answer: &str) -> Option<&str> {
    let mut lines: Vec<&str> = answer.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let last = *lines.last()?;
    let is_question = last.trim_end_matches(['*', '_', ')', '）']).ends_with(['?', '？']);
    if is_question || last.starts_with(['>', '|']) || serde_json::from_str::<serde_json::Value>(answer).is_ok() {
        return None;
    }
    let is_code = last == "```";
    if is_code {
        lines.pop();
        lines.truncate(lines.iter().rposition(|line| line.starts_with("```"))?);
    }
    let lead =
        lines.iter().rfind(|line| !is_item(line)).filter(|lead| lead.trim_end_matches('*').ends_with([':', '：']));
    let mut sentences = lines.iter().rev().flat_map(|line| sentences(line).into_iter().rev());
    let is_filler = |sentence: &str| FILLERS.iter().any(|filler| sentence.to_lowercase().starts_with(filler));
    let end = sentences.find(|sentence| !is_filler(sentence)).filter(|_| !is_code);
    [end, lead.and_then(|lead| self::sentences(lead).pop())].into_iter().flatten().find(|sentence| is_promise(sentence))
}

fn is_item(line: &str) -> bool {
    let after_number = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    line.starts_with("- ")
        || line.starts_with("* ")
        || (after_number != line && after_number.starts_with(['.', ')', '、']))
}

fn sentences(line: &str) -> Vec<&str> {
    let is_end = |(at, letter): &(usize, char)| {
        "。！？".contains(*letter) || (".!?".contains(*letter) && line[at + 1..].starts_with(' '))
    };
    let ends = line.char_indices().filter(is_end).map(|(at, letter)| at + letter.len_utf8()).chain([line.len()]);
    let pieces = ends.scan(0, |start, end| Some(line[std::mem::replace(start, end)..end].trim()));
    pieces.filter(|piece| piece.contains(char::is_alphanumeric)).collect()
}

fn is_promise(sentence: &str) -> bool {
    let sentence = sentence.to_lowercase().replace('’', "'");
    // Quoted words are not the model's own.
    let own: String = sentence.split(['"', '`', '“', '”']).step_by(2).collect();
    let own = own.trim_start_matches(|letter: char| !letter.is_alphanumeric());
    english::is_promise(own) || chinese::is_promise(own)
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
            "Let me check if the tests pass.",
            "Now running the tests.",
            "Next step: update the docs.",
            "I'll rerun the suite. One moment.",
            "Let me run the tests:\n```sh\ncargo test\n```",
            "我来检查一下测试是否通过。",
            "接下来我会修改请求处理逻辑。",
            "让我先了解一下已有的测试。",
            "现在运行测试。",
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
            "Let me summarize:\n- Fixed the parser",
            "I need to have database credentials.",
            "I'll hold off on pushing.",
            "I'll let you decide.",
            "Now everything is passing.",
            r#"{"summary":"Fixed. I will add docs"}"#,
            "让我总结一下：\n- 修复解析器",
            "我需要你提供数据库密码才能继续。",
            "这个改动让我们的构建快一倍。",
        ] {
            assert_eq!(announcement(answer), None, "{answer}");
        }
    }
}
