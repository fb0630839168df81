//! The table in the docs says what the source does.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const WITHOUT_A_ROW: &str = "No row";
const INTEGERS: [&str; 5] = ["u8", "u16", "u32", "u64", "usize"];

type Constant<'a> = (&'a str, &'a str);

fn read(path: impl AsRef<Path>) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}; update bounds/rows.txt", path.display()))
}

/// The files and names of each row's constants.
fn constants(ties: &str) -> BTreeMap<&str, Vec<Constant<'_>>> {
    let (mut rows, mut row) = (BTreeMap::<_, Vec<_>>::new(), "");
    for line in ties.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.strip_prefix("  ").and_then(|line| line.split_once(' ')) {
            Some((file, names)) => rows.entry(row).or_default().extend(names.split(' ').map(|name| (file, name))),
            None => row = line,
        }
    }
    rows
}

/// Of `const NAME: usize = 8 << 20;`, of JavaScript's `const NAME = 8;`, or of a default such as `name: Size(25),`.
fn value((file, name): Constant<'_>) -> u64 {
    let evaluate = |rest: &str| {
        let written = rest.split([';', ',', '}']).next()?.rsplit('=').next()?;
        let written = written.split(['(', ')']).nth(1).unwrap_or(written).replace('_', "");
        let (number, shift) = written.split_once("<<").unwrap_or((&written, "0"));
        Some(number.trim().parse::<u64>().ok()? << shift.trim().parse::<u32>().ok()?)
    };
    let lead = if file.ends_with(".js") { format!(" {name} = ") } else { format!(" {name}: ") };
    let found = read(file).split(&lead).skip(1).find_map(evaluate);
    found.unwrap_or_else(|| panic!("{file} gives {name} no number; update bounds/rows.txt"))
}

fn numbers(cell: &str) -> BTreeSet<u64> {
    let words: Vec<String> = cell.split(' ').map(|word| word.replace([',', ';'], "")).chain([String::new()]).collect();
    let number = |pair: &[String]| {
        let unit = ["KiB", "MiB", "GiB"].iter().position(|unit| *unit == pair[1]).map_or(0, |index| index + 1);
        Some(pair[0].parse::<u64>().ok()? << (10 * unit))
    };
    words.windows(2).filter_map(number).collect()
}

#[test]
fn each_row_has_the_numbers_of_its_constants() {
    let (page, ties) = (read("docs/limits.md"), read("tests/blackbox/bounds/rows.txt"));
    let (mut constants, mut wrong) = (constants(&ties), Vec::new());
    for row in page.lines().filter(|line| line.starts_with("| ") && !line.starts_with("| **")).skip(1) {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        let values: BTreeSet<u64> = constants.remove(cells[1]).into_iter().flatten().map(value).collect();
        if values.is_empty() || values != numbers(cells[2]) {
            wrong.push(format!("{row} has the constants {values:?}"));
        }
    }
    wrong.extend(constants.keys().filter(|row| **row != WITHOUT_A_ROW).map(|row| format!("there is no row `{row}`")));
    assert!(wrong.is_empty(), "docs/limits.md and bounds/rows.txt disagree:\n{}", wrong.join("\n"));
}

#[test]
fn each_constant_that_is_named_as_a_limit_has_a_row() {
    let ties = read("tests/blackbox/bounds/rows.txt");
    let known: BTreeSet<Constant> = constants(&ties).into_values().flatten().collect();
    let (root, mut unknown) = (Path::new(env!("CARGO_MANIFEST_DIR")), Vec::new());
    let mut pending: Vec<PathBuf> = vec![root.join("host"), root.join("plugins")];
    while let Some(path) = pending.pop() {
        pending.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
        let file = path.strip_prefix(root).unwrap().to_str().unwrap();
        if file.ends_with(".rs") {
            let source = read(file);
            let new = source.lines().filter_map(limit_in).filter(|name| !known.contains(&(file, name)));
            unknown.extend(new.map(|name| format!("  {file} {name}")));
        }
    }
    assert!(unknown.is_empty(), "put these in docs/limits.md and bounds/rows.txt:\n{}", unknown.join("\n"));
}

fn limit_in(line: &str) -> Option<&str> {
    let (name, rest) = line.split_once("const ")?.1.split_once(": ")?;
    let is_limit = name.split('_').any(|word| matches!(word, "MAX" | "MOST"));
    (is_limit && INTEGERS.contains(&rest.split_once(" =")?.0)).then_some(name)
}
