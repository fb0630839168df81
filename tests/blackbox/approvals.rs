//! Modes, rules and questions.

use rustix::process::Signal;
use scripted_model::Reply;
use serde_json::{Value, json};
use test_components::PROBE;

use crate::call::{edit, exec, grep, read, steps, write};
use crate::terminal::User;
use crate::world::{Run, World, assert_contains};

const ASK: [&str; 2] = ["--approval", "ask"];

#[test]
fn each_mode_lets_just_its_own_effects_go_ahead() {
    let (mode, nobody) = (Some(json!("mode")), Some(json!("approval")));
    for (flags, expected, files) in [
        (&[][..], [None, mode.clone(), None, None], "a\n"),
        (&ASK, [None, nobody.clone(), None, nobody], "a\n"),
        (&["--approval", "auto"], [None, None, None, None], "a\nb\nc\n"),
        (&["--approval", "allow"], [None, None, None, None], "a\nb\nc\n"),
        (
            &["--approval", "allow", "--allow", "write:**", "--allow", "run:*", "--read-only"],
            [None, mode, None, None],
            "a\n",
        ),
    ] {
        let mut world = World::new();
        world.write("a", "");
        let outcomes = world.calls_with(flags, [read("a"), write("b", ""), exec("ls | wc -l"), exec("touch c")]);
        assert_eq!(outcomes.into_iter().map(|outcome| outcome.denied_by).collect::<Vec<_>>(), expected, "{flags:?}");
        assert_eq!(world.shell("ls").stdout, files, "{flags:?}");
    }
}

#[test]
fn only_a_flag_lifts_run_out_of_read_only() {
    let mut world = World::new();
    world.configure("approval = 'allow'\nrules.allow = ['write:**', 'run:*']");
    let calls = || [write("src/a", ""), write("b", ""), exec("touch c"), exec("mkdir d")];
    world.calls_with(&[], calls());
    assert_eq!(world.shell("ls").stdout, "");
    world.calls_with(&["--allow", "write:src/**", "--allow", "run:touch"], calls());
    assert_eq!(world.shell("ls").stdout, "c\nsrc\n");
}

#[test]
fn a_command_that_only_looks_runs_unasked_and_cannot_write() {
    let mut world = World::new();
    let outcomes = world.calls_with(&ASK, [exec("sort -omade /dev/null")]);
    outcomes[0].fails_with("Read-only file system");
}

#[test]
fn nothing_rides_on_an_allowed_command() {
    let mut world = World::new();
    world.write("x", "kept");
    let commands = ["ls && rm x", "ls; rm x", "ls $(rm x)", "ls > x", "ls\nrm x", "ls 'x"];
    for outcome in world.calls_with(&["--approval", "ask", "--allow", "run:ls"], commands.map(exec)) {
        outcome.is_denied_by("approval");
    }
    assert_eq!(world.read("x"), "kept");
}

#[test]
fn a_command_whose_parts_are_all_allowed_does_not_ask() {
    let mut world =
        World::playing(steps([exec("cd src && git diff 2>&1 | head"), exec("cd src && touch b 2>&1 | head")]));
    world.write("src/a", "");
    world.configure("rules.allow = ['run:git diff', 'run:head', 'run:touch']");
    User::starting(world.task(&ASK)).finish().expect(0);
    assert!(world.path("src/b").exists());
}

#[test]
fn always_shows_its_rule_and_covers_that_alone() {
    let mut world = World::playing(steps(["cd app && make test", "cd app && make test", "cd app && rm x"].map(exec)));
    world.write("app/Makefile", "test:\n\t@echo ran >> log\n");
    world.write("app/x", "");
    let mut user = User::starting(world.task(&ASK));
    let question = user.answers("a");
    assert_contains(
        &question,
        &format!("shell wants to run, in {}:\n│ cd app && make test\n", world.path("").display()),
    );
    assert_contains(&question, "adds a rule for: run:make test\n");
    assert_contains(&user.answers("n, leave x alone"), "│ cd app && rm x\n");
    user.finish().expect(0);
    assert_contains(&world.last_request().contents("tool")[2], "the user declined, and said: leave x alone.");
    assert!(world.path("app/x").exists());

    // It is saved for this plugin in this workspace, until it is removed.
    let again = || [exec("cd app && make test"), ("armed", json!({"argv": ["make", "test"]}))];
    let outcomes = world.calls_with(&["--approval", "ask", "--plugin", PROBE], again());
    assert_eq!(world.read("app/log"), "ran\nran\nran\n");
    outcomes[1].is_denied_by("approval");
    world.calls_with(&["--approval", "ask", "-w", "app"], [exec("make test")])[0].is_denied_by("approval");
    assert_contains(&world.reeve(&["policy", "list"]).expect(0).stdout, "1  allow  run:make test  shell  ");
    world.reeve(&["policy", "remove", "2"]).expect(2).says("no saved rule `2`");
    world.reeve(&["policy", "remove", "run:make test"]).expect(0);
    world.calls_with(&ASK, again())[0].is_denied_by("approval");
}

