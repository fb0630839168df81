//! Resizing, scrolling, and leaving the terminal as it was.

use std::time::Duration;

use rustix::process::Signal;
use scripted_model::{Reply, Valve};
use serde_json::json;

use super::*;
use crate::call::exec;
use crate::world::Sleep;

fn numbered(count: usize) -> Vec<String> {
    let line =
        |number| format!("L{number:03} {}{}", "word ".repeat(number % 17), if number % 5 == 0 { "\n\n" } else { "\n" });
    (0..count).map(line).collect()
}

#[test]
fn each_line_appears_once_through_resizes_and_history_is_never_redrawn() {
    let paragraph = Vec::from_iter((0..330).map(|number| format!("L{number:03} a_b **bold** `*` ")));
    for (lines, draft) in [
        (numbered(330), ""),
        (numbered(330), "a draft that is long enough to wrap when the terminal is narrow"),
        (paragraph, ""),
    ] {
        let valve = Valve::default();
        let world = World::playing([streamed(&lines).behind(&valve)]);
        let mut chat = world.chat_in(&[], 100, 30);
        chat.say("Go").write(draft);
        for (step, size) in
            [(60, 30), (120, 30), (40, 24), (41, 40), (200, 40), (80, 20), (30, 30), (100, 30), (50, 50), (90, 25)]
                .into_iter()
                .enumerate()
        {
            valve.let_through((step + 1) * 30);
            chat.wait_for(&format!("L{:03}", (step + 1) * 30 - 1));
            let written = chat.output().len();
            chat.resize(size.0, size.1);
            crate::world::wait_until("it redraws", || chat.output()[written..].contains("\x1b[J"));
        }
        valve.open();
        chat.settle("L329");
        let (history, output) = (chat.history().replace('\n', ""), chat.output());
        for mark in (0..330).map(|number| format!("L{number:03}")).chain(["› Go".into(), "test/model".into()]) {
            assert_eq!(history.matches(&mark).count(), 1, "{mark} in\n{history}");
        }
        assert_eq!(history.matches("bold").count(), lines.concat().matches("bold").count());
        assert!(!history.contains("Esc stops"), "{history}");
        assert!(output.rfind("L010") < output.find("L070") && !output.contains("\x1b[2J"));
    }
}

#[test]
fn the_full_screen_scrolls_by_page_and_wheel_and_rewraps() {
    let mut world = World::playing([streamed(numbered(100)), Reply::text("More.")]);
    world.configure("chat.alt_screen = true");
    let mut chat = world.chat_in(&[], 100, 24);
    assert!(!chat.ask("Go", "L099").contains("L070"));
    assert!(!chat.keys(PAGE_UP).wait_for("More below").contains("L099"));
    chat.keep("scrolled");
    chat.keys(&"\x1b[<64;5;5M".repeat(60)).wait_for("› Go");
    chat.resize(30, 24);
    chat.wait_until("a narrower screen", |screen| screen.contains("\nword") && screen.contains(IDLE));
    chat.keys(&PAGE_DOWN.repeat(30))
        .wait_until("the end", |screen| screen.contains("L099") && !screen.contains("More below"));
    chat.keys(PAGE_UP).wait_for("More below");
    chat.ask("On", "More.");
    assert!(!chat.quit().contains("L099"));
    assert!(!world.chat(&["--no-alt-screen"]).output().contains("\x1b[?1049h"));
}

#[test]
fn every_way_out_restores_the_terminal_and_ends_commands() {
    type Way = fn(&mut Terminal);
    let ways: [(Way, i32); 5] = [
        (|chat| _ = chat.keys("/exit\r"), 0),
        (|chat| _ = chat.keys("\x03\x03"), 0),
        (|chat| chat.signal(Signal::TERM), 143),
        (|chat| chat.signal(Signal::INT), 130),
        (|chat| chat.signal(Signal::HUP), 129),
    ];
    for (flags, (leave, code)) in SCREENS.into_iter().flat_map(|flags| ways.map(|way| (flags, way))) {
        let sleep = Sleep::new();
        let world = World::playing([call(exec(&sleep.to_string()))]);
        let mut chat = world.chat(&[flags, &["--allow-write"]].concat());
        assert!(chat.modes_left_on().ends_with(&["bracketed paste", "keyboard", "raw"]));
        chat.say("Wait");
        sleep.wait_for_start();
        leave(&mut chat);
        assert_eq!(chat.wait_for_exit(), Some(code));
        assert_eq!(chat.modes_left_on(), [""; 0]);
        assert!(chat.history().contains("To resume") && !chat.history().contains('▌'));
        sleep.wait_for_end();
    }
}

#[test]
fn an_idle_chat_writes_nothing() {
    for flags in SCREENS {
        let world = World::playing([Reply::text("Hello.")]);
        let mut chat = world.chat(&[flags, &["--sandbox", "off"]].concat());
        chat.ask("Hi", "Hello.");
        let written = chat.output();
        std::thread::sleep(Duration::from_millis(500));
        assert_eq!(chat.output(), written);
        assert_eq!(chat.keys("\x04").wait_for_exit(), Some(0));
    }
}

#[test]
fn nothing_breaks_in_a_terminal_of_any_size() {
    for flags in SCREENS {
        let question = json!({"questions": [{"question": "한글?", "options": ["👩‍👩‍👧", "b"]}]});
        let reply = Reply::call("ask_user", question)
            .saying("| 한글 | b |\n|-|-|\n| 👩‍👩‍👧 | d |\n\n> - deep\n>   ```\n>   한글\n>   ```");
        let world = World::playing([reply, call(crate::call::write("a.txt", "한글"))]);
        let mut chat = world.chat(flags);
        let shrink = |chat: &mut Terminal| {
            for (columns, rows) in [(12, 8), (5, 3), (3, 2), (2, 1), (100, 40)] {
                chat.resize(columns, rows);
                std::thread::sleep(Duration::from_millis(30));
            }
        };
        shrink(chat.write("/"));
        chat.keys("\x15").say("/permissions").wait_for("Enter chooses");
        shrink(&mut chat);
        chat.keys("\r").wait_for(IDLE);
        chat.say("Go").wait_for("Esc skips");
        shrink(&mut chat);
        chat.keys("1\r").wait_for(ARMED);
        shrink(&mut chat);
        chat.quit();
    }
}
