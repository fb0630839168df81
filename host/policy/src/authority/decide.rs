//! The decision on one effect.

use std::path::Path;

use reeve_types::Decider;

use super::http::{no_network, unnamed_private};
use super::{Authority, Decision, Holder, Mode};
use crate::request::{Match, prefixes};
use crate::{Access, Capability, Feature, Policy, Request, Rule, RuleOrigin, Scope, Verdict};

/// How many of a policy's entries a refusal lists, so that the model can choose one.
const LISTED_ENTRIES: usize = 12;

pub(super) fn read_only() -> Decision {
    Decision::deny(Decider::Mode, "this run is read-only. Describe the change in your answer instead")
        .with_remedy("run again with --allow-write")
}

pub(super) fn not_granted(holder: &Holder, capability: Option<&Capability>) -> Decision {
    let plugin = if holder.is_loose { "FILE" } else { &holder.plugin.name };
    let capability =
        capability.map(|capability| format!(" {}", shlex::try_quote(&capability.to_string()).unwrap_or_default()));
    Decision::deny(Decider::Grant, "the user has not granted that to this plugin")
        .with_remedy(format!("run `reeve grant {plugin}{}`", capability.unwrap_or_default()))
}

/// A question in place of a refusal would let padding get a command past a deny rule.
fn is_beyond_bounds(request: Request<'_>) -> bool {
    matches!(request, Request::Command { script, .. } | Request::Unsandboxed(script) if script.is_beyond_bounds())
}

impl Authority {
    /// Every step but the last can only refuse or ask, which is why one more limit never allows more.
    pub fn decide(&self, holder: &Holder, request: Request<'_>) -> Decision {
        let limit = self.check_place(holder, request).or_else(|| self.check_holder(holder, request));
        let limit = limit.or_else(|| self.require_sandbox().filter(|_| matches!(request, Request::Unsandboxed(_))));
        let limit = limit.or_else(|| self.policies.iter().find_map(|policy| self.check_ceiling(policy, request)));
        limit.unwrap_or_else(|| match (self.restriction(holder, request), self.approval(holder, request)) {
            (Some(restriction), approval) if restriction.verdict >= approval.verdict => restriction,
            (_, approval) => approval,
        })
    }

    /// Whether a nudge or output rule may see or change calls. It cannot stop to ask. A policy's
    /// ceiling bounds strangers' rules, and its `plugins` and its denials the built-in ones too.
    pub fn lets_rule(&self, holder: &Holder, wanted: &Capability) -> bool {
        let request = Request::Other(wanted);
        let is_under = |policy| holder.plugin.digest.is_none() || self.check_ceiling(policy, request).is_none();
        self.check_holder(holder, request).is_none()
            && self.policies.iter().all(is_under)
            && self.restriction(holder, request).is_none()
    }

    /// The strictest deny or ask rule that bears on the request.
    pub fn restriction(&self, holder: &Holder, request: Request<'_>) -> Option<Decision> {
        let mut doubt = None;
        for rule in self.rules_for(holder, Verdict::Deny) {
            match self.touches(&rule.capability, request) {
                Match::No => {}
                Match::Yes => return Some(self.of_rule(rule)),
                Match::Maybe if is_beyond_bounds(request) => {
                    let reason =
                        format!("it is too intricate to show that it is not {}, which is denied", rule.capability);
                    return Some(Decision { reason, ..self.of_rule(rule) });
                }
                Match::Maybe => {
                    let reason = format!("its text does not show that it is not {}, which is denied", rule.capability);
                    let decision = Decision { reason, ..self.of_rule(rule) };
                    // The user may settle a doubt about their own rule, and not about the administrator's.
                    if rule.origin == RuleOrigin::Policy {
                        return Some(decision);
                    }
                    doubt = doubt.or(Some(Decision { verdict: Verdict::Ask, ..decision }));
                }
            }
        }
        let asking =
            || self.rules_for(holder, Verdict::Ask).find(|rule| self.touches(&rule.capability, request) != Match::No);
        doubt.or_else(|| asking().map(|rule| self.of_rule(rule)))
    }

