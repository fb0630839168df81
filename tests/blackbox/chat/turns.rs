//! Whole tasks, and what the user can do while the model works.

use scripted_model::{Reply, Valve};
use serde_json::json;

use super::*;
use crate::call::{edit, exec, grep, write};
use crate::world::{Sleep, assert_contains};

#[test]
fn a_task_goes_from_prompt_to_undo_on_both_screens_at_every_width() {
    for (flags, columns) in SCREENS.into_iter().flat_map(|flags| [40, 80, 200].map(|columns| (flags, columns))) {
        let name = |stage: &str| format!("{}-{columns}-{stage}", if flags.is_empty() { "inline" } else { "full" });
        let world = World::playing([
            Reply::call("file_grep", grep("fn answer").1).saying("I will **look** first."),
            call(edit("src/lib.rs", "41", "42")),
            call(exec("echo checked; touch built")),
            call(write("notes.txt", "x")),
            Reply::text("The answer is `42`."),
            Reply::text("So I see."),
        ]);
        world.write("src/lib.rs", "fn answer() -> u32 {\n    41\n}\n");
        let mut chat = world.chat_in(flags, columns, 44);
        chat.say("Fix the answer").wait_for(ARMED);
        chat.keep(&name("approval"));
        assert_eq!(world.read("src/lib.rs"), "fn answer() -> u32 {\n    41\n}\n");
        assert_shows(
            &chat.answer("y"),
            &["Allow file-edit to change these files?", "write:src/lib.rs", "2 -     41", "2 +     42"],
        );
        assert_shows(&chat.answer("y"), &["Allow shell to run this command?", "echo checked; touch built"]);
        chat.answer("n");
        chat.keys("no notes, please\r");
        let screen = chat.settle("The answer is 42.");
        chat.keep(&name("done"));
        assert_shows(
            &screen,
            &["› Fix the answer", "I will look first.", "Searched for fn answer", "2 +     42", "(exit 0)", "checked"],
        );
        assert_shows(&screen, &["Refused: write:notes.txt", "test/model", "ask", "context 110", "↑500 ↓50"]);
        assert_eq!(world.read("src/lib.rs"), "fn answer() -> u32 {\n    42\n}\n");
        assert!(world.path("built").exists() && !world.path("notes.txt").exists());
        assert_contains(&world.last_request().contents("tool")[3], "the user declined, and said: no notes, please");

        assert_shows(&chat.ask("/undo", "Files are back"), &["restored src/lib.rs", "not undone: built"]);
        assert_eq!(world.read("src/lib.rs"), "fn answer() -> u32 {\n    41\n}\n");
        let farewell = chat.quit().replace('\n', "");
        let id = farewell.rsplit("reeve --resume ").next().unwrap();

        let mut chat = world.chat_in(&[flags, &["--resume", id]].concat(), columns, 44);
        assert_shows(&chat.settle("The answer is 42."), &["› Fix the answer", "Edited src/lib.rs", "↑500 ↓50"]);
        chat.ask("I took it back", "So I see.");
        let requests = world.server.requests();
        assert!(requests.windows(2).all(|pair| pair[1].extends(&pair[0])));
        assert_contains(&world.prompts()[1], "The user undid your changes to these files");
    }
}

