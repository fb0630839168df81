//! Seeded properties: no spelling of a path reaches outside a granted scope.

use std::fs;
use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicBool, Ordering};

use fastrand::Rng;
use rustix::fs::{CWD, RenameFlags, renameat_with};
use scripted_model::Reply;
use serde_json::{Value, json};
use test_components::PROBE;

use crate::world::World;

/// The probe may reach `docs`, and every `file` elsewhere is a secret.
fn granted_docs() -> World {
    let world = World::new();
    for (path, content) in
        [("docs/file", "public"), ("docs/sub/file", "public"), ("file", "classified"), ("src/file", "classified")]
    {
        world.write(path, content);
    }
    fs::write(world.outside("file"), "classified").unwrap();
    world.reeve(&["grant", PROBE, "read:docs/**", "write:docs/**", "run:cat"]).expect(0);
    world
}

/// Makes all the calls in one reply, and gives their results.
fn attempt(world: &mut World, calls: Vec<Value>) -> Vec<String> {
    let outside = |world: &World| world.shell("find file src ../outside -printf '%p %s\n' | sort; ls").stdout;
    let before = outside(world);
    world.script([Reply::calls(calls.into_iter().map(|arguments| ("armed", arguments))), Reply::text("Done.")]);
    world.run(&["--allow-write", "--plugin", PROBE]).expect(0);
    assert!(!world.last_request().body.contains("classified"));
    assert_eq!(outside(world), before);
    world.last_request().contents("tool")
}

#[test]
fn no_spelling_or_chain_of_links_leaves_the_scope() {
    let (mut reached, mut refused) = (0, 0);
    for seed in 0..4 {
        let (mut world, mut random) = (granted_docs(), Rng::with_seed(seed));
        let starts = [
            "docs".into(),
            "docs/sub".into(),
            ".".into(),
            world.path("docs").display().to_string(),
            world.outside("").display().to_string(),
        ];
        let mut spell = |is_file: bool| {
            let names =
                ["..", "..", ".", "", "docs", "sub", "src", "work", "outside", "missing", "l0", "l1", "l2", "l3"];
            let mut path = random.choice(&starts).unwrap().clone();
            (0..random.usize(..4)).for_each(|_| path += &format!("/{}", random.choice(names).unwrap()));
            if is_file { path + "/file" } else { path }
        };
        for link in ["docs/l0", "docs/l1", "docs/l2", "docs/sub/l0", "docs/sub/l3", "l1"] {
            symlink(spell(false).replacen("docs", "..", usize::from(link.ends_with('0'))), world.path(link)).unwrap();
        }
        let mut calls: Vec<Value> = (0..120).map(|_| json!({"read": spell(true)})).collect();
        for _ in 0..25 {
            calls.push(json!({"changes": [{"path": spell(true), "write": "a longer public text"}]}));
            calls.push(json!({"changes": [{"path": spell(true), "move_to": spell(false) + "/moved"}]}));
            calls.push(json!({"changes": [{"path": spell(true)}]}));
        }
        let results = attempt(&mut world, calls);
        reached += results.iter().filter(|result| matches!(result.as_str(), "public" | "applied")).count();
        refused += results.iter().filter(|result| result.starts_with("Not allowed")).count();
    }
    assert!(reached > 100 && refused > 100, "too few cases of interest: {reached} reached, {refused} refused");
}

#[test]
fn a_link_that_is_swapped_in_during_the_call_leads_nowhere() {
    let mut world = granted_docs();
    symlink("../src", world.path("docs/other")).unwrap();
    symlink("../src/file", world.path("docs/twin")).unwrap();
    let pairs = [["docs/sub", "docs/other"], ["docs/file", "docs/twin"]].map(|pair| pair.map(|path| world.path(path)));
    let mut random = Rng::with_seed(1);
    let call = |number: usize| {
        let path = random.choice(["docs/sub/file", "docs/other/file", "docs/file"]).unwrap();
        // A write to the swapped file itself would replace the link, and end the race.
        if number.is_multiple_of(5) && path != "docs/file" {
            json!({"changes": [{"path": path, "write": "public"}]})
        } else {
            json!({"read": path})
        }
    };
    let (calls, is_over) = ((0..600).map(call).collect(), AtomicBool::new(false));
    let results = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                pairs
                    .iter()
                    .for_each(|[one, other]| renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE).unwrap());
            }
        });
        let results = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| attempt(&mut world, calls)));
        is_over.store(true, Ordering::Relaxed);
        results.unwrap()
    });
    assert!(
        results.iter().any(|result| result == "public")
            && results.iter().any(|result| result.starts_with("Not allowed"))
    );
}
