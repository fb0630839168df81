//! Streams decode to their expected values through the real binary, however they are cut.
//!
//! A folder holds `PLUGIN/NAME.sse`, a response body, and `PLUGIN/NAME.json`, what it means.

use std::fs;
use std::path::{Path, PathBuf};

use scripted_model::{Protocol, Reply};
use serde_json::{Value, json};

use crate::world::{Run, World};

const RANDOM_CUTTINGS: usize = 6;
const RANDOM_DAMAGES: usize = 4;

#[test]
fn our_own_streams() {
    check(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/streams"));
}

#[test]
#[ignore = "needs recordings: make conformance RECORDINGS=DIR"]
fn recorded_streams() {
    check(Path::new(&std::env::var_os("RECORDINGS").expect("RECORDINGS names a folder")));
}

fn check(folder: &Path) {
    let mut count = 0;
    for protocol in Protocol::ALL {
        let files = fs::read_dir(folder.join(protocol.plugin()))
            .expect("a folder for each plugin")
            .map(|file| file.unwrap().path());
        let mut streams: Vec<PathBuf> =
            files.filter(|path| path.extension().is_some_and(|extension| extension == "sse")).collect();
        streams.sort();
        assert!(!streams.is_empty(), "no streams for {protocol:?} in {}", folder.display());
        let (mut world, mut random) = (World::speaking(protocol), fastrand::Rng::with_seed(1));
        streams.iter().for_each(|stream| check_stream(&mut world, stream, &mut random));
        count += streams.len();
    }
    println!("{count} streams decode as expected");
}

fn check_stream(world: &mut World, stream: &Path, random: &mut fastrand::Rng) {
    let (name, bytes) = (stream.display(), fs::read(stream).unwrap());
    let expected: Value = serde_json::from_slice(&fs::read(stream.with_extension("json")).unwrap()).unwrap();
    let lf = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
    let crlf = lf.replace('\n', "\r\n");
    let mut cuttings = vec![vec![&bytes[..]], lf.as_bytes().chunks(1).collect(), crlf.as_bytes().chunks(1).collect()];
    cuttings.extend((0..RANDOM_CUTTINGS).map(|_| cut(&bytes, random)));
    for (number, pieces) in cuttings.into_iter().enumerate() {
        world.script([Reply::raw(200, pieces)]);
        assert_eq!(decode(world), expected, "{name}, cutting {number}");
    }

    let objects: Vec<usize> = lf.match_indices("data: {").map(|(at, found)| at + found.len()).collect();
    for _ in 0..RANDOM_DAMAGES {
        let end = random.usize(..bytes.len());
        world.script([Reply::raw(200, [&bytes[..end]])]);
        let found = decode(world);
        // All that was lost may be what follows the stop reason.
        let is_whole = ["text", "tool_calls"].iter().all(|key| found[key] == expected[key]);
        assert!(
            if found["stop"] == "error" { found["tool_calls"] == json!([]) } else { is_whole },
            "{name} up to byte {end}: {found}"
        );

        let Some(&at) = random.choice(&objects) else { continue };
        world.script([Reply::raw(200, [&lf.as_bytes()[..at], b"\xff\0", &lf.as_bytes()[at..]])]);
        let found = decode(world);
        assert_eq!(
            (&found["stop"], &found["tool_calls"]),
            (&json!("error"), &json!([])),
            "{name} garbled at byte {at}"
        );
    }
    println!("ok {name}");
}

fn cut<'a>(mut bytes: &'a [u8], random: &mut fastrand::Rng) -> Vec<&'a [u8]> {
    let longest = 1 << random.usize(2..12);
    std::iter::from_fn(|| bytes.split_off(..random.usize(1..longest).min(bytes.len().max(1)))).collect()
}

/// Runs one step, and gives what Reeve made of the reply.
fn decode(world: &World) -> Value {
    // With no key to look for, the host hands each piece on as it comes.
    let mut task = world.task(&["--json", "--max-steps", "1"]);
    let run = Run::of(task.args(super::with(["max_retries=0", "api_key=''"])));
    let joined =
        |kind| run.events_of(kind).iter().map(|event| event["text"].as_str().unwrap().to_owned()).collect::<String>();
    let call = |call: &Value| json!({"name": call["name"], "arguments": call["arguments"]});
    let calls: Vec<Value> = run.events_of("tool_call").iter().map(call).collect();
    let usage = run.events_of("usage").pop().map(|_| run.result()["usage"].clone());

    // No event gives the stop of a reply that has calls, so it is read from the log.
    let sql = "SELECT json ->> 'stop' FROM entries JOIN sessions ON session = sessions.key WHERE id = ?1 AND kind = 'assistant'";
    let stored = world.database().query_row(sql, [run.result()["session"].as_str()], |row| row.get::<_, String>(0));
    let stop = match stored.as_deref() {
        Err(_) if ["provider", "network"].iter().any(|kind| run.result()["error"]["kind"] == *kind) => "error",
        Ok("end") if !calls.is_empty() => "tool_calls",
        stop => stop.unwrap_or_else(|_| panic!("{}", run.stderr)),
    };
    json!({"text": joined("text"), "reasoning": joined("reasoning"), "tool_calls": calls, "stop": stop, "usage": usage})
}
