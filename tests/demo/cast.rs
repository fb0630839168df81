//! The README's picture: the demo's task in the real chat, at the moment when the edit waits for approval.

use std::path::Path;

use anyhow::{Context, Result};
use emulator::Terminal;
use scripted_model::Server;

use crate::{TASK, in_project, script};

const ASKING: &str = "A letter, or";

pub fn record(reeve: &Path, project: &Path) -> Result<String> {
    let (server, home) = (Server::playing(script()), project.parent().context("no folder")?);
    let mut command = in_project(reeve, project);
    for (variable, usual) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        command.env(
            variable,
            std::env::var_os(variable).map_or(std::env::home_dir().context("no home")?.join(usual), Into::into),
        );
    }
    command.env("HOME", home).env("PATH", std::env::var_os("PATH").unwrap_or_default());
    command.args(["-m", "demo/scripted", "--allow", "run:cargo test", "-c", "chat.theme=dark", "-c"]);
    command.arg(format!("providers.demo={{base_url='{}',models.scripted.context_window=10000}}", server.base_url()));

    let mut chat = Terminal::start(&command, 100, 56);
    chat.wait_for("▌");
    chat.keys(&format!("{TASK}\r")).wait_for(ASKING);
    let picture = chat.picture(false);
    chat.keys("y").wait_for("treated every century");
    Ok(picture)
}
