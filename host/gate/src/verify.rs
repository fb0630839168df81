//! The user's command that checks the work.
//!
//! It needs no approval. It runs code that the model has written, so it gets the sandbox all the same.

use std::sync::Arc;
use std::time::Duration;

use reeve_policy::{Authority, Capability, Holder, Mode, Request, RuleOrigin, Script, Verdict};
use reeve_types::{Denial, Digest, text};
use tokio_util::sync::CancellationToken;

use crate::tasks::Unread;
use crate::{Actor, Caller, Command, Enclosure, Exit, Gate, Pass, Pipes, ProcessEvent, ProcessRequest, Result, judge};

const NAME: &str = "verify";

pub struct Verifier<'a> {
    pub gate: &'a Arc<Gate>,
    pub command: &'a str,
    /// The user has asked for that in so many words.
    pub is_read_only: bool,
}

pub struct Verified {
    pub exit: Exit,
    /// With what the sandbox kept it from.
    pub output: String,
    pub denials: Vec<Denial>,
}

impl Verifier<'_> {
    /// Fails with the reason if it would be refused.
    pub fn check(&self) -> std::result::Result<(), String> {
        let enclosure = self.gate.enclosure().wait();
        let kind = if self.leaves_sandbox() { "unsandboxed" } else { "run" };
        let capability = format!("{kind}:{}", self.command);
        let decision = judge(&self.authority(enclosure), &holder(), enclosure, &capability)?;
        if decision.verdict == Verdict::Allow { Ok(()) } else { Err(decision.reason) }
    }

    pub async fn run(&self, timeout: Duration, cancel: CancellationToken) -> Result<Verified> {
        let caller = Caller {
            call_id: NAME.into(),
            actor: Actor { name: NAME.into(), digest: Digest::of(self.command) },
            holder: holder().into(),
            state_owner: String::new(),
            reporter: Arc::new(drop),
        };
        let mut pass = Pass::new(self.gate.clone(), caller, cancel);
        pass.users_authority = Some(self.authority(self.gate.enclosure().get().await).into());
        let request = ProcessRequest {
            command: Command::Script(self.command.into()),
            workdir: None,
            timeout: None,
            pipes: Pipes::MERGED,
            unsandboxed: self.leaves_sandbox().then(String::new),
            may_linger: false,
        };
        let (mut process, mut output, mut notes) = (pass.spawn(request).await?, Unread::default(), Vec::new());
        process.set_timeout(timeout);
        let exit = loop {
            match process.next().await {
                ProcessEvent::Stdout(bytes) | ProcessEvent::Stderr(bytes) => output.push(&bytes),
                ProcessEvent::Blocked(what, _) => notes.push(format!("[Sandbox: {}]", what.join(" "))),
                ProcessEvent::Lingering => {}
                ProcessEvent::Exited(exit) => break exit,
            }
        };
        drop(process);
        let (observed, breaches) = pass.finish(true);
        let lines = [text::as_shown(&output.take(true)).trim_end().into()].into_iter().chain(notes).chain(breaches);
        Ok(Verified { exit, output: lines.collect::<Vec<String>>().join("\n"), denials: observed.denials })
    }

    /// A rule of the user's may let it.
    fn leaves_sandbox(&self) -> bool {
        let mut authority = (*self.gate.authority()).clone();
        authority.mode = authority.mode.min(Mode::Auto);
        authority.decide(&holder(), Request::Unsandboxed(&Script::parse(self.command))).verdict == Verdict::Allow
    }

    fn authority(&self, enclosure: &Enclosure) -> Authority {
        let mut authority = (*self.gate.authority()).clone();
        let may_act = |mode| authority.policies.iter().all(|policy| policy.check_mode(mode).is_ok());
        if !self.is_read_only
            && !self.gate.is_held_read_only()
            && [Mode::Ask, Mode::Auto, Mode::Allow].into_iter().any(may_act)
        {
            authority.mode = if matches!(enclosure, Enclosure::Sandbox(_)) { Mode::Auto } else { Mode::Allow };
        }
        // The user's rules on commands are for the model's.
        authority.rules.retain(|rule| {
            rule.origin == RuleOrigin::Policy
                || rule.verdict == Verdict::Allow
                || !matches!(rule.capability, Capability::Run(_))
        });
        authority
    }
}

fn holder() -> Holder {
    let mut holder = Holder::unbounded();
    holder.plugin.name = NAME.into();
    holder
}
