//! Adding a folder at a tool's request.

use reeve_broker::files::{Kind, LastLink};
use reeve_policy::{Access, Capability, Feature, Folder, FolderKind, Verdict};
use reeve_types::{Proposal, text};

use crate::subject::Subject;
use crate::{Error, Pass, Result};

const REASON_CHARACTERS: usize = 300;

impl Pass {
    /// Always asks. Gives the folder's resolved path.
    pub async fn add_folder(
        &mut self,
        path: &str,
        access: Access,
        is_for_session: bool,
        reason: &str,
    ) -> Result<String> {
        self.screen(&Subject::Other(Capability::Use(Feature::Ask)))?;
        let place = self.resolve(path, LastLink::Follow)?;
        let authority = self.gate.authority();
        let decision = authority.decide_folder(&self.caller.holder, access, &place);
        let subject = Subject::File { access, place: place.clone(), spelled: path.into() };
        if decision.verdict == Verdict::Deny {
            return Err(self.refuse(&subject, &decision));
        }
        // Without a person to see it, this would tell what exists outside the workspace.
        if self.gate.can_ask() && !self.gate.root.stat(&place).is_ok_and(|entry| entry.kind == Kind::Directory) {
            return Err(Error::invalid(format!(
                "{path} is not a folder. Ask for the folder that holds what you need."
            )));
        }

        let (shown, is_writable) = (subject.target(), access == Access::Write);
        let reason = text::one_line(reason, REASON_CHARACTERS);
        let proposal = Proposal::Folder { path: shown.clone(), is_writable, is_for_session, reason };
        let decision = self.approve(&[(&subject, decision)], proposal).await?;
        self.record(&subject, &decision, "folder added")?;
        // A folder for reading, within one for writing, would take access away.
        if !is_writable && authority.reaches(Access::Write, &place) {
            return Ok(shown);
        }
        let kind = if is_for_session { FolderKind::Added } else { FolderKind::ForTurn };
        self.gate.amend(|authority| {
            authority.folders.push(Folder { path: place, is_writable, kind, source: "your answer".into() })
        });
        Ok(shown)
    }
}
