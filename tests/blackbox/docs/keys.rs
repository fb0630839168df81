//! Configuration keys, against what the binary reads.

use std::collections::BTreeSet;
use std::fs;

use super::{Page, assert_none};
use crate::world::World;

/// The first part of each key in the table of `configuration.md`.
fn sections(pages: &[Page]) -> BTreeSet<&str> {
    let page = pages.iter().find(|page| page.name() == "configuration.md").unwrap();
    let rows = page.text.lines().skip_while(|line| !line.starts_with("| Key |")).take_while(|line| !line.is_empty());
    let keys = rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2));
    keys.filter_map(|key| key.split('.').next()).collect()
}

fn is_unknown(world: &World, key: &str) -> bool {
    world.reeve(&["config", "set", key, "true", "--config-file", "scratch.toml"]).stderr.contains("there is no key")
}

#[test]
fn every_key_in_the_manual_is_one_that_reeve_reads() {
    let (pages, world) = (Page::all(), World::new());
    assert!(is_unknown(&world, "sandbox.networks") && !is_unknown(&world, "sandbox.network"));
    let sections = sections(&pages);
    let is_key = |span: &&str| {
        let is_file = [".toml", ".json", ".md"].iter().any(|ending| span.ends_with(ending));
        let is_plain = span.chars().all(|character| character.is_ascii_alphanumeric() || "._-".contains(character));
        is_plain && !is_file && span.split_once('.').is_some_and(|(section, _)| sections.contains(section))
    };
    let dotted = pages.iter().flat_map(Page::spans).filter_map(|span| span.split([' ', '=']).next()).filter(is_key);
    let keys: BTreeSet<&str> = dotted.chain(sections.iter().copied()).collect();
    assert_none(keys.into_iter().filter(|key| is_unknown(&world, key)).map(|key| format!("there is no key `{key}`")));
}

#[test]
fn every_example_of_a_configuration_loads_without_a_warning() {
    let (pages, world) = (Page::all(), World::new());
    let (sections, mut faults, mut tried) = (sections(&pages), Vec::new(), 0);
    for (page, block) in pages.iter().flat_map(|page| page.blocks("toml").map(move |block| (page, block))) {
        let table: toml::Table = block.parse().unwrap_or_else(|error| panic!("{}: {error}", page.name()));
        // The others are manifests and policies, in which sections of the same names are lists.
        if table
            .iter()
            .all(|(key, value)| sections.contains(&**key) && value.get(0).is_none_or(|first| !first.is_table()))
        {
            fs::write(world.home("config.toml"), block).unwrap();
            let run = world.reeve(&["config", "list"]);
            faults.extend(
                (run.code != Some(0) || !run.stderr.is_empty()).then(|| format!("{}: {}", page.name(), run.stderr)),
            );
            tried += 1;
        }
    }
    assert_none(faults);
    assert!(tried >= 10, "only {tried} examples were found");
}

#[test]
fn every_key_is_in_the_manual() {
    let (_, list) = include_str!("../../../host/config/src/settings.rs").split_once("KEYS: &[&str] = &[").unwrap();
    let pages = Page::all();
    let code = pages.iter().flat_map(|page| page.spans().chain(page.blocks("toml")));
    let words: BTreeSet<&str> =
        code.flat_map(|code| code.split(|character: char| !character.is_alphanumeric() && character != '_')).collect();
    let keys = list.split_once("];").unwrap().0.split('"').skip(1).step_by(2);
    assert_none(keys.filter(|key| !words.contains(key)).map(|key| format!("no page has the key `{key}`")));
}
