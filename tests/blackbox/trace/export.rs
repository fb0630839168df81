use serde_json::{Value, json};

use super::brief;
use crate::agents::{MAIN, agent, then};
use crate::call::write;
use crate::world::{World, assert_contains};

fn of_type(export: &str, kind: &str) -> Vec<Value> {
    export.lines().map(|line| line.parse::<Value>().unwrap()).filter(|line| line["type"] == kind).collect()
}

#[test]
fn an_export_has_every_row_and_depends_on_nothing_else() {
    let mut world = World::new();
    assert_eq!(world.inspected(&["export"]), "{\"type\":\"export\",\"version\":1}\n{\"type\":\"end\",\"records\":0}\n");
    let main = then([agent("worker", "Write.")], "Done \u{2028}\u{9b}.");
    world.cast([(MAIN, main), ("Write.", then([write("a", "hi")], "Written.")), ("Other.", then([], "Fine."))]);
    world.run(&["--allow-write", "--session-id", "one"]).expect(0);
    world.reeve(&["run", "Other.", "--session-id", "two"]).expect(0);
    let strange = "INSERT INTO entries (session, seq, time_ms, kind, version, origin, json) VALUES
            (1, 100, 5, 'future', 7, 'host', '{\"n\":\n123456789012345678901234567890}'), (1, 101, 5, 'user', 1, 'user', '{');
        INSERT INTO plugin_state VALUES ('p', '/w', 'k', x'00ff');
        INSERT INTO inbox (recipient, json) VALUES ('two', '{}')";
    world.database().execute_batch(strange).unwrap();

    let all = world.inspected(&["export"]);
    let tables = [
        ("session", "sessions"),
        ("entry", "entries"),
        ("blob", "blobs"),
        ("audit", "audit"),
        ("letter", "inbox"),
        ("plugin_state", "plugin_state"),
    ];
    for (kind, table) in tables {
        let rows: u32 =
            world.database().query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap();
        assert!(rows > 0 && of_type(&all, kind).len() == rows as usize, "{table}");
    }
    assert_eq!(of_type(&all, "end"), [json!({"type": "end", "records": all.lines().count() - 2})]);
    assert_contains(
        &all,
        r#""kind":"future","version":7,"origin":"host","data":{"n": 123456789012345678901234567890}}"#,
    );
    assert_contains(&all, r#""origin":"user","base64":"ew=="}"#);
    assert_contains(&all, r"Done \u2028\u009b.");
    assert_eq!(brief(&of_type(&all, "blob"), &["session", "base64"]), ["one aGk="]);

    world.database().execute_batch("VACUUM").unwrap();
    assert_eq!(world.inspected(&["export", "-o", "all.jsonl"]), "");
    assert_eq!(world.read("all.jsonl"), all);

    let one = world.inspected(&["export", "one", "on"]);
    assert_eq!(brief(&of_type(&one, "session"), &["title"]), ["Do it.", "Write."]);
    assert!(!one.contains("\"two\"") && of_type(&one, "plugin_state").is_empty() && !of_type(&one, "audit").is_empty());
    world.reeve(&["inspect", "export", "one", "three", "-o", "all.jsonl"]).expect(4);
    assert_eq!(world.read("all.jsonl"), all);
    assert_eq!(world.shell("$0 inspect export | head -c 1").expect(0).stderr, "");
}
