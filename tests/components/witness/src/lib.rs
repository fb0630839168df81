//! A plugin with all five exports, which calls every function of every import.

mod imports;

use reeve_plugin::hooks::{self, Reply};
use reeve_plugin::provider::{Event, Failure, Message, Options, Position, Provider, Request, StopReason};
use reeve_plugin::rules::{Call, Turn};
use reeve_plugin::serde_json::json;
use reeve_plugin::{Output, Result, state};

use crate::imports::testify;

fn tally((): ()) -> Result<Output> {
    let count = state::get_json("count")?.unwrap_or(0_u32) + 1;
    state::set_json("count", &count)?;
    Ok(Output::new("counted", format!("call {count}")))
}

fn object(event: &hooks::Event) -> Result<Reply> {
    Ok(Reply::block(format!("objected to {}", event.arguments)))
}

fn remind(turn: &Turn, (): ()) -> Result<Option<String>> {
    Ok((turn.answer == "Half done.").then(|| format!("only {} calls were made", turn.calls.len())))
}

fn abridge(call: &Call, output: &str, (): ()) -> Result<Option<String>> {
    Ok(Some(format!("{}: {} lines", call.name, output.lines().count())))
}

/// Takes a response's body for the model's answer.
struct Plain;

impl Provider for Plain {
    fn encode(options: &Options, _: Position, messages: Vec<Message>) -> std::result::Result<Request, String> {
        Ok(Request::json(
            "/chat/completions",
            &json!({"model": options.model, "messages": [], "count": messages.len()}),
        ))
    }

    fn classify(status: u16, _: &[(String, String)], body: &[u8]) -> Failure {
        Failure::of_status(status, format!("the witness heard {}", String::from_utf8_lossy(body)))
    }

    fn decoder(_: &Options) -> Self {
        Self
    }

    fn feed(&mut self, bytes: &[u8]) -> Vec<Event> {
        vec![Event::Text(String::from_utf8_lossy(bytes).into())]
    }

    fn finish(&mut self) -> Vec<Event> {
        vec![Event::Stop(StopReason::End)]
    }
}

reeve_plugin::export_tools!(tally, testify);
reeve_plugin::export_hooks!(object);
reeve_plugin::export_nudge_rules!(remind);
reeve_plugin::export_output_rules!(abridge);
reeve_plugin::export_provider!(Plain);
