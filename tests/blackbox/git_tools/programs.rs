//! A repository cannot make the tools run its programs, even with no sandbox. Each program here only
//! makes a file in the test's own folder, and plain git is shown to run it.

use serde_json::json;

use super::{NO_SANDBOX, diff, repository, status};
use crate::world::{Outcome, World, assert_contains};

/// `$mark` is the program. `touched` has its old size and a new time, so git must read it.
const START: &str = r#"mark=$(realpath ../outside)/mark; printf '#!/bin/sh\ntouch %s-ran\nexit 1\n' $mark > $mark; chmod +x $mark
    echo one > a; echo same > touched; save; echo two > a; save; echo three > a"#;
const TOUCH: &str = "find . -name touched -exec touch -d \"$((RANDOM + 9)) seconds ago\" {} +";

#[track_caller]
fn runs_only_under_plain_git(setup: &str, plain: &str) -> Vec<Outcome> {
    let mut world = repository(World::new(), &format!("{START}\n{setup}"));
    let (marker, mut outcomes) = (world.outside("mark-ran"), Vec::new());
    for flags in [&NO_SANDBOX[..], &["--sandbox", "external", "--allow-write"]] {
        world.shell(TOUCH).expect(0);
        let others =
            [json!({"staged": true}), json!({"base": "HEAD^!"}), json!({"stat": true}), json!({"path": "sub"})];
        outcomes = world.calls_with(flags, [status(), diff(json!({}))].into_iter().chain(others.map(diff)));
        assert!(outcomes.iter().all(|outcome| outcome.denied_by.is_none()), "{outcomes:?}");
        assert!(!marker.exists(), "it ran after: {setup}");
    }
    world.shell(&format!("{TOUCH}; {plain}"));
    assert!(marker.exists(), "`{plain}` does not run it either, after: {setup}");
    outcomes
}

#[track_caller]
fn is_turned_off(setup: &str, plain: &str) {
    let outcomes = runs_only_under_plain_git(setup, plain);
    assert_contains(outcomes[0].ok(), "  modified: a\n");
    assert_contains(outcomes[1].ok(), "-two\n+three\n");
}

#[test]
fn a_monitor_or_a_hook() {
    is_turned_off("git config core.fsmonitor $mark", "git status");
    is_turned_off("mkdir -p .git/hooks; ln -s $mark .git/hooks/post-index-change", "git diff");
    is_turned_off(
        "mkdir .git/own; ln -s $mark .git/own/post-index-change; git config core.hooksPath .git/own",
        "git status",
    );
}

#[test]
fn a_diff_driver() {
    is_turned_off("git config diff.external $mark", "git diff");
    for key in ["command", "textconv"] {
        is_turned_off(&format!("echo '* diff=own' > .gitattributes; git config diff.own.{key} $mark"), "git diff");
    }
}

#[test]
fn a_filter_under_any_name() {
    for (name, key) in [("own", "clean"), ("own", "process"), ("Dotted.Name", "clean"), ("", "clean")] {
        let keys = format!("git config filter.{name}.{key} $mark; git config filter.{name}.required true");
        is_turned_off(
            &format!("mkdir -p .git/info; echo '* filter={name}' > .git/info/attributes; {keys}"),
            "git status",
        );
    }
    let smudge = "echo '* filter=own diff=own' > .gitattributes; git config filter.own.smudge $mark; git config diff.own.textconv cat";
    is_turned_off(smudge, "git diff");
    let unspeakable = "echo '* filter=a=b' > .gitattributes; git config filter.a=b.clean $mark";
    runs_only_under_plain_git(unspeakable, "git status")
        .iter()
        .for_each(|outcome| outcome.fails_with("cannot be turned off"));
}

#[test]
fn a_filter_in_another_file_of_configuration() {
    for link in [
        "git config include.path more",
        "git config includeIf.onbranch:main.path more",
        "git config extensions.worktreeConfig true; mv .git/more .git/config.worktree",
    ] {
        let setup =
            format!("echo '* filter=own' > .gitattributes; git config -f .git/more filter.own.clean $mark; {link}");
        is_turned_off(&setup, "git status");
    }
}

#[test]
fn a_pager_an_alias_or_a_signature_checker() {
    let on_a_terminal = r#"python3 -c 'import pty; pty.spawn(["git", "diff"])'"#;
    is_turned_off(
        "git config core.pager $mark; git config pager.status $mark; git config pager.config true",
        on_a_terminal,
    );
    is_turned_off(
        "for name in status diff config rev-parse ls-files cat-file own; do git config alias.$name \"!$mark\"; done",
        "git own",
    );
    let signed = r"git cat-file commit HEAD | sed '/^committer/a gpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----' > .git/signed
        git update-ref HEAD $(git hash-object -wt commit .git/signed); git config gpg.program $mark; git config log.showSignature true";
    is_turned_off(signed, "git show");
}

#[test]
fn a_submodules_own_configuration() {
    let submodule =
        "git init -q sub; (cd sub; echo same > touched; echo '* filter=own diff=own' > .gitattributes; save)
        git submodule -q add ./sub; git commit -qm added; (cd sub; echo 1 > new; save)
        git config diff.submodule diff; git config submodule.sub.ignore none; git config status.submoduleSummary true";
    for (key, plain) in
        [("core.fsmonitor", "git status"), ("filter.own.clean", "git status"), ("diff.own.command", "git diff")]
    {
        let outcomes = runs_only_under_plain_git(&format!("{submodule}; git -C sub config {key} $mark"), plain);
        assert_contains(outcomes[0].ok(), "  modified: sub\n");
        assert_contains(outcomes[1].ok(), "+Subproject commit");
        assert_eq!(outcomes[5].ok(), "No uncommitted changes in sub.\n");
    }
}

#[test]
fn the_remote_of_a_partial_clone() {
    let setup = "rm .git/objects/$(git rev-parse HEAD:a | sed 's,..,&/,'); git config remote.origin.promisor true
        git config remote.origin.url $PWD/../outside; git config remote.origin.uploadpack $mark";
    assert!(runs_only_under_plain_git(setup, "git diff")[1].is_error);
}
