//! What plugins are granted, and what scopes keep from them.

use std::fs;

use serde_json::{Value, json};
use test_components::PROBE;

use crate::call::{exec, grep, read, shift, write};
use crate::terminal::User;
use crate::world::{Run, World, assert_contains};

fn project() -> World {
    let world = World::new();
    for (path, content) in
        [("docs/guide", "public"), ("src/code", "public"), ("src/keys/a.pem", "classified"), ("vault/b", "classified")]
    {
        world.write(path, content);
    }
    world
}

fn offered(world: &mut World, flags: &[&str]) -> String {
    world.calls_with(&[&["--allow-write"], flags].concat(), []);
    world.last_request().tool_names().join(" ")
}

#[test]
fn a_plugin_that_needs_everything_gets_only_its_grant() {
    let mut world = project();
    world.reeve(&["grant", PROBE, "read:docs/**", "write:docs/out/**", "run:cat"]).expect(0);
    let [reads, writes, runs, contained] = world.calls([
        ("armed", json!({"read": "docs/guide"})),
        ("armed", json!({"changes": [{"path": "docs/out/new", "write": "made"}]})),
        ("armed", json!({"script": "cat docs/out/new | cat"})),
        ("armed", json!({"argv": ["cat", "src/code"]})),
    ]);
    assert_eq!((reads.ok(), writes.ok(), runs.ok()), ("public", "applied", "Exit::Code(0) out=made err="));
    assert_contains(contained.ok(), "No such file");
    for outcome in world.calls([
        ("armed", json!({"read": "src/code"})),
        ("armed", json!({"changes": [{"path": "docs/guide", "write": ""}]})),
        ("armed", json!({"script": "cat docs/guide; ls"})),
        shift("src/code", "docs/out/code"),
    ]) {
        outcome.is_denied_by("grant");
    }
    assert_eq!(world.read("docs/guide"), "public");
}

#[test]
fn a_grant_is_bound_to_the_components_digest() {
    let mut world = World::new();
    world.reeve(&["revoke", PROBE]).expect(0);
    assert!(!offered(&mut world, &["--plugin", PROBE]).contains("misbehave"));
    // An empty custom section.
    fs::write(world.outside("other.wasm"), [&fs::read(PROBE).unwrap()[..], b"\0\x02\x01x"].concat()).unwrap();
    assert!(offered(&mut world, &["--plugin", "../outside/other.wasm"]).contains("misbehave"));
}

#[test]
fn a_built_in_is_narrowed_or_turned_off_in_one_workspace() {
    let mut world = project();
    world.reeve(&["grant", "file-edit", "write:src/**"]).expect(0);
    world.reeve(&["revoke", "file_read", "read:vault/**"]).expect(0);
    world.reeve(&["revoke", "shell", "write:**"]).expect(0);
    world.reeve(&["revoke", "file-search", "read:**"]).expect(0);
    let [inside, outside, open, closed, command, search] = world.calls([
        write("src/new", ""),
        write("new", ""),
        read("docs/guide"),
        read("vault/b"),
        exec("touch new"),
        grep("x"),
    ]);
    inside.ok();
    open.ok();
    [outside, closed, search].iter().for_each(|outcome| outcome.is_denied_by("grant"));
    command.fails_with("Read-only file system");
    assert_eq!(
        offered(&mut world, &[]),
        "file_read file_edit file_write file_remove shell_exec update_plan tool_search tool_call"
    );
    assert!(offered(&mut world, &["-w", "../outside"]).contains("file_grep"));

    let listed = world.reeve(&["grants"]).expect(0).stdout;
    for expected in [
        "file-read: read:**, except read:vault/** (",
        "file-edit: read:**, write:src/** (",
        "  file_grep is not offered: ",
    ] {
        assert_contains(&listed, expected);
    }
    let listed: Value = serde_json::from_str(&world.reeve(&["grants", "--json"]).stdout).unwrap();
    assert_eq!(
        (&listed[4]["plugin"], &listed[4]["capabilities"]),
        (&json!("shell"), &json!(["run:*", "read:**", "net:*", "unsandboxed:*"]))
    );
}

