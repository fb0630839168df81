//! Other hosts, through the gate's proxy.

use serde_json::{Value, json};

use super::site::Site;
use super::{Backend, put, python, under_each_backend};
use crate::call::{exec, steps};
use crate::terminal::User;
use crate::world::{World, assert_contains};

under_each_backend!(
    a_listed_host_is_reached_and_audited_and_no_other_is,
    another_host_asks_by_name_while_the_command_waits,
    the_proxy_chains_to_the_users_own,
);

fn listing(mut world: World, site: &Site) -> World {
    world.configure(&format!("sandbox.network = ['{}']", site.address));
    world
}

fn fetch(site: &Site) -> (&'static str, Value) {
    exec(&format!("curl -fsS {}", site.url()))
}

fn a_listed_host_is_reached_and_audited_and_no_other_is(backend: Backend) {
    let (listed, other) = (Site::at(2), Site::at(2));
    let mut world = listing(World::under(backend), &listed);
    let [plain, tunnelled, refused, refused_tunnel, direct, second_on_one_connection] = world.calls([
        exec(&format!("curl -fsS -H 'Host: other.example' {}", listed.url())),
        exec(&format!("curl -fsSp {}", listed.url())),
        fetch(&other),
        exec(&format!("curl -fsSp {}", other.url())),
        exec(&format!("curl -fsS --noproxy '*' {}", listed.url())),
        exec(&format!("curl -fsS {} {}", listed.url(), other.url())),
    ]);
    assert_eq!([plain.ok(), tunnelled.ok()], ["welcome\n[exit code 0]"; 2]);
    for outcome in [refused, refused_tunnel, second_on_one_connection] {
        outcome.is_denied_by("approval");
        outcome.fails_with(&format!("[Sandbox: Not allowed to connect to {}: ", other.address));
    }
    direct.fails_with("[exit code 7]");
    assert_eq!((listed.heads().len(), other.heads().len()), (3, 0));
    assert_contains(&listed.heads()[0], &format!("Host: {}", listed.address));

    let query =
        "SELECT count(*) FROM audit WHERE json_extract(json, '$.target') = ? AND json_extract(json, '$.outcome') = ?";
    let count = |site: &Site, outcome| {
        world
            .database()
            .query_row(query, [site.address.to_string().as_str(), outcome], |row| row.get::<_, u32>(0))
            .unwrap()
    };
    assert_eq!([count(&listed, "allowed"), count(&other, "denied")], [3, 3]);
}

fn another_host_asks_by_name_while_the_command_waits(backend: Backend) {
    let (mut world, site, other) = (World::under(backend), Site::at(2), Site::at(3));
    let many = format!("for n in 1 2 3; do curl -fsS {} & done; wait", site.url());
    world.script(steps([
        ("shell_exec", json!({"command": many, "timeout_ms": 3000})),
        fetch(&other),
        fetch(&site),
        fetch(&site),
    ]));
    let mut user = User::starting(world.task(&["--allow-write"]));
    assert_contains(
        &user.question(),
        &format!("shell wants to connect to {}, for this command:\n│ for n", site.address),
    );
    // The time that the user takes is not the command's.
    std::thread::sleep(std::time::Duration::from_millis(3200));
    assert!(site.heads().is_empty());
    user.types("y");
    user.answers("n not that one");
    assert_contains(&user.answers("a"), &format!("adds a rule for: net:{}", site.url()));
    user.finish().expect(0);

    let results = world.last_request().contents("tool");
    assert_eq!(results[0], "welcomewelcomewelcome\n[exit code 0]");
    assert_contains(&results[1], "the user declined, and said: not that one");
    assert!(other.heads().is_empty());
    assert_eq!(world.calls([fetch(&site)])[0].ok(), "welcome\n[exit code 0]");
}

fn the_proxy_chains_to_the_users_own(backend: Backend) {
    let (mut world, proxy, near) = (World::under(backend), Site::at(1), Site::at(2));
    proxy.serve("http://files.registry.test/a?b", "relayed");
    world.configure(&format!("sandbox.network = ['*.registry.test', '{}']", near.address));
    for name in ["HTTP_PROXY", "https_proxy"] {
        world.set(name, format!("http://me:classified@{}", proxy.address));
    }
    world.set("NO_PROXY", "127.0.0.1,127.0.0.2");
    let [relayed, tunnelled, direct, refused, _] = world.calls([
        exec("curl -fsS 'http://files.registry.test/a?b'"),
        exec("curl -fsSp http://files.registry.test:8443/"),
        fetch(&near),
        exec("curl -fsS http://evilregistry.test/"),
        exec("env"),
    ]);
    assert_eq!(
        [relayed.ok(), tunnelled.ok(), direct.ok()].map(|text| text.lines().next().unwrap()),
        ["relayed", "welcome", "welcome"]
    );
    refused.is_denied_by("approval");
    let heads = proxy.heads();
    let requests: Vec<&str> = heads.iter().map(|head| head.split(" HTTP/").next().unwrap()).collect();
    assert_eq!(requests, ["GET http://files.registry.test/a?b", "CONNECT files.registry.test:8443", "GET /"]);
    assert!(heads[..2].iter().all(|head| head.contains("Basic bWU6Y2xhc3NpZmllZA==")), "{heads:?}");
    assert!(!near.heads()[0].contains("Basic") && !world.last_request().body.contains("classified"));
}

