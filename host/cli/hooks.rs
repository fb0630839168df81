//! `reeve hooks`.

use reeve_engine::Config;
use reeve_engine::admin::{HookList, HookProgram, HookStatus, ListedHook};
use reeve_types::{HookEvent, Matcher};

use crate::exit::{Exit, Fatal, print, print_json};
use crate::flags::Sources;
use crate::output;
use crate::plugin::report;
use crate::terminal::require_consent;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print a JSON array of the hooks, as they are afterwards
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the hooks of this workspace, in the order in which they run
    List {
        #[command(flatten)]
        sources: Sources,
    },
    /// Show hook commands, and let them run for as long as they and their files stay as they are
    Trust {
        /// [default: each configured command that is untrusted or has changed]
        #[arg(value_name = "NAME")]
        names: Vec<String>,
        /// Take trust away
        #[arg(long, requires = "names")]
        revoke: bool,
        /// Do not ask
        #[arg(short, long)]
        yes: bool,
        #[command(flatten)]
        sources: Sources,
    },
    /// Turn hooks on again
    Enable(Switch),
    /// Turn hooks off
    Disable(Switch),
}

#[derive(clap::Args)]
struct Switch {
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,
    /// For every workspace, and not this one alone
    #[arg(long)]
    global: bool,
    #[command(flatten)]
    sources: Sources,
}

pub fn run(Arguments { command, json }: Arguments) -> Result<Exit, Fatal> {
    use Command::{Disable, Enable, List, Trust};
    let (List { sources } | Trust { sources, .. } | Enable(Switch { sources, .. }) | Disable(Switch { sources, .. })) =
        &command;
    let config = sources.load(None)?;
    let list = HookList::open(&config)?;
    list.warnings.iter().for_each(|warning| output::warning(warning));
    let named = |names: &[String]| names.iter().map(|name| list.find(name)).collect::<Result<Vec<_>, _>>();
    let changed = match &command {
        List { .. } => return show(list.all.iter().collect(), json, "This workspace has no hooks."),
        Trust { names, revoke: true, .. } => {
            let hooks = named(names)?;
            hooks.iter().try_for_each(|hook| list.revoke(hook)).map(|()| hooks)?
        }
        Trust { names, yes, .. } if names.is_empty() => {
            for ListedHook { name, .. } in list.all.iter().filter(|hook| matches!(hook.status, HookStatus::Broken)) {
                output::warning(&format!("the hook {name} is broken, and is left out; `reeve hooks list` says why"));
            }
            let is_due = |hook: &&ListedHook| matches!(hook.status, HookStatus::Untrusted | HookStatus::Changed);
            trust(&list, list.all.iter().filter(is_due).collect(), *yes)?
        }
        Trust { names, yes, .. } => trust(&list, named(names)?, *yes)?,
        Enable(Switch { names, global, .. }) | Disable(Switch { names, global, .. }) => {
            let (hooks, is_enabled) = (named(names)?, matches!(command, Enable(_)));
            hooks.iter().try_for_each(|hook| list.set_enabled(hook, is_enabled, *global)).map(|()| hooks)?
        }
    };
    show_afresh(&config, &changed, json)
}

fn trust<'a>(list: &HookList<'_>, hooks: Vec<&'a ListedHook>, yes: bool) -> Result<Vec<&'a ListedHook>, Fatal> {
    let programs = hooks.iter().map(|hook| list.program_of(hook)).collect::<Result<Vec<_>, _>>()?;
    hooks.iter().zip(programs).for_each(|(hook, program)| report::show(&describe(hook, program)));
    if !yes && !hooks.is_empty() {
        require_consent("Trust this?", "nothing was trusted", "trust this")?;
    }
    hooks.iter().try_for_each(|hook| list.trust(hook))?;
    Ok(hooks)
}

