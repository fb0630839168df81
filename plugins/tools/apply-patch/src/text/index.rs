//! The lines that each word is on, so that many hunks need not each be looked for in the whole file.

pub struct Index {
    /// A word's hash and its line, sorted.
    places: Vec<(u32, u32)>,
}

pub fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl Index {
    pub fn new(lines: &[&str]) -> Self {
        let places = lines.iter().zip(0..).flat_map(|(line, number)| hashes(line).map(move |hash| (hash, number)));
        let mut places: Vec<_> = places.collect();
        places.sort_unstable();
        places.dedup();
        Self { places }
    }

    /// In order, a few lines among which are all that have the words of `text`. `None` if it has no word.
    pub fn lines(&self, text: &str) -> Option<impl ExactSizeIterator<Item = usize> + use<'_>> {
        let places = |hash| {
            let rest = &self.places[self.places.partition_point(|place| place.0 < hash)..];
            &rest[..rest.partition_point(|place| place.0 == hash)]
        };
        Some(hashes(text).map(places).min_by_key(|places| places.len())?.iter().map(|place| place.1 as usize))
    }
}

fn hashes(text: &str) -> impl Iterator<Item = u32> {
    let hash = |word: &str| word.bytes().fold(0, |hash: u32, byte| hash.wrapping_mul(131).wrapping_add(byte.into()));
    text.split(|character| !is_word(character)).filter(|word| !word.is_empty()).map(hash)
}
