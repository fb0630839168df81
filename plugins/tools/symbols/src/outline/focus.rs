//! Patterns cost far more than counting brackets, so a search for one name tries them only on the
//! statements that hold it.

/// A statement whose end is not in sight by then is not skipped.
const MAX_OPEN_BYTES: usize = 2000;
/// A name may follow the closing brace.
const SLACK_BYTES: usize = 100;

/// Where the statement at `start` ends, if that is well before the next of `offsets`, which are in order.
pub fn skippable(code: &[u8], start: usize, offsets: &[usize]) -> Option<usize> {
    let Some(next) = offsets.get(offsets.partition_point(|&offset| offset < start)) else { return Some(code.len()) };
    let (mut depth, mut open_bytes) = (0_usize, 0);
    for at in start..next.saturating_sub(SLACK_BYTES) {
        match (code[at], depth) {
            (b';' | b')' | b']' | b'}', 0) => return Some(at),
            (b'}', 1) if code[at + 1] == b'\n' || code[at + 1].is_ascii_alphabetic() => return Some(at),
            (b'(' | b'[' | b'{', _) => depth += 1,
            (b')' | b']' | b'}', _) => depth -= 1,
            (_, 0) if open_bytes == MAX_OPEN_BYTES => break,
            (_, 0) => open_bytes += 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use crate::rules::Rules;
    use crate::source::Source;

    #[test]
    fn a_focused_outline_skips_the_rest_and_agrees_with_the_whole() {
        let others = "class Other {\n  int size;\n  void run() { if (a) { b(); } }\n}\n".repeat(20);
        let text = format!("{others}class Outer {{\n{others}void wanted() {{ }}\n{others}}}\n");
        let rules = Rules::built_in();
        let source = Source::new("A.java".into(), rules.language_of("A.java").unwrap(), &text);
        let [whole, focused] = [None, Some(&source.uses("wanted")[..])].map(|focus| {
            let symbols = source.outline(focus);
            let wanted = symbols.iter().position(|symbol| source.words(&symbol.name) == "wanted").unwrap();
            (symbols.len(), source.full_name(&symbols, wanted), source.lines_of(&symbols[wanted]))
        });
        assert_eq!(whole, (182, "Outer.wanted".into(), "162".into()));
        assert!(focused.0 < 20);
        assert_eq!((focused.1, focused.2), (whole.1, whole.2));
    }
}