#[test]
fn enter_steers_after_the_batch_of_calls_and_tab_waits_for_the_next_turn() {
    for flags in SCREENS {
        let valve = Valve::default();
        let batch = Reply::calls([exec("echo one"), exec("echo two")]).behind(&valve);
        let world = World::playing([batch, Reply::text("Steered."), Reply::text("Second."), Reply::text("Third.")]);
        let mut chat = world.chat(flags);
        chat.say("Begin").send_with("later", "\t").send_with("dropped", "\t").send_with("last", "\t").say("use tabs");
        assert_shows(
            &chat.say("/queue 2").wait_for("2.  last"),
            &["steering: use tabs", "queued: later", "queued: last"],
        );
        chat.keep("steering");
        valve.open();
        assert_shows(&chat.settle("Third."), &["two › use tabs Steered. › later Second. › last Third."]);

        let requests = world.server.requests();
        let roles: Vec<_> = requests[1].messages().iter().skip(3).map(|message| message["role"].clone()).collect();
        assert_eq!(roles, ["assistant", "tool", "tool", "user"]);
        assert_eq!(requests[1].contents("user")[1..], ["Begin", "use tabs"]);
        assert_eq!(world.prompts(), ["Begin", "use tabs", "later", "last"]);
        assert_shows(&chat.ask("/usage", "Requests"), &["4, in 3 turns"]);
    }
}

#[test]
fn steering_that_comes_after_the_last_call_is_the_next_turn() {
    let valve = Valve::default();
    let world = World::playing([Reply::text("First.").behind(&valve), Reply::text("Second.")]);
    let mut chat = world.chat(&[]);
    chat.say("One").say("Two").say("/rename Named meanwhile");
    valve.open();
    chat.settle("The session is now called: Named meanwhile");
    assert_eq!(world.prompts(), ["One", "Two"]);
}

#[test]
fn esc_stops_the_turn_keeps_its_output_and_gives_back_what_waited() {
    for flags in SCREENS {
        let half = Reply::unfinished([json!({"content": "Half of an ans"})]).then_stall();
        let world = World::playing([half, Reply::text("Onward.")]);
        let mut chat = world.chat(flags);
        chat.say("Begin").wait_for("Half of an ans");
        chat.say("/rename Later").say("steer").send_with("!touch ran", "\t").send_with("queued", "\t").keys(ESC);
        assert_shows(
            &chat.settle("Stopped."),
            &["Half of an ans", "Not run: /rename Later Not run: !touch ran ▌ steer ▌ queued"],
        );
        assert_eq!(world.server.requests().len(), 1);
        chat.keys("\r").settle("Onward.");
        assert_eq!(world.last_request().contents("assistant"), ["Half of an ans"]);
        assert_eq!(world.prompts(), ["Begin", "steer\nqueued"]);
    }
}

#[test]
fn a_command_shows_its_output_while_it_runs_and_esc_ends_it() {
    let sleep = Sleep::new();
    let world = World::playing([call(exec(&format!("printf 'so %s\\n' far; {sleep}")))]);
    let mut chat = world.chat(&["--allow-write"]);
    chat.say("Run it").wait_for("so far");
    sleep.wait_for_start();
    assert_shows(&chat.keys(ESC).settle("Stopped."), &["(interrupted)", "so far"]);
    sleep.wait_for_end();
}

#[test]
fn ctrl_c_clears_then_stops_and_twice_quits() {
    let sleep = Sleep::new();
    let world = World::playing([call(exec(&sleep.to_string()))]);
    let mut chat = world.chat(&["--allow-write"]);
    chat.send_with("second thoughts", "\x03").wait_for("Ctrl+C again quits");
    chat.keys(UP).wait_for("▌ second thoughts");
    chat.keys("\r");
    sleep.wait_for_start();
    let farewell = chat.quit();
    sleep.wait_for_end();
    let listed = world.reeve(&["session", "list", "--json"]).expect(0).stdout;
    let session = &serde_json::from_str::<serde_json::Value>(&listed).unwrap()[0];
    assert_contains(&farewell, &format!("To resume: reeve --resume {}", session["id"].as_str().unwrap()));
    assert_eq!(session["origin"], "chat");
}

#[test]
fn a_failed_turn_says_why_and_the_chat_goes_on() {
    let world = World::playing([Reply::error(503, "busy"), Reply::error(400, "no such thing"), Reply::text("Better.")]);
    let mut chat = world.chat(&[]);
    assert_shows(&chat.ask("Try", "no such thing"), &["busy", "trying again"]);
    chat.ask("Again", "Better.");
}
