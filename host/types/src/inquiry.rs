//! A tool's own questions for the user. No answer to one allows anything.

use crate::BoxFuture;

/// Puts tools' questions to the user.
pub trait Inquirer: Send + Sync {
    /// For each query, the labels that were chosen or the user's own words. `None` if the user
    /// would rather not say. The future is dropped if the turn is stopped first.
    fn inquire(&self, inquiry: Inquiry) -> BoxFuture<'_, Option<Vec<Vec<String>>>>;
}

/// What one call wants to know. All of its text comes from a model or a plugin.
#[derive(Clone, Debug)]
pub struct Inquiry {
    /// The plugin that asks.
    pub plugin: String,
    /// At least one.
    pub queries: Vec<Query>,
}

/// One question. The user can always answer in their own words.
#[derive(Clone, Debug)]
pub struct Query {
    /// The question.
    pub text: String,
    /// Answers to choose from, if any.
    pub choices: Vec<Choice>,
    /// Whether several may be chosen.
    pub takes_several: bool,
}

/// An answer on offer.
#[derive(Clone, Debug)]
pub struct Choice {
    /// What the tool gets back.
    pub label: String,
    /// What it means. It may be empty.
    pub description: String,
}
