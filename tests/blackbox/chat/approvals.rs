//! The card that asks for authority.

use std::fs;

use scripted_model::{Reply, Valve};
use serde_json::json;

use super::*;
use crate::call::{exec, read, steps, write};
use crate::world::{KEY, Sleep, assert_contains};

#[test]
fn keys_that_are_meant_for_the_draft_approve_nothing() {
    let valve = Valve::default();
    let world = World::playing([call(write("a.txt", "x")).behind(&valve), Reply::text("Done.")]);
    let mut chat = world.chat(&[]);
    chat.say("Begin").write("I said ");
    valve.open();
    chat.wait_for("Your keys go to the draft");
    for letter in "yes but".chars() {
        chat.write(&letter.to_string());
    }
    chat.keys("\r").wait_for(ARMED);
    assert_shows(&chat.screen(), &["steering, once the card is answered: I said yes but"]);
    // With no draft, a word may still begin with an answer's letter, or be pasted.
    chat.say("yes but").wait_for(ARMED);
    chat.keys("a").wait_for("Enter confirms");
    chat.say("nd also").wait_for(ARMED);
    chat.paste("y").wait_for("▌ y");
    chat.keys("\r").wait_for(ARMED);
    assert_shows(&chat.answer(&format!("{UP}\r")), &["Allow file-edit"]);
    assert!(!world.path("a.txt").exists());
    chat.keys("\r").settle("Done.");
    assert!(!world.path("a.txt").exists());
    assert_eq!(world.prompts(), ["Begin", "I said yes but", "yes but", "and also", "y"]);
}

#[test]
fn shift_tab_answers_and_leaves_the_draft() {
    let valve = Valve::default();
    let world = World::playing([call(write("a.txt", "x")).behind(&valve), Reply::text("Done.")]);
    let mut chat = world.chat(&[]);
    chat.say("Begin").write("half a thought");
    valve.open();
    chat.wait_for("Shift+Tab answers here");
    chat.keys("\x1b[Z").answer("y");
    assert_shows(&chat.settle("Done."), &["▌ half a thought"]);
    assert_eq!(world.read("a.txt"), "x");
}

#[test]
fn an_answer_holds_for_the_session_or_always_with_its_rule_in_sight() {
    let both = || steps([exec("touch one"), exec("mkdir -p two")]);
    let world = World::playing([both(), both(), both()].concat());
    let mut chat = world.chat(&[]);
    chat.say("First").answer("s\r");
    assert_shows(&chat.answer("a\r"), &["Always, saving the rule run:mkdir"]);
    chat.settle("Done.");
    assert_contains(&fs::read_to_string(world.home("grants.toml")).unwrap(), "run:mkdir");
    chat.say("/clear").ask("Unasked", "Done.");
    chat.say("/new").say("/clear").say("Asked once");
    assert_shows(&chat.answer(&format!("{DOWN}\r")), &["│ touch one"]);
    chat.settle("Done.");
}

#[test]
fn a_long_diff_scrolls_and_hides_nothing() {
    for flags in SCREENS {
        let lines: String = (1..=200).map(|number| format!("line {number}\n")).collect();
        let world = World::playing(steps([write("long.txt", &(lines + "rm \x1b[8m-rf\u{202e}\n"))]));
        let mut chat = world.chat_in(flags, 60, 20);
        assert_shows(&chat.say("Write").wait_for(ARMED), &["long.txt (new)", "1 + line 1", "of 202", "n  No"]);
        let mut seen = chat.screen();
        while !seen.contains("–202 of 202") {
            let before = chat.screen();
            seen += &chat.keys(PAGE_DOWN).wait_until("a page", |screen| screen != before);
        }
        assert!((1..=200).all(|number| seen.contains(&format!("+ line {number}\n"))));
        assert_shows(&seen, &[r"rm \u{1b}[8m-rf\u{202e}"]);
        chat.keys(ESC).settle("Stopped.");
        assert!(!world.path("long.txt").exists() && !chat.output().contains("\x1b[8m"));
    }
}

#[test]
fn a_command_that_may_destroy_much_needs_a_typed_yes() {
    let world = World::playing(steps([exec("rm -rf .")]));
    world.write("precious", "x");
    let mut chat = world.chat(&["--approval", "allow"]);
    assert_shows(&chat.say("Clean").answer("y"), &["must be typed in full"]);
    chat.keys("y\r").answer("n\r");
    chat.keys("\r").settle("Done.");
    assert_eq!(world.read("precious"), "x");
}