#[test]
fn an_answer_holds_once_for_the_session_or_for_good() {
    let calls = || ["once", "once", "session", "session", "not-now", "not-now", "never"].map(|name| write(name, "x"));
    let mut world = World::playing(steps(calls()));
    let mut user = User::starting(world.task(&ASK));
    for (name, answer) in
        [("once", "y"), ("once", "yes but"), ("", "n"), ("session", "s"), ("not-now", "ns"), ("never", "na")]
    {
        assert_contains(&user.answers(answer), name);
    }
    user.finish().expect(0);
    assert_eq!(world.shell("ls").stdout, "once\nsession\n");

    world.calls_with(&ASK, [write("session", "y")])[0].is_denied_by("approval");
    let outcomes = world.calls_with(&["--allow-write"], [write("not-now", ""), write("never", "")]);
    outcomes[0].ok();
    outcomes[1].is_denied_by("rule");
}

#[test]
fn the_question_holds_the_real_diff_of_any_plugin_with_nothing_hidden() {
    let changes = json!({"changes": [{"path": "link", "write": "one\n\x1b]0;hidden\x07\rtwo\n"}, {"path": "old", "move_to": "new"}, {"path": "gone"}]});
    let world = World::playing(steps([("armed", changes)]));
    world.shell(r"printf 'one\ntwo\n' > real; ln -s real link; touch old; echo bye > gone").expect(0);
    let mut user = User::starting(world.task(&["--approval", "ask", "--plugin", PROBE]));
    let diff = "│ --- real\n│ +++ real\n│ @@ -1,2 +1,2 @@\n│  one\n│ -two\n│ +\\u{1b}]0;hidden\\u{7}\\rtwo\n\
        │ rename from old\n│ rename to new\n│ --- gone\n│ +++ /dev/null\n│ @@ -1 +0,0 @@\n│ -bye\n";
    assert_contains(&user.answers("y"), diff);
    user.finish().expect(0);
    assert_eq!(world.shell("ls").stdout, "link\nnew\nreal\n");
}

#[test]
fn a_file_that_changes_while_the_user_decides_is_left_alone() {
    let world = World::playing(steps([edit("a", "old", "new")]));
    world.write("a", "old");
    let mut user = User::starting(world.task(&ASK));
    user.question();
    world.write("a", "old, and the user's");
    user.types("y");
    user.finish().expect(0);
    assert_eq!(world.read("a"), "old, and the user's");
    assert_contains(&world.last_request().contents("tool")[0], "changed while the user was being asked");
}

#[test]
fn keys_typed_ahead_approve_nothing_and_ctrl_c_ends_the_question() {
    let world = World::playing(steps([write("a", ""), write("b", "")]));
    let mut user = User::starting(world.task(&ASK));
    user.answers("y\ny");
    user.question();
    Run::after_signal(user.child, Signal::INT).expect(130);
    assert_eq!(world.shell("ls").stdout, "a\n");
}

#[test]
fn ask_rules_hold_in_every_mode_and_keep_content_from_searches_and_commands() {
    let mut world = World::new();
    world.write(".env", "TOKEN=classified");
    world.configure("rules.ask = ['read:**/.env', 'tool:file_find']\nrules.allow = ['read:**']");
    let calls = [
        read(".env"),
        ("file_find", json!({"pattern": "*"})),
        grep("TOKEN"),
        exec("cat .env"),
        ("file_list", json!({})),
    ];
    let outcomes = world.calls_with(&["--approval", "allow"], calls.clone());
    outcomes[..2].iter().for_each(|outcome| outcome.is_denied_by("approval"));
    assert_contains(outcomes[4].ok(), ".env");
    assert!(!world.last_request().body.contains("classified"));

    world.script(steps(calls[..2].to_vec()));
    let mut user = User::starting(world.task(&[]));
    let question = user.answers("y");
    assert_contains(&question, "wants to read:\n│ .env\nAsked because a rule asks about read:**/.env (");
    assert!(!question.contains("always"), "an allow rule could not beat the ask rule");
    assert_contains(&user.answers("y"), "be called as file_find, with:\n│ {\"pattern\":\"*\"}");
    user.finish().expect(0);
    assert_eq!(world.last_request().contents("tool"), ["1\tTOKEN=classified\n", ".env\n"]);
}

