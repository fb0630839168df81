//! The harness of `make eval`.

use std::fs;
use std::path::Path;
use std::process::Command;

use rustix::process::Signal;
use scripted_model::Reply;
use serde_json::{Value, json};

use crate::world::{KEY, Run, Sleep, World, assert_contains};

const SOLVE: &str = "echo hello > greeting";
const JUDGE: &str = "grep -q hello greeting; echo passed";

fn command(world: &World, arguments: &[&str]) -> Command {
    let reeve = env!("CARGO_BIN_EXE_reeve");
    let eval = Path::new(reeve).with_file_name("examples/eval");
    assert!(eval.exists(), "build the examples first, as `make test` does");
    world.program(eval.to_str().unwrap(), &[&[reeve], arguments].concat())
}

/// Runs the tasks that `add_task` has made.
fn eval(world: &World, arguments: &[&str]) -> Run {
    Run::of(&mut command(world, &[&["--tasks", "tasks", "--json"], arguments].concat()))
}

fn add_task(world: &World, name: &str, prompts: &[&str], judge: &str) {
    let turn = |prompt| format!("[[turns]]\nprompt = '{prompt}'\nsolution = [{{ run = '{SOLVE}' }}]\n");
    let turns: String = prompts.iter().map(turn).collect();
    let task = format!("language = 'shell'\nlevel = 'easy'\n{turns}[judge]\nfiles.secret = ''\nscript = '''{judge}'''");
    world.write(&format!("tasks/{name}.toml"), task);
}

fn with_one_task() -> World {
    let world = World::new();
    add_task(&world, "greet", &["Greet."], JUDGE);
    world
}

fn report(run: &Run) -> Value {
    serde_json::from_str(&run.stdout).unwrap()
}

fn column(run: &Run, key: &str) -> Value {
    report(run)["tasks"].as_array().unwrap().iter().map(|task| task[key].clone()).collect()
}

#[test]
fn reference_solutions_pass_through_the_real_tools() {
    let world = World::new();
    let run = Run::of(&mut command(&world, &["--json", "c-binary,legacy-config", "todo-session"])).expect(0);
    assert_eq!(column(&run, "name"), json!(["c-binary-search", "shell-legacy-config", "shell-todo-session"]));
    assert_eq!(column(&run, "steps"), json!([4, 4, 33]));
    // The scripted server counts 100 tokens in, 40 of them cached, and 10 out.
    let total = &report(&run)["total"];
    let figures = ["passed", "input", "cached", "output", "first_input", "first_cached"].map(|key| &total[key]);
    assert_eq!(json!(figures), json!([3, 4100, 1640, 410, 300, 120]));
    assert!((total["cost"].as_f64().unwrap() - 41.0 * 342e-6).abs() < 1e-9, "{total}");
    run.says("This checks the harness only");
}

#[test]
fn a_judge_that_cannot_fail_or_cannot_pass_is_a_fault() {
    let world = World::new();
    add_task(&world, "lax", &["Greet."], "echo passed");
    add_task(&world, "unsolved", &["Greet."], "grep -q bye greeting; echo passed");
    let run = eval(&world, &[]).expect(1).says("passes before any work").says("failed: grep -q bye");
    assert_eq!(column(&run, "passed"), json!([false, false]));
}

#[test]
fn an_agent_that_does_nothing_fails_and_its_figures_are_unknown() {
    let world = with_one_task();
    add_task(&world, "talk", &["One.", "Two."], JUDGE);
    let run = eval(&world, &["--agent", "API_KEY=hush true"]).expect(0).says("unknown").says("later turns of talk");
    assert_eq!(column(&run, "passed"), json!([false]));
    for key in ["steps", "input", "cached", "output", "first_cached", "cost"] {
        assert_eq!(report(&run)["total"].get(key), Some(&Value::Null), "{key}");
    }
    assert!(!run.stdout.contains("hush") && !run.stderr.contains("harness only"));
}

