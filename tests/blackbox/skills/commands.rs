//! `reeve skills`.

use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::plugins::api::{Api, reply};
use crate::world::assert_contains;

#[test]
fn a_folder_is_installed_with_its_files_and_replaced_only_by_force() {
    let mut world = World::new();
    put(world.outside("v2/SKILL.md"), document("deploy", "deploy", ""));
    put(world.outside("v2/scripts/run.sh"), "echo");
    fs::set_permissions(world.outside("v2/scripts/run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    put(world.outside("v2/.git/config"), "");
    put(world.outside("private.txt"), "the secret");
    link("../private.txt", world.outside("v2/stray.txt"));
    let installed = world.reeve(&["skills", "install", "../outside/v2"]).expect(0).says("stray.txt leads out of it");
    assert_lacks(&installed.stderr, "its folder");
    assert_eq!(
        world.shell("cd ~/.reeve/skills; find . -type f | sort").stdout,
        "./deploy/SKILL.md\n./deploy/scripts/run.sh\n"
    );
    world.shell("~/.reeve/skills/deploy/scripts/run.sh").expect(0);

    make(world.home("skills/deploy"), "my edit");
    world.reeve(&["skills", "install", "../outside/v2"]).expect(2).says("add --force");
    assert_contains(&world.told("$deploy", &[]).0, "Steps for my edit.");
    world.reeve(&["skills", "install", "../outside/v2", "--force"]).expect(0);
    assert_contains(&world.told("$deploy", &[]).0, "Steps for deploy.");
    world.reeve(&["skills", "remove", "deploy"]).expect(0);
    assert_eq!(fs::read_dir(world.home("skills")).unwrap().count(), 0);
}

#[test]
fn a_lone_file_goes_into_the_workspace_without_its_neighbours() {
    let world = World::new();
    put(world.outside("SKILL.md"), document("pdf", "pdf", ""));
    put(world.outside("taxes.txt"), "");
    world.reeve(&["skills", "install", "../outside/SKILL.md", "--project"]).expect(0);
    assert_eq!(world.shell("find . -type f").stdout, "./.agents/skills/pdf/SKILL.md\n");
    world.reeve(&["skills", "install", "../outside/SKILL.md"]).expect(0).says(".agents/skills/pdf comes first");
    world.reeve(&["skills", "remove", "pdf"]).expect(0);
    world.reeve(&["skills", "remove", "pdf"]).expect(2).says("add --project");
    world.reeve(&["skills", "remove", "pdf", "--project"]).expect(0);
    assert_eq!(world.listed("pdf"), [""; 0]);
}

#[test]
fn a_url_is_fetched_unless_the_policy_is_offline() {
    let (world, api) = (World::new(), Api::new(|_, _| reply(200, "", document("far", "far", ""))));
    put(world.outside("policy.toml"), "offline = true");
    let url = api.at("/far/SKILL.md");
    world.reeve(&["skills", "install", &url, "--policy", "../outside/policy.toml"]).expect(2).says("policy");
    world.reeve(&["skills", "install", &api.at("/far.git")]).expect(2).says("clone a repository");
    let with_password = api.at("/far.git").replace("://", "://ann:hunter2@");
    assert_lacks(&world.reeve(&["skills", "install", &with_password]).expect(2).stderr, "hunter2");
    assert_eq!(api.lines(), [""; 0]);
    world.reeve(&["skills", "install", &url]).expect(0);
    assert_eq!(world.listed("far"), ["user available"]);
}

#[test]
fn what_is_no_skill_is_refused_and_nothing_is_written_or_removed_elsewhere() {
    let world = World::new();
    make(world.outside("repository/skills/inner"), "inner");
    put(world.outside("notes.md"), "Plain text");
    put(world.outside("climb.md"), document("../../climb", "climb", ""));
    for (source, expected) in [
        ("../outside/repository", "repository/skills/inner"),
        ("../outside/notes.md", "front matter"),
        ("../outside/climb.md", "no usable name"),
        ("reeve-gide", "or one of reeve-guide, write-a-plugin"),
    ] {
        world.reeve(&["skills", "install", source]).expect(2).says(expected);
    }
    assert!(!world.home("skills").exists());
    world.reeve(&["skills", "remove", ".."]).expect(2).says("there is no skill");
    world.reeve(&["skills", "remove", "reeve-guide"]).expect(2).says("is built in");

    link(world.outside("repository"), world.path(".agents"));
    world.reeve(&["skills", "install", "reeve-guide", "--project"]).expect(2).says("leads out of the workspace");
    world.reeve(&["skills", "remove", "inner", "--project"]).expect(2).says("leads out of the workspace");
    link(world.outside("repository/skills/inner"), world.home("skills/inner"));
    world.reeve(&["skills", "remove", "inner"]).expect(0);
    assert!(!world.home("skills/inner").exists() && world.outside("repository/skills/inner/SKILL.md").exists());
}

#[test]
fn check_fails_on_a_broken_skill_and_notes_what_departs_from_the_format() {
    let world = World::new();
    world.write("skills/orders/SKILL.md", document("Order Workflow", "\x1b[2Jorders", ""));
    world.write("drafts/mute/SKILL.md", "---\nname: mute\n---\n");
    let checked = world.reeve(&["skills", "check", "orders"]).expect(0).stdout;
    assert_contains(&checked, "so it goes by orders\n1 checked, 0 broken");
    assert_contains(&world.reeve(&["skills", "list"]).expect(0).stdout, "workspace  About orders.");
    for subject in ["drafts", "drafts/mute", "drafts/mute/SKILL.md"] {
        assert_contains(&world.reeve(&["skills", "check", subject]).expect(1).stdout, "BROKEN mute (drafts/mute)");
    }
    let json: Value = world.reeve(&["skills", "check", "drafts", "--json"]).expect(1).stdout.parse().unwrap();
    assert_eq!(json[0]["status"], "broken");
    world.reeve(&["skills", "check", "absent"]).expect(2).says("reeve skills list");
}

#[test]
fn remove_and_force_delete_only_what_was_meant() {
    let world = World::new();
    for folder in ["a-old", "dep", "z-old"] {
        put(world.home(&format!("skills/{folder}/SKILL.md")), document("dep", "dep", ""));
    }
    for source in ["skills/dep", "skills/dep/SKILL.md"] {
        world
            .reeve(&["skills", "install", world.home(source).to_str().unwrap(), "--force"])
            .expect(2)
            .says("cannot replace itself");
    }
    world.reeve(&["skills", "remove", "dep"]).expect(0);
    world.reeve(&["skills", "remove", "dep"]).expect(2).says("several skills");
    assert_eq!(world.shell("ls ~/.reeve/skills").stdout, "a-old\nz-old\n");

    make(world.users(".agents/skills/shared"), "shared");
    world.write("skills/util/skill.md", "Notes on this module.");
    world.reeve(&["skills", "remove", "shared"]).expect(2).says("delete that folder yourself");
    world.reeve(&["skills", "remove", "util", "--project"]).expect(2).says("there is no skill");
}
