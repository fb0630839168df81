//! What a tool can have done with its sub-agents.

use std::sync::Arc;
use std::time::Duration;

use reeve_gate::{AgentNews, Assignment, Crew, lock};
use reeve_policy::Holder;
use reeve_types::{Agent, AgentStatus, BoxFuture, Commission, Entry, Event, Report, Reporter, text};
use tracing::Instrument;

use super::child::Plan;
use super::{Member, Team};
use crate::sessions::{TITLE_CHARACTERS, new_id};
use crate::{Steering, Turn};

/// Each holds a session open, although it only waits for a seat.
const MAX_RUNNING: usize = 32;

fn owner(caller: &Holder) -> String {
    format!("{}/{}", caller.plugin.name, caller.tool)
}

fn own<'a>(members: &'a mut [Member], caller: &Holder, number: u32) -> Result<&'a mut Member, String> {
    let is_it = |member: &&mut Member| member.agent.number == number && member.owner == owner(caller);
    members.iter_mut().find(is_it).ok_or_else(|| format!("There is no agent {number}. List those that there are."))
}

impl Crew for Team {
    fn start(self: Arc<Self>, caller: &Holder, assignment: Assignment) -> Result<u32, String> {
        let Assignment { kind, prompt, title, role, model } = assignment;
        let mut members = self.members()?;
        self.check_room(&members)?;
        let number = members.iter().map(|member| member.agent.number).max().unwrap_or(0) + 1;
        let path = self.parent.gate.agent().map_or(number.to_string(), |above| format!("{}.{number}", above.path));
        let commission =
            Commission { parent: self.parent.gate.session().clone(), number, path, kind, owner: owner(caller), role };
        let title =
            text::one_line(&self.parent.wire.keyring.redact(title.as_ref().unwrap_or(&prompt)), TITLE_CHARACTERS);
        let agent = Agent::new(&commission, new_id(), title, AgentStatus::Running);
        let plan = Plan { agent: agent.clone(), commission, model, is_new: true };
        let (steering, stop, doing) = Default::default();
        let mut member =
            Member { agent, owner: owner(caller), steering, stop, doing, report: None, has_reported: false };
        self.set_to_work(&mut member, caller, plan, prompt)?;
        members.push(member);
        Ok(number)
    }

    fn send(self: Arc<Self>, caller: &Holder, number: u32, text: String) -> Result<(), String> {
        let mut members = self.members()?;
        let (room, member) = (self.check_room(&members), own(&mut members, caller, number)?);
        match (member.is_running(), member.stop.is_cancelled()) {
            (true, false) => {
                member.steering.push(Turn::new(text));
                return Ok(());
            }
            (true, true) => {
                return Err(format!("Agent {number} is being stopped. Wait for that, and send this again."));
            }
            (false, _) if !member.has_reported => {
                return Err(format!(
                    "Agent {number} has ended. Wait for it, which gives you its report, and then send this."
                ));
            }
            (false, _) => room?,
        }
        let commission = self.parent.engine.store.commission(&member.agent.session);
        let commission = commission.map_err(|error| format!("Agent {number} cannot be read: {error}."))?;
        let mut plan = Plan { agent: member.agent.clone(), commission, model: None, is_new: false };
        plan.agent.status = AgentStatus::Running;
        self.set_to_work(member, caller, plan, text)
    }

    fn interrupt(&self, caller: &Holder, number: u32) -> Result<(), String> {
        own(&mut self.members()?, caller, number).map(|member| member.stop.cancel())
    }

    fn list(&self, caller: &Holder) -> Result<Vec<Agent>, String> {
        let members = self.members()?;
        Ok(members.iter().filter(|member| member.owner == owner(caller)).map(|member| member.agent.clone()).collect())
    }

    fn wait<'a>(
        &'a self,
        caller: &'a Holder,
        numbers: &'a [u32],
        most: Option<Duration>,
        reporter: &'a Reporter,
    ) -> BoxFuture<'a, Result<Vec<AgentNews>, String>> {
        Box::pin(async move {
            let (mut changes, numbers) = (self.changes(), self.awaited(caller, numbers)?);
            let is_awaited = |member: &Member| numbers.contains(&member.agent.number);
            let progress = || {
                let members = lock(&self.members);
                let doing = |member: &Member| {
                    member.is_running().then(|| format!("agent {}: {}", member.agent.number, member.doing))
                };
                members
                    .iter()
                    .filter(|member| is_awaited(member))
                    .map(doing)
                    .collect::<Option<Vec<_>>>()
                    .filter(|all| !all.is_empty())
            };
            let one_ends = async {
                while let Some(doing) = progress() {
                    self.leave_seat();
                    reporter(Report::Progress(doing.join("; "), None));
                    let _ = changes.changed().await;
                }
            };
            let _ = tokio::time::timeout(most.unwrap_or(Duration::MAX), one_ends).await;
            let mut members = lock(&self.members);
            Ok(members.iter_mut().filter(|member| is_awaited(member)).map(|member| self.news_of(member)).collect())
        })
    }
}

