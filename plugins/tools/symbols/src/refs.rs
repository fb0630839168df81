//! `file_refs`.

use file_common::count;
use reeve_plugin::{Arguments, Output, Result};

use crate::name::Name;
use crate::outline::Symbol;
use crate::report::{self, Lines};
use crate::source::Source;
use crate::survey::Survey;

const MAX_DEFINITIONS: usize = 50;
const MAX_USES: usize = 200;
const ADVICE: &str = "Narrow `path` or `glob`.";

#[derive(Arguments)]
pub struct Refs {
    /// An identifier, in its exact case.
    #[argument(alias = "symbol")]
    name: String,
    /// File or folder to search. Default: the workspace.
    #[argument(alias = "file_path")]
    path: Option<String>,
    /// Only files that match, such as *.rs
    glob: Option<String>,
}

pub fn file_refs(Refs { name, path, glob }: Refs) -> Result<Output> {
    let (name, path) = (Name::new(&name)?, report::or_workspace(path));
    report::with_rules(|rules| {
        let (mut definitions, mut uses) = (Lines::new(MAX_DEFINITIONS), Lines::new(MAX_USES));
        let mut survey = Survey::new(rules, path.clone(), glob);
        survey.each(name.pattern(true), false, &mut |source| {
            collect(source, &name, &mut definitions, &mut uses);
            true
        })?;
        let mut text = definitions.with_rest(ADVICE) + &uses.with_rest(ADVICE);
        if text.is_empty() {
            text = format!("No code in `{path}` has the name {}. Comments and strings do not count.\n", name.last);
        } else if name.owner.is_some() {
            text += &format!("[These are the uses of anything named {}.]\n", name.last);
        }
        let counts = format!("{}, {}", count(definitions.total, "definition"), count(uses.total, "use"));
        Ok((format!("Looked for {} ({counts})", name.last), text + &survey.gaps() + &survey.foreign()))
    })
}

/// Gives each line once, as a definition if it holds one.
fn collect(source: &Source, name: &Name, definitions: &mut Lines, uses: &mut Lines) {
    let offsets = source.uses(&name.last);
    let symbols = if offsets.is_empty() { Vec::new() } else { source.outline(Some(&offsets)) };
    let mut own: Vec<&Symbol> = symbols.iter().filter(|symbol| !symbol.rule.is_use).collect();
    own.sort_unstable_by_key(|symbol| symbol.name.start);
    let defined_at = |at: usize| {
        let symbol = own[..own.partition_point(|symbol| symbol.name.start <= at)].last()?;
        (symbol.name.contains(&at) && name.is(&source.words(&symbol.name))).then_some((at, symbol.kind))
    };
    for line in offsets.chunk_by(|left, right| source.line_of(*left) == source.line_of(*right)) {
        let describe = |at, mark: &str| format!("{}:{}: {mark}{}", source.path, source.line_of(at), source.excerpt(at));
        match line.iter().find_map(|&at| defined_at(at)) {
            Some((at, kind)) => definitions.push(|| describe(at, &format!("[definition, {kind}] "))),
            None => uses.push(|| {
                let around =
                    symbols.iter().rposition(|symbol| !symbol.name.is_empty() && symbol.extent.contains(&line[0]));
                describe(
                    line[0],
                    &around.map(|index| format!("[in {}] ", source.full_name(&symbols, index))).unwrap_or_default(),
                )
            }),
        }
    }
}
