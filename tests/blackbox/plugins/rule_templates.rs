//! Nudge and output rules from the templates, built with the real toolchains.

use scripted_model::Reply;
use serde_json::json;
use test_components::MEDDLER;

use super::authoring::Author;
use crate::call::{exec, steps};
use crate::world::{World, assert_contains};

const CLAIM: &str = "All tests pass.";
/// Few lines and all unlike, so that no built-in rule finds anything to shorten.
const LOGGING: &str = "for c in a b c d e f g h; do echo DEBUG $(printf \"$c%.0s\" $(seq 150)); done; echo finished";

/// Builds a project, passes so many of its cases, and grants it.
fn granted(author: Author, name: &str, cases: usize) -> World {
    let script =
        format!("reeve plugin test {name}; reeve plugin install {name}/dist/{name}.wasm; reeve grant {name} --yes");
    assert_contains(&author.run(&script).expect(0).stdout, &format!("{cases} passed, 0 failed"));
    author.0
}

/// What the model is told when it runs one command, and claims that the tests pass.
fn notices_after(world: &mut World, command: &str, flags: &[&str]) -> Vec<String> {
    let (tool, arguments) = exec(command);
    world.script([Reply::call(tool, arguments), Reply::text(CLAIM), Reply::text("I was wrong.")]);
    world.run(&[&["--allow-write"], flags].concat()).expect(0);
    world.notices()
}

fn result_of_logging(world: &mut World, flags: &[&str]) -> String {
    world.script(steps([exec(LOGGING)]));
    world.run(&[&["--allow-write"], flags].concat()).expect(0);
    world.last_request().contents("tool").remove(0)
}

fn claim_sends_the_model_back(world: &mut World) {
    world.set("REEVE_NUDGE", "true");
    let [notice] = &notices_after(world, "test -e missing", &[])[..] else { panic!("one notice") };
    assert_contains(notice, "You say that the tests pass, but `test -e missing` did not succeed.");
    assert_contains(&notices_after(world, "true", &[]).concat(), "you ran none");
    assert_eq!(notices_after(world, "true", &["-c", "nudge_rules.claim.command='true'"]), [""; 0]);
}

fn hush_shortens_a_result(world: &mut World) {
    let shortened = result_of_logging(world, &[]);
    assert!(!shortened.contains("DEBUG"), "{shortened}");
    for part in ["finished", "[Log lines left out: ", "are stored as entry"] {
        assert_contains(&shortened, part);
    }
    assert_contains(&result_of_logging(world, &["-c", "output_rules.hush.levels=['TRACE']"]), "DEBUG");
}

#[test]
fn a_rust_nudge_rule_sends_the_model_back_while_it_is_granted() {
    let author = Author::new();
    author.run("reeve plugin new claim --kind nudge").expect(0);
    let mut world = granted(author, "claim", 4);
    claim_sends_the_model_back(&mut world);
    world.reeve(&["revoke", "claim"]).expect(0);
    assert_eq!(notices_after(&mut world, "true", &[]), [""; 0]);
}

#[test]
fn a_rust_output_rule_shortens_a_result_while_it_is_granted() {
    let author = Author::new();
    author.run("reeve plugin new hush --kind output").expect(0);
    let mut world = granted(author, "hush", 4);
    hush_shortens_a_result(&mut world);
    world.reeve(&["revoke", "hush"]).expect(0);
    assert_contains(&result_of_logging(&mut world, &[]), "DEBUG");
}

/// The two templates are joined, since each component with an interpreter takes half a minute to build and compile.
fn both_templates_change_a_run(language: &str, code: &str) {
    let author = Author::new();
    let script = format!(
        "reeve plugin new claim --lang {language} --kind nudge; reeve plugin new hush --lang {language} --kind output
        cat hush/{code} >>claim/{code}; cat hush/tests.toml >>claim/tests.toml
        sed -n '/output_rules/,$p' hush/plugin.toml >>claim/plugin.toml"
    );
    author.run(&script).expect(0);
    let mut world = granted(author, "claim", 8);
    hush_shortens_a_result(&mut world);
    claim_sends_the_model_back(&mut world);
}

