//! Server-sent events, and the providers' decoders.

use provider_common::{Decoder, Protocol};
use reeve_plugin::provider::{Event, Provider};
use reeve_plugin::sse;

use crate::seeds::files;

pub fn seeds(protocol: &str) -> Vec<Vec<u8>> {
    files(&[&format!("tests/streams/{protocol}")], ".sse")
}

/// Neither cuts nor the style of line endings change the events, and writing them out loses nothing.
pub fn events(input: &[u8]) -> bool {
    let read = |bytes: &[u8], size: usize| {
        let mut parser = sse::Parser::default();
        let mut events: Vec<_> = bytes.chunks(size).flat_map(|chunk| parser.feed(chunk)).collect();
        events.extend(parser.finish());
        events
    };
    let events = read(input, usize::MAX);
    assert_eq!(read(input, cut(input)), events);
    for ending in ["\n", "\r\n", "\r"] {
        let write = |event: &sse::Event| {
            format!("event: {}\ndata: {}\n\n", event.name, event.data.replace('\n', "\ndata: ")).replace('\n', ending)
        };
        assert_eq!(read(events.iter().map(write).collect::<String>().as_bytes(), cut(input)), events);
    }
    !events.is_empty()
}

/// Cuts change nothing, nothing follows the end, and what will go back to the server is JSON.
pub fn reply<P: Protocol>(input: &[u8]) -> bool {
    let read = |size: usize| {
        let mut decoder = Decoder::<P>::default();
        let mut events: Vec<_> = input.chunks(size).flat_map(|chunk| decoder.feed(chunk)).collect();
        events.extend(decoder.finish());
        events
    };
    let events = read(usize::MAX);
    assert_eq!(read(cut(input)), events);
    for (event, number) in events.iter().zip(1..) {
        match event {
            Event::Stop(_) | Event::Failed(_) => assert_eq!(number, events.len(), "{events:?}"),
            Event::Text(text) | Event::Reasoning(text) => assert!(!text.is_empty()),
            Event::Opaque(data) => assert!(provider_common::parsed(data).is_object(), "{data}"),
            Event::ToolCall(call) => assert!(!call.arguments.trim().is_empty()),
            Event::Usage(_) | Event::Other(_) => {}
        }
    }
    assert!(Decoder::<P>::classify(400, &[], input).message.chars().count() < 1000);
    matches!(events.last(), Some(Event::Stop(_)))
}

/// A size of chunk that mutations vary.
fn cut(input: &[u8]) -> usize {
    input.len() % 13 + 1
}
