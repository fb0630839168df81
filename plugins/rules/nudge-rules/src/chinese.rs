//! An announcement of work, in Chinese.

/// These may come before an intention or an action.
const LEADS: [&str; 9] = ["接下来", "下一步", "下面", "现在", "然后", "首先", "马上", "最后", "那"];
const INTENTIONS: &str =
    "让我|我将|我会|我来|我先|我这就|我马上|我现在|我接下来|我要|我需要|我还需要|我准备|我继续|我去|我再";
/// After a lead, these need no subject.
const ACTIONS: &str = "我|将|开始|继续|运行|修改|修复|检查|更新|添加|实现|验证|处理|编写";
/// An offer or a condition puts the next move with the user, and a summary is no work.
const NO_WORK: &str = "如果|如需|如有|的话|确认后|等你|等您|需要你|需要您|以后|下次|今后|随时|建议|你可以|您可以|不会|不再|\
    总结|解释|说明一下";
/// These have a mark of the past in them, and are not in the past.
const NOT_PAST: [&str; 4] = ["了解", "已有", "为了", "除了"];

pub fn is_promise(sentence: &str) -> bool {
    let sentence = NOT_PAST.iter().fold(sentence.to_owned(), |text, word| text.replace(word, ""));
    let clauses: Vec<&str> = sentence.split(['，', ',', '；']).map(str::trim).collect();
    let begins = |text: &str, phrases: &str| phrases.split('|').any(|phrase| text.starts_with(phrase));
    let is_request = |clause: &&str| begins(clause, "请|是否|若") && !begins(clause, "请求|请稍");
    let announces = |clause: &&str| match LEADS.iter().find_map(|lead| clause.strip_prefix(lead)) {
        Some(rest) => begins(rest.trim_start_matches(['：', ':']), ACTIONS) || begins(rest, INTENTIONS),
        None => begins(clause, INTENTIONS),
    };
    // Chinese has no tense, so only what follows the last mark of a finished action counts.
    let mut ahead = clauses.iter().rev().take_while(|clause| !clause.contains(['已', '了']));
    !NO_WORK.split('|').any(|phrase| sentence.contains(phrase))
        && !clauses.iter().any(is_request)
        && ahead.any(announces)
}