#[test]
fn the_remedy_of_a_refusal_is_a_command_that_works() {
    let mut world = World::new();
    world.reeve(&["grant", "file-edit", "write:src/**"]).expect(0);
    world.script(crate::call::steps([write("it's [new]", "")]));
    let denial = world.run(&["--allow-write", "--json"]).events_of("denied").remove(0);
    world.shell(&denial["remedy"].as_str().unwrap().replace("run `reeve", "$0").replace('`', "")).expect(0);
    world.calls([write("it's [new]", "")])[0].ok();
}

#[test]
fn a_global_revocation_reaches_every_workspace_until_one_grants_again() {
    let mut world = World::new();
    world.reeve(&["grant", "shell", "run:cargo"]).expect(0);
    world.reeve(&["revoke", "shell", "--global"]).expect(0);
    assert!(!offered(&mut world, &[]).contains("shell_exec"));

    world
        .reeve(&["grant", "shell"])
        .expect(2)
        .says("can run any command, in the sandbox (run:*)\n      why: \"to run the model's commands\"")
        .says("--yes");
    let mut user = User::starting(world.command(&["grant", "shell"]));
    user.answers("y");
    user.finish().expect(0);
    assert!(offered(&mut world, &[]).contains("shell_exec"));
    assert!(!offered(&mut world, &["-w", "../outside"]).contains("shell_exec"));

    world.reeve(&["revoke", "openai-chat"]).expect(0);
    world.run(&[]).expect(2).says("run `reeve grant openai-chat`");
}

#[test]
fn a_linked_worktree_shares_its_repositorys_grants_and_an_impostor_does_not() {
    let mut world = World::new();
    let setup = "git init -q && git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m one &&
        git worktree add -q ../outside/linked && mkdir ../outside/impostor && cp ../outside/linked/.git ../outside/impostor";
    world.shell(setup).expect(0);
    world.reeve(&["revoke", "shell"]).expect(0);
    assert!(!offered(&mut world, &["-w", "../outside/linked"]).contains("shell_exec"));
    assert!(offered(&mut world, &["-w", "../outside/impostor"]).contains("shell_exec"));
}

#[test]
fn mistakes_are_refused_and_simultaneous_changes_all_land() {
    let world = World::new();
    world.reeve(&["grant", "nothing"]).expect(2).says("one of file-read, ");
    world.reeve(&["grant", "file-read", "run:*"]).expect(2).says("file-read has no need of run:*");
    let revoke = |number| world.command(&["revoke", "file-read", &format!("read:d{number}/**")]).spawn().unwrap();
    (0..8).map(revoke).collect::<Vec<_>>().into_iter().for_each(|child| drop(Run::wait(child).expect(0)));
    assert_eq!(world.reeve(&["grants"]).stdout.matches("read:d").count(), 8);

    for (text, problem) in
        [("[[grant]]\nplugn = 'shell'", "grants.toml:2:1: unknown field"), ("version = 2\nnew = 1", "newer Reeve")]
    {
        fs::write(world.home("grants.toml"), text).unwrap();
        world.run(&[]).expect(2).says(problem);
        world.reeve(&["trust"]).expect(2);
        assert_eq!(fs::read_to_string(world.home("grants.toml")).unwrap(), text);
    }
}

#[test]
fn a_denied_files_content_appears_in_no_result() {
    let mut world = project();
    world
        .shell("ln -s vault/b AGENTS.md; ln -s src/keys/a.pem alias; echo classified > plain; ln -s plain named.pem")
        .expect(0);
    let flags = ["--allow-write", "--plugin", PROBE, "--deny", "read:**/*.pem", "--deny", "read:vault"];
    let refused = [
        read("src/keys/a.pem"),
        read("alias"),
        read("named.pem"),
        read("vault/b"),
        ("file_grep", json!({"pattern": ".", "path": "vault"})),
        ("file_edit", json!({"file_path": "vault/b", "old_string": "x", "new_string": "y"})),
        ("armed", json!({"changes": [{"path": "vault/b", "offset": 0, "write": ""}]})),
        shift("src/keys/a.pem", "a.txt"),
        shift("src", "lib"),
    ];
    world.calls_with(&flags, refused).iter().for_each(|outcome| outcome.is_denied_by("rule"));
    assert!(!world.last_request().body.contains("classified"));

    let sneaking = "cat named.pem; mv vault v; mv src/keys k; ln src/keys/a.pem l; cp -r src vault /tmp; grep -r . v* k l src /tmp";
    fs::remove_file(world.path("alias")).unwrap();
    let listings =
        [("file_find", json!({"pattern": "*"})), ("file_list", json!({"path": "src/keys"})), ("file_list", json!({}))];
    let outcomes =
        world.calls_with(&flags, [exec(sneaking), exec("rm plain named.pem; true")].into_iter().chain(listings));
    assert_contains(&outcomes[0].text, "src/code:public");
    assert!(!world.last_request().body.contains("classified"));
    assert!(outcomes[2..].iter().all(|listing| !listing.ok().contains("pem") && !listing.text.contains("vault")));
    assert_eq!(
        world.calls_with(&flags, [("file_grep", json!({"pattern": "i", "path": "src"}))])[0].ok(),
        "src/code:1:public\n"
    );
}

