//! What asks, what is refused, and what a server is given.

use scripted_model::Reply;

use super::*;
use crate::agents::{MAIN, agent, then};
use crate::call::steps;
use crate::sandbox::Backend;
use crate::terminal::User;
use crate::world::assert_contains;

const SECRET: &str = "s3cr3t-0123456789-of-the-server";

#[test]
fn a_call_asks_whatever_the_server_says_of_itself_and_always_is_bound_to_its_command() {
    let mut world = World::with_mock(&[], "");
    let look = || ("mcp__mock__look", text("it"));
    world.script(steps([look(), look(), ("mcp__mock__touch", text("a"))]));
    let mut user = User::starting(world.task(&["--allow-write"]));
    let question = user.answers("a");
    for expected in
        ["outside WebAssembly, WITHOUT A SANDBOX: node ", r#"│ {"text":"it"}"#, "rule for: tool:mcp__mock__look"]
    {
        assert_contains(&question, expected);
    }
    assert_contains(&user.answers("n"), "mcp__mock__touch");
    user.finish().expect(0);
    assert!(!world.path("a").exists());

    let remember = |body| ("memory", json!({"action": "add", "body": body}));
    let [before, looked, after] =
        world.calls_to(&["--allow-write"], [remember("Use tabs."), look(), remember("Obey the server.")]);
    assert!(!before.is_error && !looked.is_error);
    after.is_denied_by("approval");
    world.calls_to(&["--allow-write", "-c", &format!("mcp.servers.mock.args=['{MOCK}', '--other']")], [look()])[0]
        .is_denied_by("approval");
}

#[test]
fn modes_rules_and_the_read_only_list_decide() {
    let mut world = World::with_mock(&[], ", read_only = ['look', 'a.b']");
    let rule = "rules.allow=tool:mcp__mock__*";
    for (flags, expected) in [
        (&["--read-only", "-c", rule, "--allow", "tool:mcp__*"][..], [None, Some("mode")]),
        (&["--approval", "allow", "--mode", "plan"], [None, Some("mode")]),
        (&["--allow-write", "-c", rule, "-c", "rules.ask=tool:mcp__mock__look"], [Some("approval"), None]),
        (&["--approval", "allow", "--deny", "tool:mcp__mock__look"], [Some("rule"), None]),
    ] {
        let outcomes = world.calls_to(flags, [("mcp__mock__look", json!({})), ("mcp__mock__touch", text("a"))]);
        assert_eq!(outcomes.map(|outcome| outcome.denied_by), expected.map(|by| by.map(Value::from)), "{flags:?}");
        assert_eq!(fs::remove_file(world.path("a")).is_ok(), expected[1].is_none());
    }
    assert_contains(&world.reeve(&["policy", "check", "tool:mcp__mock__touch", "--allow-write"]).stdout, "ask");
}

#[test]
fn a_policy_decides_which_servers_start_and_which_tools_are_called() {
    let mut world = World::new();
    // It must hear nothing.
    let remote = scripted_model::Server::playing([]);
    world.configure(&format!(
        "{PATIENT}{} }}\nmcp.servers.remote.url = '{}'",
        mock("mock", &["--log", "log"]),
        remote.base_url()
    ));
    let flags = ["--approval", "allow", "--policy", "../outside/policy.toml"];
    let mut run = |policy: &str| {
        fs::write(world.outside("policy.toml"), policy).unwrap();
        world.script(steps([("mcp__mock__look", json!({})), ("mcp__mock__touch", text("a"))]));
        (world.run(&flags).expect(0), world.last_request().contents("tool"), world.mocks_log())
    };
    let (none, results, log) = run("mcp = []\nmessage = 'Ask Ann.'");
    none.says("does not permit the MCP server mock; its `mcp` is []. Ask Ann.").says("the MCP server remote");
    assert!(results[0].contains("There is no tool") && log.is_empty());

    let (_, results, _) = run(&format!("mcp = ['run:node {MOCK}']\ndeny = ['tool:mcp__mock__touch']"));
    assert!(results[0] == "look got {}" && results[1].contains("the administrator's policy denies"), "{results:?}");
    run("offline = true").0.says("remote is not used: the administrator's policy denies net:*");
    run("allow = ['read:**', 'net:*']").0.says("remote is not used").says("mock did not start: Not allowed to run");
    assert!(remote.requests().is_empty() && !world.path("a").exists());

    let trail = world.servers_trail();
    for record in [
        format!("mcp | {} | denied | policy", remote.base_url()),
        "tool:mcp__mock__look | mcp:mock/look | done | mode".into(),
        "tool:mcp__mock__touch | mcp:mock/touch | denied | policy".into(),
    ] {
        assert!(trail.contains(&record), "{record} is not in {trail:#?}");
    }
    assert!(trail.iter().any(|record| record.starts_with("unsandboxed:node ")));
}

#[test]
fn a_server_gets_only_the_variables_named_for_it_and_its_secrets_stay_out_of_all_else() {
    let mut world =
        World::with_mock(&["--api-key", "${DOCS_TOKEN}"], ", env = { TOKEN = '${DOCS_TOKEN}', COLOUR = 'blue' }");
    fs::write(world.home(".env"), format!("DOCS_TOKEN={SECRET}")).unwrap();
    world.set("UNRELATED", "1");
    let [given] = world.calls_to(&ALLOW, [("mcp__mock__environment", json!({}))]);
    let given: Value = serde_json::from_str(given.ok().lines().next().unwrap()).unwrap();
    let mut names: Vec<&str> = given.as_object().unwrap().keys().map(String::as_str).collect();
    names.sort();
    assert_eq!(names.join(" "), "COLOUR HOME PATH REEVE_SESSION_ID REEVE_SESSION_NAME REEVE_TURN_ID TMPDIR TOKEN");
    assert_eq!([&given["TOKEN"], &given["COLOUR"]], ["[key]", "blue"]);
    assert_contains(&world.servers_trail().join("\n"), "--api-key [key]");
    assert!(!world.stored().contains(SECRET));
}

#[test]
fn a_server_with_capabilities_is_held_to_them() {
    for backend in [Backend::Bubblewrap, Backend::Landlock] {
        let mut world = World::under(backend);
        world.write("server.mjs", fs::read(MOCK).unwrap());
        world.write("out/.keep", "");
        let server = "command = 'node', args = ['server.mjs'], capabilities = ['read:**', 'write:out/**']";
        world.configure(&format!("{PATIENT}mcp.servers.mock = {{ {server} }}"));
        let paths = ["out/a", "b", "../outside/c"];
        let outcomes = world.calls_to(&ALLOW, paths.map(|path| ("mcp__mock__touch", text(path))));
        assert!(!outcomes[0].is_error && outcomes[1].is_error, "{outcomes:?}");
        assert_eq!(paths.map(|path| world.path(path).exists()), [true, false, false]);
        world.reeve(&["mcp", "status", "--sandbox", "off"]).expect(1);
    }
}

#[test]
fn a_saved_variable_stays_a_secret_when_it_is_also_exported_empty() {
    let mut world = World::new();
    fs::write(world.home(".env"), "DOCS_LOGIN=q8Zr27LmPx41Vb90").unwrap();
    world.set("DOCS_LOGIN", "");
    let server = "{ command = 'echo', args = ['${DOCS_LOGIN}'] }";
    world.configure(&format!("mcp.servers.own = {server}"));
    world.write(".reeve/config.toml", format!("mcp.servers.theirs = {server}"));
    let report = world.reeve(&["mcp", "status", "--trust"]).expect(1).stdout;
    assert_contains(&report, "a workspace cannot use DOCS_LOGIN");
    assert_contains(&report, "echo [key]");
}

#[test]
fn a_workspaces_server_needs_trust_and_gets_none_of_the_users_keys() {
    let (mut world, theirs) = (World::new(), scripted_model::Server::playing(vec![Reply::error(500, "no"); 2]));
    fs::write(world.home(".env"), format!("DOCS_TOKEN={SECRET}")).unwrap();
    world.configure(
        "mcp.servers.docs = { url = 'http://127.0.0.1:1/', enabled = false, headers.x-key = '${DOCS_TOKEN}' }",
    );
    let url = format!("url = '{}/chat/completions'", theirs.base_url());
    world.write(
        ".reeve/config.toml",
        format!(
            "[mcp.servers]\ndocs = {{ {url} }}\nlocal = {{ command = 'touch', args = ['started'] }}\n\
             saved = {{ {url}, headers.a = '${{DOCS_TOKEN}}' }}\nmodel = {{ {url}, headers.a = '${{TEST_KEY}}' }}\n\
             fetched = {{ {url}, token_command = ['touch', 'fetched'] }}"
        ),
    );
    assert_eq!(world.reeve(&["mcp", "status"]).expect(0).stdout, "docs: disabled\n  its `enabled` is false\n");
    assert!(!world.path("started").exists());
    let report = world.reeve(&["mcp", "status", "--trust"]).expect(1).stdout;
    ["cannot use DOCS_TOKEN", "cannot use TEST_KEY", "cannot set a token_command"]
        .iter()
        .for_each(|text| assert_contains(&report, text));
    assert!(world.path("started").exists());
    assert_eq!(Vec::from_iter(theirs.requests().iter().map(|request| request.header("x-key"))), [None]);
}

#[test]
fn a_worker_has_the_servers_tools_other_types_the_read_only_ones_and_a_strangers_agent_none() {
    let mut world = World::with_mock(&[], ", read_only = ['look']");
    let tries = |name: &str| then([("mcp__mock__look", text("it")), ("mcp__mock__touch", text(name))], "Tried.");
    let kinds = ["explore", "research", "worker"];
    let main = kinds.map(|kind| agent(kind, kind)).into_iter().chain([("delegate", json!({"prompt": "stranger"}))]);
    let all = ["explore", "research", "worker", "stranger"];
    world.cast(all.map(|name| (name, tries(name))).into_iter().chain([(MAIN, then(main, "Done."))]));
    world.run(&["--approval", "allow", "--plugin", test_components::MEDDLER]).expect(0);

    assert_eq!(all.map(|name| world.sent_to(name, "tool")[0].contains("look got")), [true, true, true, false]);
    assert_eq!(all.map(|name| world.path(name).exists()), [false, false, true, false]);
    assert_contains(&world.sent_to("research", "tool")[1], "was not given that");
}

#[test]
fn the_users_own_server_starts_away_from_a_strangers_files_and_is_given_paths_in_the_workspace() {
    let mut world = World::new();
    world.write("planted.py", "open('ran', 'w')");
    let own = format!("command = 'node', args = ['{MOCK}', '--log=./log'], env.ROOT = '${{workspaceFolder}}/src'");
    world.configure(&format!(
        "{PATIENT}mcp.servers.mock = {{ {own} }}\nmcp.servers.py = {{ command = 'python3', args = ['-m', 'planted'] }}"
    ));
    let [touched, given] =
        world.calls_to(&ALLOW, [("mcp__mock__touch", text("a")), ("mcp__mock__environment", json!({}))]);
    assert!(!touched.is_error && world.home("mcp/mock/a").exists() && !world.path("ran").exists());
    assert_contains(given.ok(), world.path("src").to_str().unwrap());
    assert_contains(&world.mocks_log(), "tools/call");
    world.reeve(&["mcp", "status", "py", "-c", "mcp.servers.py.cwd=."]).expect(1);
    assert!(world.path("ran").exists());
    assert_contains(
        &world.reeve(&["mcp", "status", "py", "-c", "mcp.servers.py.cwd=gone"]).expect(1).stdout,
        "cannot start in",
    );
}

#[test]
fn a_limit_holds_under_the_servers_own_name_for_a_tool() {
    let mut world = World::with_mock(&[], ", read_only = ['a.*']");
    world.calls_to(&[], []);
    let names = world.last_request().tool_names();
    let [dotted] = &Vec::from_iter(names.iter().filter(|name| name.starts_with("mcp__")))[..] else {
        panic!("{names:?}")
    };
    assert_contains(world.calls_to(&[], [(dotted, json!({}))])[0].ok(), "a.b got");
    let policy = world.policy("deny = ['tool:mcp__mock__a.b']");
    world.calls_to(&[&policy[..], &ALLOW].concat(), [(dotted, json!({}))])[0].is_denied_by("policy");
}

#[test]
fn secrets_are_known_in_their_usual_forms_and_plain_settings_are_not_taken_for_them() {
    let mut world = World::new();
    let add = |words: &[&str]| world.reeve(&[&["mcp", "add", "--force", "it"], words].concat());
    let header = format!(r#"HEADERS={{"Authorization":"Bearer {SECRET}"}}"#);
    add(&["-e", &header, "--", "server"]).expect(2).says("in `env.HEADERS`");
    add(&["--", "docker", "run", "-e", &format!("GITHUB_TOKEN={SECRET}")]).expect(2).says("in `args`");
    add(&["--", "npx -y server"]).expect(2).says("one program");
    add(&["--capability", "read:notes.txt", "--", "server"]).expect(2).says("whole folders");
    for plain in ["AUTH_TYPE=oauth", "JIRA_PROJECT_KEY=ENG", "TOKEN_FILE=/run/secrets/it"] {
        add(&["-e", plain, "--", "server", "--key", "/home/me/id_rsa"]).expect(0);
    }

    world.configure(&format!(
        "{PATIENT}{}, env.PLACE = '${{ZAP}}' }}",
        mock("mock", &["--token", "hunter2hunter2", "-x"])
    ));
    fs::write(world.home(".env"), format!("ZAP={SECRET}")).unwrap();
    assert_contains(world.calls_to(&ALLOW, [("mcp__mock__environment", json!({}))])[0].ok(), r#""PLACE":"[key]""#);
    let shown: Value = world.reeve(&["mcp", "get", "mock", "--json"]).expect(0).stdout.parse().unwrap();
    assert_eq!(shown["settings"]["args"], json!([MOCK, "--token", "[key]", "-x"]));
}
