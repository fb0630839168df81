//! `web_fetch` and `web_search`, against servers that the tests own.

mod cache;
mod fetch;
mod pdf;
mod search;

use std::io::Read;

use flate2::Compression;
use flate2::read::GzEncoder;
use scripted_model::Reply;
use serde_json::{Value, json};

use crate::plugins::api::{Api, reply};
use crate::world::{Outcome, World};

const RESULT_BYTES: usize = 30 << 10;

fn html(body: impl AsRef<[u8]>) -> Vec<u8> {
    reply(200, "content-type: text/html", body)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    GzEncoder::new(bytes, Compression::fast()).read_to_end(&mut packed).unwrap();
    packed
}

/// The number after the last `offset=`.
fn next_offset(text: &str) -> Option<usize> {
    text.rsplit_once("offset=")?.1.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

impl World {
    /// In a run that may reach these servers.
    fn fetch_with<const N: usize>(&mut self, servers: &[&Api], flags: &[&str], calls: [Value; N]) -> [Outcome; N] {
        let rules: Vec<String> = servers.iter().map(|server| format!("--allow=net:{}", server.url)).collect();
        let flags: Vec<&str> = rules.iter().map(String::as_str).chain(flags.iter().copied()).collect();
        self.calls_with(&flags, calls.map(|arguments| ("web_fetch", arguments))).try_into().unwrap()
    }

    fn fetch<const N: usize>(&mut self, server: &Api, paths: [&str; N]) -> [Outcome; N] {
        self.fetch_with(&[server], &[], paths.map(|path| json!({"url": server.at(path)})))
    }
}

#[test]
fn both_tools_are_offered_without_a_word_unless_the_policy_is_offline() {
    let mut world = World::new();
    world.write("offline.toml", "offline = true");
    world.write("one-engine.toml", "allow = ['net:POST https://api.tavily.com']");
    for (flags, expected) in [
        (&[][..], [true, true]),
        (&["--policy", "offline.toml"], [false, false]),
        (&["--policy", "one-engine.toml"], [false, true]),
    ] {
        world.script([Reply::text("Hello.")]);
        assert_eq!(world.run(flags).expect(0).stderr, "");
        // A deferred tool is named in the request, though not in its list of tools.
        let request = world.last_request().json().to_string().replace("with web_fetch", "");
        assert_eq!(["web_fetch", "web_search"].map(|tool| request.contains(tool)), expected, "{flags:?}");
    }
}