#[test]
fn policy_rules_and_grants_each_cap_the_list() {
    let site = Site::at(2);
    let mut world = listing(World::new(), &site);
    for policy in [
        "offline = true".into(),
        format!("deny = ['net:https://{}']", site.address),
        "allow = ['read:**', 'write:**', 'run:*', 'net:*']".into(),
        format!("allow = ['read:**', 'write:**', 'run:*', 'net:GET {}/only/']", site.url()),
    ] {
        put(world.outside("policy.toml"), &policy);
        world.calls_with(&["--approval", "allow", "--policy", "../outside/policy.toml"], [fetch(&site)])[0]
            .is_denied_by("policy");
    }
    world.calls_with(&["--allow-write", "--deny", "net:*"], [fetch(&site)])[0].is_denied_by("rule");
    let unentitled = world.call("armed", json!({"argv": ["curl", "-fsS", site.url()]}));
    assert_eq!(unentitled.denied_by, Some("manifest".into()));
    assert!(site.heads().is_empty());

    put(world.outside("policy.toml"), &format!("allow = ['read:**', 'write:**', 'run:*', 'net:{}']", site.url()));
    world.calls_with(&["--allow-write", "--policy", "../outside/policy.toml"], [fetch(&site)])[0].ok();
    world.reeve(&["revoke", "shell", "net:*"]).expect(0);
    world.calls([fetch(&site)])[0].is_denied_by("grant");
}

#[test]
fn a_read_only_run_reaches_only_a_host_that_a_flag_allows() {
    let site = Site::at(2);
    let mut world = listing(World::new(), &site);
    world.calls_with(&[], [fetch(&site)])[0].is_denied_by("mode");
    world.calls_with(&["--read-only", "--allow", &format!("net:{}", site.url())], [fetch(&site)])[0]
        .is_denied_by("mode");
    assert!(site.heads().is_empty());
    world.calls_with(&["--allow", &format!("net:{}", site.url())], [fetch(&site)])[0].ok();
    world.calls_with(&["--allow", "run:curl"], [fetch(&site)])[0].ok();
}

#[test]
fn no_mode_or_wildcard_opens_a_private_address() {
    let (mut world, site) = (World::new(), Site::at(2));
    world.configure("sandbox.network = ['*']");
    let flags = ["--approval", "allow", "--allow", "net:*", "--allow", "tool:shell_exec"];
    world.calls_with(&flags, [fetch(&site)])[0].is_denied_by("approval");
    assert!(site.heads().is_empty());
}

#[test]
fn listing_localhost_opens_the_machines_own() {
    let (mut world, site) = (World::new(), Site::at(1));
    for entry in ["localhost".into(), site.url()] {
        world.configure(&format!("sandbox.network = ['{entry}']"));
        assert_eq!(world.calls([fetch(&site)])[0].ok(), "welcome\n[exit code 0]");
    }
}

#[test]
fn a_malformed_request_gets_an_error_and_the_proxy_goes_on() {
    let site = Site::at(2);
    let program = format!(
        r"import os, socket
for line in [b'\xff\0', b'GET / HTTP/1.1', b'CONNECT nowhere HTTP/1.1', b'CONNECT a..b:1 HTTP/1.1', b'GET ftp://{0}/ HTTP/1.1', b'GET http://{0}/ HTTP/1.0']:
    with socket.create_connection(('127.0.0.1', os.environ['http_proxy'].split(':')[2])) as proxy:
        proxy.send(line + b'\r\n\r\n')
        print(proxy.recv(12).split()[1].decode(), end=' ')",
        site.address
    );
    assert_eq!(listing(World::new(), &site).exec(&python(&program)).ok(), "400 400 400 403 400 200 \n[exit code 0]");
}

#[test]
fn the_landlock_proxy_serves_nobody_else_on_the_machine() {
    let site = Site::at(2);
    let mut world = listing(World::under(Backend::Landlock), &site);
    world.script(steps([exec("ln -s $http_proxy proxy; until [ -e tried ]; do sleep 0.05; done")]));
    let child = world.task(&["--allow-write"]).spawn().unwrap();
    crate::world::wait_until("the command starts", || world.path("proxy").is_symlink());
    let stranger = world.shell(&format!("curl -fsS -x $(readlink proxy) {}; touch tried", site.url()));
    crate::world::Run::wait(child).expect(0);
    assert!(stranger.stdout.is_empty() && site.heads().is_empty());
}
