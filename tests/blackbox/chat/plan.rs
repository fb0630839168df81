//! The plan's panel.

use scripted_model::Reply;
use serde_json::json;

use super::*;
use crate::call::{Call, steps};

/// Twelve steps, of which this many are done.
fn plan(done: usize) -> Call {
    let step = |number: usize| {
        let status = if number == done + 1 {
            "in_progress"
        } else if number > done {
            "pending"
        } else {
            "completed"
        };
        json!({"step": format!("Port module {number}\x1b]0;x\x07 to the new interface, with its tests"), "status": status})
    };
    ("update_plan", json!({"plan": Vec::from_iter((1..=12).map(step))}))
}

#[test]
fn the_panel_follows_the_step_in_progress_comes_back_on_resume_and_goes_when_all_is_done() {
    for (flags, columns) in SCREENS.into_iter().flat_map(|flags| [40, 80].map(|columns| (flags, columns))) {
        let world = World::playing([0, 5, 12].map(|done| steps([plan(done)])).concat());
        let mut chat = world.chat_in(flags, columns, 30);
        assert_shows(&chat.ask("Port it", "Done."), &["Plan · 0 of 12 done · steps 1–6 ▸ Port module 1 to"]);
        let screen = chat.ask("Go on", "Plan · 5 of 12 done");
        chat.keep(&format!("plan-{}-{columns}", flags.len()));
        let panel: Vec<&str> = screen.lines().skip_while(|row| !row.starts_with("Plan · 5")).collect();
        assert!(panel[1].starts_with("  ✓ Port module 5 ") && panel[2].starts_with("  ▸ Port module 6 "), "{screen}");
        assert!(panel[6].starts_with("  ○ Port module 10 ") && panel[8] == IDLE, "{screen}");
        assert_shows(&screen, &["with its tests update_plan Done."]);
        assert!(!chat.quit().contains("status") && !chat.output().contains("\x1b]0;x"));

        let resumed = |rows| world.chat_in(&[flags, &["--continue"]].concat(), columns, rows);
        assert_shows(&resumed(8).wait_for("done\n  ▸ Port module 6"), &[IDLE, "test/model"]);
        let mut chat = resumed(30);
        chat.wait_for("▸ Port module 6");
        assert!(!chat.ask("Finish", "Plan: 12 of 12 done").contains("Plan ·"));
    }
}

#[test]
fn a_plan_is_shown_whole_stays_with_its_session_and_can_be_cleared() {
    let world = World::playing([steps([plan(5)]), vec![Reply::text("Hello.")]].concat());
    let mut chat = world.chat(&[]);
    chat.ask("/plan show", "no list of steps");
    chat.ask("Port it", "Done.");
    assert_shows(&chat.ask("/plan show", "module 12"), &["✓ Port module 1 to"]);
    assert!(!chat.say("/new").say("/clear").ask("Hi", "Hello.").contains("Plan ·"));
    chat.ask("/resume latest", "▸ Port module 6");
    assert!(!chat.ask("/plan clear", "are cleared").contains("Plan ·"));
    chat.quit();
    world.chat(&["--continue"]).ask("/plan show", "no list of steps");
}

#[test]
fn without_a_screen_a_plan_is_plain_lines() {
    let run = World::playing(steps([plan(1)])).shell("echo Port | $0").expect(0);
    assert_shows(&run.stderr, &["Plan · 1 of 12 done ✓ Port module 1 to", "▸ Port module 2", "○ Port module 12"]);
    assert!(run.stdout == "Done.\n" && !run.stderr.contains('\x1b'));
}
