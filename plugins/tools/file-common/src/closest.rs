//! Finding and showing the lines that a model probably meant.

const SHOWN_LINES: usize = 40;
const SHOWN_LINE_CHARACTERS: usize = 300;
/// Aligning is quadratic at worst, and the opening lines are enough to find the place.
const ALIGNED_LINES: usize = 60;

/// Lines as `file_read` shows them, each after a newline. `start` is the index of the first.
pub fn numbered(lines: &[&str], start: usize) -> String {
    let show = |(line, number): (&&str, usize)| {
        format!("\n{number}\t{}", line.chars().take(SHOWN_LINE_CHARACTERS).collect::<String>())
    };
    lines.iter().take(SHOWN_LINES).zip(start + 1..).map(show).collect()
}

pub fn squeezed(line: &str) -> String {
    line.split_whitespace().collect()
}

pub fn indentation(lines: &[&str]) -> &'static str {
    if lines.iter().any(|line| line.starts_with('\t')) { "tabs" } else { "spaces, as shown" }
}

pub fn without_line_numbers(lines: &[&str]) -> Option<String> {
    let bare = lines.iter().map(|line| {
        let (number, text) = line.split_once('\t')?;
        number.trim().parse::<u64>().ok().map(|_| text)
    });
    bare.collect::<Option<Vec<_>>>().map(|lines| lines.join("\n")).filter(|text| !text.is_empty())
}

/// The line from which most of `wanted` lines up, whitespace aside. Long lines weigh more, so
/// that braces and blanks do not decide.
pub fn best_alignment(lines: &[&str], wanted: &[&str]) -> Option<usize> {
    let lines: Vec<String> = lines.iter().map(|line| squeezed(line)).collect();
    let wanted: Vec<String> = wanted.iter().take(ALIGNED_LINES).map(|line| squeezed(line)).collect();
    let score = |start: usize| -> usize {
        let agreement = |(line, wanted): (&String, &String)| {
            let shared = line.bytes().zip(wanted.bytes()).take_while(|(left, right)| left == right).count();
            if shared * 2 > wanted.len() { shared + usize::from(line == wanted) } else { 0 }
        };
        lines[start..].iter().zip(&wanted).map(agreement).sum()
    };
    let total: usize = wanted.iter().map(String::len).sum();
    let (start, best) = (0..lines.len()).rev().map(|start| (start, score(start))).max_by_key(|scored| scored.1)?;
    (best * 3 > total).then_some(start)
}