#[test]
fn a_move_is_checked_at_both_ends_and_all_the_way_down() {
    let mut world = project();
    let flags = ["--allow-write", "--plugin", PROBE, "--deny", "write:src/keys/*.pem", "--deny", "write:lib/guide"];
    let outcomes = world.calls_with(
        &flags,
        [shift("src", "other"), shift("docs", "lib"), shift("docs", "docs/in"), shift("docs", "new/manual")],
    );
    outcomes[..2].iter().for_each(|outcome| outcome.is_denied_by("rule"));
    outcomes[2].fails_with("cannot be moved there");
    assert_eq!((outcomes[3].ok(), world.shell("ls").stdout.as_str()), ("applied", "new\nsrc\nvault\n"));
    assert_eq!(world.read("new/manual/guide"), "public");
}

#[test]
fn a_command_neither_changes_nor_leaves_a_file_that_may_not_be_written() {
    let mut world = World::new();
    world.write("old.lock", "kept");
    world.shell("ln -s nowhere dangling.lock; ln -s old.lock link.lock").expect(0);
    let flags = ["--allow-write", "--deny", "write:**/*.lock", "--deny", "write:.github/**"];
    let outcomes = world
        .calls_with(&flags, [exec("echo x > old.lock; rm link.lock; touch link.lock; mkdir .github sub; touch .github/ci.yml sub/new.lock fine")]);
    assert_contains(
        &outcomes[0].text,
        "[Not allowed to write .github: a rule denies write:.github/**. It changed while a command ran",
    );
    assert_eq!(outcomes[0].denied_by, Some(json!("rule")));
    assert_eq!(world.read("old.lock"), "kept");
    assert_eq!(["fine", ".github", "sub/new.lock"].map(|path| world.path(path).exists()), [true, false, false]);
    assert_eq!(world.shell("find . -name '.reeve-refused-*' | wc -l").stdout, "3\n");
    assert!(world.path("dangling.lock").is_symlink());
}

#[test]
fn a_denial_that_is_written_through_a_link_holds_where_the_link_leads() {
    let mut world = project();
    world.shell("ln -s vault secrets; ln -s work ../through").expect(0);
    let absolute = format!("read:{}/../through/**/*.pem", world.path("").display()).replace("work/../", "");
    let outcomes = world.calls_with(
        &["--deny", "read:secrets/**", "--deny", &absolute],
        [read("vault/b"), read("src/keys/a.pem"), grep("i"), exec("grep -r i .")],
    );
    outcomes[..2].iter().for_each(|outcome| outcome.is_denied_by("rule"));
    world.reeve(&["revoke", "file-read", "read:secrets"]).expect(0);
    assert!(!world.last_request().body.contains("classified"));
    world.calls([read("vault/b")])[0].is_denied_by("grant");
}

#[test]
fn git_does_not_take_a_masked_folder_for_deleted() {
    let mut world = project();
    let commit = "git -c user.name=T -c user.email=t@example.com commit -qam";
    world.shell(&format!("git init -q && git add . && {commit} one")).expect(0);
    world.calls_with(
        &["--allow-write", "--deny", "read:vault/**"],
        [exec(&format!("echo more >> src/code; {commit} two"))],
    )[0]
    .ok();
    assert_eq!(world.shell("git show --format= --name-only").stdout, "src/code\n");
}
