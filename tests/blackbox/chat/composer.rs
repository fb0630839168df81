//! Writing a message, and what can go with it.

use std::fs;

use scripted_model::Reply;

use super::*;
use crate::world::{KEY, Sleep, assert_contains};

fn world() -> World {
    World::playing(["First.", "Second.", "Third."].map(Reply::text))
}

fn picture(path: &Path) {
    image::RgbImage::new(4, 3).save(path).unwrap();
}

#[test]
fn three_pasted_lines_are_one_draft_and_wait_for_enter() {
    for pasted in [
        "\x1b[200~one\r\n\ttwo\rthree\r\x1b[201~",
        "one\r\ttwo\rthree\r",
        "one\n\ttwo\nthree\n",
        "one\r\n\ttwo\r\nthree",
    ] {
        let world = world();
        let mut chat = world.chat(&[]);
        chat.keys(pasted).wait_for("▌ one\n▌     two\n▌ three\n");
        assert!(world.server.requests().is_empty());
        chat.keys("\r").settle("First.");
        assert_eq!(world.prompts(), ["one\n\ttwo\nthree"]);
    }
}

#[test]
fn each_newline_key_works_and_the_cursor_goes_by_display_width() {
    let world = world();
    let mut chat = world.chat(&[]);
    chat.write("0\\").keys("\r").wait_for("▌ 0\n▌\n");
    chat.write("a").keys("\x1b[13;2u").write("b").keys("\x1b\r").write("c").keys("\n").write("한글\u{202f}x");
    let (column, row) = chat.cursor();
    assert_eq!(column, 2 + 6);
    chat.keys("\x1b[D\x1b[D\x7f").wait_for("▌ 한\u{202f}x");
    assert_eq!(chat.cursor(), (2 + 2, row));
    chat.keys(&format!("{UP}👩‍👩‍👧\x7f!\r")).settle("First.");
    assert_eq!(world.prompts(), ["0\na\nb\nc!\n한\u{202f}x"]);
}

#[test]
fn a_large_paste_is_a_chip_that_is_sent_in_place_or_detached() {
    let (world, log) = (world(), (1..=400).map(|number| format!("entry {number}")).collect::<Vec<_>>());
    let mut chat = world.chat(&[]);
    chat.keys(&log.join("\r")).wait_for("▌ [Pasted 400 lines]");
    chat.paste(&"é".repeat(2000)).wait_for("[Pasted 2000 characters]");
    assert_shows(&chat.ask("/detach 2", "Detached: Pasted 2000 characters"), &["▌ [Pasted 400 lines] test/model"]);
    chat.keys("\x01Explain \x05").ask("briefly", "First.");
    assert_eq!(world.prompts(), [format!("Explain {} briefly", log.join("\n"))]);
    assert!(!chat.history().contains("entry 3"));
}

#[test]
fn history_is_kept_by_project_or_for_all_and_can_be_searched() {
    let mut world = world();
    let mut chat = world.chat(&[]);
    chat.ask(&format!("deploy with {KEY}"), "First.");
    chat.ask(" private", "Second.");
    chat.ask("review it", "Third.");
    chat.quit();
    let saved = fs::read_to_string(world.home("history.jsonl")).unwrap();
    assert!(!saved.contains(KEY) && !saved.contains("private"));

    let mut chat = world.chat(&[]);
    chat.write("draft").keys(UP).wait_for("▌ review it");
    chat.keys(UP).wait_for("▌ deploy with [key]");
    chat.keys(&DOWN.repeat(2)).wait_for("▌ draft");
    chat.keys("\x12dply").wait_for("1/1");
    chat.keys("\r").wait_for("▌ deploy with [key]\n");

    let elsewhere = world.outside("").display().to_string();
    world.chat(&["-w", &elsewhere]).keys("\x12").wait_for("Nothing matches");
    world.configure("chat.history = 'all'");
    world.chat(&["-w", &elsewhere]).keys(UP).wait_for("▌ review it");
    world.chat(&["--ephemeral"]).ask("/status", "not stored");
    assert_eq!(fs::read_to_string(world.home("history.jsonl")).unwrap(), saved);
}

