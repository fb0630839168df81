//! No key goes into a backup, and no restore loses one.

use std::fs;

use serde_json::json;

use super::{ARCHIVE, members};
use crate::world::{World, assert_contains};

const CONFIG: &str = r##"model = "corp/coder" # the usual one
# api_key = "hush-commented"
# old: api_key = "hush-labelled"
# export CORP_API_KEY=hush-exported
# api_key = "${EXAMPLE_KEY}"

[providers.corp]
base_url = "https://llm.example/v1#top"
api_key = "hush-provider" # was password=hush-trailing
headers = { X-Auth-Token = "hush-header", X-Team = "blue" }

[providers.other]
base_url = "https://me:hush-url@other.example/v1"
api_key = "${OTHER_KEY:-hush-default}"

[plugins.tracker]
secrets.token = 'hush-plugin'

[mcp.servers.docs]
command = "docs-server"
args = ["--stdio", "--api-key", "hush-argument", "--token=hush-joined"]
env = { DOCS_TOKEN = "hush-variable", GH = "hush0123456789abcdef012345", MODE = "fast" }

[hooks.tell]
event = "stop"
command = ["curl", "-H", "Authorization: hush-hook"]
"##;
const PLUGINS: &str = "[[plugin]]\nsource = \"https://me:hush-source@plugins.example/a.wasm?sig=hush-query\"\n";

#[track_caller]
fn assert_has_no_key(archive: &str) {
    for (name, bytes) in members(archive) {
        let text = String::from_utf8_lossy(&bytes).replace('\0', "");
        assert!(!text.contains("hush"), "{name}: {text}");
    }
}

fn with_keys() -> World {
    let world = World::new();
    world.put("config.toml", CONFIG);
    world.put("plugins/installed.toml", PLUGINS);
    for name in [".env", ".env.old", "config.toml.bak", "skills/tea/.env", "mcp/docs/token.json"] {
        world.put(name, "KEY=hush-file");
    }
    world
}

#[test]
fn a_backup_has_no_key_however_the_settings_are_saved() {
    let (world, windows) = (with_keys(), format!("\u{feff}{}", CONFIG.replace('\n', "\r\n")));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [CONFIG.into(), windows.into_bytes(), utf16] {
        world.put("config.toml", saved);
        let archive = world.backed_up();
        assert_has_no_key(&archive);
        let config = String::from_utf8(members(archive).swap_remove(1).1).unwrap();
        for kept in
            ["# the usual one", "${EXAMPLE_KEY}", "v1#top", "\"blue\"", "\"--stdio\"", "\"--token=${", "\"curl\""]
        {
            assert_contains(&config, kept);
        }
    }
    world.put("config.toml", format!("{CONFIG}[broken"));
    let said = world.reeve(&["data", "backup", "--force", "-o", ARCHIVE]).expect(0).stdout;
    assert_contains(&said, "its keys cannot be told from the rest");
    assert_has_no_key(world.path(ARCHIVE).to_str().unwrap());

    world.put("config.toml", CONFIG);
    assert_eq!(world.data(&["restore", ARCHIVE])["removed"], json!([]));
    assert_eq!(world.at_home("config.toml"), CONFIG);
}

#[test]
fn a_restore_keeps_the_keys_that_are_there() {
    let world = with_keys();
    world.backed_up();
    world.data(&["restore", ARCHIVE]);
    assert_eq!(world.at_home("config.toml"), CONFIG);

    let rotated = CONFIG.replace("hush-provider", "hush-rotated");
    world.put("config.toml", rotated.replace("corp/coder", "corp/later"));
    world.put("plugins/installed.toml", format!("{PLUGINS}disabled = true\n"));
    let report = world.data(&["restore", ARCHIVE]);
    assert_eq!(report["missing_keys"], json!([]));
    assert_eq!(world.at_home("config.toml").parse::<toml::Table>(), rotated.parse());
    assert_eq!(world.at_home("plugins/installed.toml"), PLUGINS);
    assert_eq!(
        [".env", "skills/tea/.env", "mcp/docs/token.json"].map(|name| world.at_home(name)),
        ["KEY=hush-file"; 3]
    );
    assert_has_no_key(report["previous"].as_str().unwrap());
}

#[test]
fn a_key_is_not_carried_to_another_server_and_is_not_lost_either() {
    let world = World::new();
    let config = |host: &str| {
        format!(
            "model = 'corp/m'\n[providers.corp]\nbase_url = 'http://127.0.0.1:{}/{host}'\napi_key = 'hush-{host}'\n",
            world.server.port()
        )
    };
    world.put("config.toml", config("old"));
    world.backed_up();
    world.put("config.toml", config("new"));
    let report = world.data(&["restore", ARCHIVE]);
    assert_eq!(report["missing_keys"], json!(["providers.corp.api_key"]));
    assert_eq!(fs::read_to_string(report["old_config"].as_str().unwrap()).unwrap(), config("new"));
    world.run(&[]).expect(2).says("LEFT_OUT_PROVIDERS_CORP_API_KEY");
    assert!(world.server.requests().is_empty());
}
