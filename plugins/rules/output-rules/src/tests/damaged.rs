//! Logs that are cut, redrawn or scrambled.

use super::captures::CAPTURES;
use super::{RULES, assert_has, capture, shorten};
use crate::log::{self, plain};
use crate::shell;

const CUT: &str = "[… 9000 bytes omitted …]\n";

#[test]
fn colour_and_redrawn_progress_leave_what_a_terminal_shows() {
    assert_eq!(plain("\x1b[32mok\x1b(B\x1b[m é\r\n10%\r\x1b[K99%\r\x1b[K\n\ta"), "ok é\n99%\n\ta");
}

#[test]
fn crlf_changes_nothing() {
    for it in &CAPTURES {
        let log = capture(it.name);
        assert_eq!(shorten(it.command, &log.replace('\n', "\r\n")), shorten(it.command, &log), "{}", it.name);
    }
}

#[test]
fn a_cut_ends_the_block_that_it_falls_in() {
    let log = capture("jest-console");
    let in_passing_suite = log.find("currency is not set").unwrap();
    let log = format!("{}\n{CUT}    Received: 7\n{}", &log[..in_passing_suite], &log[in_passing_suite..]);
    assert_has(&shorten("jest", &log), &[&format!("{CUT}    Received: 7\n"), "passing suites"]);
}

#[test]
fn the_tools_remarks_survive_wherever_the_output_stops() {
    let remarks = "[timed out after 1000 ms]\n[Sandbox: it may not write to /etc.]";
    for it in &CAPTURES {
        let log = capture(it.name);
        for eighth in 1..8 {
            let cut = log.floor_char_boundary(log.len() * eighth / 8);
            let short = shorten(it.command, &format!("{}\n{remarks}", &log[..cut]));
            assert!(short.ends_with(&format!("\n{remarks}")), "{short}");
        }
    }
}

#[test]
fn scrambled_lines_never_panic_or_lose_the_exit_code() {
    let logs: Vec<String> = CAPTURES.iter().map(|it| plain(&capture(it.name)).into_owned()).collect();
    let mut random = fastrand::Rng::with_seed(7);
    for log in &logs {
        let lines: Vec<&str> = log.lines().filter(|line| !line.contains("accepts")).collect();
        for _ in 0..60 {
            let mut scrambled = String::new();
            for _ in 0..6 {
                for line in lines.iter().skip(random.usize(..lines.len())).take(random.usize(..8)) {
                    let end = if random.u8(..8) == 0 { random.usize(..=line.len()) } else { line.len() };
                    scrambled += &line[..line.floor_char_boundary(end)];
                    scrambled.push('\n');
                }
            }
            scrambled += "[exit code 1]";
            for (_, rule) in RULES {
                assert!(log::shorten(&scrambled, &rule.sift).is_none_or(|short| short.ends_with("[exit code 1]")));
            }
        }
    }
}

#[test]
fn a_scrambled_script_has_no_more_commands_than_characters() {
    let pieces =
        ["'", "\"", "\\", "é", "\n", "\r", "#", " ", "<<", "$(", ")", "|", "&", ";", "sh -c ", "env", "a=", "E"];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..20_000 {
        let script: String = (0..random.usize(..10)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        assert!(shell::commands(&script).len() <= script.len(), "{script:?}");
    }
}
