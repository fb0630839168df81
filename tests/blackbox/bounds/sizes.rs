//! Large jobs take other paths than small ones, and must come to the same.

use scripted_model::Reply;
use serde_json::json;

use crate::call::patch;
use crate::world::World;

#[test]
fn each_of_many_hunks_finds_its_place() {
    let file = |value: &str| -> String {
        (0..100).map(|n| format!("pub fn name_{n}() {{\n    let a = {value};\n    call({n});\n}}\n")).collect()
    };
    let hunk = |n| match n % 3 {
        0 => format!("@@ fn name_{n}\n-    let a = old;\n+    let a = new;\n"),
        1 => format!("@@ pub fn name_{n}() {{\n-    let a = old;\n+    let a = new;\n"),
        _ => format!("@@\n-    let a = old;  \n+    let a = new;\n     call({n});\n"),
    };
    let hunks: String = (0..100).map(hunk).collect();
    let whole = |last: &str| patch(&format!("*** Begin Patch\n*** Update File: a.rs\n{hunks}{last}*** End Patch\n"));
    let mut world = World::new();
    world.write("a.rs", file("old"));
    let [missing, found] = world.calls([whole("@@\n-    call(100);\n"), whole("")]);
    missing.fails_with("hunk 101 was not found");
    found.ok();
    assert_eq!(world.read("a.rs"), file("new"));
}

#[test]
fn a_call_whose_every_fragment_repeats_its_name_is_one_call() {
    let content = r#"} "}" \} {"#.repeat(20);
    let arguments = |path| json!({"file_path": path, "content": content}).to_string();
    let fragment = |letter: char| json!({"tool_calls": [{"function": {"name": "file_write", "arguments": letter}}]});
    let both = arguments("a") + &arguments("b");
    let blank = ["\n", " ", "\n<th", "ink>Why.</think>", "Done."].map(|text| json!({"content": text}));
    let world = World::playing([Reply::deltas(both.chars().map(fragment), "tool_calls"), Reply::deltas(blank, "stop")]);
    assert_eq!(world.run(&["--allow-write"]).expect(0).stdout, "Done.\n");
    assert_eq!([world.read("a"), world.read("b")], [content.as_str(); 2]);
}
