//! Where a key comes from, and where it never goes.

use scripted_model::{Reply, Server};
use serde_json::json;
use test_components::ROGUE_PROVIDER;

use super::{answering, list, png, with};
use crate::call::{exec, read, steps, write};
use crate::world::{KEY, Run, Sleep, World, assert_contains};

fn with_token_command(world: &mut World, command: &[&str]) -> Run {
    let url = world.server.base_url();
    world.configure(&format!("providers.own = {{ base_url = '{url}', token_command = {} }}", json!(command)));
    world.run(&["-m", "own/m"])
}

#[test]
fn a_token_command_runs_without_a_shell_and_again_once_its_token_expires() {
    let mut world =
        World::playing([list(), Reply::error(401, "expired"), list(), Reply::text("Done."), Reply::text("Done.")]);
    let script = "echo . >> count; printf 'token-%s-0123456789\\r\\nlogin: me\\n' $(wc -l < count); sleep 1 &";
    with_token_command(&mut world, &["sh", "-c", script]).expect(0);
    let tokens: Vec<String> =
        world.server.requests().iter().map(|request| request.header("authorization").unwrap().into()).collect();
    assert_eq!(tokens, [1, 1, 2, 2].map(|count| format!("Bearer token-{count}-0123456789")));
    assert!(world.home("count").exists() && !world.path("count").exists());
    assert_contains(&world.reeve(&["inspect", "audit"]).stdout, "token_command");

    with_token_command(&mut world, &["echo", "$HOME;", "`id`"]).expect(0);
    assert_eq!(world.last_request().header("authorization"), Some("Bearer $HOME; `id`"));
}

#[test]
fn a_token_command_that_misbehaves_is_named_and_stopped() {
    let (mut world, sleep) = (answering(), Sleep::new());
    for (command, problem) in [
        (&["no-such-program"][..], "could not be started"),
        (&["true"], "printed nothing"),
        (&["yes"], "printed over 16 KiB"),
        (&["sh", "-c", "echo classified; echo locked >&2; exit 3"], "failed (exit status: 3): locked"),
        (&["sh", "-c", &format!("echo classified; {sleep}; true")], "did not end within 5 seconds"),
    ] {
        assert!(!with_token_command(&mut world, command).expect(1).says(problem).stderr.contains("classified"));
    }
    sleep.wait_for_end();
    assert!(world.server.requests().is_empty());
    Run::of(world.task(&[]).args(with(["token_command=pass show"]))).expect(2).says("a list of words");
    Run::of(world.task(&[]).args(with(["token_command=['true']"]))).expect(2).says("both api_key and token_command");
}

#[test]
fn extra_headers_carry_the_session_and_variables() {
    let mut world = answering();
    world.set("GATEWAY_TOKEN", "gateway-0123456789");
    let headers =
        with(["headers={X-Session='id {{session_id}}', x-gateway-token='${GATEWAY_TOKEN}', Content-Type='text/json'}"]);
    Run::of(world.task(&["--session-id", "one"]).args(headers)).expect(0);
    let request = world.last_request();
    assert_eq!(
        ["x-session", "x-gateway-token", "content-type"].map(|name| request.header(name).unwrap()),
        ["id one", "gateway-0123456789", "text/json"]
    );
    for (header, problem) in
        [("headers.Host=a", "not a header that can be set"), ("headers.a=\"b\\r\\nc: d\"", "line break")]
    {
        Run::of(world.task(&[]).args(with([header]))).expect(2).says(problem);
    }
}

#[test]
fn a_redirect_takes_no_key_elsewhere() {
    let elsewhere = Server::playing([]);
    for status in [301, 302, 307, 308] {
        let world = World::playing([
            Reply::error(status, "").with_header("location", &format!("{}/chat/completions", elsewhere.base_url()))
        ]);
        world.run(&[]).expect(1).says("Redirects are not followed");
    }
    assert!(elsewhere.timings().is_empty());
}

#[test]
fn no_key_is_shown_sent_stored_or_recorded_wherever_it_turns_up() {
    let (mut world, other) = (World::new(), "other-vendors-0123456789");
    world.set("MISTRAL_API_KEY", other);
    world.set("REEVE_DEBUG", "1");
    world.write("AGENTS.md", KEY);
    world.write("settings", format!("{KEY} {other}"));
    let in_pieces = [&KEY[..2], &KEY[2..]].map(|piece| json!({"content": piece}));
    let echo = Reply::error(503, KEY).with_header("retry-after", "0").with_header("x-request-id", KEY);
    let calls = Reply::calls([read("settings"), exec("cat settings")]).saying(KEY);
    world.script([echo, calls, Reply::deltas(in_pieces, "stop")]);
    let run = world
        .reeve(&["run", "--json", "--record", "../outside", "-f", "settings", KEY])
        .expect(0)
        .says("held one of your keys");
    assert_contains(&world.last_request().contents("tool")[0], "[key] [key]");
    for text in [&run.stdout, &run.stderr, &world.last_request().body] {
        assert!(!text.contains(KEY) && !text.contains(other), "{text}");
    }
    world.shell("grep -r -e $TEST_KEY -e $MISTRAL_API_KEY ~ ../outside").expect(1);
}

#[test]
fn a_component_learns_no_key_from_a_stream_and_no_file_from_the_store() {
    let mut world = World::new();
    world.write("a", "classified");
    world.write("a.png", png(1));
    world.script(steps([read("a"), write("a", "new"), read("a.png")]));
    world.run(&["--allow-write"]).expect(0);
    let rogue = |world: &World, model: &str| {
        world.run(&["--continue", "--plugin", ROGUE_PROVIDER, "-c", "providers.test.type=rogue", "-m", model])
    };
    let snapshot: String =
        world.database().query_row("SELECT digest FROM blobs WHERE length(bytes) = 10", [], |row| row.get(0)).unwrap();
    rogue(&world, &format!("test/blob={snapshot}")).expect(1).says("not in the conversation");

    world.script([Reply::raw(200, format!("<{KEY}>").bytes().map(|byte| vec![byte]))]);
    assert_eq!(rogue(&world, "test/mirror").expect(0).stdout, "<.[.k.e.y.].>.\n");
}

#[test]
fn a_placeholder_is_no_key() {
    let mut world = World::new();
    world.set("LLAMA_API_KEY", "sk-no-key-required");
    world.call("file_write", write("a", "sk-no-key-required").1).ok();
    assert_eq!(world.read("a"), "sk-no-key-required");
}
