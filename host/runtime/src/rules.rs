//! Calls to nudge and output rules, which get no pass.

use reeve_types::{RanCommand, WorkMode, text};

use crate::bindings::exports::reeve::plugin::{nudge, output};
use crate::bindings::reeve::plugin::observed as wit;
use crate::{Component, Fault, limits};

/// A call that has ended.
#[derive(Clone, Debug, Default)]
pub struct ObservedCall {
    pub name: String,
    pub arguments: String,
    pub is_error: bool,
    pub changed_files: Vec<String>,
    pub commands: Vec<RanCommand>,
}

#[derive(Debug, Default)]
pub struct ObservedTurn {
    pub answer: String,
    pub calls: Vec<ObservedCall>,
    pub open_steps: Vec<String>,
    pub mode: WorkMode,
    pub can_run: bool,
}

impl Component {
    pub async fn nudge(&self, rule: &str, options: &str, turn: ObservedTurn) -> Result<Option<String>, Fault> {
        let ObservedTurn { answer, calls, open_steps, mode, can_run } = turn;
        let (calls, mode) = (calls.into_iter().map(Into::into).collect(), mode.as_str().into());
        let turn = wit::Turn { answer, calls, open_steps, mode, can_run, extra: None };
        let (mut store, linked) = (self.store(None), self.linked().await?);
        let (_ticking, wall) = (self.runtime.ticker.run(), store.data_mut().clock.restart());
        let checked = wall.limit(async {
            let instance = linked.instantiate_async(&mut store).await?;
            nudge::GuestIndices::new(linked)?
                .load(&mut store, &instance)?
                .call_check(&mut store, rule, options, &turn)
                .await
        });
        let evidence = checked.await.map_err(|error| store.data().explain(error))?.map_err(Fault::new)?;
        let evidence = evidence.filter(|evidence| !evidence.trim().is_empty());
        Ok(evidence.map(|evidence| text::head_and_tail(evidence.trim(), limits::EVIDENCE_BYTES).into()))
    }

    pub async fn shorten(
        &self,
        rule: &str,
        options: &str,
        call: ObservedCall,
        text: &str,
    ) -> Result<Option<String>, Fault> {
        let (mut store, linked, call) = (self.store(None), self.linked().await?, call.into());
        let (_ticking, wall) = (self.runtime.ticker.run(), store.data_mut().clock.restart());
        let shortened = wall.limit(async {
            let instance = linked.instantiate_async(&mut store).await?;
            let guest = output::GuestIndices::new(linked)?.load(&mut store, &instance)?;
            guest.call_shorten(&mut store, rule, options, &call, text).await
        });
        shortened.await.map_err(|error| store.data().explain(error))?.map_err(Fault::new)
    }
}

impl From<ObservedCall> for wit::Call {
    fn from(ObservedCall { name, arguments, is_error, changed_files, commands }: ObservedCall) -> Self {
        let command = |RanCommand { text, exit_code }| wit::Command { text, exit_code, extra: None };
        Self {
            name,
            arguments,
            is_error,
            changed_files,
            commands: commands.into_iter().map(command).collect(),
            extra: None,
        }
    }
}
