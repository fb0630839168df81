//! `reeve skills`.

use reeve_engine::admin::{ListedSkill, SkillStatus, Skills};
use reeve_types::text::one_line;

use crate::exit::{Exit, Fatal, after_printing, print, print_json};
use crate::flags::Sources;
use crate::output;
use crate::spinner::with_spinner;

const DESCRIPTION_CHARACTERS: usize = 100;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the skills of this workspace, with those that are shadowed or broken
    List {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        sources: Sources,
    },
    /// Say what is wrong with skills, and exit with 1 if one cannot be loaded
    Check {
        /// A skill, or a folder of skills [default: all of this workspace]
        #[arg(value_name = "NAME|PATH")]
        subject: Option<String>,
        /// Print a JSON array
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        sources: Sources,
    },
    /// Copy a skill into your home
    Install {
        /// A skill's folder, a SKILL.md by its path or URL, or a built-in skill to edit
        #[arg(value_name = "DIR|FILE|URL|NAME")]
        source: String,
        /// Put it in the workspace's .agents/skills instead
        #[arg(long)]
        project: bool,
        /// Replace a skill of that name, with any edits
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        sources: Sources,
    },
    /// Delete a skill from your home
    Remove {
        name: String,
        /// Delete it from the workspace instead
        #[arg(long)]
        project: bool,
        #[command(flatten)]
        sources: Sources,
    },
}

pub fn run(command: &Command) -> Result<Exit, Fatal> {
    use Command::{Check, Install, List, Remove};
    let (List { sources, .. } | Check { sources, .. } | Install { sources, .. } | Remove { sources, .. }) = command;
    let config = sources.load(None)?;
    let skills = Skills::open(&config)?;
    match command {
        List { json: true, .. } => print_json(&skills.list()),
        List { .. } => print(&output::table(skills.list().iter().map(row))),
        Check { subject, json, .. } => check(&skills.check(subject.as_deref())?, *json),
        Install { source, project, force, .. } => {
            let installed = with_spinner("Installing", || skills.install(source, *project, *force))?;
            installed.warnings.iter().for_each(|warning| output::warning(&output::one_line(warning)));
            print(&format!("Installed {} in {}.", installed.name, installed.folder.display()))
        }
        Remove { name, project, .. } => print(&format!("Removed {}.", skills.remove(name, *project)?.display())),
    }
}

fn row(skill: &ListedSkill) -> [String; 3] {
    let about = one_line(&skill.description, DESCRIPTION_CHARACTERS);
    let problem = skill.problem.as_deref().unwrap_or_default();
    let about = match skill.status {
        SkillStatus::Available => about,
        SkillStatus::Manual => format!("(only by ${}) {about}", skill.name),
        SkillStatus::AlwaysLoaded => format!("(always loaded) {about}"),
        SkillStatus::Shadowed => format!("(shadowed) {problem}"),
        SkillStatus::Denied => format!("(off) {problem}"),
        SkillStatus::Broken => format!("(broken) {}: {problem}", skill.place),
    };
    [&*skill.name, skill.origin, &about].map(output::one_line)
}

fn check(skills: &[ListedSkill], json: bool) -> Result<Exit, Fatal> {
    let broken = skills.iter().filter(|skill| skill.status == SkillStatus::Broken).count();
    let mut text = String::new();
    for skill in skills {
        let findings: Vec<&String> = skill.problem.iter().chain(&skill.notes).collect();
        let verdict = match skill.status {
            SkillStatus::Broken => "BROKEN",
            _ if findings.is_empty() => "ok",
            _ => "note",
        };
        text += &format!("{verdict:6} {}\n", output::one_line(&format!("{} ({})", skill.name, skill.place)));
        text.extend(findings.iter().map(|finding| format!("         {}\n", output::one_line(finding))));
    }
    text += &format!("{} checked, {broken} broken", skills.len());
    after_printing(if json { output::json(&skills) } else { output::text(&text) })?;
    Ok(if broken == 0 { Exit::Done } else { Exit::Failed })
}