impl Team {
    fn check_room(&self, members: &[Member]) -> Result<(), String> {
        if members.iter().filter(|member| member.is_running()).count() >= MAX_RUNNING {
            return Err(format!("{MAX_RUNNING} sub-agents are running. Wait for one to end."));
        }
        self.parent.budget.limit_reached().map_or(Ok(()), |_| Err("The budget is used up.".into()))
    }

    fn awaited(&self, caller: &Holder, numbers: &[u32]) -> Result<Vec<u32>, String> {
        let mut members = self.members()?;
        if numbers.is_empty() {
            let due = members.iter().filter(|member| member.owner == owner(caller) && !member.has_reported);
            return Ok(due.map(|member| member.agent.number).collect());
        }
        numbers.iter().map(|number| own(&mut members, caller, *number).map(|_| *number)).collect()
    }

    fn news_of(&self, member: &mut Member) -> AgentNews {
        member.has_reported |= !member.is_running();
        // A report of an earlier turn has been through that turn's hooks, and the stored answer has not.
        let earlier =
            || (!member.is_running()).then(|| "[It ended in an earlier turn. To hear more, send to it.]".into());
        AgentNews { agent: member.agent.clone(), report: member.report.clone().or_else(earlier) }
    }

    fn set_to_work(
        self: &Arc<Self>,
        member: &mut Member,
        caller: &Holder,
        plan: Plan,
        prompt: String,
    ) -> Result<(), String> {
        let (agent, steering, stop) = (plan.agent.clone(), Steering::default(), self.parent.stop.child_token());
        let mut turn = self.parent.turn(prompt, &steering);
        let session = self.parent.open(plan, caller, &turn, self.seats.clone());
        let mut session = session.map_err(|error| format!("The sub-agent cannot start: {error}."))?;
        (member.agent, member.steering, member.stop) = (agent.clone(), steering.clone(), stop.clone());
        (member.doing, member.report, member.has_reported) = ("waiting for a seat".into(), None, false);
        self.pass_up(Event::Agent(agent.clone()));

        let (team, number) = (self.clone(), agent.number);
        let work = async move {
            let mut reports = Vec::new();
            loop {
                let (status, report) = team.work(&mut session, &agent, turn, &stop).await;
                reports.push(report);
                // Under this lock no message can slip in between the last look and the end.
                let members = lock(&team.members);
                let late: Vec<String> = steering.take().into_iter().map(|message| message.prompt).collect();
                if late.is_empty() || status != AgentStatus::Done {
                    let unread = || format!("[It ended before it read {} of your messages.]", late.len());
                    reports.extend((!late.is_empty()).then(unread));
                    drop(session);
                    return team.conclude(members, number, status, reports.join("\n\n"));
                }
                turn = team.parent.turn(late.join("\n\n"), &steering);
            }
        };
        let (work, team) = (tokio::spawn(work.in_current_span()), self.clone());
        tokio::spawn(async move {
            if work.await.is_err() {
                team.conclude(lock(&team.members), number, AgentStatus::Failed, "[It failed inside Reeve.]".into());
            }
        });
        Ok(())
    }

    fn conclude(
        &self,
        mut members: std::sync::MutexGuard<'_, Vec<Member>>,
        number: u32,
        status: AgentStatus,
        report: String,
    ) {
        if let Some(member) = members.iter_mut().find(|member| member.agent.number == number) {
            (member.agent.status, member.report) = (status, Some(report));
            self.pass_up(Event::Agent(member.agent.clone()));
        }
    }

    pub(super) fn note_doing(&self, number: u32, doing: String) {
        lock(&self.members)
            .iter_mut()
            .filter(|member| member.agent.number == number)
            .for_each(|member| member.doing.clone_from(&doing));
        self.changes.send_replace(());
    }

    pub(super) fn note_spent(&self, spent: Entry, changed_files: Vec<String>) {
        let mut tidings = lock(&self.tidings);
        tidings.spent.push(spent);
        tidings.changed_files.extend(changed_files);
    }
}