    pub(super) fn of_rule(&self, rule: &Rule) -> Decision {
        let (by, who) = match rule.origin {
            RuleOrigin::Policy => (Decider::Policy, "the administrator's policy"),
            _ => (Decider::Rule, "a rule"),
        };
        let (does, remedy) = match (rule.verdict, &rule.origin) {
            (Verdict::Allow, _) => ("allows", None),
            (Verdict::Ask, _) => ("asks about", None),
            (Verdict::Deny, RuleOrigin::Policy) => {
                let policy = self.policies.iter().find(|policy| policy.rules.iter().any(|own| std::ptr::eq(own, rule)));
                ("denies", policy.and_then(|policy| policy.message.clone()))
            }
            (Verdict::Deny, RuleOrigin::Answer(_)) => {
                ("denies", Some("if it was saved, `reeve policy remove` takes it back".into()))
            }
            (Verdict::Deny, _) => ("denies", Some("take that rule away".into())),
        };
        Decision {
            verdict: rule.verdict,
            by,
            reason: format!("{who} {does} {}", rule.capability),
            source: Some(rule.source.clone()),
            remedy,
        }
    }

    fn check_holder(&self, holder: &Holder, request: Request<'_>) -> Option<Decision> {
        if let Request::Tool(name) = request {
            let is_it = |tool: &String| tool.strip_suffix('*').map_or(tool == name, |stem| name.starts_with(stem));
            if self.tools.as_ref().is_some_and(|tools| !tools.iter().any(is_it)) {
                return Some(
                    Decision::deny(Decider::Rule, "it is not among this run's tools").with_remedy("add it to --tools"),
                );
            }
            if self.disabled.iter().any(is_it) {
                return Some(
                    Decision::deny(Decider::Rule, "the user has turned it off")
                        .with_remedy("take it out of tools.disabled"),
                );
            }
            return (!holder.grant.is_enabled).then(|| not_granted(holder, None));
        }
        // It is the user who names a private host, for a tool that may reach any host.
        let if_public = |held: &[Capability]| match request {
            Request::Connect { .. } => held.contains(&Capability::ANY_PUBLIC),
            Request::Other(wanted) => wanted.anywhere().is_some_and(|any| self.covers(held, Request::Other(&any))),
            _ => false,
        };
        let is_named = || !matches!(request, Request::Other(wanted) if !self.is_named_by_rule(holder, wanted));
        let covers = |held: &[Capability]| self.covers(held, request) || (if_public(held) && is_named());
        if !covers(&holder.needs) {
            return Some(match request {
                Request::Other(wanted) if if_public(&holder.needs) => unnamed_private(wanted),
                _ => Decision::deny(Decider::Manifest, "this tool's manifest does not ask for that"),
            });
        }
        // To narrow what a tool runs in the sandbox is to narrow what it runs outside.
        if let Request::Unsandboxed(script) = request
            && let Some(refusal) = self.check_holder(holder, Request::Command { script, can_act: true })
            && refusal.by == Decider::Grant
        {
            return Some(refusal);
        }
        let is_excepted = holder.grant.except.iter().any(|taken| self.touches(taken, request) != Match::No);
        (is_excepted || !holder.grant.is_enabled || !covers(&holder.grant.capabilities)).then(|| {
            let narrowest = self.narrowest(request, &holder.grant.capabilities).and_then(|mut all| all.pop());
            not_granted(holder, narrowest.as_ref().filter(|_| !is_excepted))
        })
    }

    pub(super) fn check_ceiling(&self, policy: &Policy, request: Request<'_>) -> Option<Decision> {
        let ceiling = policy.ceiling.as_ref().filter(|ceiling| !self.covers(*ceiling, request))?;
        let is_alike = |capability: &&Capability| match (request, capability) {
            (Request::File(access, _), _) => capability.scope(access).is_some(),
            (Request::Other(wanted), _) => capability.is_same_kind(wanted),
            (Request::Enter(_), Capability::Read(_))
            | (Request::Command { .. }, Capability::Run(_))
            | (Request::Connect { .. }, Capability::Net(_))
            | (Request::Tool(_), Capability::Tool(_)) => true,
            _ => false,
        };
        let alike: Vec<String> =
            ceiling.iter().filter(is_alike).take(LISTED_ENTRIES).map(ToString::to_string).collect();
        let reason = match request {
            // A ceiling that names no tool bounds what tools do, and not which there are.
            Request::Tool(_) if alike.is_empty() => return None,
            _ if alike.is_empty() => "the administrator's policy allows nothing of that kind".into(),
            Request::Command { .. } => {
                format!(
                    "the administrator's policy allows only {}, in every part of a command and with no redirection",
                    alike.join(", ")
                )
            }
            _ => format!("the administrator's policy allows only {}", alike.join(", ")),
        };
        Some(Decision::of_policy(policy, reason))
    }

