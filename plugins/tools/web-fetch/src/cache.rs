//! Recent documents, in the plugin's state. Whatever goes wrong here is only a miss.
//!
//! A key is `cache/TIME-HASH-BYTES/PART`, so that listing the keys tells all that eviction needs, and
//! sessions that share a workspace have no index to fight over.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use reeve_plugin::serde_json::{self, Value, json};
use reeve_plugin::state;

use crate::clock;
use crate::document::Document;

/// The host keeps these keys off the disk in an ephemeral run.
const PREFIX: &str = "cache/";
const MAX_BYTES: usize = 8 << 20;
const MAX_ENTRIES: usize = 200;
/// The host's limit on a value.
const PART_BYTES: usize = 1 << 20;

pub struct Entry {
    pub url: String,
    pub document: Document,
    pub age: Duration,
    pub fresh_for: Duration,
}

/// The oldest come first. `None` if it is turned off, or `state` is not granted.
pub struct Cache(Option<Vec<Slot>>);

#[derive(Clone, Copy, Debug, PartialEq)]
struct Slot {
    stored_ms: u64,
    hash: u64,
    bytes: u32,
}

impl Cache {
    /// Drops what has outlived `lifetime`.
    pub fn open(lifetime: Duration) -> Self {
        let Some(keys) = (!lifetime.is_zero()).then(|| state::keys(PREFIX).ok()).flatten() else { return Self(None) };
        let (mut slots, now) = (Vec::new(), clock::now());
        for key in keys {
            match Slot::parse(&key).filter(|slot| slot.age(now).is_some_and(|age| age < lifetime)) {
                Some(slot) => slots.push(slot),
                None => drop(state::remove(&key)),
            }
        }
        slots.dedup();
        Self(Some(slots))
    }

    pub fn get(&self, name: &str) -> Option<Entry> {
        let wanted = hash(name);
        let slot = self.0.as_ref()?.iter().rfind(|slot| slot.hash == wanted)?;
        let parts: Vec<Vec<u8>> = slot.keys().map(|key| state::get(&key).ok()?).collect::<Option<_>>()?;
        let whole = String::from_utf8(parts.concat()).ok()?;
        let (head, text) = whole.split_once('\n')?;
        let head: Value = serde_json::from_str(head).ok().filter(|head: &Value| head["name"] == name)?;
        let field = |name: &str| head[name].as_str().map(String::from);
        let anchor = |pair: &Value| Some((pair[0].as_str()?.into(), pair[1].as_u64()? as usize));
        let anchors = head["anchors"].as_array()?.iter().filter_map(anchor).collect();
        Some(Entry {
            url: field("url")?,
            document: Document { title: field("title")?, text: text.into(), note: field("note"), anchors },
            age: slot.age(clock::now())?,
            fresh_for: Duration::from_secs(head["fresh_for"].as_u64()?),
        })
    }

    pub fn put(&mut self, name: &str, url: &str, document: &Document, fresh_for: Duration) {
        let Some(slots) = &mut self.0 else { return };
        let Document { title, text, note, anchors } = document;
        let fresh_for = fresh_for.as_secs();
        let head =
            json!({"name": name, "url": url, "fresh_for": fresh_for, "title": title, "note": note, "anchors": anchors});
        let whole = format!("{head}\n{text}");
        if whole.len() > MAX_BYTES {
            return;
        }
        slots.drain(..surplus(slots, whole.len())).for_each(Slot::remove);
        let slot = Slot { stored_ms: clock::now().as_millis() as u64, hash: hash(name), bytes: whole.len() as u32 };
        match slot.keys().zip(whole.as_bytes().chunks(PART_BYTES)).try_for_each(|(key, part)| state::set(&key, part)) {
            Ok(()) => slots.push(slot),
            Err(_) => slot.remove(),
        }
    }

    pub fn remove(&mut self, name: &str) {
        let unwanted = hash(name);
        if let Some(slots) = &mut self.0 {
            slots.extract_if(.., |slot| slot.hash == unwanted).for_each(Slot::remove);
        }
    }
}

impl Slot {
    fn parse(key: &str) -> Option<Self> {
        let mut numbers = key.strip_prefix(PREFIX)?.split(['-', '/']).map(|hex| u64::from_str_radix(hex, 16).ok());
        Some(Self { stored_ms: numbers.next()??, hash: numbers.next()??, bytes: numbers.next()??.try_into().ok()? })
    }

    fn keys(self) -> impl Iterator<Item = String> {
        let Self { stored_ms, hash, bytes } = self;
        let parts = (bytes as usize).div_ceil(PART_BYTES);
        (0..parts).map(move |part| format!("{PREFIX}{stored_ms:012x}-{hash:x}-{bytes:x}/{part}"))
    }

    /// `None` if the clock has been set back since.
    fn age(self, now: Duration) -> Option<Duration> {
        now.checked_sub(Duration::from_millis(self.stored_ms))
    }

    fn remove(self) {
        self.keys().for_each(|key| drop(state::remove(&key)));
    }
}

/// How many of the oldest must go, to make room for one more of so many bytes.
fn surplus(slots: &[Slot], mut bytes: usize) -> usize {
    let fits = |slot: &&Slot| {
        bytes = bytes.saturating_add(slot.bytes as usize);
        bytes <= MAX_BYTES
    };
    slots.len() - slots.iter().rev().take(MAX_ENTRIES - 1).take_while(fits).count()
}

fn hash(name: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_go_when_there_are_too_many_or_they_are_too_large() {
        let slot = |bytes| Slot { stored_ms: 7, hash: 9, bytes };
        assert_eq!(surplus(&[slot(1); MAX_ENTRIES - 1], 1), 0);
        assert_eq!(surplus(&[slot(1); MAX_ENTRIES], 1), 1);
        assert_eq!(surplus(&[slot(1), slot(4 << 20), slot(3 << 20)], 2 << 20), 2);
        assert_eq!(slot(3 << 20).keys().map(|key| Slot::parse(&key)).collect::<Vec<_>>(), [Some(slot(3 << 20)); 3]);
    }
}