fn show_afresh(config: &Config, changed: &[&ListedHook], json: bool) -> Result<Exit, Fatal> {
    let list = HookList::open(config)?;
    let hooks = list.all.iter().filter(|hook| changed.iter().any(|changed| changed.name == hook.name));
    show(hooks.collect(), json, "No configured hook is waiting for trust.")
}

fn show(hooks: Vec<&ListedHook>, json: bool, if_none: &str) -> Result<Exit, Fatal> {
    if json {
        return print_json(&hooks);
    }
    let mut text = if hooks.is_empty() { if_none.into() } else { output::table(hooks.iter().copied().map(row)) };
    for hook in hooks {
        let remarks = advice(hook).into_iter().chain(hook.notes.iter().cloned());
        text.extend(remarks.map(|remark| format!("{}: {}\n", hook.name, output::one_line(&remark))));
    }
    print(&text)
}

fn row(hook: &ListedHook) -> [String; 5] {
    let status = match hook.status {
        HookStatus::Active => "active",
        HookStatus::Untrusted => "untrusted",
        HookStatus::Changed => "changed",
        HookStatus::Broken => "broken",
        HookStatus::Suggested => "suggested",
        HookStatus::Disabled => "disabled",
        HookStatus::NotGranted => "not granted",
        HookStatus::Forbidden => "forbidden",
    };
    let what = match &hook.program {
        Some(HookProgram { command, sandboxed: true, .. }) => format!("sandboxed command: {}", words(command)),
        Some(HookProgram { command, .. }) => format!("command: {}", words(command)),
        None => "component".into(),
    };
    [&*hook.name, status, &when(hook.event, &hook.matcher), &hook.source, &what].map(output::one_line)
}

fn advice(ListedHook { name, status, problem, .. }: &ListedHook) -> Option<String> {
    match status {
        HookStatus::Untrusted | HookStatus::Changed => {
            Some(format!("it stops whatever it matches, until you run `reeve hooks trust {name}` or disable it"))
        }
        HookStatus::Suggested => Some(format!("it is skipped until you run `reeve hooks trust {name}`")),
        HookStatus::NotGranted => Some("its grant, a rule or a policy keeps it from seeing its event".into()),
        _ => problem.clone(),
    }
}

/// All that trust is given to, with nothing cut or hidden.
fn describe(hook: &ListedHook, program: &HookProgram) -> String {
    let mut lines = vec![
        format!("{}, from {}", hook.name, hook.source),
        format!("  at {}, for up to {} s", when(hook.event, &hook.matcher), program.timeout),
        format!("  runs {}", words(&program.command)),
        format!("  outside WebAssembly, {}", confinement(program.sandboxed, program.capabilities.as_deref())),
    ];
    lines.extend(program.env.iter().map(|(name, value)| format!("  given {name}={value}")));
    lines.extend(program.files.iter().map(|file| format!("  covers {}", file.display())));
    lines.extend(
        program.files.is_empty().then(|| "  covers no file, so a change to what it runs goes unnoticed".into()),
    );
    let place = program.workspace.as_deref().unwrap_or("every workspace");
    lines.extend(program.digest.iter().map(|digest| format!("  {digest}, in {place}")));
    lines.iter().map(|line| output::one_line(line) + "\n").collect()
}

pub fn when(event: HookEvent, matcher: &Matcher) -> String {
    if matcher.as_str().is_empty() { event.to_string() } else { format!("{event} ({})", matcher.as_str()) }
}

pub fn words(command: &[String]) -> String {
    shlex::try_join(command.iter().map(String::as_str)).unwrap_or_else(|_| command.join(" "))
}

pub fn confinement(is_sandboxed: bool, capabilities: Option<&[String]>) -> String {
    match capabilities {
        _ if !is_sandboxed => "with all your authority and NO SANDBOX".into(),
        None => "in the sandbox, where it may only read".into(),
        Some([]) => "in the sandbox, with no capability".into(),
        Some(held) => format!("in the sandbox, with {}", held.join(", ")),
    }
}
