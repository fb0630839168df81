//! Streams decode to their expected values through the real binary, however they are cut.
//!
//! A folder holds `openai-chat/NAME.sse`, a response body, and `NAME.json`, what it means.

use std::fs;
use std::path::{Path, PathBuf};

use scripted_model::Reply;
use serde_json::{Value, json};

use crate::world::World;

const RANDOM_CUTTINGS: usize = 6;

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
    let files =
        fs::read_dir(folder.join("openai-chat")).expect("a folder named openai-chat").map(|file| file.unwrap().path());
    let mut streams: Vec<PathBuf> =
        files.filter(|path| path.extension().is_some_and(|extension| extension == "sse")).collect();
    streams.sort();
    assert!(!streams.is_empty(), "no streams in {}", folder.display());
    let (mut world, mut random) = (World::new(), fastrand::Rng::with_seed(1));
    for stream in &streams {
        let bytes = fs::read(stream).unwrap();
        let expected: Value = serde_json::from_slice(&fs::read(stream.with_extension("json")).unwrap()).unwrap();
        let crlf = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\n', "\r\n").into_bytes();
        let mut cuttings = vec![vec![&bytes[..]], bytes.chunks(1).collect(), crlf.chunks(1).collect()];
        cuttings.extend((0..RANDOM_CUTTINGS).map(|_| cut(&bytes, &mut random)));
        for (number, pieces) in cuttings.into_iter().enumerate() {
            world.script([Reply::raw(200, pieces)]);
            assert_eq!(decode(&world), expected, "{}, cutting {number}", stream.display());
        }
        println!("ok {}", stream.file_stem().unwrap().display());
    }
    println!("{} streams decode as expected", streams.len());
}

fn cut<'a>(mut bytes: &'a [u8], random: &mut fastrand::Rng) -> Vec<&'a [u8]> {
    let longest = 1 << random.usize(2..12);
    std::iter::from_fn(|| bytes.split_off(..random.usize(1..longest).min(bytes.len().max(1)))).collect()
}

/// Runs one step, and gives what Reeve made of the reply.
fn decode(world: &World) -> Value {
    let run = world.run(&["--json", "--max-steps", "1", "-c", "providers.test.max_retries=0"]);
    let joined =
        |kind| run.events_of(kind).iter().map(|event| event["text"].as_str().unwrap().to_owned()).collect::<String>();
    let call = |call: &Value| json!({"name": call["name"], "arguments": call["arguments"]});
    let calls: Vec<Value> = run.events_of("tool_call").iter().map(call).collect();
    let usage = run.events_of("usage").pop().map(|_| run.result()["usage"].clone());

    // No event gives the stop of a reply that has calls, so it is read from the log.
    let sql = "SELECT json ->> 'stop' FROM entries JOIN sessions ON session = sessions.key WHERE id = ?1 AND kind = 'assistant'";
    let stored = world.database().query_row(sql, [run.result()["session"].as_str()], |row| row.get::<_, String>(0));
    let stop = match stored.as_deref() {
        Err(_) if run.result()["error"]["kind"] == "provider" => "error",
        Ok("end") if !calls.is_empty() => "tool_calls",
        stop => stop.unwrap_or_else(|_| panic!("{}", run.stderr)),
    };
    json!({"text": joined("text"), "reasoning": joined("reasoning"), "tool_calls": calls, "stop": stop, "usage": usage})
}
