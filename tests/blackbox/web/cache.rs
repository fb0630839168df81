//! What `web_fetch` keeps, and that a copy opens nothing that a request could not.

use serde_json::json;

use super::html;
use crate::plugins::api::{Api, reply};
use crate::world::{World, assert_contains};

fn kept_bytes(world: &World) -> i64 {
    let sum = "SELECT coalesce(sum(length(value)), 0) FROM plugin_state WHERE owner = 'builtin:web-fetch'";
    world.database().query_row(sum, [], |row| row.get(0)).unwrap()
}

#[test]
fn a_copy_is_used_until_it_is_old_or_refreshed() {
    let (site, mut world) = (Api::saying("hello"), World::new());
    let [_, again] = world.fetch(&site, ["/", "/#part"]);
    assert!(again.ok().contains("[A copy from ") && again.text.ends_with("hello"));
    let trail = world.reeve(&["inspect", "audit", "--json"]).expect(0).stdout;
    assert_contains(&trail, r#""outcome":"not sent""#);
    assert_eq!(site.requests().len(), 1);

    world.fetch_with(&[&site], &[], [json!({"url": site.at("/"), "refresh": true})]);
    assert_eq!(site.requests().len(), 2);
    let backdate = "UPDATE plugin_state SET key = 'cache/000000000001' || substr(key, 19)";
    assert_eq!(world.database().execute(backdate, []).unwrap(), 1);
    world.fetch(&site, ["/"]);
    assert_eq!(site.requests().len(), 3);
    world.configure("plugins.web-fetch.cache_minutes = 0");
    world.fetch(&site, ["/"]);
    assert_eq!(site.requests().len(), 4);
}

#[test]
fn a_server_has_its_say_and_failures_are_not_kept() {
    let site = Api::new(|path, _| match path {
        "/busy" => reply(503, "", "later"),
        _ => reply(200, &format!("cache-control: {}", &path[1..]), "hello"),
    });
    let mut world = World::new();
    world.fetch(&site, ["/busy", "/busy", "/no-store", "/no-store"]);
    assert_eq!(kept_bytes(&world), 0);
    world.fetch(&site, ["/max-age=0", "/max-age=0"]);
    let [continued] = world.fetch_with(&[&site], &[], [json!({"url": site.at("/max-age=0"), "offset": 2})]);
    assert_contains(continued.ok(), "\n\nllo");
    assert_eq!(site.requests().len(), 6);
}

#[test]
fn the_oldest_copies_make_room() {
    let (site, mut world) = (Api::new(|_, _| reply(200, "", "line\n".repeat(600_000))), World::new());
    world.fetch(&site, ["/a", "/b", "/c", "/c", "/b", "/a"]);
    assert_eq!(site.lines(), ["GET /a", "GET /b", "GET /c", "GET /a"]);
    assert!((6_000_000..8 << 20).contains(&kept_bytes(&world)));
}

#[test]
fn a_copy_gets_round_no_rule_mode_or_policy() {
    let site =
        Api::new(|path, _| if path == "/moved" { reply(302, "location: /inner", "") } else { html("classified") });
    let mut world = World::new();
    assert_contains(world.fetch(&site, ["/moved"])[0].ok(), "classified");
    world.write("offline.toml", "offline = true");
    world.write("ceiling.toml", "allow = ['state', 'net:*']");
    world.write("ask.toml", format!("ask = ['net:{}']", site.url));
    let (start, end) = (format!("net:{}/moved", site.url), format!("net:{}/inner", site.url));
    for (servers, flags) in [
        (&[][..], &[][..]),
        (&[&site], &["--deny", &start]),
        (&[&site], &["--deny", &end]),
        (&[&site], &["--policy", "offline.toml"]),
        (&[&site], &["--policy", "ceiling.toml"]),
        (&[&site], &["--policy", "ask.toml"]),
    ] {
        let [refused] = world.fetch_with(servers, flags, [json!({"url": site.at("/moved")})]);
        assert!(refused.is_error && refused.denied_by.is_some(), "{flags:?}: {}", refused.text);
        assert!(!refused.text.contains("classified"));
    }
    world.configure(&format!("rules.allow = ['net:{}']", site.url));
    world.fetch_with(&[], &["--read-only"], [json!({"url": site.at("/moved")})])[0].fails_with("Not allowed");
    assert_contains(world.fetch(&site, ["/moved"])[0].ok(), "classified");
    assert_eq!(site.lines(), ["GET /moved", "GET /inner"]);
}

#[test]
fn an_ephemeral_run_keeps_its_copies_in_memory() {
    let (site, mut world) = (Api::saying("fleeting words"), World::new());
    let [_, again] = world.fetch_with(&[&site], &["--ephemeral"], [(); 2].map(|()| json!({"url": site.at("/")})));
    assert!(again.ok().ends_with("fleeting words") && site.requests().len() == 1);
    assert_eq!(world.shell("grep -rl fleeting ~").stdout, "");
}

#[test]
fn pages_are_still_fetched_without_state() {
    let (site, mut world) = (Api::saying("hello"), World::new());
    world.reeve(&["revoke", "web-fetch", "state"]).expect(0);
    assert!(world.fetch(&site, ["/", "/"]).iter().all(|page| page.ok().ends_with("hello")));
    assert_eq!((site.requests().len(), kept_bytes(&world)), (2, 0));
}
