//! What MCP servers and hook commands have in common.

use std::path::PathBuf;

use reeve_policy::Capability;

/// Where a program starts.
#[derive(Clone)]
pub enum ProgramFolder {
    Workspace,
    Given(PathBuf),
    /// This one, which is made for it. In the sandbox it is the workspace, as what is there can then do little.
    Own(PathBuf),
}

pub(crate) fn capabilities(written: &[String]) -> Result<Vec<Capability>, String> {
    let parse = |text: &String| Capability::parse_for_program(text, crate::user_home().as_deref());
    written.iter().map(parse).collect()
}
