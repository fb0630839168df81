//! What a turn tells the model, the user and the trace.

use reeve_types::{Denial, Entry, Event, Failure};

use super::Run;

impl Run<'_> {
    /// A word from the host to the model. It may quote a plugin or a command, which cannot end it early.
    pub(super) fn tell(&mut self, text: String) -> Result<(), Failure> {
        let text = self.session.wire.keyring.redact(&text).replace("</notice>", "<\\/notice>");
        self.session.record(vec![Entry::Notice { text }])
    }

    pub(super) fn warn(&self, message: impl Into<String>) {
        (self.emit)(Event::warning(message.into()));
    }

    pub(super) fn pass_on_warnings(&self) {
        self.gate.take_warnings().into_iter().for_each(|message| self.warn(message));
    }

    /// For the trace alone, so its loss changes no outcome.
    pub(super) fn note(&self, entries: &[Entry]) {
        if !entries.is_empty() {
            let _ = self.session.log.append(entries);
        }
    }

    pub(super) fn note_denials(&mut self, denials: Vec<Denial>) {
        let entry = |Denial { id, plugin, capability, by, source, .. }: &Denial| Entry::Denial {
            call_id: id.clone(),
            plugin: plugin.clone(),
            capability: self.session.wire.keyring.redact(capability),
            by: by.to_string(),
            source: source.clone(),
        };
        self.note(&denials.iter().map(entry).collect::<Vec<_>>());
        self.pass_on_denials(denials);
    }

    pub(super) fn pass_on_denials(&mut self, denials: Vec<Denial>) {
        denials.iter().for_each(|denial| (self.emit)(Event::Denied(denial.clone())));
        self.tally.denials.extend(denials);
    }
}
