//! `reeve plugin call`.

use std::sync::{Arc, mpsc};

use anstyle::Style;
use reeve_engine::admin::{Called, Rig};
use reeve_types::Report;
use serde_json::{Map, Value};

use crate::approval::{self, Message, Relay};
use crate::exit::{Exit, Fatal, after_printing};
use crate::flags::{Authority, Sources};
use crate::interrupt::Interrupt;
use crate::output::{self, BAD, GOOD, NOTABLE, one_line};
use crate::progress;
use crate::spinner::with_spinner;
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// A plugin's name, or a component's file
    #[arg(value_name = "PLUGIN|FILE")]
    plugin: String,
    tool: String,
    /// The tool's arguments
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
    /// Make the call this many times, and give the median time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    authority: Authority,
}

pub fn run(arguments: &Arguments) -> Result<Exit, Fatal> {
    serde_json::from_str::<Map<String, Value>>(&arguments.arguments).map_err(|error| {
        Fatal::usage(format!("the arguments must be one JSON object, as in '{{\"name\": \"value\"}}': {error}"))
    })?;
    let (config, terminal, (sender, messages)) =
        (arguments.sources.load(None)?, Terminal::open(false), mpsc::channel());
    let mut permissions = arguments.authority.permissions();
    permissions.mode = permissions.mode.or(terminal.as_ref().map(|_| config.approval()));
    let approver = terminal.as_ref().map(|_| Arc::new(Relay(sender.clone())) as _);
    let rig = Rig::open(config, &arguments.plugin, &permissions, approver)?;
    rig.check_tool(&arguments.tool)?;

    let (runtime, interrupt) = (crate::threads::runtime()?, Interrupt::default());
    with_spinner("Compiling", || runtime.block_on(rig.prepare()))?;
    runtime.block_on(async { interrupt.on_signals() }).map_err(Fatal::failed)?;
    let (tool, json, repeat, cancel) =
        (arguments.tool.clone(), arguments.arguments.clone(), arguments.repeat, interrupt.token());
    let task = runtime.spawn(async move {
        let mut times = Vec::new();
        loop {
            let reporter = Arc::new(|report| {
                if let Report::Progress(message, fraction) = report {
                    output::note(Style::new(), "… ", &progress::with_percent(&message, fraction));
                }
            });
            let called = rig.call(&tool, &json, reporter, cancel.clone()).await?;
            times.push(called.ms);
            if called.is_error || times.len() == repeat as usize {
                times.sort_by(f64::total_cmp);
                return Ok::<_, reeve_engine::Error>(Called { ms: times[times.len() / 2], ..called });
            }
        }
    });
    let task = runtime.spawn(async move { (task.await, sender.send(Message::End)).0 });
    while let (Ok(Message::Question(question, reply)), Some(terminal)) = (messages.recv(), &terminal) {
        approval::ask(terminal, &question, reply);
    }
    let called = runtime.block_on(task).and_then(|joined| joined).map_err(Fatal::failed)??;
    runtime.shutdown_background();

    after_printing(if arguments.json { output::json(&called) } else { show(&called) })?;
    Ok(interrupt.cause().unwrap_or(if called.is_error { Exit::Failed } else { Exit::Done }))
}

fn show(called: &Called) -> std::io::Result<()> {
    called
        .log
        .iter()
        .flat_map(|entry| entry.lines())
        .for_each(|line| output::note(Style::new(), "log ", &one_line(line)));
    let printed = output::text(&called.text);
    for effect in &called.effects {
        output::note(Style::new(), "effect: ", &one_line(&format!("{} ({})", effect.capability, effect.outcome)));
    }
    called.denials.iter().for_each(|denial| output::note(NOTABLE, "refused: ", &progress::refusal(denial)));
    let (style, mark, word) = if called.is_error { (BAD, "✗ ", "Failed") } else { (GOOD, "✓ ", "Done") };
    let images = if called.images == 0 { String::new() } else { format!(", with {} images", called.images) };
    let title = if called.title.is_empty() { word } else { &called.title };
    output::note(style, mark, &format!("{title} ({:.2} ms{images})", called.ms));
    printed
}
