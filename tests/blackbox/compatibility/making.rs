//! Makes this release's fixture: `cargo test --test blackbox -- --ignored make_the_fixture`.

use std::fs;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use scripted_model::Reply;
use serde_json::json;

use super::FIXTURES;
use crate::agenda::plan;
use crate::agents::{agent, then};
use crate::call::{edit, exec, read, steps, write};
use crate::world::World;

const CONFIG: &str = r#"model = "test/model"

[providers.test]
base_url = "https://llm.example/v1"
api_key = "${TEST_KEY}"

[rules]
deny = ["run:git push"]
"#;

#[test]
#[ignore = "run it once, when a release is cut"]
fn make_the_fixture_of_this_release() {
    let folder = Path::new(FIXTURES).join(env!("CARGO_PKG_VERSION"));
    assert!(!folder.exists(), "a released fixture never changes");
    let (mut world, component) = (World::new(), component());
    furnish(&world, &component);
    work(&mut world);

    let export = world.printed(&["inspect", "export"]);
    for path in own_paths() {
        assert!(!export.contains(path.to_str().unwrap()), "the home names {path:?}");
    }
    fs::remove_dir_all(world.home("logs")).ok();
    world.printed(&["data", "backup", "--output", "/mnt/outside/backup.tar.gz"]);
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::best()));
    tar.mode(tar::HeaderMode::Deterministic);
    tar.append_dir_all("home/.reeve", world.home(""))
        .and_then(|()| tar.append_dir_all("work", world.path("")))
        .unwrap();

    fs::create_dir_all(&folder).unwrap();
    for (name, bytes) in [
        ("home.tar.gz", tar.into_inner().unwrap().finish().unwrap()),
        ("backup.tar.gz", fs::read(world.outside("backup.tar.gz")).unwrap()),
        ("export.jsonl", export.into()),
        ("witness.wasm", component),
    ] {
        fs::write(folder.join(name), bytes).unwrap();
    }
}

/// The folders of this machine that a compiler or Reeve might name, each before those that hold it.
fn own_paths() -> Vec<PathBuf> {
    let home = std::env::home_dir().unwrap();
    let cargo = std::env::var_os("CARGO_HOME").map_or(home.join(".cargo"), PathBuf::from);
    let registries = fs::read_dir(cargo.join("registry/src")).unwrap().map(|entry| entry.unwrap().path());
    registries.chain([env!("CARGO_MANIFEST_DIR").into(), cargo, home]).collect()
}

/// The witness, with those folders blanked in its panic messages.
fn component() -> Vec<u8> {
    let mut bytes = fs::read(test_components::WITNESS).unwrap();
    let find = |bytes: &[u8], text: &str| bytes.windows(text.len()).position(|window| window == text.as_bytes());
    for path in own_paths().iter().map(|path| path.to_str().unwrap()) {
        while let Some(start) = find(&bytes, path) {
            bytes[start..start + path.len()].fill(b'_');
        }
    }
    let contract = include_str!("../../../wit/worlds.wit").lines().map(str::trim);
    for name in contract.filter_map(|line| line.strip_prefix("import ").or(line.strip_prefix("export "))) {
        let name = name.split(['@', ';']).next().unwrap();
        let name = if name.contains(':') { format!("{name}@") } else { format!("reeve:plugin/{name}@") };
        assert!(find(&bytes, &name).is_some(), "the witness does not use {name}");
    }
    bytes
}

fn furnish(world: &World, component: &[u8]) {
    for (name, text) in [
        ("config.toml", CONFIG),
        ("AGENTS.md", "Weigh in grams.\n"),
        ("history.jsonl", "{\"workspace\":\"/mnt/work\",\"text\":\"Make marmalade.\"}\n"),
        ("skills/brew/SKILL.md", "---\nname: brew\ndescription: How to make tea\n---\nWarm the pot.\n"),
        ("skills/brew/times.txt", "4 minutes\n"),
    ] {
        world.write(&format!("../home/.reeve/{name}"), text);
    }
    world.write("recipe.txt", "lemons\n");
    world.write("cellar/AGENTS.md", "Shut the door.\n");
    world.write("cellar/jars.txt", "twelve\n");
    image::RgbImage::new(4, 3).save(world.path("jar.png")).unwrap();
    world.write("../outside/witness.wasm", component);
    world.printed(&["plugin", "install", "/mnt/outside/witness.wasm", "--yes"]);
    world.printed(&["grant", "witness", "--yes"]);
    world.printed(&["revoke", "web-fetch"]);
    world.printed(&["memory", "add", "Jars are kept in the cellar"]);
    world.printed(&["memory", "add", "I prefer short answers", "--user"]);
}

fn work(world: &mut World) {
    let mut turn = |session: &str, prompt: &str, flags: &[&str], script: Vec<Reply>| {
        world.answer_with(script);
        world.printed(&[&["run", prompt, "--session-id", session, "--allow-write"], flags].concat());
    };
    let looks = [
        plan(&["completed"]),
        read("cellar/jars.txt"),
        ("skill", json!({"name": "brew"})),
        ("tally", json!({})),
        exec("git push"),
        exec("seq 7000"),
        agent("explore", "Find the sugar."),
    ];
    let opening = [Reply::error(503, "busy").with_header("retry-after", "0")];
    let script = opening.into_iter().chain(then(looks, "It is on the shelf."));
    let ending = Reply::text("All is ready. 果酱").thinking("Nothing is missing.");
    turn("main", "Make marmalade.", &["--image", "jar.png"], script.chain([ending]).collect());
    let changes = [read("recipe.txt"), edit("recipe.txt", "lemons", "oranges"), write("label.txt", "Marmalade\n")];
    turn("main", "Label it.", &["--verify", "test -f label.txt"], then(changes, "The marmalade is labelled."));
    let script = then([write("count.txt", "12\n")], "Half done.").into_iter().chain(steps([])).collect();
    turn("compacted", "Count the jars.", &["-c", "nudge=true"], script);

    world.printed(&["session", "undo", "compacted"]);
    world.answer_with([Reply::text("The jars were counted.")]);
    world.printed(&["session", "compact", "compacted"]);
    let fork = world.printed(&["session", "fork", "main", "--before-turn", "2"]);
    world.printed(&["session", "archive", fork.trim()]);
    world.printed(&["session", "rename", "main", "Preserves"]);
    world.printed(&["session", "pin", "main"]);
}
