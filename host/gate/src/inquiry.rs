//! A tool's own questions for the user.

use reeve_policy::{Capability, Feature};
use reeve_types::{Inquiry, Query, Response, WorkMode, text};

use crate::pass::interrupted;
use crate::subject::Subject;
use crate::{Error, ErrorKind, Pass, Result};

/// These keep a card within a screen.
const MAX_QUERIES: usize = 4;
const MAX_CHOICES: usize = 8;
const QUERY_BYTES: usize = 2000;
const CHOICE_CHARACTERS: usize = 200;

impl Pass {
    pub async fn inquire(&mut self, mut queries: Vec<Query>) -> Result<Vec<Response>> {
        let subject = Subject::Other(Capability::Use(Feature::Ask));
        let decision = self.screen(&subject)?;
        let is_unfit = |query: &Query| query.text.trim().is_empty() || query.choices.len() > MAX_CHOICES;
        if !(1..=MAX_QUERIES).contains(&queries.len()) || queries.iter().any(is_unfit) {
            return Err(Error::invalid(format!(
                "Ask 1 to {MAX_QUERIES} questions, each with a text and at most {MAX_CHOICES} answers to choose from."
            )));
        }
        let unanswered =
            |why: &str| Error::new(ErrorKind::Denied, format!("{why} Make a reasonable choice, and say which."));
        if self.gate.work_mode() == WorkMode::Execute {
            return Err(unanswered("The user wants no questions in execute mode."));
        }
        let inquirer = self.gate.attendance.inquirer.clone().ok_or_else(|| unanswered("There is nobody to ask."))?;
        for query in &mut queries {
            query.text = text::for_terminal(&text::head_and_tail(query.text.trim(), QUERY_BYTES));
            let words = query.choices.iter_mut().flat_map(|choice| [&mut choice.label, &mut choice.description]);
            words.for_each(|words| *words = text::one_line(words, CHOICE_CHARACTERS));
        }
        self.record(&subject, &decision, "asked")?;

        let mut inquiry = Inquiry::default();
        (inquiry.plugin, inquiry.queries) = (self.caller.actor.name.clone(), queries);
        let (_waiting, wire) = (self.waiting.start(), self.gate.attendance.wire.clone());
        let answers = self.cancel.run_until_cancelled(inquirer.inquire(inquiry)).await;
        let answers = answers.filter(|_| !self.cancel.is_cancelled()).ok_or_else(interrupted)?;
        let mut answers = answers.ok_or_else(|| unanswered("The user did not answer."))?;
        for (words, wire) in answers.iter_mut().filter_map(|answer| answer.words.as_mut().zip(wire.as_ref())) {
            wire.keyring.scrub(words);
        }
        Ok(answers)
    }
}
