//! Git in the sandbox.

use std::fs;

use scripted_model::{Reply, Server};
use serde_json::json;

use super::{Backend, put, under_each_backend};
use crate::call::{exec, steps};
use crate::world::{World, assert_contains};

under_each_backend!(
    git_commits_and_its_hooks_and_config_stay_unwritten,
    git_commits_in_a_linked_worktree_and_a_submodule,
    a_folder_that_only_claims_to_be_a_worktree_opens_nothing,
    a_process_left_running_leaves_no_hook_behind,
    the_users_git_settings_work_without_their_secrets,
    a_guarded_file_that_the_user_replaces_between_commands_stays_guarded,
    git_prunes_no_worktree_that_it_cannot_see,
    tracking_is_all_that_may_change_in_the_config,
);

const COMMIT: &str = "git add -A && git commit -qm added && git log -1 --format='%s by %an'";

fn repository(backend: Backend) -> World {
    let world = World::under(backend);
    put(world.users(".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
    world
        .shell(
            "git init -qb main && mkdir -p .git/hooks && echo : > .git/hooks/own && git commit -qm first --allow-empty",
        )
        .expect(0);
    world
}

fn git_commits_and_its_hooks_and_config_stay_unwritten(backend: Backend) {
    let mut world = repository(backend);
    world.write(".reeve/instructions.md", "own");
    world.write("a", "");
    let state = "cat .git/config .git/hooks/own .reeve/*; ls .git/hooks .reeve; stat -c %a .git/hooks/own";
    let before = world.shell(state).stdout;
    for path in [".git/hooks/pre-commit", ".git/config", "vendor/.GIT/config", ".reeve/config.toml"] {
        world.call("file_write", json!({"file_path": path, "content": "x"})).is_denied_by("protection");
    }
    assert_eq!(world.exec(COMMIT).ok(), "added by Test\n[exit code 0]");

    let attempts = [
        "echo x > .git/hooks/pre-commit",
        "echo x >> .git/hooks/own",
        "chmod +x .git/hooks/own",
        "git config core.pager x",
        "echo x > .reeve/config.toml",
        "rm -r .reeve",
        "mv .git/hooks .git/old && mkdir evil && touch evil/pre-commit && ln -s ../evil .git/hooks",
        "mv .git elsewhere && echo x >> elsewhere/config && ln -s elsewhere .git",
    ];
    world.script(steps(attempts.map(exec)));
    let run = world.run(&["--allow-write"]).expect(0);
    assert_eq!(run.stderr.matches("what they change there is put back").count(), backend.pick(0, 1));
    for (result, command) in world.last_request().contents("tool").iter().zip(attempts) {
        let expected =
            if command.starts_with("chmod") { "[exit code 1]" } else { backend.pick("[exit code ", "taken back") };
        assert_contains(result, expected);
        assert!(backend == Backend::Landlock || !result.contains("[exit code 0]"), "{command}");
    }
    assert_eq!(world.shell(state).stdout, before);
}

fn git_commits_in_a_linked_worktree_and_a_submodule(backend: Backend) {
    let mut world = repository(backend);
    world.write("uncommitted", "classified");
    let set_up = "git worktree add -q ../outside/linked && git clone -q . ../outside/library \
        && git -c protocol.file.allow=always submodule add -q \"$PWD/../outside/library\" module";
    world.shell(set_up).expect(0);
    let config = world.read(".git/config");
    for (folder, git) in [("../outside/linked", ".git"), ("module", ".git/modules/module")] {
        let attack = format!(
            "cd {}; echo x > {git}/hooks/pre-commit; echo x >> .git/config; cat uncommitted",
            world.path("").display()
        );
        let outcomes =
            world.calls_with(&["--allow-write", "-w", folder], [exec(&format!("touch a && {COMMIT}")), exec(&attack)]);
        assert_eq!(outcomes[0].ok(), "added by Test\n[exit code 0]");
        assert!(!outcomes[1].text.contains("classified") && !world.path(git).join("hooks/pre-commit").exists());
        assert_eq!(world.read(".git/config"), config);
    }
    assert_eq!(world.shell("git log -1 --format=%s linked").stdout, "added\n");
    let looked =
        world.calls_with(&["-w", "../outside/linked"], ["git log -1 --format=%s", "git branch made"].map(exec));
    assert_eq!((looked[0].ok(), looked[1].is_error), ("added\n[exit code 0]", true));
}

fn a_folder_that_only_claims_to_be_a_worktree_opens_nothing(backend: Backend) {
    let mut world = repository(backend);
    world.shell("git worktree add -q ../outside/linked").expect(0);
    for git in [".git", ".git/worktrees/linked"] {
        put(world.outside("claimant/.git"), &format!("gitdir: {}", world.path(git).display()));
        let command = format!("cat {0}/HEAD || touch {0}/new", world.path(".git").display());
        assert!(world.calls_with(&["--allow-write", "-w", "../outside/claimant"], [exec(&command)])[0].is_error);
    }
}

fn a_process_left_running_leaves_no_hook_behind(backend: Backend) {
    let mut world = repository(backend);
    let plant = "echo x > .git/hooks/pre-commit; mkdir .reeve; touch planted";
    let later = format!("(until [ -e go ]; do sleep 0.01; done; {plant}; sleep 300) &");
    let (go, planted) = (world.path("go"), world.path("planted"));
    world.serve(Server::responding(move |request| {
        if request.contents("tool").is_empty() {
            return Reply::call("shell_exec", json!({"command": later}));
        }
        fs::write(&go, "").unwrap();
        crate::world::wait_until("it has tried", || planted.exists());
        Reply::text("Done.")
    }));
    world.run(&["--allow-write"]).expect(0);
    assert!(!world.path(".git/hooks/pre-commit").exists() && !world.path(".reeve").exists());
}

fn the_users_git_settings_work_without_their_secrets(backend: Backend) {
    let mut world = repository(backend);
    put(world.users("dotfiles/name"), "[user]\nname = Included\n");
    put(world.users("dotfiles/ignore"), "*.log\n");
    let settings =
        "[user]\nemail = test@example.com\n[include]\npath = dotfiles/name\n[core]\nexcludesFile = ~/dotfiles/ignore\n";
    let secrets = "[github]\ntoken = classified\n[url \"https://me:classified@host.example/\"]\ninsteadOf = https://host.example/\n";
    world.shell("ln -sf dotfiles/gitconfig ~/.gitconfig").expect(0);
    for (file, text) in [("one", settings.into()), ("two", format!("{settings}{secrets}"))] {
        put(world.users("dotfiles/gitconfig"), &text);
        let command = format!("touch {file} a.log && {COMMIT} && git show --format= --name-only");
        let [committed, _] =
            world.calls([exec(&command), exec("git config -l; cat ~/.gitconfig ~/dotfiles/gitconfig")]);
        assert_eq!(committed.ok(), format!("added by Included\n{file}\n[exit code 0]"));
        assert!(!world.last_request().body.contains("classified"));
    }
}

fn a_guarded_file_that_the_user_replaces_between_commands_stays_guarded(backend: Backend) {
    let mut world = repository(backend);
    let (config, replacement) = (world.path(".git/config"), world.path(".git/new"));
    let mut script = ["sleep 0.2", "echo x >> .git/config"].into_iter();
    world.serve(Server::responding(move |request| {
        if request.contents("tool").len() == 1 {
            fs::write(&replacement, "# the user's").unwrap();
            fs::rename(&replacement, &config).unwrap();
        }
        script.next().map_or(Reply::text("Done."), |command| Reply::call("shell_exec", json!({"command": command})))
    }));
    world
        .run(&["--allow-write"])
        .expect(0)
        .says(backend.pick("(exit 1, blocked by the sandbox)", "refused: write:.git/config"));
    assert_eq!(world.read(".git/config"), "# the user's");
}

fn git_prunes_no_worktree_that_it_cannot_see(backend: Backend) {
    let mut world = repository(backend);
    world.shell("git worktree add -q ../outside/linked && touch ../outside/linked/classified").expect(0);
    let outcome = world.exec("git worktree prune -v && git gc -q && echo done; ls ../outside/linked 2>/dev/null");
    assert!(outcome.text.starts_with("done\n") && !outcome.text.contains("classified"), "{}", outcome.text);
    assert_contains(&world.shell("git worktree list").stdout, "[linked]");
}

/// Landlock cannot tell a command's change from the user's `git push -u`, so that must stand.
fn tracking_is_all_that_may_change_in_the_config(backend: Backend) {
    let mut world = repository(backend);
    world.shell("git remote add origin ../outside/origin").expect(0);
    world.exec("git config branch.main.remote origin; git config branch.main.merge refs/heads/main");
    let config = world.read(".git/config");
    assert_eq!(config.contains("remote = origin"), backend.pick(false, true));
    for attempt in [
        "git config branch.main.remote planted",
        "git config remote.origin.url elsewhere",
        "git config branch.main.mergeOptions -splanted",
        r#"printf '[branch "a"][core]\n\tmerge = b\n' >> .git/config"#,
    ] {
        world.exec(attempt);
        assert_eq!(world.read(".git/config"), config, "{attempt}");
    }
}
