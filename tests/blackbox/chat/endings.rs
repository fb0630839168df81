//! What is said of a turn that ends early.

use scripted_model::Reply;

use super::*;
use crate::call::exec;

#[test]
fn a_nudge_is_a_grey_note_and_sends_nothing() {
    let mut world = World::playing([Reply::text("Now I'll run the tests.")]);
    world.set("REEVE_NUDGE", "true");
    let mut chat = world.chat(&[]);
    let screen = chat.ask("Fix it", "The model may have stopped early (promise)");
    assert!(screen.contains("announcing more work") && !screen.contains("Do that now"), "{screen}");
    assert_eq!(chat.pen_of("may have stopped"), chat.pen_of("/ for commands"));
    assert_ne!(chat.pen_of("may have stopped"), chat.pen_of("Reeve"));
    assert_eq!(world.server.requests().len(), 1);
}

#[test]
fn each_limit_is_named_after_the_models_summary() {
    for (flags, calls, said) in [
        (&[][..], 5, "Stopped, as the model kept making the same calls"),
        (&["--max-steps", "2"], 2, "Stopped after 2 requests"),
        (&["--max-tokens", "1"], 1, "Stopped at --max-tokens"),
    ] {
        let world = World::playing([vec![call(exec("true")); calls], vec![Reply::text("In sum.")]].concat());
        assert_shows(&world.chat(flags).ask("Go", said), &[&format!("In sum. ! {said}")]);
    }
    let world = World::playing([(); 2].map(|()| Reply::unfinished([json!({"content": "Hm"})]).then_stall()));
    world.chat(&["--timeout", "1s"]).ask("Go", "the time for a turn is up (--timeout)");
}
