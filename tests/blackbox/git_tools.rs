//! `git_status` and `git_diff`.

mod programs;

use std::fs;

use serde_json::{Value, json};

use crate::call::Call;
use crate::sandbox::{Backend, under_each_backend};
use crate::world::{Outcome, World, assert_contains};

under_each_backend!(
    both_work_unasked_in_every_mode,
    a_linked_worktree_shows_its_own_changes_and_merge,
    a_denied_file_is_left_out_without_a_refusal,
);

const NO_SANDBOX: [&str; 4] = ["--sandbox", "off", "--approval", "allow"];

fn status() -> Call {
    ("git_status", json!({}))
}

fn diff(arguments: Value) -> Call {
    ("git_diff", arguments)
}

/// Runs `script` in a new repository, where `save` commits everything.
fn repository(world: World, script: &str) -> World {
    let identity = "[user]\nname = Test\nemail = test@example.com\n[protocol.file]\nallow = always\n";
    fs::write(world.users(".gitconfig"), identity).unwrap();
    world
        .shell(&format!("set -e; save() {{ git add -A; git commit -qm saved; }}; git init -qb main\n{script}"))
        .expect(0);
    world
}

/// In a read-only run, which fails if anything is refused.
fn look<const N: usize>(world: &mut World, flags: &[&str], calls: [Call; N]) -> [Outcome; N] {
    world.calls_with(&[&["--fail-on-denied"], flags].concat(), calls).try_into().unwrap()
}

fn after_first_line(outcome: &Outcome) -> &str {
    outcome.ok().split_once('\n').unwrap().1
}

const WORK: &str =
    "mkdir src; echo one > src/a; echo two > gone; seq 9 > src/old; echo same > touched; echo built > .gitignore; save
    echo staged >> src/a; git add src/a; echo unstaged >> src/a; rm gone; git mv src/old src/new
    touch -d yesterday touched; printf fresh > src/fresh; echo x > built";

fn both_work_unasked_in_every_mode(backend: Backend) {
    let mut world = repository(World::under(backend), WORK);
    for flags in [&[][..], &["--approval", "ask"], &["--allow-write"]] {
        let [status, all] = look(&mut world, flags, [status(), diff(json!({}))]);
        assert!(status.ok().starts_with("On branch main at "));
        assert_eq!(
            after_first_line(&status),
            "Staged (2):\n  modified: src/a\n  renamed: src/old -> src/new\n\
             Unstaged (2):\n  deleted: gone\n  modified: src/a\nUntracked (1):\n  src/fresh\n"
        );
        assert_contains(all.ok(), "--- a/src/a\n+++ b/src/a\n@@ -1 +1,3 @@\n one\n+staged\n+unstaged\n");
        assert_contains(all.ok(), "--- /dev/null\n+++ b/src/fresh\n@@ -0,0 +1,1 @@\n+fresh\n\\ No newline");
    }
}

#[test]
fn a_diff_is_narrowed_to_the_index_a_path_or_a_summary() {
    let mut world =
        repository(World::new(), &format!("{WORK}; git config diff.noprefix true; git config color.ui always"));
    let absolute = world.path("src/a");
    let [stat, staged, folder, file, deleted, glob, mistyped, part] = look(
        &mut world,
        &[],
        [
            diff(json!({"stat": true})),
            diff(json!({"staged": true})),
            diff(json!({"path": "src"})),
            diff(json!({"path": absolute, "stat": true})),
            diff(json!({"path": "gone", "stat": true})),
            diff(json!({"path": "*esh", "stat": true})),
            diff(json!({"path": "no/such"})),
            ("git_status", json!({"path": "src/fresh"})),
        ],
    );
    assert_eq!(
        stat.ok(),
        "4 files, +3 -1\ngone (deleted, +0 -1)\nsrc/a (modified, +2 -0)\nsrc/new (renamed from src/old, +0 -0)\n\
         src/fresh (untracked, +1 -0)\n"
    );
    assert_contains(staged.ok(), "+staged\ndiff --git a/src/old b/src/new\n");
    assert!(!staged.text.contains("fresh"));
    assert!(folder.ok().starts_with("diff --git a/src/a b/src/a\n"));
    assert_contains(&folder.text, "rename from src/old\nrename to src/new\n");
    assert_eq!(after_first_line(&file), "src/a (modified, +2 -0)\n");
    assert_eq!(after_first_line(&deleted), "gone (deleted, +0 -1)\n");
    assert_eq!(after_first_line(&glob), "src/fresh (untracked, +1 -0)\n");
    assert_eq!(mistyped.ok(), "No uncommitted changes in no/such, which does not exist.\n");
    assert_eq!(after_first_line(&part), "Untracked (1):\n  src/fresh\n");
}

