//! Servers that stall, drop the connection or never stop sending.

use std::time::Duration;

use anyhow::{Context, ensure};
use scripted_model::Reply;
use serde_json::json;

use super::Findings;
use super::examiner::{Examiner, Turn};
use super::model::{self, Step};
use super::site::{Reeve, Site};

/// A component may have 256 MiB.
const MAX_PEAK_MIB: u64 = 400;
const SILENT: &str = "was silent for";
const IDLING: &str = "sent only keep-alives";
const LOST: &str = "lost the connection";
const ENDLESS: &str = "without ending its reply";

pub struct Case {
    pub name: &'static str,
    reply: Reply,
    error: &'static str,
}

pub fn cases() -> Vec<Case> {
    let case = |name, reply, error| Case { name, reply, error };
    let arguments =
        |text: &str| json!({"tool_calls": [{"index": 0, "function": {"name": "file_write", "arguments": text}}]});
    let half = || Reply::unfinished([json!({"content": "So far"}), arguments(r#"{"file_path": "half", "content": ""#)]);
    let trickle = |status, chunk: &str| Reply::raw(status, [chunk]).paced(Duration::from_millis(50)).then_repeat();
    let much = "and so on ".repeat(6000);
    vec![
        case("stalls before its headers", Reply::nothing().then_stall(), SILENT),
        case("stalls within a call", half().then_stall(), SILENT),
        case("stalls, with comments", trickle(200, ": processing\n\n"), IDLING),
        case("stalls, with pings", trickle(200, "event: ping\ndata: {\"type\": \"ping\"}\n\n"), IDLING),
        case("stalls, with blanks in an error", trickle(503, " "), "answered 503"),
        case("drops before its headers", Reply::nothing().then_hang_up(), LOST),
        case("drops within a call", half().then_hang_up(), LOST),
        case("ends within a call", half(), "the stream ended before the reply did"),
        case("floods an error", Reply::raw(500, [&*much]).then_repeat(), "answered 500"),
        case("floods one line", Reply::raw(200, ["data: ", &much]).then_repeat(), ENDLESS),
        case("floods text", Reply::unfinished([json!({"content": much})]).then_repeat(), ENDLESS),
        case("floods a call's arguments", Reply::unfinished([arguments(&much)]).then_repeat(), ENDLESS),
        case("floods comments", Reply::raw(200, ["data: {}\n\n", &format!(": {much}\n\n")]).then_repeat(), ENDLESS),
    ]
}

pub fn run(reeve: &Reeve, cases: &[Case]) -> Findings {
    Findings::of(cases.len(), |number, findings| {
        let Case { name, reply, error } = &cases[number];
        findings.try_at(Site::new(reeve), |site, findings| {
            let mut examiner = Examiner::new(site)?;
            let turn = Turn::new(model::serve(site.path("work"), &[], reply.clone(), drop));
            let idle = format!("providers.test.idle_timeout={}", if name.starts_with("stalls") { "1s" } else { "1m" });
            let flags = ["-c", "providers.test.max_retries=0", "-c", &idle];
            let ended = examiner.start(&turn, "main", &flags)?.wait().context(*name)?;
            ended.failed_with(&[error]).context(*name)?;
            ensure!(ended.peak_mib <= MAX_PEAK_MIB, "a server that {name} took {} MiB", ended.peak_mib);
            examiner.after([(&turn, &ended)])?;
            ensure!(examiner.log.of_kind("assistant").count() == 0, "half of a reply is stored");
            let (resumed, _) = examiner.resume(&[Step::Command])?;
            ensure!(resumed.server.requests()[0].body.contains(&turn.prompt), "the resumed session lacks its prompt");
            findings.add(format!("Peak MiB with a server that {name}"), ended.peak_mib);
            Ok(())
        });
    })
}
