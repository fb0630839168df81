//! `file_symbols`.

use file_common::count;
use reeve_plugin::files::{self, Kind};
use reeve_plugin::{Arguments, Output, Result};

use crate::name::Name;
use crate::outline::Symbol;
use crate::report::{self, Lines};
use crate::rules::Rules;
use crate::source::{Source, lineage};
use crate::survey::{self, Survey};

const MAX_DEFINITIONS: usize = 100;
const MAX_SIMILAR: usize = 20;

#[derive(Arguments)]
pub struct Symbols {
    /// A file to outline, or a folder. Default: the workspace.
    #[argument(alias = "file_path")]
    path: Option<String>,
    /// Find the definitions of this, such as parse or Parser.parse, in place of an outline.
    #[argument(alias = "symbol")]
    name: Option<String>,
    /// In a folder, only files that match, such as *.rs
    glob: Option<String>,
    /// Levels of an outline. Default: all for a file, 1 for a folder.
    depth: Option<usize>,
    /// The line of a file's outline to continue from.
    offset: Option<usize>,
}

pub fn file_symbols(Symbols { path, name, glob, depth, offset }: Symbols) -> Result<Output> {
    let name = name.filter(|name| !name.trim().is_empty()).map(|name| Name::new(&name)).transpose()?;
    let path = report::or_workspace(path);
    let entry = files::stat(&path).map_err(survey::with_advice)?;
    let depth = depth.filter(|&depth| depth > 0);
    report::with_rules(|rules| match name {
        Some(name) => find(Survey::new(rules, path.clone(), glob), &path, &name),
        None if entry.kind == Kind::Directory => {
            folder(Survey::new(rules, path.clone(), glob), &path, depth.unwrap_or(1))
        }
        None => file(rules, &path, depth.unwrap_or(usize::MAX), offset.unwrap_or(1).max(1)),
    })
}

fn file(rules: &Rules, path: &str, depth: usize, offset: usize) -> Result<(String, String)> {
    let language = rules.language_of(path).ok_or_else(|| {
        format!(
            "{path} is in none of the known languages ({}). Use file_grep or file_read. The user can add a language \
             in .reeve/lang-rules.toml.",
            rules.names()
        )
    })?;
    let (source, mut lines) = (survey::read(path, language)?, Lines::new(usize::MAX));
    list(&source, depth, offset - 1, &mut lines);
    let text = match lines.total {
        0 if offset > 1 => return Err("`offset` is past the end of the outline. Leave it out.".into()),
        0 => format!(
            "No definitions in {path}, read as {}.
",
            language.name
        ),
        _ => lines.with_rest(&format!("Call again with offset={}, or give a lower `depth`.", offset + lines.shown)),
    };
    Ok((format!("Outlined {path} ({})", count(lines.total, "symbol")), text))
}

fn folder(mut survey: Survey, path: &str, depth: usize) -> Result<(String, String)> {
    let (mut lines, mut outlined) = (Lines::new(usize::MAX), 0);
    survey.each(r"\w".into(), false, &mut |source| {
        outlined += 1;
        lines.push(|| format!("{}:", source.path));
        list(source, depth, 0, &mut lines);
        lines.shown == lines.total
    })?;
    if outlined == 0 {
        lines.text = format!("No source files in `{path}`. Git-ignored ones are skipped.\n");
    }
    Ok((format!("Outlined {path} ({})", count(outlined, "file")), lines.text + &survey.gaps()))
}

fn list(source: &Source, depth: usize, skipped: usize, lines: &mut Lines) {
    let symbols = source.outline(None);
    let named = symbols.iter().enumerate().filter(|(_, symbol)| !symbol.name.is_empty());
    let levelled = named.map(|(index, symbol)| (lineage(&symbols, index).count(), symbol));
    for (level, symbol) in levelled.filter(|(level, _)| *level <= depth).skip(skipped) {
        let margin = "  ".repeat(level - 1);
        lines.push(|| format!("{margin}{} {} {}", source.lines_of(symbol), symbol.kind, source.words(&symbol.label)));
    }
}

fn find(mut survey: Survey, path: &str, name: &Name) -> Result<(String, String)> {
    let (mut exact, mut similar) = (Lines::new(MAX_DEFINITIONS), Lines::new(MAX_SIMILAR));
    survey.each(name.pattern(true), false, &mut |source| {
        let symbols = source.outline(Some(&source.uses(&name.last)));
        definitions(source, &symbols, &|own| name.is(own), &|full_name| name.is_within(full_name), &mut exact);
        true
    })?;
    let gaps = survey.gaps();
    let text = if exact.total > 0 {
        exact.with_rest("Narrow `path` or `glob`, or qualify the name.") + &gaps
    } else {
        let (foreign, wanted) = (survey.foreign(), name.last.to_ascii_lowercase());
        survey.each(name.pattern(false), true, &mut |source| {
            definitions(
                source,
                &source.outline(None),
                &|own| own.to_ascii_lowercase().contains(&wanted),
                &|_| true,
                &mut similar,
            );
            similar.total < MAX_SIMILAR
        })?;
        let heading = if similar.total > 0 { " Similar names:" } else { "" };
        format!("No definition of {} in `{path}`.{heading}\n{}{gaps}{foreign}", name.whole, similar.text)
    };
    Ok((format!("Looked for {} ({})", name.whole, count(exact.total, "definition")), text))
}

fn definitions(
    source: &Source,
    symbols: &[Symbol],
    has_name: &dyn Fn(&str) -> bool,
    has_place: &dyn Fn(&str) -> bool,
    lines: &mut Lines,
) {
    let is_named = |(_, symbol): &(usize, &Symbol)| !symbol.name.is_empty() && has_name(&source.words(&symbol.name));
    for (index, symbol) in symbols.iter().enumerate().filter(is_named) {
        let full_name = source.full_name(symbols, index);
        if has_place(&full_name) {
            let (place, line) = (source.lines_of(symbol), || source.excerpt(symbol.name.start));
            lines.push(|| format!("{}:{place}: [{} {full_name}] {}", source.path, symbol.kind, line()));
        }
    }
}