#[test]
fn a_path_outside_the_workspace_offers_read_write_or_no() {
    let mut world = World::new();
    let (known, new) = (world.outside("known.txt"), world.outside("new.txt"));
    fs::write(&known, "from outside").unwrap();
    let (look, make) = (|| read(known.to_str().unwrap()), || write(new.to_str().unwrap(), "made"));
    world.script([steps([look(), look()]), steps([look(), make()]), steps([make()])].concat());
    let mut chat = world.chat(&["--allow-write"]);

    let card = chat.say("No").answer("n\r");
    assert_shows(
        &card,
        &["read outside the workspace", "r  Let tools read there", "w  Let tools read and write there"],
    );
    chat.keys("\r").settle("Done.");
    assert!(world.last_request().contents("tool").iter().all(|result| result.starts_with("Not allowed")));

    chat.say("/clear").say("Read").answer("r");
    assert_shows(&chat.answer("r"), &["write outside the workspace"]);
    chat.settle("Done.");
    assert_contains(&world.last_request().contents("tool")[2], "from outside");
    assert!(!new.exists());

    chat.say("/clear").say("Write").answer("w\r");
    chat.settle("Done.");
    assert_eq!(fs::read_to_string(new).unwrap(), "made");
}

#[test]
fn no_folder_is_offered_that_could_not_be_opened() {
    let mut world = World::new();
    fs::write(world.outside("secret.pem"), "x").unwrap();
    let [pem, config, outside] = [world.outside("secret.pem"), world.home("config.toml"), world.outside("")]
        .map(|path| path.display().to_string());
    let wish = ("request_permissions", json!({"path": outside, "reason": "to look"}));
    world.script(steps([
        read(&pem),
        read(&config),
        read("/no-such-folder/file"),
        ("narrow", json!({"list": format!("{outside}/..")})),
        wish,
    ]));
    let mut chat = world.chat(&["--read-only", "--deny", &format!("read:{pem}"), "--plugin", test_components::PROBE]);
    let card = chat.say("Look").answer("r");
    assert_shows(&card, &["Allow permissions to read", "Its reason: to look", "for this turn"]);
    assert!(!card.contains("read and write"));
    chat.settle("Done.");
    assert!(world.last_request().contents("tool")[..4].iter().all(|result| result.starts_with("Not allowed")));
}

#[test]
fn the_effect_is_in_sight_whenever_it_can_be_allowed() {
    let scripts: String = (0..30).map(|number| format!("; ./a-script-with-a-long-name-{number}.sh")).collect();
    let world = World::playing(steps([exec(&format!("touch made{scripts}"))]));
    let mut chat = world.chat_in(&[], 80, 12);
    assert_shows(
        &chat.say("Run").wait_for(ARMED),
        &["Allow shell to run", "│ touch made;", "Rows 1–5", "y once s session a always n no"],
    );
    chat.keep("short");
    chat.keys("a").wait_for("saving the rule above");
    chat.keys("\x7f");
    chat.resize(80, 6);
    chat.wait_for("Enlarge the terminal");
    chat.keys("y\r\x14");
    std::thread::sleep(std::time::Duration::from_millis(100));
    chat.resize(80, 50);
    assert_shows(&chat.wait_for(ARMED), &["The rule that an answer can add: run:touch"]);
    assert!(!world.path("made").exists());
}

#[test]
fn narrowing_the_mode_binds_an_open_question_and_a_running_command() {
    let sleep = Sleep::new();
    let world = World::playing([steps([write("a.txt", "x")]), steps([exec(&format!("{sleep}; touch late"))])].concat());
    let mut chat = world.chat(&[]);
    chat.say("Write").wait_for(ARMED);
    chat.say("/permissions read-only").answer("y");
    chat.settle("Done.");
    assert_contains(&world.last_request().contents("tool")[0], "read-only");

    chat.say("/permissions auto").say("/clear").say("Run");
    sleep.wait_for_start();
    chat.ask("/permissions read-only", "Done.");
    sleep.wait_for_end();
    assert!(!world.path("a.txt").exists() && !world.path("late").exists());
}

#[test]
fn a_key_in_a_diff_is_masked() {
    let world = World::playing(steps([crate::call::edit("a.env", "old", "new")]));
    world.write("a.env", format!("KEY={KEY}\nold\n"));
    let mut chat = world.chat(&[]);
    assert_shows(&chat.say("Edit").answer("y"), &["KEY=[key]"]);
    chat.settle("Done.");
    assert!(!chat.output().contains(KEY));
}
