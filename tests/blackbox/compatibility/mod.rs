//! What every release so far has left in `tests/fixtures`: a home, a backup of it, and a component.

mod making;

use std::fs;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use scripted_model::{Reply, Server};
use serde_json::{Value, json};

use crate::call::steps;
use crate::world::{Run, World, assert_contains};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// Each release's folder.
fn releases() -> Vec<PathBuf> {
    let folders = fs::read_dir(FIXTURES).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let folders = Vec::from_iter(folders);
    assert!(folders.contains(&Path::new(FIXTURES).join("0.1.0")));
    folders
}

/// A world as a release left it.
fn left_by(release: &Path) -> World {
    let world = World::new();
    let mut tar = tar::Archive::new(GzDecoder::new(fs::File::open(release.join("home.tar.gz")).unwrap()));
    tar.unpack(world.path("..")).unwrap();
    world
}

impl World {
    /// Sessions, grants and memory go by a workspace's path, so this shows Reeve the same paths and names on any machine.
    fn anywhere(&self, arguments: &[&str]) -> Run {
        let machine = "--dev-bind / / --unshare-user --uid 4242 --unshare-uts --hostname example --die-with-parent";
        let mut command = self.program("bwrap", &Vec::from_iter(machine.split(' ')));
        command.arg("--bind").arg(self.path("..")).args(["/mnt", "--chdir", "/mnt/work"]);
        command.env("HOME", "/mnt/home").env("TMPDIR", "/mnt/outside").env("REEVE_SANDBOX__BACKEND", "external");
        command.env("REEVE_PROVIDERS__TEST__BASE_URL", self.server.base_url());
        Run::of(command.arg(env!("CARGO_BIN_EXE_reeve")).args(arguments))
    }

    /// Leaves the configuration alone.
    fn answer_with(&mut self, script: impl IntoIterator<Item = Reply>) {
        self.server = Server::playing(script);
    }

    #[track_caller]
    fn printed(&self, arguments: &[&str]) -> String {
        self.anywhere(arguments).expect(0).stdout
    }
}

#[test]
fn each_home_and_each_backup_exports_as_it_did() {
    for release in releases() {
        let (old, new) = (left_by(&release), World::new());
        new.reeve(&["data", "restore", release.join("backup.tar.gz").to_str().unwrap()]).expect(0);
        let export = fs::read_to_string(release.join("export.jsonl")).unwrap();
        for world in [old, new] {
            assert!(world.printed(&["inspect", "export"]) == export, "{release:?}");
            assert_contains(&world.printed(&["memory", "list"]), "Jars are kept in the cellar");
            assert_contains(&world.printed(&["skills", "list"]), "brew");
            assert_contains(&world.printed(&["config", "get", "rules.deny"]), "run:git push");
        }
    }
}

#[test]
fn each_home_is_searched_shown_resumed_and_undone() {
    for release in releases() {
        let mut world = left_by(&release);
        let listed: Value = serde_json::from_str(&world.printed(&["session", "list", "--agents", "--json"])).unwrap();
        assert_eq!((&listed[0]["title"], &listed[0]["pinned"]), (&json!("Preserves"), &json!(true)));
        for session in listed.as_array().unwrap() {
            let id = session["id"].as_str().unwrap();
            assert_contains(&world.printed(&["session", "show", id]), session["title"].as_str().unwrap());
        }
        assert_contains(&world.printed(&["session", "list", "marmalade"]), "Preserves");
        assert_contains(&world.printed(&["inspect", "trace", "main"]), "changed recipe.txt");

        world.printed(&["session", "undo", "main"]);
        assert_eq!(world.read("recipe.txt"), "lemons\n");
        assert!(!world.path("label.txt").exists());

        world.answer_with(steps([("tally", json!({})), ("web_fetch", json!({}))]));
        world.printed(&["run", "Go on.", "--resume", "main"]);
        let request = world.last_request();
        assert_contains(&request.json().to_string(), "data:image/png;base64,");
        assert_contains(&request.contents("assistant").concat(), "The marmalade is labelled.");
        assert_eq!(request.contents("tool").iter().rev().nth(1).unwrap(), "call 2", "its grant and state are kept");
        assert!(!world.printed(&["inspect", "manifest", "--json"]).contains("\"web_fetch\""), "so is a revocation");

        world.answer_with(steps([]));
        world.printed(&["run", "Go on.", "--resume", "compacted"]);
        assert_contains(&world.last_request().contents("user").concat(), "The jars were counted.");
    }
}

#[test]
fn each_component_gets_what_it_asks_of_every_import() {
    for release in releases() {
        let (mut world, site) = (left_by(&release), Server::playing([]));
        world.printed(&["config", "set", "plugins.witness.url", &format!("http://127.0.0.1:{}", site.port())]);
        world.printed(&["grant", "witness", "--yes"]);
        world.answer_with([Reply::call("testify", json!({})), Reply::text("Reported."), Reply::text("Done.")]);
        let run = world.anywhere(&["run", "Testify.", "--approval", "allow", "--json"]).expect(0);
        // The model is not sent a result that has a forgotten memory in it.
        let evidence = run.events_of("tool_result")[0]["text"].as_str().unwrap().to_owned();
        let expected = json!({
            "http": r#"{"error":{"message":"there is nothing at /evidence"}}"#,
            "files": [8, "one\ntwo\n", true, [true], 1, "evidence/a.txt", 2],
            "process": ["piped", true],
            "tasks": ["heard\n", "cat"],
            "state": [[["passing"], 5], []],
            "plan": ["Testify", true, "Be heard"],
            "memory": ["In November.", true],
            "history": [true, true],
            "skills": [true, true, "4 minutes\n"],
            "agents": ["Reported.", 1, true, true],
            "tools": [true, true],
            "messages": [true, true],
            "ask": [true, true],
        });
        assert_eq!(serde_json::from_str::<Value>(&evidence).expect(&evidence), expected);
    }
}

#[test]
fn each_component_serves_as_hook_rule_and_provider() {
    for release in releases() {
        let calls = [("file_list", json!({"path": "."})), ("file_find", json!({"pattern": "*.txt"}))];
        let mut world = World::playing(crate::agents::then(calls, "Half done.").into_iter().chain(steps([])));
        world.set("REEVE_NUDGE", "");
        world.write("a.txt", "");
        let component = release.join("witness.wasm");
        let plugin = ["--plugin", component.to_str().unwrap()];
        world.run(&plugin).expect(0);
        let results = world.last_request().contents("tool");
        assert_contains(&results[0], r#"objected to {"path":"."}"#);
        assert_contains(&results[1], "file_find: 1 lines");
        assert_contains(&world.notices().concat(), "only 2 calls were made");

        world.script([Reply::raw(200, ["Plain ", "words."]), Reply::raw(400, ["a refusal"])]);
        world.set("REEVE_PROVIDERS__TEST__TYPE", "witness");
        assert_eq!(world.run(&plugin).expect(0).stdout, "Plain words.\n");
        assert_eq!(world.last_request().json()["model"], "model");
        world.run(&plugin).expect(1).says("the witness heard a refusal");
    }
}
