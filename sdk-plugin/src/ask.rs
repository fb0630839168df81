//! Questions for the user, with the `ask` capability.
//!
//! ```no_run
//! use reeve_plugin::ask::{self, FolderRequest, Question};
//!
//! let is_added = ask::add_folder(&FolderRequest::new("../shared", "to read the schema")).is_ok();
//! let answers = ask::questions(&[Question::new("Which branch?", ["main", "next"])]);
//! ```

pub use crate::bindings::tool::reeve::plugin::ask::{
    Access, Answer, Choice, Duration, FolderRequest, Question, add_folder, questions,
};

impl FolderRequest {
    /// To read the folder until the turn ends.
    pub fn new(path: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { path: path.into(), access: Access::Read, duration: Duration::Turn, reason: reason.into(), extra: None }
    }
}

impl Question {
    /// With one of these labels to choose, if there are any.
    pub fn new(text: impl Into<String>, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let choice = |label: String| Choice { label, description: String::new(), extra: None };
        let choices = labels.into_iter().map(Into::into).map(choice).collect();
        Self { text: text.into(), choices, multiple: false, extra: None }
    }
}
