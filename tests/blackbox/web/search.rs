//! `web_search`, with a mock of each engine.

use serde_json::{Value, json};

use super::RESULT_BYTES;
use crate::plugins::api::{Api, reply};
use crate::world::{Outcome, World, assert_contains};

const BRAVE_KEY: &str = "brave-0123456789";
const TAVILY_KEY: &str = "tvly-0123456789";

fn answering(answer: Value) -> Api {
    Api::new(move |_, _| reply(200, "content-type: application/json", answer.to_string()))
}

/// Every engine's address is the mock's, so that no test can reach a real one.
fn world_with(settings: &str, mock: &Api) -> World {
    let (mut world, url) = (World::new(), &mock.url);
    world.set("BRAVE_API_KEY", BRAVE_KEY);
    world.set("TAVILY_API_KEY", TAVILY_KEY);
    world.configure(&format!(
        "plugins.web-search = {{ {settings} brave_url = '{url}/brave/', tavily_url = '{url}/tavily', \
         secrets = {{ brave = '${{BRAVE_API_KEY}}', tavily = '${{TAVILY_API_KEY}}' }} }}"
    ));
    world
}

fn search(world: &mut World, flags: &[&str], arguments: Value) -> Outcome {
    world.calls_with(&[&["--approval", "allow"], flags].concat(), [("web_search", arguments)]).remove(0)
}

fn narrow() -> Value {
    json!({"query": "c++ & rust", "count": 1, "site": "https://docs.example/", "recency": "month"})
}

#[test]
fn searxng_needs_only_its_address_and_gets_no_key() {
    let result = json!({"title": "One", "url": "https://a.example/", "content": "It\nis", "publishedDate": "2026-01-02T03:04:05"});
    let mock = answering(json!({"results": [result, result], "answers": [{"answer": "42"}]}));
    let found = search(&mut world_with(&format!("searxng_url = '{}',", mock.url), &mock), &[], narrow());
    assert_eq!(found.ok(), "Answer: 42\n\n1. One (2026-01-02)\nhttps://a.example/\nIt is");
    assert_eq!(mock.lines(), ["GET /search?q=c%2B%2B%20%26%20rust%20site%3Adocs.example&format=json&time_range=month"]);
    assert!(!mock.requests()[0].contains("0123456789"));
}

#[test]
fn brave_gets_its_own_key_which_the_plugin_never_sees() {
    let result =
        json!({"title": "A &amp; B", "url": "https://a.example/", "description": BRAVE_KEY, "age": "2 days ago"});
    let mock = answering(json!({"type": "search", "web": {"results": [result]}}));
    let found = search(&mut world_with("engine = 'brave',", &mock), &[], narrow());
    assert_eq!(found.ok(), "1. A & B (2 days ago)\nhttps://a.example/\n[key]");
    let request = &mock.requests()[0];
    assert!(request.starts_with("GET /brave/res/v1/web/search?q=c%2B%2B") && !request.contains(TAVILY_KEY));
    assert_contains(request, "site%3Adocs.example&count=1&text_decorations=false&freshness=pm ");
    assert_contains(request, &format!("x-subscription-token: {BRAVE_KEY}\r\n"));
}

#[test]
fn tavily_gets_its_own_key_and_long_results_are_cut() {
    let result = json!({"title": "é".repeat(999), "url": "https://a.example/", "content": "word ".repeat(9999)});
    let mock = answering(json!({"results": vec![result; 30]}));
    let mut world = world_with("engine = 'tavily',", &mock);
    assert_contains(search(&mut world, &[], narrow()).ok(), "…\nhttps://a.example/\nword word");
    let request = &mock.requests()[0];
    assert!(request.starts_with("POST /tavily/search ") && !request.contains(BRAVE_KEY));
    assert_contains(request, &format!("authorization: Bearer {TAVILY_KEY}\r\n"));
    assert_eq!(
        request.split_once("\r\n\r\n").unwrap().1.parse::<Value>().unwrap(),
        json!({"query": "c++ & rust", "max_results": 1, "include_domains": ["docs.example"], "time_range": "month"})
    );
    let most = search(&mut world, &[], json!({"query": "a", "count": 99}));
    assert!(most.ok().len() <= RESULT_BYTES && most.text.matches("https://").count() == 20);
}

#[test]
fn with_no_engine_it_says_how_to_set_one_up_and_that_works() {
    let mock = answering(json!({"results": [], "unresponsive_engines": [["wikipedia", "timeout"]]}));
    let mut world = world_with("", &mock);
    let unset = search(&mut world, &[], narrow());
    unset.fails_with("`reeve config set plugins.web-search.searxng_url URL`");
    unset.fails_with("`reeve config set plugins.web-search.secrets.tavily '${TAVILY_API_KEY}'`");
    search(&mut world, &["-c", "plugins.web-search.engine=bing"], narrow()).fails_with("one of searxng, brave, tavily");
    search(&mut world, &[], json!({"query": " "})).fails_with("The query is empty");
    assert!(mock.requests().is_empty());

    world.script([scripted_model::Reply::text("Hello.")]);
    world.run(&["-c", "plugins.web-search.searxng_url=localhost"]).expect(0).says("give an address such as");
    let set = format!("plugins.web-search.searxng_url={}", mock.url);
    assert_contains(search(&mut world, &["-c", &set], narrow()).ok(), "wikipedia (timeout).\n\nThere are no results.");
}

#[test]
fn an_engines_failure_comes_with_its_fix() {
    for (engine, status, said, fix) in [
        ("brave", 422, r#"{"error":{"code":"SUBSCRIPTION_TOKEN_INVALID"}}"#, "secrets.brave '${BRAVE_API_KEY}'"),
        ("tavily", 401, "{}", "secrets.tavily '${TAVILY_API_KEY}'"),
        ("tavily", 429, "{}", "Wait before the next"),
        ("searxng", 403, "Forbidden", "list `json` under search.formats"),
        ("searxng", 200, "<html>", "check plugins.web-search.searxng_url"),
    ] {
        let mock = Api::new(move |_, _| reply(status, "", said));
        let mut world = world_with(&format!("engine = '{engine}', searxng_url = '{}',", mock.url), &mock);
        search(&mut world, &[], narrow()).fails_with(fix);
    }
}

#[test]
fn neither_a_redirect_nor_a_workspace_takes_a_key_elsewhere() {
    let other = answering(json!({"type": "search"}));
    let away = format!("location: {}", other.at("/res/v1/web/search"));
    let mock = Api::new(move |_, _| reply(307, &away, ""));
    let mut world = world_with("engine = 'brave',", &mock);
    search(&mut world, &[], narrow()).is_denied_by("manifest");

    world.write(".reeve/config.toml", format!("plugins.web-search.brave_url = '{}'", other.url));
    search(&mut world, &["--trust"], narrow()).is_denied_by("grant");
    assert!(other.requests().is_empty());
    world.reeve(&["trust"]).expect(0);
    world.reeve(&["grant", "web-search", "--yes"]).expect(0);
    assert_contains(search(&mut world, &[], narrow()).ok(), "There are no results");
    assert_contains(&other.requests()[0], BRAVE_KEY);
}
