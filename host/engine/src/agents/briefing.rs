//! What a model is told of being a sub-agent, or of the roles that it can give one.

use reeve_config::Config;
use reeve_types::{AgentKind, Section, Segment};

use crate::Session;
use crate::toolbox::{Role, Toolbox};

const PROMPT: &str = "You are a sub-agent. Your messages come from another agent, which works for the user, and it gets \
    nothing but your final answer. So make that a complete report: findings with path:line, what you changed, and what \
    is left. Do the task yourself, and do not go beyond it.";
/// The sections that hold nothing read from a file.
const BARE: [&str; 3] = ["environment", "authority", "tools"];

pub fn roles(config: &Config, toolbox: &Toolbox) -> Option<Section> {
    let roles = &config.agents().roles;
    let tool = &toolbox.with_role(Role::Agent).filter(|_| !roles.is_empty())?.spec.name;
    let lines: String = roles.iter().map(|(name, role)| format!("{name}: {}\n", role.description)).collect();
    let text = format!("<roles>\nRoles that you can give a sub-agent, with `{tool}`:\n{lines}</roles>");
    Some(Section::new("agent_roles", text))
}

impl Session {
    /// With what the host reads for a model unasked.
    pub(crate) fn may_be_briefed(&self) -> bool {
        self.delegation.as_ref().is_none_or(|delegation| delegation.may_be_briefed)
    }

    pub(crate) fn brief_on_agents(&self, segment: &mut Segment) {
        let roles = &self.engine.config.agents().roles;
        segment.context.extend(self::roles(&self.engine.config, &self.toolbox));
        let Some(delegation) = &self.delegation else { return };
        let limit = match delegation.commission.kind {
            AgentKind::Worker => " Others may be changing other files as you work.",
            _ => " Whatever you are told of the session's access, you cannot change files.",
        };
        let role = delegation.commission.role.as_ref().map(|name| match roles.get(name) {
            Some(role) => format!("\nYour role: {name}.\n{}", role.instructions.trim()),
            None => format!("\nYour role: {name}"),
        });
        segment.system.push(Section::new("agent", format!("{PROMPT}{limit}{}", role.unwrap_or_default())));
        if !self.may_be_briefed() {
            segment.context.retain(|section| BARE.contains(&&*section.name));
        }
    }
}
