use std::hint::black_box;

use reeve_plugin::{Arguments, Output, Result, log};

#[derive(Arguments)]
pub struct How {
    how: String,
}

pub fn misbehave(How { how }: How) -> Result<Output> {
    let text = match how.as_str() {
        "loop" => loop {
            black_box(());
        },
        "allocate" => loop {
            black_box(Vec::<u8>::with_capacity(1 << 20).leak());
        },
        "recurse" => recurse(0).to_string(),
        "gigabyte" => "x".repeat(1 << 30),
        "aliased gigabyte" => return Ok(aliased_gigabyte()),
        "megabyte" => format!("start{}end", "é".repeat(1 << 19)),
        "panic" => panic!("the probe gave up"),
        "chatter" => {
            (0..100_000).for_each(|_| log::write(log::Level::Info, "chatter \x1b[2J"));
            String::new()
        }
        "escapes" => return Ok(Output::new("ti\x1b[2Jt\x1b]0;x\x07le\r\nmore", "\x1b[2J\u{9b}text")),
        _ => {
            static CALLS: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(1);
            format!("call {} of this instance", CALLS.fetch_add(1, std::sync::atomic::Ordering::Relaxed))
        }
    };
    Ok(Output::new("misbehaved", text))
}

/// Takes no address of a local, so that it uses the host's stack and not the one in its memory.
#[inline(never)]
fn recurse(depth: u64) -> u64 {
    if depth == u64::MAX { 0 } else { recurse(depth + 1).rotate_left(3) ^ depth }
}

/// A result of 1 GB that fits the memory limit, since every part is the same megabyte.
#[allow(unsafe_code)]
fn aliased_gigabyte() -> Output {
    let megabyte = vec![b'x'; 1 << 20].leak();
    (0..1024).fold(Output::new("aliased", ""), |output, _| {
        // SAFETY: not sound, on purpose. The host ends the instance before anything is freed.
        output.with_text(unsafe { String::from_raw_parts(megabyte.as_mut_ptr(), megabyte.len(), megabyte.len()) })
    })
}
