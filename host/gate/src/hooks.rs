//! What the gate does for hooks: it shows them its questions, records what they say, and lets them act.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use reeve_policy::{Decision, Verdict};
use reeve_types::{BoxFuture, Decider, HOOK_PREFIX, HookEvent, Observed, Occasion};
use tokio_util::sync::CancellationToken;

use crate::audit::Item;
use crate::pass::interrupted;
use crate::program::Started;
use crate::subject::Subject;
use crate::{Actor, Caller, Error, Exit, Gate, Pass, ProcessEvent, Program, Result, lock};

/// Room for the longest result of a tool, rewritten and in JSON.
const MAX_STDOUT_BYTES: usize = 16 << 20;
/// Only a reason is taken from it.
const MAX_STDERR_BYTES: usize = 64 << 10;

/// Has its say before the user is asked. It can only refuse.
pub trait Objector: Send + Sync {
    fn objection(&self, request: Occasion, cancel: CancellationToken) -> BoxFuture<'_, Option<Decision>>;
}

/// It is weak, as the hooks hold the gate, and through it the session's lock.
pub(crate) type ObjectorSlot = Mutex<Option<Weak<dyn Objector>>>;

/// How a hook's command has ended.
pub struct Answered {
    pub exit: Exit,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// What the sandbox kept it from, in sentences.
    pub blocked: Vec<String>,
}

impl Gate {
    pub fn set_objector(&self, objector: Option<Weak<dyn Objector>>) {
        *lock(&self.objector) = objector;
    }

    /// An error means that a required record is missing, and that the operation must not go on.
    pub fn record_hook(
        &self,
        (actor, hook): (&Actor, &str),
        Occasion { event, subject, .. }: &Occasion,
        outcome: &str,
    ) -> std::result::Result<(), String> {
        let target = if subject.is_empty() { hook.into() } else { format!("{hook} on {subject}") };
        let (capability, decision) =
            (format!("{HOOK_PREFIX}{event}"), Decision::new(Verdict::Allow, Decider::Hook, ""));
        self.auditor.record(Item { actor: Some(actor), capability, target: &target, decision: &decision }, outcome)
    }

    /// Nothing that the program has started outlasts this.
    pub async fn run_hook_command(
        self: &Arc<Self>,
        program: &Program,
        input: &[u8],
        timeout: Duration,
        cancel: CancellationToken,
    ) -> Result<Answered> {
        let Started { mut process, pass } = self.start_program(program, None, Some(timeout), cancel).await?;
        process.write(input)?;
        process.close_stdin();
        let (mut stdout, mut stderr, mut blocked) = (Vec::new(), Vec::new(), Vec::new());
        let exit = loop {
            match process.next().await {
                ProcessEvent::Stdout(bytes) if stdout.len() + bytes.len() > MAX_STDOUT_BYTES => {
                    return Err(Error::invalid(format!("It printed more than {} MiB.", MAX_STDOUT_BYTES >> 20)));
                }
                ProcessEvent::Stdout(bytes) => stdout.extend(bytes),
                ProcessEvent::Stderr(bytes) => {
                    stderr.extend(bytes);
                    stderr.drain(..stderr.len().saturating_sub(MAX_STDERR_BYTES));
                }
                ProcessEvent::Blocked(what, _) => blocked = what,
                ProcessEvent::Lingering => {}
                ProcessEvent::Exited(exit) => break exit,
            }
        };
        drop(process);
        // These tell of protected files that it changed, and that were put back.
        pass.finish_hook().1.into_iter().for_each(|breach| self.auditor.warn(breach));
        Ok(Answered { exit, stdout, stderr, blocked })
    }
}

impl Pass {
    pub fn for_hook(gate: Arc<Gate>, caller: Caller, event: HookEvent, cancel: CancellationToken) -> Self {
        let mut pass = Self::new(gate, caller, cancel);
        // These belong to no turn, and the first prompt comes before the session is stored.
        pass.is_journalled =
            !matches!(event, HookEvent::SessionStart | HookEvent::UserPromptSubmit | HookEvent::SessionEnd);
        pass
    }

    /// As [`Pass::finish`], but the model has not seen what a hook has read or written.
    pub fn finish_hook(mut self) -> (Observed, Vec<String>) {
        self.observed.seen.clear();
        self.reads.clear();
        self.finish(true)
    }

    /// Refuses what a hook objects to. `pending` is what the user would be asked about.
    pub(crate) async fn put_to_hooks(&mut self, pending: &[(&Subject, Decision)]) -> Result<()> {
        let Caller { call_id, actor, holder, .. } = &self.caller;
        let is_hooks_own = [&holder.tool, &actor.name].iter().any(|name| name.starts_with(HOOK_PREFIX));
        let objector = lock(&self.gate.eldest().objector).as_ref().and_then(Weak::upgrade).filter(|_| !is_hooks_own);
        let Some((objector, (subject, asking))) = objector.zip(pending.first()) else { return Ok(()) };

        let tool = if holder.tool.is_empty() { &actor.name } else { &holder.tool };
        let mut request =
            Occasion::new(HookEvent::PermissionRequest, tool, asking.reason.clone()).within(self.gate.agent());
        request.call_id.clone_from(call_id);
        request.capabilities = pending.iter().map(|(subject, _)| subject.capability(&self.authority())).collect();
        if !self.arguments.is_empty() {
            request.arguments.clone_from(&self.arguments);
        }
        let waiting = self.waiting.start();
        let objection = objector.objection(request, self.cancel.clone()).await;
        drop(waiting);
        match objection {
            _ if self.cancel.is_cancelled() => Err(interrupted()),
            Some(refusal) => Err(self.refuse(subject, &refusal)),
            None => Ok(()),
        }
    }
}
