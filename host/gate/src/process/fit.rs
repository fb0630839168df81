//! What follows where the backend cannot enforce all of a plan: a policy's limit refuses the
//! command, the user's own asks, and Reeve's protections are mended afterwards.

use std::path::PathBuf;

use reeve_broker::sandbox::{Confinement, Layout, Sandbox, View};
use reeve_policy::{Access, Decision};
use reeve_types::Decider;

use super::confine::{Bounds, Plan};

/// Each mask is a mount, and bubblewrap slows with the square of their number.
const MAX_MASKS: usize = 500;

pub struct Fitted {
    pub confinement: Confinement,
    /// The strictest objection to running the command so.
    pub doubt: Option<Decision>,
    /// The protected paths that nothing will keep it from changing.
    pub exposed: Vec<PathBuf>,
    /// As in the plan.
    pub guarded: Vec<PathBuf>,
}

impl Bounds {
    pub fn fit(&self, Plan { mut confinement, forbidden, guarded }: Plan, sandbox: Option<&Sandbox>) -> Fitted {
        let (mut doubts, mut exposed) = (Vec::new(), Vec::new());
        let has_masks = sandbox.is_some_and(Sandbox::has_masks);
        let open = (!has_masks).then(|| Layout::of(&Confinement { read_only: Vec::new(), ..confinement.clone() }));
        let view = |path: &PathBuf| match (&open, sandbox) {
            (Some(open), Some(_)) => open.at(path),
            (Some(_), None) => View::Writable,
            (None, _) => View::Unseen,
        };
        exposed.extend(confinement.read_only.iter().filter(|path| view(path) == View::Writable).cloned());
        for (access, path) in forbidden {
            let is_open = match view(&path) {
                View::Writable => true,
                View::ReadOnly => access == Access::Read && path.is_dir(),
                View::Masked | View::Unseen => false,
            };
            doubts.extend(is_open.then(|| self.authority.unenforced(&self.holder, access, &path)));
            match access {
                // To withhold it would leave the command unable to make a file beside it.
                Access::Read if view(&path) == View::Writable => {}
                Access::Read => confinement.hidden.push(path),
                Access::Write => confinement.read_only.push(path),
            }
        }
        // Putting an audit trail back would erase what was recorded meanwhile.
        doubts.extend(exposed.iter().filter_map(|path| self.authority.unguarded_sink(path)));
        doubts.extend(sandbox.is_none().then(|| self.authority.unenforced_at_large(&self.holder)).flatten());
        if has_masks && confinement.hidden.len() + confinement.read_only.len() > MAX_MASKS {
            let refusal =
                Decision::deny(Decider::Sandbox, "too many files match rules for the sandbox to mask each of them");
            doubts.push(refusal.with_remedy("name their folders in the rules, in place of a glob"));
        }
        Fitted { confinement, doubt: doubts.into_iter().rev().max_by_key(|doubt| doubt.verdict), exposed, guarded }
    }
}