#[test]
fn a_base_is_a_commit_or_a_range_and_never_an_option() {
    let script = "echo 1 > first; save; git checkout -qb work --track main; echo 1 > ours; save; echo 1 > last; save
        git checkout -q main; echo 2 > theirs; save; git checkout -q work; echo 3 > new";
    let mut world = repository(World::new(), script);
    let bases = [
        "HEAD~1",
        "main...",
        "main..work",
        "HEAD^!",
        "--output=written",
        "main..--output=written",
        "HEAD:first",
        "nowhere",
    ];
    let [since, branch, between, one, option, hidden_option, blob, unknown] =
        look(&mut world, &NO_SANDBOX, bases.map(|base| diff(json!({"base": base, "stat": true}))));
    let names = |outcome| {
        after_first_line(outcome).lines().flat_map(|line| line.split(' ').next()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!([&since, &branch, &between, &one].map(names), ["last new", "last ours", "last ours theirs", "last"]);
    [option, hidden_option, blob].iter().for_each(|outcome| outcome.fails_with("must be a commit or a range"));
    unknown.fails_with("`base` names no commit here");
    assert!(!world.path("written").exists());
    let [status, both] = look(&mut world, &[], [status(), diff(json!({"base": "main..work", "staged": true}))]);
    assert_contains(status.ok(), ", 2 ahead of and 1 behind main.\n");
    both.fails_with("Leave out `staged`");
}

#[test]
fn a_repository_with_no_commit_shows_all_as_new() {
    for format in ["sha1", "sha256"] {
        let script =
            format!("rm -rf .git; git init -qb main --object-format={format}; echo 1 > a; git add a; echo 2 > b");
        let [status, all] = look(&mut repository(World::new(), &script), &[], [status(), diff(json!({"stat": true}))]);
        assert_eq!(status.ok(), "On branch main, with no commits yet.\nStaged (1):\n  added: a\nUntracked (1):\n  b\n");
        assert_eq!(all.ok(), "2 files, +2 -0\na (added, +1 -0)\nb (untracked, +1 -0)\n");
    }
}

#[test]
fn with_no_repository_one_in_a_folder_below_can_be_named() {
    let mut world =
        repository(World::new(), "rm -rf .git; git init -qb inner lib; cd lib; echo 1 > a; save; echo 2 > a");
    let [none, no_diff, inner] = look(&mut world, &[], [status(), diff(json!({})), diff(json!({"path": "lib"}))]);
    [none, no_diff].iter().for_each(|outcome| outcome.fails_with("The workspace is not in a git repository"));
    assert_contains(inner.ok(), "--- a/lib/a\n+++ b/lib/a\n");
}

const DIVERGED: &str =
    "echo 0 > a; save; git checkout -qb other; echo 1 > a; save; git checkout -q main; echo 2 > a; save";

fn a_linked_worktree_shows_its_own_changes_and_merge(backend: Backend) {
    let script = format!(
        "rm -rf .git; git init -qb main ../outside/origin; cd ../outside/origin; {DIVERGED}
        git worktree add -qb linked ../../work; cd ../../work; ! git merge other"
    );
    let [status, all] = look(&mut repository(World::under(backend), &script), &[], [status(), diff(json!({}))]);
    assert!(status.ok().starts_with("On branch linked at "));
    assert_eq!(after_first_line(&status), "A merge is in progress.\nConflicts (1):\n  both modified: a\n");
    assert_contains(all.ok(), "+<<<<<<< HEAD\n 2\n+=======\n+1\n");
}

#[test]
fn a_rebase_and_stashes_are_reported() {
    let mut world = repository(World::new(), &format!("{DIVERGED}; echo 3 > a; git stash -q; ! git rebase other"));
    let [status, staged] = look(&mut world, &[], [status(), diff(json!({"staged": true, "stat": true}))]);
    assert!(status.ok().starts_with("HEAD is detached at "));
    assert_contains(&status.text, "\nA rebase is in progress.\nStashes: 1\nConflicts (1):\n");
    assert_contains(staged.ok(), "a (conflicted");
}

#[test]
fn odd_names_and_kinds_of_file_are_shown_for_what_they_are() {
    let script = r#"names=(-rf ':(top)x' 'a b' 'café' $'line\nbreak' $'bad\xff'); for name in "${names[@]}"; do echo 1 > "./$name"; done
        printf '\0' > binary; save; for name in "${names[@]}"; do echo 2 >> "./$name"; done; printf '\0\0' | tee binary > new.bin
        echo private > ../outside/key; ln -s ../outside/key link; mkdir '~'; echo tilde > '~/x'; : > empty; git init -q nested"#;
    let mut world = repository(World::new(), script);
    let [status, stat, all, dash, magic] = look(
        &mut world,
        &[],
        [
            status(),
            diff(json!({"stat": true})),
            diff(json!({})),
            diff(json!({"path": "-rf", "stat": true})),
            diff(json!({"path": ":(top)x", "stat": true})),
        ],
    );
    for name in ["-rf", ":(top)x", "a b", "café", r#""line\nbreak""#, "bad\u{fffd}"] {
        assert_contains(status.ok(), &format!("  modified: {name}\n"));
        assert_contains(stat.ok(), &format!("\n{name} (modified, +1 -0)\n"));
    }
    assert_contains(stat.ok(), "binary (modified, binary)");
    for expected in
        ["untracked: a symbolic link", "untracked: binary", "untracked: empty", "repository of its own", "+tilde"]
    {
        assert_contains(all.ok(), expected);
    }
    assert!(!all.text.contains("private"));
    assert_eq!([&dash, &magic].map(after_first_line), ["-rf (modified, +1 -0)\n", ":(top)x (modified, +1 -0)\n"]);
}

#[test]
fn a_large_diff_begins_with_a_summary_and_its_pages_add_up() {
    let mut world =
        repository(World::new(), "touch a b; save; seq 15000 > a; head -c 90000 /dev/zero | tr '\\0' x > b");
    let (mut offset, mut pages) = (Some(1), Vec::new());
    while let Some(first) = offset {
        let [page] = look(&mut world, &[], [diff(json!({"offset": first}))]);
        offset = page.ok().split_once("offset=").map(|(_, rest)| rest.split(',').next().unwrap().parse().unwrap());
        assert!(page.text.len() < 48 << 10);
        pages.push(page.text);
    }
    assert!(pages[0].starts_with("2 files, +15001 -0\na (modified, +15000 -0)\nb (modified, +1 -0)\n\ndiff --git"));
    assert!(pages[1].starts_with("[Continues diff --git a/a b/a]\n"));
    let whole = pages.concat();
    assert!(whole.lines().filter_map(|line| line.strip_prefix('+')?.parse::<u32>().ok()).eq(1..=15000));
    assert_contains(&whole, "x[…88001 bytes…]\n");
    look(&mut world, &[], [diff(json!({"offset": 99999}))])[0].fails_with("past the end");
}

fn a_denied_file_is_left_out_without_a_refusal(backend: Backend) {
    let script = r#"mkdir app old keys; for file in .env app/.env old/.env keys/a.pem $'keys/\xff.pem' a; do echo "SECRET $file" > "$file"; done
        echo plain > a; save; echo SECRET >> .env; rm -r old; save; git mv app/.env app/moved; echo public > app/moved; git add app
        echo SECRET >> .env; echo SECRET | tee keys/new.pem app/.env; echo changed >> a"#;
    let mut world = repository(World::under(backend), script);
    let rules = ["--deny", "read:**/.env", "--deny", "read:keys/*.pem"];
    let calls = || {
        [
            status(),
            diff(json!({})),
            diff(json!({"base": "HEAD~1"})),
            diff(json!({"base": "HEAD^!"})),
            diff(json!({"staged": true})),
        ]
    };
    assert_contains(look(&mut world, &[], calls())[3].ok(), "-SECRET old/.env");
    let unconfined = [&rules[..], &NO_SANDBOX, &["--allow", "unsandboxed:git"]].concat();
    for flags in [&rules[..], &unconfined] {
        let outcomes = look(&mut world, flags, calls());
        for outcome in &outcomes {
            assert_contains(outcome.ok(), "[Files that you may not read are left out");
            assert!(["SECRET", ".env", "keys"].iter().all(|word| !outcome.text.contains(word)), "{}", outcome.text);
        }
        assert_contains(&outcomes[1].text, "+changed");
    }
    let tree = world.shell("git rev-parse HEAD:keys").stdout;
    let outcomes = world.calls_with(&rules, [diff(json!({"path": "old/.env"})), diff(json!({"base": tree}))]);
    outcomes[0].is_denied_by("rule");
    assert!(outcomes[1].is_error && !outcomes[1].text.contains("SECRET"));
}

#[test]
fn with_no_sandbox_git_goes_ahead_only_where_the_user_lets_it() {
    let mut world = repository(World::new(), WORK);
    let in_container = ["--sandbox", "external", "--allow-write"];
    assert_contains(world.calls_with(&in_container, [status()])[0].ok(), "Staged");
    world.calls_with(&["--sandbox", "off"], [status()])[0].is_denied_by("mode");
    world.reeve(&["revoke", "git", "unsandboxed:git"]).expect(0);
    world.calls_with(&in_container, [status()])[0].fails_with("only the sandbox can hold the command");
}