#[test]
fn a_denied_command_is_refused_and_a_doubtful_one_asks() {
    let mut world = World::new();
    let commands = ["true && /usr/bin/touch a", "env sh -c 'touch a'", "$(echo touch) a", "echo touch > b"];
    let outcomes =
        world.calls_with(&["--approval", "allow", "--allow", "run:touch", "--deny", "run:touch"], commands.map(exec));
    let deciders: Vec<Option<Value>> = outcomes.into_iter().map(|outcome| outcome.denied_by).collect();
    assert_eq!(deciders, [Some(json!("rule")), Some(json!("rule")), Some(json!("approval")), None]);
    assert_eq!(world.shell("ls").stdout, "b\n");
}

#[test]
fn deleting_a_root_always_takes_a_typed_yes() {
    let world = World::new();
    world.write("build/out", "");
    let verdict = |command: &str| {
        let arguments = ["policy", "check", "--approval", "allow", "--allow", "run:*", &format!("run:{command}")];
        world.reeve(&arguments).stdout.split(':').next().unwrap().to_owned()
    };
    let workspace = format!("rm -r {}/", world.path("").display());
    for command in [
        "rm -rf /",
        "rm -rf /*",
        "rm -fr ~",
        "rm -Rf \"$HOME\"/",
        "rm --recursive .",
        "rm * -r",
        "rm -rf ..",
        "rm -rf $PWD",
        "rm -rf \"$UNSET\"/*",
        "cd build && rm -rf ../*",
        "(cd build); rm -rf ./*",
        "cd missing; rm -rf *",
        "sudo rm -rf /",
        "sh -c 'rm -rf ~/*'",
        "find . -delete",
        "find -L . -mindepth 1 -maxdepth 1 -exec rm -rf {} +",
        "rm -rf \"$(realpath .)\"",
        "d=..; rm -r $d",
        &workspace,
    ] {
        assert_eq!(verdict(command), "ask", "{command}");
    }
    for command in [
        "rm -rf build",
        "d=build; rm -rf \"$d\"/*",
        "find . -type l -delete",
        "cd build && rm -rf *",
        "rm *",
        "rm -rf *.o",
        "rm -rf \"$tmp\"",
        "find . -name '*.o' -delete",
        "echo rm -rf /",
    ] {
        assert_eq!(verdict(command), "allow", "{command}");
    }

    let mut world = world;
    world.calls_with(&["--approval", "allow"], [exec("rm -rf ./*")])[0].is_denied_by("approval");
    world.script(steps(["rm -rf ./*"; 2].map(exec)));
    let mut user = User::starting(world.task(&["--approval", "allow"]));
    user.answers("y");
    assert_contains(&user.question(), "Type yes");
    assert!(world.path("build/out").exists());
    user.types("yes");
    user.finish().expect(0);
    assert!(!world.path("build").exists());
}

#[test]
fn with_nobody_to_ask_and_no_answer_stderr_says_why() {
    for flags in [&ASK[..], &["--approval", "ask", "--json"]] {
        let world = World::playing([Reply::calls([write("a", "")]), Reply::text("")]);
        world.run(flags).expect(3).says(
            "write:a for file-edit, as there is nobody to approve it; to allow it, run on a terminal, or with --allow",
        );
        assert!(!world.last_request().body.contains("--allow"), "the remedy is for the user alone");
    }
}

#[test]
fn fail_on_denied_makes_a_refusal_exit_7() {
    let world = World::playing([steps([write("a", "")]), steps([read("missing")])].concat());
    let result = world.run(&["--json", "--fail-on-denied"]).expect(7).says("--fail-on-denied").result();
    assert_eq!((&result["status"], &result["text"]), (&json!("denied"), &json!("Done.")));
    world.run(&["--fail-on-denied"]).expect(0);
}

#[test]
fn tools_can_be_chosen_or_denied_by_name() {
    let mut world = World::new();
    let flags = ["--allow-write", "--tools", "file_read, file_write,shell_exec", "--deny", "tool:shell_*"];
    for outcome in world.calls_with(&flags, [exec("touch a"), grep("x")]) {
        outcome.is_denied_by("rule");
    }
    assert_eq!(world.last_request().tool_names(), ["file_read", "file_write"]);
    world
        .run(&["--tools", "file_raed"])
        .expect(2)
        .says("there is no tool `file_raed` (did you mean `file_read`?); there are file_read, ");
    world.run(&["--deny", "wirte:**"]).expect(2).says("--deny: `wirte:**` is not a capability: did you mean `write`?");
    world.run(&["-c", "rules.denny=['run:*']"]).expect(2).says("unknown field `denny`");
}