#[test]
fn a_mention_is_found_fuzzily_and_attached_within_the_rules() {
    let world = world();
    world.write("src/deep/parser rules.rs", b"\xff\xfeo\0k\0");
    world.write("parser.pem", "secret");
    world.write("target/parser.o", "built");
    world.write(".gitignore", "target");
    let mut chat = world.chat(&["--deny", "read:**/*.pem"]);
    let menu = chat.write("See @prsr").wait_for("› src/deep/parser rules.rs");
    chat.keep("mention");
    assert!(!menu.contains("pem") && !menu.contains("parser.o"));
    chat.keys("\t").wait_for("@\"src/deep/parser rules.rs\"");
    assert_shows(
        &chat.ask("and @parser.pem, me@host or @nobody.", "First."),
        &["parser.pem is named but not attached: a rule denies"],
    );
    let sent = world.last_request().body;
    assert_contains(&sent, r#"<attachment name=\"src/deep/parser rules.rs\">\nok\n</attachment>"#);
    assert_eq!(sent.matches("<attachment").count(), 1);
    chat.write("/mention").keys("\r").wait_for("▌ @\n› .gitignore\n  src/deep");
}

#[test]
fn an_image_comes_from_a_file_a_drop_or_the_clipboard() {
    let mut world = world();
    picture(&world.outside("my shot.png"));
    world.write("fake.png", "text");
    world.provide("wl-paste", "cat \"$(dirname \"$0\")/my shot.png\"");
    world.set("WAYLAND_DISPLAY", "none");
    let mut chat = world.chat(&[]);
    chat.ask("/image fake.png", "fake.png cannot be sent");
    chat.say("/image ../outside/my shot.png").keys("\x16").wait_for("[Image my shot.png] [Image clipboard]");
    chat.paste(&format!("'{}' ", world.outside("my shot.png").display()))
        .wait_for("[Image clipboard] [Image my shot.png]");
    chat.keys("\r").settle("Write what the model should do");
    chat.ask("Compare", "First.");
    assert_eq!(world.last_request().body.matches("data:image/png;base64,").count(), 3);
}

#[test]
fn the_editor_gets_the_draft_and_the_keyboard() {
    for flags in SCREENS {
        let mut world = world();
        world.provide(
            "edit",
            "echo \"editing $1\"; read -r more; [ \"$more\" != fail ] && printf ' %s\\r\\n' \"$more\" >>\"$2\"",
        );
        world.set("EDITOR", "edit --wait");
        let mut chat = world.chat(flags);
        chat.write("start").keys("\x07").wait_for("editing --wait");
        assert_eq!(chat.modes_left_on(), [""; 0]);
        chat.keys("finish\n").wait_for("▌ start finish");
        chat.keys("\x07");
        crate::world::wait_until("the editor starts", || !chat.is_raw());
        chat.keys("fail\n").wait_for("so the draft is as it was");
        chat.keys("\r").settle("First.");
        assert_eq!(world.prompts(), ["start finish"]);
    }
}

#[test]
fn the_users_own_command_runs_here_and_is_attached_only_on_request() {
    let (world, sleep) = (world(), Sleep::new());
    let mut chat = world.chat(&["--read-only"]);
    assert_shows(&chat.ask("!touch ../outside/made; echo $((6 * 7)); cat; exit 2", "\n  exit 2"), &["42"]);
    assert!(world.outside("made").exists());
    chat.say(&format!("!{sleep}"));
    sleep.wait_for_start();
    chat.keys(ESC).settle("stopped");
    sleep.wait_for_end();
    chat.ask("!!echo $((7 * 7)) $TEST_KEY", "▌ [Output of echo");
    chat.ask("Why?", "First.");
    let sent = world.last_request().body;
    assert_contains(&sent, r"$TEST_KEY\n49 [key]\n[exit code 0]");
    assert!(!sent.contains("6 * 7"));
    assert_contains(&world.reeve(&["inspect", "audit"]).stdout, "unsandboxed touch ../outside/made");
}

#[test]
fn pasted_text_never_becomes_a_shell_command_and_keeps_its_indentation() {
    let (world, script) = (world(), format!("!touch ran\n{}", "more\n".repeat(20)));
    let mut chat = world.chat(&[]);
    chat.paste(&script).wait_for("[Pasted");
    chat.keys("\r").settle("First.");
    chat.keys(&format!("{UP}\r")).settle("Second.");
    chat.paste("    indented\n    !too").wait_for("!too");
    chat.keys("\r").settle("Third.");
    assert_eq!(
        world.prompts().iter().map(|prompt| prompt.trim_end()).collect::<Vec<_>>(),
        [script.trim_end(), script.trim_end(), "    indented\n    !too"]
    );
    assert!(!world.path("ran").exists());

    chat.paste(&script).say("/config providers.u.api_key sk-other-0123456789abcdef").wait_for("looks like a secret");
    assert!(!fs::read_to_string(world.home("history.jsonl")).unwrap().contains("sk-other"));
}
