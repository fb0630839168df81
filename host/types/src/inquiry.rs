//! A tool's own questions for the user. No answer to one allows anything.

use crate::BoxFuture;

/// Puts tools' questions to the user.
pub trait Inquirer: Send + Sync {
    /// A response for each query, or `None` if the user would rather not say. The future is
    /// dropped if the turn is stopped first.
    fn inquire(&self, inquiry: Inquiry) -> BoxFuture<'_, Option<Vec<Response>>>;
}

/// What one call wants to know. All of its text comes from a model or a plugin.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Inquiry {
    /// The plugin that asks.
    pub plugin: String,
    /// At least one.
    pub queries: Vec<Query>,
}

/// One question. The user can always answer in their own words.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Query {
    /// The question.
    pub text: String,
    /// Answers to choose from, if any.
    pub choices: Vec<Choice>,
    /// Whether several may be chosen.
    pub takes_several: bool,
}

/// An answer on offer.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Choice {
    /// What the tool gets back.
    pub label: String,
    /// What it means. It may be empty.
    pub description: String,
}

/// What the user says to one query.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Response {
    /// Labels of its choices.
    pub chosen: Vec<String>,
    /// The user's own words, if any.
    pub words: Option<String>,
}
