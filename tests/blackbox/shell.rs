//! `shell_exec`, and the processes beneath it.

use rustix::process::Signal;
use scripted_model::Reply;
use serde_json::json;

use crate::sandbox::{Backend, under_each_backend};
use crate::world::{Run, Sleep, World, assert_contains};

under_each_backend!(
    output_keeps_its_order_and_the_exit_code_is_given,
    nothing_waits_for_a_pager_an_editor_or_a_keyboard,
    a_call_returns_when_the_shell_exits_and_nothing_outlives_the_run,
    a_timeout_ends_the_whole_pipeline_and_keeps_its_output,
    a_signal_ends_the_whole_pipeline_and_keeps_its_output,
    a_gigabyte_of_broken_text_gives_a_head_a_tail_and_the_exit_code,
    the_locale_is_the_users_own,
    a_variable_with_an_odd_name_is_passed_on,
    tmp_lasts_for_the_run_and_is_each_plugins_own,
    a_plugin_can_feed_separate_and_kill_a_process,
    a_command_reaches_the_shell_exactly_as_written,
    nothing_outlives_a_killed_reeve,
    a_plugins_command_leaves_nothing_running_unless_it_asks_to,
);

fn playing(backend: Backend, script: impl IntoIterator<Item = Reply>) -> World {
    let mut world = World::under(backend);
    world.script(script);
    world
}

fn exec(command: &str) -> Reply {
    Reply::call("shell_exec", json!({"command": command}))
}

fn output_keeps_its_order_and_the_exit_code_is_given(backend: Backend) {
    let mut world = World::under(backend);
    world.write("sub/file", "");
    let [failed, elsewhere, missing] = world.calls([
        ("shell_exec", json!({"command": "echo one; echo two >&2; printf three; exit 7"})),
        ("shell_exec", json!({"command": "ls", "workdir": "sub"})),
        ("shell_exec", json!({"command": "ls", "workdir": "nowhere"})),
    ]);
    assert_eq!((failed.is_error, failed.text.as_str()), (true, "one\ntwo\nthree\n[exit code 7]"));
    assert_eq!(elsewhere.ok(), "file\n[exit code 0]");
    missing.fails_with("nowhere does not exist");
}

fn nothing_waits_for_a_pager_an_editor_or_a_keyboard(backend: Backend) {
    let rebase = "git add file && git rebase --continue && git log --format=%s";
    let world = playing(
        backend,
        [rebase, "cat", "read -s password </dev/tty"].map(exec).into_iter().chain([Reply::text("Done.")]),
    );
    let conflict = "git init -qb main; git config user.name Test; git config user.email test@example.com
        commit() { echo $1 >file; git add file; git commit -qm $1; }
        commit base; git branch side; commit ours; git checkout -q side; commit theirs; git rebase main; echo both >file";
    world.shell(conflict).expect(0);
    let waits = Sleep::new().to_string();
    let mut command = world.task(&["--allow-write"]);
    command.envs(["PAGER", "GIT_PAGER", "EDITOR", "VISUAL", "GIT_EDITOR"].map(|name| (name, &waits)));
    let (_controller, terminal) = emulator::pair();
    Run::of(command.stdin(terminal)).expect(0);

    let results = world.last_request().contents("tool");
    assert!(results[0].ends_with("theirs\nours\nbase\n[exit code 0]"), "{}", results[0]);
    assert_eq!(results[1], "[exit code 0]");
    assert_contains(&results[2], "/dev/tty: No such device");
}

fn a_call_returns_when_the_shell_exits_and_nothing_outlives_the_run(backend: Backend) {
    let (mut world, sleep) = (World::under(backend), Sleep::new());
    let outcome = world.exec(&format!("{sleep} & setsid {sleep} & echo ok"));
    assert!(outcome.ok().starts_with("ok\n[exit code 0]\n[What it started is still running"), "{}", outcome.text);
    assert!(!sleep.is_running());
    assert_contains(world.exec("(while :; do echo more; done) & echo ok").ok(), "[exit code 0]");
}

fn nothing_outlives_a_killed_reeve(backend: Backend) {
    let (left, current) = (Sleep::new(), Sleep::new());
    let world = playing(backend, [exec(&format!("setsid {left} &")), exec(&format!("setsid {current} & wait"))]);
    let child = world.task(&[]).spawn().unwrap();
    [&left, &current].into_iter().for_each(Sleep::wait_for_start);
    Run::after_signal(child, Signal::KILL);
    [&left, &current].into_iter().for_each(Sleep::wait_for_end);
}

fn a_plugins_command_leaves_nothing_running_unless_it_asks_to(backend: Backend) {
    let sleep = Sleep::new();
    let start = Reply::call("armed", json!({"script": format!("setsid {sleep} & sleep 0.2")}));
    let world = playing(backend, [start, Reply::unfinished([]).then_stall()]);
    let child = world.task(&["--plugin", test_components::PROBE]).spawn().unwrap();
    crate::world::wait_until("the result is sent", || world.server.requests().len() == 2);
    assert!(!sleep.is_running());
    Run::after_signal(child, Signal::INT);
}

