//! `file_remove`.

use file_common::names;
use reeve_plugin::files::{Action, ErrorKind, Expect};
use reeve_plugin::{Arguments, Error, Output, Result};

#[derive(Arguments)]
pub struct Remove {
    #[argument(alias = "path")]
    file_path: String,
}

pub fn file_remove(Remove { file_path }: Remove) -> Result<Output> {
    match crate::apply(&file_path, Expect::Anything, Action::Remove) {
        Ok(()) => Ok(Output::new(format!("Removed {file_path}"), format!("Removed {file_path}."))),
        Err(error) if error.kind == ErrorKind::WrongKind => {
            Err(Error::new(format!("{} To delete it, use shell_exec.", error.message)))
        }
        // A look-alike is only suggested: a guess must not delete anything.
        Err(error) => Err(names::with_suggestion(&file_path, error)),
    }
}