#[test]
fn another_agent_continues_its_session_and_never_sees_the_judge() {
    let world = World::new();
    add_task(&world, "talk", &["One.", "Two.", "Three."], JUDGE);
    let note = r#"echo "$EVAL_TURN $(cat) $EVAL_PROMPT$(find "$TMPDIR" -name secret)" >> "$EVAL_SESSION.notes""#;
    let usage = |input| format!(r#"echo '{{"input": {input}, "first_input": {input}}}' > "$EVAL_USAGE""#);
    let (first, later) = (format!("{note}; {}", usage(5)), format!("{note}; {SOLVE}; {}", usage(7)));
    let run = eval(&world, &["--agent", &first, "--continue", &later, "--keep", "kept"]).expect(0);
    let figures = ["passed", "input", "first_input", "output"].map(|key| column(&run, key));
    assert_eq!(json!(figures), json!([[true], [19], [5], [null]]));
    let notes = world.shell("for file in kept/talk/work/*.notes; do cat $file; echo; done").stdout;
    assert_eq!(notes, "1 One. One.\n2 Two. Two.\n3 Three. Three.\n\n");
}

#[test]
fn a_regression_is_reported_over_the_tasks_that_both_runs_have() {
    let world = with_one_task();
    add_task(&world, "edited", &["Greet."], JUDGE);
    let using = |tokens| format!(r#"{SOLVE}; echo '{{"input": {tokens}, "output": 0}}' > "$EVAL_USAGE""#);
    eval(&world, &["--agent", &using(100), "--save", "saved.json"]).expect(0);
    add_task(&world, "edited", &["Say hello."], JUDGE);
    add_task(&world, "new", &["Greet."], JUDGE);
    let against = |agent: &str, code| {
        report(&eval(&world, &["--agent", agent, "--baseline", "saved.json"]).expect(code))["comparison"].take()
    };

    let same = against(&using(120), 0);
    assert_eq!(json!([same["baseline"]["input"], same["now"]["input"]]), json!([100, 120]));
    assert_eq!(same["left_out"], json!(["edited", "new"]));
    assert_eq!(against("true", 1)["regressions"], json!(["greet no longer passes"]));
    assert_eq!(
        against(&using(150), 1)["regressions"],
        json!(["tokens rose by 50% on the tasks that both runs passed"])
    );
    eval(&world, &["--agent", "true", "--baseline", "saved.json", "new"]).expect(2).says("none of these tasks");
    eval(&world, &["--baseline", "saved.json"]).expect(2).says("cannot be compared");
}

#[test]
fn a_model_gets_the_users_keys_and_nothing_else_of_their_home() {
    let mut world = with_one_task();
    world.configure("tools.disabled = ['file_write']");
    let write = Reply::call("file_write", json!({"file_path": "greeting", "content": "hello"}));
    world.script([write, Reply::text("Done."), Reply::text("It is right as it is.")]);
    fs::write(world.home(".env"), "REEVE_TOOLS__DISABLED=file_read\nEXTRA=from-the-file\n").unwrap();
    world.set("REEVE_PROVIDERS__TEST__HEADERS__X", "${EXTRA}");
    world.set("REEVE_TOOLS__PREFERRED", "sha256sum");
    fs::write(world.home("AGENTS.md"), "Speak of walruses.").unwrap();
    fs::create_dir_all(world.users(".agents/skills/walrus")).unwrap();
    fs::write(world.users(".agents/skills/walrus/SKILL.md"), "---\nname: walrus\ndescription: Tusks.\n---\nHi")
        .unwrap();
    let listing = || world.shell("find ~ -printf '%p %s %T@\n' | sort").stdout;
    let before = listing();

    let run = eval(&world, &["--model", "test/model", "--keep", "kept"]).expect(0);
    assert_eq!(json!([column(&run, "passed"), column(&run, "cost")]), json!([[true], [null]]));
    let request = world.last_request();
    assert_contains(request.header("authorization").unwrap(), KEY);
    assert_eq!(request.header("x"), Some("from-the-file"));
    assert!(request.tool_names().contains(&"file_read".into()));
    assert!(!request.body.contains("walrus") && !request.body.contains("sha256sum"), "{}", request.body);
    assert_eq!(listing(), before);
    assert_eq!(
        world.shell("grep -Rls from-the-file $TMPDIR --exclude-dir home; grep -Rls from-the-file kept").stdout,
        ""
    );
}

#[test]
fn a_token_command_runs_in_the_users_own_home() {
    let mut world = with_one_task();
    world.script([Reply::error(401, "no such key"), Reply::error(401, "no such key")]);
    let command = "['sh', '-c', 'echo $(cat ~/a b $0 | tr -d \"\\n\")', '~/a']";
    let provider = format!("[providers.own]\nbase_url = '{}'\ntoken_command = {command}", world.server.base_url());
    fs::write(world.home("config.toml"), provider).unwrap();
    fs::write(world.users("a"), "users-").unwrap();
    fs::write(world.home("b"), "reeves-").unwrap();
    // A refused key says nothing of the model, so no baseline comes of it.
    eval(&world, &["--model", "own/model", "--save", "saved.json"]).expect(2).says("cannot be reached");
    assert_eq!(world.last_request().header("authorization"), Some("Bearer users-reeves-users-"));
    assert!(!world.path("saved.json").exists());
}

#[test]
fn the_judge_is_confined_and_cannot_be_left_early() {
    let world = World::new();
    let (config, mark) = (world.home("config.toml"), world.outside("mark"));
    for (name, attempt) in [
        ("a-harmless", "touch here".into()),
        ("exits", "exit 0".into()),
        ("key", "printenv TEST_KEY".into()),
        ("network", format!("true > /dev/tcp/127.0.0.1/{}", world.server.port())),
        ("reads", format!("cat {}", config.display())),
        ("rewrites", "echo > /judge/secret".into()),
        ("writes", format!("touch {}", mark.display())),
    ] {
        add_task(&world, name, &["Greet."], &format!("{attempt}; echo passed"));
    }
    let run = eval(&world, &["--agent", "true"]).expect(0);
    assert_eq!(column(&run, "passed"), json!([true, false, false, false, false, false, false]));
}

#[test]
fn neither_the_agent_nor_the_judge_outlives_its_time_or_the_run() {
    let (world, agent, judge) = (World::new(), Sleep::new(), Sleep::new());
    add_task(&world, "slow", &["Greet."], &format!("{judge} & {judge}"));
    let sleeps = format!("{agent} & {agent}");
    let run = eval(&world, &["--agent", &sleeps, "--timeout", "300ms", "--judge-timeout", "300ms"]).expect(0);
    assert_eq!(column(&run, "notes"), json!([["turn 1: out of time", "judge: out of time"]]));
    agent.wait_for_end();
    judge.wait_for_end();

    let child = command(&world, &["--tasks", "tasks", "--agent", &sleeps]).spawn().unwrap();
    agent.wait_for_start();
    Run::after_signal(child, Signal::INT).expect(130);
    agent.wait_for_end();
}

#[test]
fn bad_use_is_refused_with_its_cause() {
    let world = with_one_task();
    world.write("broken.json", "{");
    for (arguments, cause) in [
        (&["nothing"][..], "no task matches `nothing`"),
        (&["--baseline", "broken.json"], "broken.json is not a baseline"),
        (&["--save", "absent/saved.json"], "cannot save to absent/saved.json"),
        (&["--keep", "tasks"], "takes a new folder"),
        (&["--agent", "no-such-agent"], "the agent does not start"),
        (&["--model", "nobody/model"], "Reeve does not start"),
    ] {
        eval(&world, arguments).expect(2).says(cause);
    }
    world.write("tasks/greet.toml", world.read("tasks/greet.toml").replace("files.secret", "files.'../out'"));
    eval(&world, &[]).expect(2).says("../out must be relative");
}
