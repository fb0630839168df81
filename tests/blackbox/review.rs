//! `reeve review`.

use serde_json::json;

use crate::call::{steps, write};
use crate::world::{World, assert_contains};

#[test]
fn a_review_sees_the_changes_and_makes_none() {
    let diff = ("tool_call", json!({"name": "git_diff", "arguments": {"base": "main"}}));
    let world = World::playing(steps([diff, write("a", "fixed")]));
    world.reeve(&["review"]).expect(2).says("in no git repository");
    let git = "git -c user.name=t -c user.email=t@example.com";
    world.shell(&format!("git init -qb main; echo old > a; git add a; {git} commit -qm one; echo new > a")).expect(0);
    world.reeve(&["review", "--allow-write"]).expect(2).says("a review changes nothing");

    assert_eq!(
        world.reeve(&["review", "locking", "--base", "main", "--allow", "write:**"]).expect(0).stdout,
        "Done.\n"
    );
    let prompt = &world.last_request().contents("user")[1];
    assert!(
        prompt.starts_with("Review the changes since main") && prompt.ends_with("Focus on this: locking"),
        "{prompt}"
    );
    assert_contains(&world.last_request().contents("tool")[0], "-old\n+new");
    assert_eq!(world.read("a"), "new\n");
}