    /// What the mode and the allow rules say.
    fn approval(&self, holder: &Holder, request: Request<'_>) -> Decision {
        // The first mode that lets it go ahead unasked.
        let needed = match request {
            Request::Connect { endpoint, can_act } => return self.connection_approval(holder, endpoint, can_act),
            Request::File(Access::Read, _)
            | Request::Enter(_)
            | Request::Tool(_)
            | Request::Command { can_act: false, .. } => Mode::ReadOnly,
            Request::File(Access::Write, path) if self.folder_of(path).is_some() => Mode::Auto,
            Request::Command { .. } | Request::Other(Capability::Use(Feature::MemoryWrite | Feature::Messages)) => {
                Mode::Auto
            }
            Request::File(Access::Write, _) | Request::Unsandboxed(_) | Request::Other(Capability::Net(_)) => {
                Mode::Allow
            }
            Request::Other(_) => Mode::ReadOnly,
        };
        if self.mode >= needed {
            return self.mode_allows();
        }
        let is_leaving = matches!(request, Request::Unsandboxed(_));
        match self.allowing_rule(holder, request) {
            Some(rule) => self.of_rule(rule),
            None if self.mode == Mode::ReadOnly && is_leaving => {
                Decision::deny(Decider::Mode, "this run is read-only, and only the sandbox can keep a command so")
                    .with_remedy("run again with --allow 'unsandboxed:COMMAND'")
            }
            None if self.mode == Mode::ReadOnly => match request {
                Request::Other(wanted @ Capability::Net(_)) => no_network(wanted),
                _ => read_only(),
            },
            None if is_leaving => Decision::new(Verdict::Ask, Decider::Mode, "no sandbox would confine it"),
            None => Decision::new(Verdict::Ask, Decider::Mode, format!("the mode `{}` asks first", self.mode)),
        }
    }

    /// On the sessions of other workspaces, for a tool that may use `history`.
    pub fn decide_other_history(&self, holder: &Holder) -> Decision {
        match self.allowing_rule(holder, Request::Other(&Capability::Use(Feature::History))) {
            _ if self.mode == Mode::Allow => self.mode_allows(),
            Some(rule) => self.of_rule(rule),
            None => Decision::new(Verdict::Ask, Decider::Mode, "it reads the sessions of other workspaces"),
        }
    }

    pub(super) fn mode_allows(&self) -> Decision {
        Decision::new(Verdict::Allow, Decider::Mode, format!("the mode `{}` lets it go ahead", self.mode))
    }

    /// A rule among those that together allow the request. Allowing a tool allows what it does,
    /// short of leaving the sandbox.
    pub(super) fn allowing_rule<'a>(&'a self, holder: &'a Holder, request: Request<'_>) -> Option<&'a Rule> {
        let allows_tool = |rule: &&Rule| self.covers([&rule.capability], Request::Tool(&holder.tool));
        let for_tool = self
            .allowances(holder)
            .find(allows_tool)
            .filter(|_| !matches!(request, Request::Unsandboxed(_) | Request::Connect { .. }));
        for_tool.or_else(|| {
            self.covers(self.allowances(holder).map(|rule| &rule.capability), request).then_some(())?;
            let alone = self.allowances(holder).find(|rule| self.covers([&rule.capability], request));
            alone.or_else(|| self.allowances(holder).find(|rule| self.touches(&rule.capability, request) == Match::Yes))
        })
    }

    /// The rules that "always" would add for this request, if any could cover it.
    pub fn suggest(&self, holder: &Holder, request: Request<'_>) -> Option<Vec<Capability>> {
        self.narrowest(request, self.rules_for(holder, Verdict::Allow).map(|rule| &rule.capability))
    }

    fn narrowest<'a>(
        &self,
        request: Request<'_>,
        held: impl IntoIterator<Item = &'a Capability>,
    ) -> Option<Vec<Capability>> {
        let exactly = |path: &Path| Scope::exactly(&self.display(path));
        Some(match request {
            Request::File(Access::Read, path) => vec![Capability::Read(exactly(path)?)],
            Request::File(Access::Write, path) => vec![Capability::Write(exactly(path)?)],
            Request::Command { script, .. } => {
                script.rules_beyond(&prefixes(held.into_iter(), request), Capability::Run)?
            }
            Request::Unsandboxed(script) => {
                script.rules_beyond(&prefixes(held.into_iter(), request), Capability::Unsandboxed)?
            }
            Request::Connect { endpoint, .. } => vec![endpoint.capability().clone()],
            Request::Other(capability) => vec![capability.whole_origin()],
            Request::Tool(name) => vec![format!("tool:{name}").parse().ok()?],
            Request::Enter(_) => return None,
        })
    }
}