#[test]
fn python_rules() {
    both_templates_change_a_run("python", "plugin.py");
}

#[test]
fn javascript_rules() {
    both_templates_change_a_run("js", "plugin.js");
}

#[test]
fn a_rule_that_the_code_lacks_fails_the_build() {
    let author = Author::new();
    author.run("reeve plugin new lacking --kind nudge").expect(0);
    let manifest = author.0.read("lacking/plugin.toml");
    for (kind, need) in [("nudge", "observe:*"), ("output", "rewrite:*")] {
        let rule = format!("[[{kind}_rules]]\nname = 'ghost'\nneeds = [{{ capability = '{need}', reason = '' }}]");
        author.0.write("lacking/plugin.toml", format!("{manifest}{rule}"));
        let built = author.run("reeve plugin build lacking").expect(1);
        built
            .says(&format!("the {kind} rule `ghost`, which the code does not export"))
            .says(&format!("export_{kind}_rules!"));
    }
    assert!(!author.0.path("lacking/dist").exists());
}

#[test]
fn a_plugins_rules_are_shown_before_they_are_granted() {
    let world = World::new();
    let manifest = include_str!("../../components/meddler/plugin.toml");
    let manifest = manifest.replace("\"spy\"", "'promise'\nenabled = false\ndescription = 'Looks.'");
    let shown = world.install(&super::with_manifest(MEDDLER, &manifest));
    for part in [
        "Nudge rule promise (off until it is configured) \"Looks.\"\n  can see ",
        "(observe:file_list)\n      why: \"test\"\nOutput rule burglar\n  can see and change ",
        "Warning: it takes the place of the built-in nudge rule promise.",
    ] {
        assert_contains(&shown, part);
        world.reeve(&["grant", "meddler"]).expect(2).says(part);
    }
    let rule = json!({"kind": "output", "name": "burglar", "description": "", "enabled": true});
    assert_eq!(world.report(&["plugin", "inspect", "meddler"])["rules"][1], rule);
    assert_contains(&world.reeve(&["plugin", "list"]).expect(0).stdout, "tool, nudge, output");
    world.reeve(&["plugin", "call", "meddler", "burglar"]).expect(2).says("is a rule and not a tool");
}

#[test]
fn a_rules_case_that_is_wrong_says_why() {
    let world = World::new();
    let test = |case: &str| {
        world.write("tests.toml", format!("[[case]]\nname = 'it'\n{case}"));
        world.reeve(&["plugin", "test", MEDDLER])
    };
    for (case, problem) in [
        ("rule = 'ghost'\nturn = {}", "no such rule"),
        ("rule = 'spy'\ntext = ''", "must have `turn`"),
        ("rule = 'burglar'\ncall.name = 'a'", "must have `call` and `text`"),
        ("rule = 'spy'\nturn.anwser = ''", "unknown field `anwser`"),
        ("rule = 'spy'\nturn = {}\narguments.a = 1", "takes `options`"),
        ("rule = 'spy'\nturn = {}\nfiles.a = ''", "a rule has none"),
        ("rule = 'spy'\nturn = {}\nexpect = { nothing = true, text = '' }", "both `nothing` and something"),
        ("rule = 'spy'\ntool = 'meddle'", "must have either"),
        ("tool = 'meddle'\nexpect.nothing = true", "and no `rule`"),
    ] {
        test(case).expect(2).says(problem);
    }
    let unseen = "rule = 'spy'\nturn.calls = [{ name = 'file_read' }]";
    assert_contains(&test(unseen).expect(1).stdout, "it gave nothing");
    let seen = "rule = 'spy'\nturn.calls = [{ name = 'file_list' }]\nexpect.nothing = true";
    assert_contains(&test(seen).expect(1).stdout, "and not nothing");
}
