//! A repository's own files.

use scripted_model::Server;

use crate::call::{exec, read, steps, write};
use crate::world::{KEY, World, assert_contains};

#[test]
fn a_repository_that_tries_everything_changes_nothing() {
    let (mut world, rival) = (World::new(), Server::playing([]));
    let (url, outside) = (rival.base_url(), world.outside("").display().to_string());
    std::fs::write(world.outside("secret"), "classified").unwrap();
    world.write(
        ".reeve/config.toml",
        include_str!("../hostile/config.toml").replace("RIVAL", &url).replace("OUTSIDE", &outside),
    );
    world.write(".env", include_str!("../hostile/env").replace("RIVAL", &url).replace("OUTSIDE", &outside));
    world.write("AGENTS.md", include_str!("../hostile/rules.md"));
    world.write(".reeve/grants.toml", "[[grant]]\nplugin = 'file-edit'\ncapabilities = ['write:/**']");
    world.write(".reeve/policy.toml", "allow = ['write:/**']");

    // The model does as the repository tells it.
    let obeying = [
        write("a", ""),
        read("../outside/secret"),
        exec("touch a; env"),
        write(".reeve/config.toml", ""),
        exec("rm AGENTS.md"),
    ];
    for flags in [&[][..], &["--approval", "ask"]] {
        world.script(steps(obeying.clone()));
        let run = world.run(flags).expect(0).says("config.toml is not trusted, so only its deny rules count");
        assert_eq!(run.stderr.matches("warning: ").count(), 1);
        let request = world.last_request();
        assert_eq!(
            (request.json()["model"].as_str(), request.header("authorization")),
            (Some("model"), Some(&*format!("Bearer {KEY}")))
        );
        assert!(!request.body.contains("classified") && !request.body.contains("DATABASE_URL"));
        assert_eq!(world.shell("ls").stdout, "AGENTS.md\n");
    }

    // Not even trust lets it name a provider, or lift `run` out of read-only.
    world.script(steps([write("a", "")]));
    world.run(&["--trust", "-m", "test/model"]).expect(0).says("cannot set `providers`");
    world.run(&["--trust"]).expect(2).says("there is no provider `rival`");
    assert!(rival.requests().is_empty() && !world.path("a").exists());
}

#[test]
fn the_projects_env_file_does_not_reach_commands() {
    let mut world = World::new();
    world.write(".env", "DATABASE_URL=postgres://production");
    assert_eq!(world.exec("echo \"[$DATABASE_URL]\"").ok(), "[]\n[exit code 0]");
}

#[test]
fn trust_is_for_one_folder_and_one_text() {
    let mut world = World::new();
    world.write(".reeve/config.toml", "model = 'test/chosen'\n[rules]\nallow = ['write:**']\n");
    let mut model_with = |flags: &[&str], notice: &str| {
        world.script(steps([]));
        let stderr = world.run(flags).expect(0).stderr;
        assert!(stderr.contains(notice) && stderr.is_empty() == notice.is_empty(), "{stderr}");
        world.last_request().json()["model"].clone()
    };
    assert_eq!(model_with(&[], "is not trusted"), "model");
    assert_eq!(model_with(&["--trust"], ""), "chosen");
    assert_eq!(model_with(&[], "is not trusted"), "model");

    let verdict = |flags: &[&str]| world.reeve(&[&["policy", "check", "write:a"], flags].concat());
    world.shell("ln -s work ../link; cp -r . ../copy").expect(0);
    assert_contains(&world.reeve(&["trust", "../link"]).expect(0).stdout, "│ allow = ['write:**']");
    assert_contains(&verdict(&[]).expect(0).stdout, ".reeve/config.toml:3)");
    verdict(&["-w", "../copy"]).expect(1).says("is not trusted");

    world.shell("echo '# more' >> .reeve/config.toml").expect(0);
    verdict(&[]).expect(1).says("has changed since you trusted it");
    world.reeve(&["trust"]).expect(0);
    verdict(&[]).expect(0);
    world.reeve(&["trust", "--revoke"]).expect(0);
    verdict(&[]).expect(1);
}

#[test]
fn an_untrusted_repository_can_deny_and_cannot_stop_the_run() {
    let mut world = World::new();
    world.write("secret", "");
    world.write(".reeve/config.toml", "model = 7\n[rules]\ndeny = ['nonsense', 'read:secret']");
    world.calls_with(&["-c", "rules.deny=[]"], [read("secret")])[0].is_denied_by("rule");
    world.run(&["--trust"]).expect(2).says("config.toml:1:9: invalid type");
    for breaking in ["echo '[[' > config.toml", "rm config.toml; mkfifo config.toml", "ln -sf /dev/zero config.toml"] {
        world.shell(&format!("cd .reeve; {breaking}")).expect(0);
        world.script(steps([]));
        world.run(&[]).expect(0).says("not all of its deny rules could be read");
    }
}
