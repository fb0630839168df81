//! Effects are judged on resolved paths, so a rule that is written through a link must also be
//! known by where that leads.

use std::path::{Path, PathBuf};

use super::Authority;
use crate::{Capability, Rule, Scope, Verdict};

/// Resolves a path from a folder that is resolved already.
type Resolve = fn(&Path, &Path) -> Option<PathBuf>;

impl Authority {
    /// Adds those other names for every deny and ask rule. An allowance never follows a link.
    pub fn follow_links(&mut self, resolve: Resolve) {
        let aliases = |rules: &[Rule]| -> Vec<Rule> {
            let forbidding = rules.iter().filter(|rule| rule.verdict != Verdict::Allow);
            let renamed = |rule: &Rule| {
                self.aliases(&rule.capability, resolve)
                    .into_iter()
                    .map(|capability| Rule { capability, ..rule.clone() })
                    .collect::<Vec<_>>()
            };
            forbidding.flat_map(renamed).collect()
        };
        let (own, of_policies): (_, Vec<_>) =
            (aliases(&self.rules), self.policies.iter().map(|policy| aliases(&policy.rules)).collect());
        self.rules.extend(own);
        self.policies.iter_mut().zip(of_policies).for_each(|(policy, more)| policy.rules.extend(more));
    }

    pub fn aliases(&self, capability: &Capability, resolve: Resolve) -> Vec<Capability> {
        let (scope, kind): (_, fn(Scope) -> Capability) = match capability {
            Capability::Read(scope) => (scope, Capability::Read),
            Capability::Write(scope) => (scope, Capability::Write),
            _ => return Vec::new(),
        };
        let elsewhere = |folder: &Path| resolve(folder, scope.fixed()).filter(|target| *target != scope.anchor(folder));
        self.work_folders().filter_map(elsewhere).filter_map(|target| scope.moved_to(&target)).map(kind).collect()
    }
}
