//! Keeps keys out of all that is shown, stored or handed to a component.

use std::sync::Mutex;

use bytes::Bytes;
use memchr::memmem;
use reeve_config::Secret;

use crate::lock;

/// Every key that the run knows of.
#[derive(Default)]
pub struct Keyring(Mutex<Vec<Secret>>);

impl Keyring {
    pub fn new(keys: Vec<Secret>) -> Self {
        let keyring = Self::default();
        keys.into_iter().for_each(|key| keyring.add(key));
        keyring
    }

    pub fn add(&self, key: Secret) {
        // As some servers write it in JSON.
        let escaped = Secret::new(key.expose().replace('/', "\\/"));
        let mut keys = lock(&self.0);
        for key in escaped.into_iter().chain([key]).filter(Secret::could_be_real) {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        // One that is the start of another must not leave the other's end.
        keys.sort_by_key(|key| std::cmp::Reverse(key.expose().len()));
    }

    /// For an error, in which a mangled word does no harm.
    pub fn redact(&self, text: &str) -> String {
        lock(&self.0).iter().fold(text.into(), |text, key| text.replace(key.expose(), Secret::MASK))
    }

    /// For what the model reads or writes. Says whether there was a key.
    pub fn scrub(&self, text: &mut String) -> bool {
        let mut had_key = false;
        for key in lock(&self.0).iter().filter(|key| key.is_distinctive()) {
            if memmem::find(text.as_bytes(), key.expose().as_bytes()).is_some() {
                (*text, had_key) = (text.replace(key.expose(), Secret::MASK), true);
            }
        }
        had_key
    }

    /// `is_error` as for [`Keyring::redact`].
    pub(crate) fn sieve(&self, is_error: bool) -> Sieve {
        let keys = lock(&self.0).iter().filter(|key| is_error || key.is_distinctive()).cloned().collect();
        Sieve { keys, held: Vec::new(), has_found: false }
    }
}

/// Removes keys from bytes that may be cut anywhere.
pub(crate) struct Sieve {
    /// The longest is first.
    keys: Vec<Secret>,
    held: Vec<u8>,
    pub has_found: bool,
}

impl Sieve {
    pub fn is_idle(&self) -> bool {
        self.keys.is_empty()
    }

    /// What is held back does not depend on whether it begins like a key, or a component that has
    /// the server echo guesses could learn one from where the chunks end.
    pub fn feed(&mut self, chunk: Bytes) -> Bytes {
        let Some(longest) = self.keys.first().map(|key| key.expose().len()) else { return chunk };
        self.held.extend_from_slice(&chunk);
        for key in self.keys.iter().map(|key| key.expose().as_bytes()) {
            if memmem::find(&self.held, key).is_some() {
                let (mut clean, mut from) = (Vec::new(), 0);
                for at in memmem::find_iter(&self.held, key) {
                    clean.extend(self.held[from..at].iter().chain(Secret::MASK.as_bytes()));
                    from = at + key.len();
                }
                clean.extend(&self.held[from..]);
                (self.held, self.has_found) = (clean, true);
            }
        }
        // No key spans a line.
        let line_start = memchr::memrchr2(b'\n', b'\r', &self.held).map_or(0, |end| end + 1);
        let rest = self.held.split_off(line_start.max(self.held.len().saturating_sub(longest - 1)));
        std::mem::replace(&mut self.held, rest).into()
    }

    pub fn finish(&mut self) -> Bytes {
        std::mem::take(&mut self.held).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_removed_wherever_the_bytes_are_cut() {
        let keyring = Keyring::new(["sk-0123/4567", "anything"].map(|key| Secret::new(key.into()).unwrap()).into());
        let text = "sk-sk-0123/4567sk-0123\\/4567 anything\nsk-0123";
        for size in 1..=text.len() {
            let mut sieve = keyring.sieve(false);
            let mut sieved: Vec<u8> =
                text.as_bytes().chunks(size).flat_map(|cut| sieve.feed(cut.to_vec().into())).collect();
            sieved.extend(sieve.finish());
            assert_eq!(String::from_utf8_lossy(&sieved), "sk-[key][key] anything\nsk-0123");
        }
    }
}
