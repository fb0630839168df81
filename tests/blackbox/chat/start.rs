//! The first start, with no model.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use scripted_model::{Reply, Server};

use super::*;
use crate::world::{KEY, assert_contains};

/// Every local server that is looked for is one of the test's own, and this one has no model.
fn unconfigured() -> (World, Server) {
    let (mut world, empty) = (World::playing([Reply::text("Hello.")]), Server::playing([]));
    fs::remove_file(world.home("config.toml")).unwrap();
    world.set("REEVE_PROVIDERS__LLAMACPP__BASE_URL", empty.base_url());
    world.set("REEVE_PROVIDERS__VLLM__BASE_URL", empty.base_url());
    (world, empty)
}

fn saved(world: &World, file: &str) -> String {
    fs::read_to_string(world.home(file)).unwrap()
}

#[test]
fn exported_keys_and_running_servers_are_found_and_the_choice_is_kept() {
    let (mut world, _empty) = unconfigured();
    world.server.list(&["nomic-embed-text", "coder:7b", "writer:3b"]);
    world.set("MISTRAL_API_KEY", KEY);
    let mut chat = world.chat(&[]);
    let screen = chat.wait_for("Choose a provider");
    chat.keep("first-start");
    assert_shows(
        &screen,
        &["mistral ready: MISTRAL_API_KEY is set ollama ready: 2 models at http://127.0.0.1", "anthropic needs a key"],
    );
    assert!(!screen.contains("vllm"));
    chat.keys("olla\r").wait_for("ollama/coder:7b");
    chat.keys(&format!("{DOWN}\r")).wait_for(IDLE);
    chat.ask("Hi", "Hello.");
    assert_eq!(world.last_request().model(), "writer:3b");
    assert!(world.chat(&[]).screen().contains("ollama/writer:3b"));
}

#[test]
fn another_server_is_asked_for_its_models_and_its_key_is_never_shown() {
    let (mut world, empty) = unconfigured();
    world.set("OLLAMA_HOST", format!("127.0.0.1:{}", empty.port()));
    world.server.list(&["only"]);
    let mut chat = world.chat(&["--alt-screen"]);
    chat.wait_for("› another server");
    chat.keys("\r").wait_for("The server's URL");
    chat.say("not a url").keys("\r").wait_for("must be the server's URL");
    assert!(!world.home("config.toml").exists());
    chat.keys("\r").wait_for("The server's URL, such");
    chat.say(&world.server.base_url()).paste("sk-own-$12345678\n").wait_for("••••");
    chat.keys("\r").wait_for(IDLE);
    chat.ask("Hi", "Hello.");
    assert_eq!(world.last_request().header("authorization"), Some("Bearer sk-own-$12345678"));
    assert!(!chat.output().contains("sk-own") && !saved(&world, "config.toml").contains("sk-own"));
    assert_eq!(world.home(".env").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_vendors_key_is_saved_beside_what_is_there() {
    let (world, _empty) = unconfigured();
    fs::write(world.home(".env"), "\u{feff}OTHER=kept\r\n").unwrap();
    let mut chat = world.chat(&[]);
    chat.wait_for("Choose a provider");
    chat.keys("anthro\r").wait_for("Paste your key for anthropic");
    chat.keys(&format!("{KEY}\r")).wait_for("Choose a model");
    chat.keys("\r").wait_for("anthropic/claude-sonnet-5-5 · ask");
    assert_eq!(saved(&world, ".env").replace('\r', ""), format!("OTHER=kept\nANTHROPIC_API_KEY='{KEY}'\n"));
    assert_contains(&saved(&world, "config.toml"), "model = \"anthropic/claude-sonnet-5-5\"");
}

#[test]
fn leaving_saves_nothing_and_the_policy_narrows_the_choice() {
    let (mut world, _empty) = unconfigured();
    world.set("MISTRAL_API_KEY", KEY);
    fs::write(world.outside("policy.toml"), "providers = ['https://api.x.ai']").unwrap();
    let mut chat = world.chat(&["--policy", "../outside/policy.toml"]);
    assert_shows(&chat.wait_for("Choose a provider"), &["1/2", "xai needs a key"]);
    assert_eq!(chat.keys(ESC).wait_for_exit(), Some(0));
    assert!(!world.home("config.toml").exists() && chat.modes_left_on().is_empty());
}
