//! From what somebody wants to the entry that would be saved.

use jiff::Timestamp;
use reeve_gate::{Error, ErrorKind, Result};
use reeve_types::memory::{Change, Fields, Kind, MASK, Memory, SHARED_FILE, Scope, Wish};
use reeve_types::text;

use super::files::{Shared, Stock, free_id, is_notebook};
use super::{Bank, clean, conditions, format, notebook};

/// An entry is one fact, and may be sent with any message.
const MAX_BODY_BYTES: usize = 16 << 10;
const TITLE_CHARACTERS: usize = 120;
const MAX_CONDITIONS: usize = 20;

impl Stock {
    /// By its id, with or without the scope.
    pub fn find(&self, id: &str) -> Result<&Memory> {
        let id = id.trim();
        let named: Vec<&Memory> = self.entries.iter().filter(|entry| entry.id == id || entry.name() == id).collect();
        match named[..] {
            [only] => Ok(only),
            [] => Err(Error::new(
                ErrorKind::NotFound,
                format!("There is no memory `{}`. A search shows the ids.", text::one_line(id, TITLE_CHARACTERS)),
            )),
            _ => Err(invalid(format!("Both the user and the project have `{id}`. Give user/{id} or project/{id}."))),
        }
    }
}

impl Bank {
    /// `is_users` pins what is added. To add what is there already changes nothing.
    pub fn change_for(&self, stock: &Stock, wish: Wish, is_users: bool) -> Result<Change> {
        match wish {
            Wish::Remove(id) => Ok(Change { before: Some(stock.find(&id)?.clone()), after: None }),
            Wish::Update(id, fields) => {
                let before = stock.find(&id)?;
                if before.bullet.is_some() {
                    return self.rewritten(stock, before, fields);
                }
                let mut entry = before.clone();
                // Those that were worked out from the old body would go on saying what it did.
                if fields.body.is_some() {
                    entry.title.retain(|_| before.title != format::title_of(&before.body));
                    entry.summary.retain(|_| before.summary != format::summary_of(&before.body));
                }
                let after = Some(self.filled(entry, fields)?).filter(|after| !after.agrees_with(before));
                Ok(Change { after: after.or(Some(before.clone())), before: Some(before.clone()) })
            }
            Wish::Add(scope, fields) => {
                let blank = Memory { scope, kind: Kind::usual_in(scope), pinned: is_users, ..Memory::default() };
                let mut entry = self.filled(blank, fields)?;
                let is_same = |known: &&Memory| {
                    (known.scope, &known.body, &known.applies_when) == (scope, &entry.body, &entry.applies_when)
                };
                if let Some(known) = stock.entries.iter().find(is_same) {
                    let after = Memory { pinned: known.pinned || is_users, ..known.clone() };
                    return Ok(Change { before: Some(known.clone()), after: Some(after) });
                }
                entry.file = match (scope, &stock.shared) {
                    (Scope::Project, Shared::Read) => Some(self.places.shared.clone()),
                    (Scope::Project, Shared::Withheld(why)) => return Err(Error::new(ErrorKind::Denied, why)),
                    _ => None,
                };
                self.place(&mut entry, stock, &[]);
                Ok(Change { before: None, after: Some(entry) })
            }
        }
    }

    /// What was written by hand in a `MEMORY.md` keeps its form, which has room only for a body.
    fn rewritten(&self, stock: &Stock, before: &Memory, Fields { body, applies_when, .. }: Fields) -> Result<Change> {
        if body.is_none() || applies_when.is_some_and(|conditions| !conditions.is_empty()) {
            let advice = "so only its body can change. For more, remove it and add an entry";
            return Err(invalid(format!("{} was written by hand in {SHARED_FILE}, {advice}.", before.id)));
        }
        let mut after =
            self.filled(Memory { title: String::new(), ..before.clone() }, Fields { body, ..Fields::default() })?;
        after.id = free_id(after.scope, &notebook::name_of_note(&after), |id| stock.has(id));
        Ok(Change {
            after: Some(if after.body == before.body { before.clone() } else { after }),
            before: Some(before.clone()),
        })
    }

    /// Gives a new entry an id that is free, and its file.
    pub(super) fn place(&self, entry: &mut Memory, stock: &Stock, taken: &[String]) {
        let folder = if entry.scope == Scope::User { &self.places.user } else { &self.places.project };
        let notebook = entry.file.take().filter(|file| is_notebook(file));
        let own_file = |id: &str| folder.join(format!("{}.md", id.split_once('/').unwrap_or_default().1));
        entry.id = free_id(entry.scope, &format::name_of(&entry.title), |id| {
            stock.has(id) || taken.iter().any(|other| other == id) || !stock.can_hold(&own_file(id))
        });
        entry.file = notebook.or_else(|| self.backend.is_none().then(|| own_file(&entry.id)));
    }

    /// Gives a text without secrets and what is invisible.
    pub fn cleaner(&self) -> impl Fn(&str) -> String + use<> {
        let secrets = self.secrets();
        move |text| clean::for_saving(text, &secrets)
    }

    fn filled(&self, mut entry: Memory, Fields { kind, title, summary, applies_when, body }: Fields) -> Result<Memory> {
        let texts = [&title, &summary, &body].into_iter().flatten().chain(applies_when.iter().flatten());
        if texts.map(String::len).sum::<usize>() > MAX_BODY_BYTES {
            return Err(invalid(format!("A memory has at most {} KiB. Keep one fact in it.", MAX_BODY_BYTES >> 10)));
        }
        let clean = self.cleaner();
        let line = |text: String, most| text::one_line(&clean(&text).replace('\n', " "), most);
        entry.kind = kind.unwrap_or(entry.kind);
        entry.title = title.map_or(entry.title, |title| line(title, TITLE_CHARACTERS));
        entry.summary = summary.map_or(entry.summary, |summary| line(summary, format::SUMMARY_CHARACTERS));
        entry.body = body.map_or(entry.body, |body| clean(&body));
        if let Some(conditions) = applies_when {
            let conditions = conditions.into_iter().map(|condition| line(condition, TITLE_CHARACTERS));
            entry.applies_when = conditions.filter(|condition| !condition.is_empty()).collect();
            check(&entry.applies_when)?;
        }

        let texts = [&entry.body, &entry.summary, &entry.title];
        let fact = texts.into_iter().find(|text| text.replace(MASK, "").contains(char::is_alphanumeric));
        let nothing = || invalid("There is nothing to remember, once secrets and invisible text are left out.");
        entry.body = fact.ok_or_else(nothing)?.clone();
        if entry.title.is_empty() {
            entry.title = format::title_of(&entry.body);
        }
        Ok(Memory { updated: Timestamp::from_second(Timestamp::now().as_second()).ok(), ..entry })
    }
}

fn check(conditions: &[String]) -> Result<()> {
    if conditions.len() > MAX_CONDITIONS {
        return Err(invalid(format!("`applies_when` has at most {MAX_CONDITIONS} globs and keywords.")));
    }
    conditions.iter().filter(|condition| conditions::is_of_paths(condition)).try_for_each(|condition| {
        let wrong = |problem| invalid(format!("`{condition:.200}` is not a glob: {problem}."));
        conditions::glob(condition).map(drop).map_err(wrong)
    })
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Invalid, message)
}
