//! Naming a model, and falling back on another.

use scripted_model::{Reply, Server};
use serde_json::json;

use super::{answering, list};
use crate::world::{KEY, World};

#[test]
fn a_bare_name_works_when_it_is_unique() {
    let mut world = answering();
    let url = world.server.base_url();
    world.configure(&format!(
        "providers.a = {{ base_url = '{url}', models = {{ both = {{}}, fast = {{ model_id = 'org/real' }}, 'gpt-5.5' = {{}} }} }}\n\
         providers.b = {{ base_url = '{url}', models.both = {{}} }}"
    ));
    for (name, full, sent) in
        [("fast", "a/fast", "org/real"), ("gpt-5.5", "a/gpt-5.5", "gpt-5.5"), ("b", "b/both", "both")]
    {
        assert_eq!(world.run(&["--json", "-m", name]).expect(0).events()[0]["model"], full);
        assert_eq!(world.last_request().model(), sent);
    }
    world.run(&["-m", "both"]).expect(2).says("choose one of a/both, b/both");
    world.run(&["-m", "fasr"]).expect(2).says("did you mean `fast`?");
    world.run(&["-m", "antropic/m"]).expect(2).says("did you mean `anthropic`?");

    world.write("policy.toml", "models = ['a/fast']");
    world.run(&["-m", "fast", "--policy", "policy.toml"]).expect(2).says("the model a/org/real");
}

#[test]
fn a_fallback_finishes_the_turn_in_its_own_protocol_and_with_its_own_key() {
    let spare = Server::playing([list().thinking("Hm."), Reply::text("Spared.")]);
    let busy = Reply::error(503, "busy").with_header("retry-after", "0");
    let mut world =
        World::playing([list(), busy, Reply::unfinished([]).saying("Lost").then_hang_up(), Reply::text("Back.")]);
    world.configure(&format!(
        "fallback_models = ['nowhere/m', 'spare/m']\nproviders.spare = {{ type = 'anthropic', base_url = '{}', api_key = 'spare-key' }}",
        spare.base_url()
    ));
    let run = world
        .run(&["--json", "-c", "providers.test.max_retries=1"])
        .expect(0)
        .says("one of fallback_models is skipped");
    assert_eq!(
        run.events_of("retry").iter().map(|retry| retry["fallback"].clone()).collect::<Vec<_>>(),
        [json!(null), json!("spare/m")]
    );
    assert_eq!(run.result()["text"], "Spared.");
    let taken_over = &spare.requests()[0];
    assert_eq!((taken_over.header("x-api-key"), taken_over.messages().len()), (Some("spare-key"), 3));
    assert!(!format!("{taken_over:?}").contains(KEY) && !taken_over.body.contains("Lost"));
    assert_eq!(world.run(&["--continue"]).expect(0).stdout, "Back.\n");

    world.write("policy.toml", "models = ['test/*']");
    world.run(&["--policy", "policy.toml"]).expect(2).says("the model spare/m");
}

#[test]
fn a_refusal_is_an_answer_and_brings_no_fallback() {
    let world = World::playing([Reply::deltas([json!({"refusal": "No."})], "stop")]);
    world.run(&["-c", "fallback_models=test/other"]).expect(1).says("declined");
    assert_eq!(world.server.requests().len(), 1);
}
