//! Links, make's targets and the order of the crates.

use std::fs;
use std::path::Path;

use super::{Page, REPOSITORY, assert_none};

fn anchors(page: &Page) -> Vec<String> {
    let headings = page.prose().flat_map(str::lines).filter_map(|line| line.strip_prefix('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|character: char| !character.is_alphanumeric() && !"-_".contains(character), "")
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_leads_somewhere_and_the_readme_leads_to_every_page() {
    let (pages, mut faults) = (Page::all(), Vec::new());
    for page in &pages {
        let words = page.prose().flat_map(|prose| prose.split('`').step_by(2));
        let links = words.flat_map(|words| words.split("](").skip(1)).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            let has_anchor = |other: &Page| other.path == target && anchors(other).iter().any(|known| known == anchor);
            if !target.exists() || !(anchor.is_empty() || pages.iter().any(has_anchor)) {
                faults.push(format!("{}: {link} leads nowhere", page.name()));
            }
        }
        let is_listed = include_str!("../../../README.md").contains(&format!("](docs/{})", page.name()));
        if page.path.parent().unwrap().ends_with("docs") && !is_listed {
            faults.push(format!("the README does not lead to {}", page.name()));
        }
    }
    assert_none(faults);
}

#[test]
fn the_manual_and_the_makefile_have_the_same_targets() {
    let makefile = include_str!("../../../Makefile");
    let targets = makefile.lines().find_map(|line| line.strip_prefix(".PHONY: ")).unwrap().split(' ');
    let code: Vec<String> = Page::all().iter().flat_map(Page::code).collect();
    let named: Vec<&str> = code.iter().filter_map(|code| code.strip_prefix("make ")?.split(' ').next()).collect();
    let unnamed = targets.filter(|target| !named.contains(target) && !["tools", "harness"].contains(target));
    assert_none(unnamed.map(|target| format!("no page has `make {target}`")));
    let unknown = named.iter().filter(|target| !makefile.contains(&format!("\n{target}:")));
    assert_none(unknown.map(|target| format!("there is no `make {target}`")));
}

#[test]
fn each_crate_depends_only_on_those_above_it_and_some_have_one_user() {
    const ONLY_USERS: [(&str, &str); 3] = [("reeve-broker", "gate"), ("wasmtime", "runtime"), ("rusqlite", "store")];
    let table = include_str!("../../../docs/architecture.md").lines().skip_while(|line| !line.starts_with("| Crate |"));
    let order: Vec<&str> = table.skip(2).map_while(|row| row.split('`').nth(1)).collect();
    let (root, mut faults) = (Path::new(REPOSITORY), Vec::new());
    for folder in fs::read_dir(root.join("host")).unwrap().map(|entry| entry.unwrap().path()) {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let above = &order[..order.iter().position(|listed| *listed == name).expect(name)];
        let manifest = fs::read_to_string(if name == "cli" { root } else { &folder }.join("Cargo.toml")).unwrap();
        let manifest: toml::Table = manifest.parse().unwrap();
        for dependency in manifest["dependencies"].as_table().unwrap().keys() {
            let is_below = dependency.strip_prefix("reeve-").is_some_and(|own| !above.contains(&own));
            let is_anothers = ONLY_USERS.iter().any(|(used, user)| dependency.starts_with(used) && name != *user);
            faults.extend((is_below || is_anothers).then(|| format!("{name} depends on {dependency}")));
        }
    }
    assert_none(faults);
}
