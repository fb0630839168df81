//! Says why `old_string` did not match, so that the model's second try is right.

const SHOWN_LINES: usize = 40;
const SHOWN_LINE_CHARACTERS: usize = 300;
/// Aligning is quadratic at worst, and the opening lines are enough to find the place.
const ALIGNED_LINES: usize = 60;

pub fn explain(text: &str, old: &str, new: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let wanted: Vec<&str> = old.trim_matches('\n').lines().collect();
    if let Some(bare) = without_line_numbers(&wanted)
        && text.contains(&bare)
    {
        return "old_string includes line numbers from file_read. Leave out each number and the tab after it.".into();
    }
    let Some(start) = best_alignment(&lines, &wanted) else {
        let applied = !new.trim().is_empty() && text.contains(new);
        let note = if applied { " new_string is already there, so the edit may have been made." } else { "" };
        return format!("old_string was not found.{note} Read the file again and copy the text exactly.");
    };
    let actual = &lines[start..lines.len().min(start + wanted.len())];
    let same = |key: fn(&str) -> String| actual.iter().map(|line| key(line)).eq(wanted.iter().map(|line| key(line)));
    let problem = if same(|line| line.trim_end().into()) || !same(|line| line.trim().into()) {
        if same(squeezed) { "matches only if whitespace is ignored" } else { "was not found" }.to_owned()
    } else {
        format!("was not found because the indentation differs: the file uses {}", indentation(actual))
    };
    let shown =
        actual.iter().take(SHOWN_LINES).zip(start + 1..).map(|(line, number)| {
            format!("\n{number}\t{}", line.chars().take(SHOWN_LINE_CHARACTERS).collect::<String>())
        });
    format!("old_string {problem}. Copy it exactly from the closest lines:{}", shown.collect::<String>())
}

fn squeezed(line: &str) -> String {
    line.split_whitespace().collect()
}

fn indentation(lines: &[&str]) -> &'static str {
    if lines.iter().any(|line| line.starts_with('\t')) { "tabs" } else { "spaces, as shown" }
}

fn without_line_numbers(lines: &[&str]) -> Option<String> {
    let bare = lines.iter().map(|line| {
        let (number, text) = line.split_once('\t')?;
        number.trim().parse::<u64>().ok().map(|_| text)
    });
    bare.collect::<Option<Vec<_>>>().map(|lines| lines.join("\n")).filter(|text| !text.is_empty())
}

/// The line from which most of `wanted` lines up, whitespace aside. Long lines weigh more, so
/// that braces and blanks do not decide.
fn best_alignment(lines: &[&str], wanted: &[&str]) -> Option<usize> {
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