fn a_timeout_ends_the_whole_pipeline_and_keeps_its_output(backend: Backend) {
    let (mut world, sleep) = (World::under(backend), Sleep::new());
    let command = format!("trap '' TERM INT; echo early; setsid {sleep} & {sleep} | cat");
    world
        .call("shell_exec", json!({"command": command, "timeout_ms": 3000}))
        .fails_with("early\n[timed out after 3000 ms");
    sleep.wait_for_end();
}

fn a_signal_ends_the_whole_pipeline_and_keeps_its_output(backend: Backend) {
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let sleep = Sleep::new();
        let world = playing(backend, [exec(&format!("echo early; {sleep} | cat")), Reply::text("Resumed.")]);
        let child = world.task(&["--json"]).spawn().unwrap();
        sleep.wait_for_start();
        assert_eq!(Run::after_signal(child, signal).expect(code).result()["status"], "interrupted");
        sleep.wait_for_end();
        world.run(&["--continue"]).expect(0);
        assert_eq!(world.last_request().contents("tool"), ["early\n[interrupted before it finished]"]);
    }
}

fn a_gigabyte_of_broken_text_gives_a_head_a_tail_and_the_exit_code(backend: Backend) {
    let command = r"printf 'start😀\xff\0'; yes 😀😀😀$'\xff'z | tr z '\0' | head -c 1000000001; printf 😀end; exit 3";
    let world = playing(backend, [exec(command), Reply::unfinished([]).then_stall()]);
    let child = world.task(&[]).spawn().unwrap();
    crate::world::wait_until("the result is sent", || world.server.requests().len() == 2);
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    Run::after_signal(child, Signal::INT);

    let peak_kib =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok());
    assert!(peak_kib.unwrap() < 300_000, "{peak_kib:?} KiB");
    let result = &world.last_request().contents("tool")[0];
    assert!(result.len() < 64 << 10 && !result.contains('\0'));
    assert!(result.starts_with("start😀\u{fffd}\u{fffd}😀"), "{result:.300}");
    assert_contains(result, "😀end\n[exit code 3]\n[Shortened.");
    assert_contains(result, " bytes omitted, after line ");
}

fn the_locale_is_the_users_own(backend: Backend) {
    let world = playing(backend, [exec("env | grep -E '^(LANG|LC_)'"), Reply::text("Done.")]);
    Run::of(world.task(&[]).env("LANG", "C")).expect(0);
    assert_eq!(world.last_request().contents("tool"), ["LANG=C\n[exit code 0]"]);
}

fn a_variable_with_an_odd_name_is_passed_on(backend: Backend) {
    let world = playing(backend, [exec("printenv INPUT_MY-NAME"), Reply::text("Done.")]);
    Run::of(world.task(&[]).env("INPUT_MY-NAME", "kept")).expect(0);
    assert_eq!(world.last_request().contents("tool"), ["kept\n[exit code 0]"]);
}

fn tmp_lasts_for_the_run_and_is_each_plugins_own(backend: Backend) {
    let mut world = World::under(backend);
    let [_, again, other] = world.calls([
        ("shell_exec", json!({"command": "echo kept > $TMPDIR/note"})),
        ("shell_exec", json!({"command": "cat $TMPDIR/note"})),
        ("armed", json!({"script": "cat $TMPDIR/note $TMPDIR/../reeve-*/note"})),
    ]);
    assert_eq!(again.ok(), "kept\n[exit code 0]");
    assert_contains(other.ok(), "out= err=cat: ");
    assert_eq!(world.shell("ls $TMPDIR").stdout, "home\noutside\nwork\n");
}

fn a_plugin_can_feed_separate_and_kill_a_process(backend: Backend) {
    let (mut world, sleep) = (World::under(backend), Sleep::new());
    let [fed, literal, killed, many] = world.calls([
        ("armed", json!({"script": "cat | wc -c; echo aside >&2", "stdin": "x".repeat(300_000)})),
        ("armed", json!({"argv": ["echo", "$HOME; --x"]})),
        ("armed", json!({"script": sleep.to_string(), "patience_ms": 50})),
        ("armed", json!({"script": sleep.to_string(), "copies": 9})),
    ]);
    assert_eq!(fed.ok(), "Exit::Code(0) out=300000\n err=aside\n");
    assert_eq!(literal.ok(), "Exit::Code(0) out=$HOME; --x\n err=");
    assert_eq!(killed.ok(), "Exit::Killed out= err=");
    many.fails_with("limit of 8 commands at once");
    sleep.wait_for_end();
}

fn a_command_reaches_the_shell_exactly_as_written(backend: Backend) {
    let mut world = World::under(backend);
    world.write("it's $(here)/file", "");
    let text = format!("'a' \"b\" '\\'' $c `d` \\ é āĈ !x \u{1}\u{7f}\r\n{}", "long ".repeat(20_000));
    let command = format!("cat > copy <<'END'\n{text}\nEND");
    world.call("shell_exec", json!({"command": command, "workdir": "it's $(here)"})).ok();
    assert_eq!(world.read("it's $(here)/copy"), text + "\n");
    world.exec(&"x".repeat(200_000)).fails_with("Put it in a file");
}
