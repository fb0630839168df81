//! `reeve:plugin/skills`.

use reeve_types::{LoadedSkill, SkillSummary};

use super::{Answer, answer};
use crate::State;
use crate::bindings::reeve::plugin::skills::{Host, Skill, Summary};

impl Host for State {
    async fn list(&mut self) -> Answer<Vec<Summary>> {
        let summary =
            |SkillSummary { name, description, triggers }| Summary { name, description, triggers, extra: None };
        let all = self.pass()?.list_skills().await;
        answer(all.map(|all| all.into_iter().map(summary).collect()))
    }

    async fn load(&mut self, name: String) -> Answer<Skill> {
        let skill = |LoadedSkill { instructions, folder, files }| Skill { instructions, folder, files, extra: None };
        answer(self.pass()?.load_skill(&name).await.map(skill))
    }

    async fn read(&mut self, name: String, path: String) -> Answer<Vec<u8>> {
        answer(self.pass()?.read_skill_file(&name, &path).await)
    }
}
