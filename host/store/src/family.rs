//! A session together with its sub-agents, which are measured, kept and deleted as one.

use jiff::Timestamp;
use reeve_types::SessionId;
use rusqlite::{Connection, Row, Transaction, TransactionBehavior};
use serde::Serialize;

use crate::upkeep::count;
use crate::{Result, Store, StoreError, index};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Family {
    pub id: String,
    pub title: String,
    pub workspace: String,
    pub origin: String,
    /// When a turn of any of them last began or ended.
    pub updated: Timestamp,
    /// Any of them is.
    pub pinned: bool,
    pub agents: usize,
    /// Of the entries and blobs.
    pub bytes: u64,
    #[serde(skip)]
    members: Vec<SessionId>,
}

impl Store {
    /// The least recently used first.
    pub fn families(&self) -> Result<Vec<Family>> {
        let heads = "agent_of IS NULL OR agent_of NOT IN (SELECT id FROM sessions)";
        select(&self.connection(), heads, &[])
    }

    /// Whether a Reeve has one of them, or died in a change that only their snapshots can roll back.
    pub fn is_busy(&self, family: &Family) -> bool {
        family.members.iter().any(|id| self.is_in_use(id) || self.has_change_mark(id))
    }

    /// Deletes, in one transaction, those that are still idle and as they were listed. Gives those.
    pub fn delete_families(&self, families: &[Family]) -> Result<Vec<Family>> {
        let mut taken = Vec::new();
        for family in families.iter().filter(|family| !self.is_busy(family)) {
            // A sub-agent runs only while its parent is held.
            match family.id.parse().ok().map(|id| self.log(id)).transpose() {
                Ok(log) => taken.push((family, log)),
                Err(StoreError::InUse(_)) => {}
                Err(error) => return Err(error),
            }
        }
        let mut connection = self.connection();
        let transaction = begin_erasing(&mut connection)?;
        let mut deleted = Vec::new();
        for &(family, _) in &taken {
            deleted.extend(select(&transaction, "id = ?1", &[&family.id])?.pop().filter(|now| now == family));
        }
        let members = deleted.iter().flat_map(|family| &family.members);
        erase(transaction, &Vec::from_iter(members.map(SessionId::to_string))).map(|()| deleted)
    }
}

/// What is deleted in it is overwritten.
pub(crate) fn begin_erasing(connection: &mut Connection) -> Result<Transaction<'_>> {
    connection.execute_batch("PRAGMA secure_delete = ON")?;
    Ok(connection.transaction_with_behavior(TransactionBehavior::Immediate)?)
}

/// Removes the sessions with their words and their unread messages, and commits.
pub(crate) fn erase(transaction: Transaction<'_>, ids: &[String]) -> Result<()> {
    index::remove(&transaction, ids)?;
    for id in ids {
        transaction.execute("DELETE FROM sessions WHERE id = ?1", [id])?;
        transaction.execute("DELETE FROM inbox WHERE recipient = ?1", [id])?;
    }
    Ok(transaction.commit()?)
}

fn select(connection: &Connection, heads: &'static str, values: &[&dyn rusqlite::ToSql]) -> Result<Vec<Family>> {
    let mut select = connection.prepare_cached(&format!(
        "WITH RECURSIVE members (head, key, id, updated_ms, is_pinned) AS (
             SELECT key, key, id, updated_ms, is_pinned FROM sessions WHERE {heads}
             UNION SELECT head, agent.key, agent.id, agent.updated_ms, agent.is_pinned
                   FROM members JOIN sessions AS agent ON agent.agent_of = members.id
         )
         SELECT sessions.id, title, workspace, front_end, max(members.updated_ms) AS used, max(members.is_pinned),
                sum((SELECT coalesce(sum(octet_length(json)), 0) FROM entries WHERE session = members.key)
                    + (SELECT coalesce(sum(length(bytes)), 0) FROM blobs WHERE session = members.key)),
                group_concat(members.id, ' ' ORDER BY members.key)
         FROM members JOIN sessions ON sessions.key = head GROUP BY head ORDER BY used, head"
    ))?;
    Ok(select.query_map(values, family)?.collect::<rusqlite::Result<_>>()?)
}

fn family(row: &Row<'_>) -> rusqlite::Result<Family> {
    let members: Vec<SessionId> = row.get::<_, String>(7)?.split(' ').flat_map(str::parse).collect();
    Ok(Family {
        id: row.get(0)?,
        title: row.get(1)?,
        workspace: row.get(2)?,
        origin: row.get(3)?,
        updated: Timestamp::from_millisecond(row.get(4)?).unwrap_or_default(),
        pinned: row.get(5)?,
        agents: members.len().saturating_sub(1),
        bytes: count(row, 6)?,
        members,
    })
}
