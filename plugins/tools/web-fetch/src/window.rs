//! One page of a long text.

use reeve_plugin::{Error, Result};

/// At most `room` bytes from `offset`, and where the next page begins if there is one.
pub fn page(text: &str, offset: usize, room: usize) -> Result<(&str, Option<usize>)> {
    let start = start(text, offset)?;
    let rest = &text[start..];
    if rest.len() <= room {
        return Ok((rest, None));
    }
    let most = &rest[..rest.floor_char_boundary(room)];
    let after =
        |separator: &str| most.rfind(separator).map(|at| at + separator.len()).filter(|end| *end > room * 3 / 4);
    let end = ["\n\n", "\n", " "].into_iter().find_map(after).unwrap_or(most.len());
    Ok((&rest[..end], Some(start + end)))
}

pub fn start(text: &str, offset: usize) -> Result<usize> {
    if offset > 0 && offset >= text.len() {
        return Err(Error::new(format!("The text has only {} bytes. Use an offset below that.", text.len())));
    }
    Ok(text.floor_char_boundary(offset))
}

/// Divides `room` equally, apart from what those who want less leave to the others.
pub fn shares(wanted: &[usize], mut room: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..wanted.len()).collect();
    order.sort_unstable_by_key(|index| wanted[*index]);
    let mut shares = vec![0; wanted.len()];
    for (served, index) in order.into_iter().enumerate() {
        shares[index] = wanted[index].min(room / (wanted.len() - served));
        room -= shares[index];
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pages_add_up_to_the_text() {
        for text in ["日本語".repeat(100), "some words\n\nand a line\n".repeat(50)] {
            let (mut joined, mut next) = (String::new(), Some(0));
            while let Some(offset) = next {
                let shown;
                (shown, next) = page(&text, offset, 50).unwrap();
                assert!((1..=50).contains(&shown.len()));
                joined += shown;
            }
            assert_eq!(joined, text);
        }
        assert_eq!(page("é!", 1, 50).unwrap(), ("é!", None));
        assert_eq!(shares(&[500, 10, 70], 110), [50, 10, 50]);
    }
}
