//! `ask_user`.

use reeve_plugin::ask::{self, Answer, Question};
use reeve_plugin::{Arguments, Error, Output, Result};

#[derive(Arguments)]
struct Ask {
    questions: Vec<Asked>,
}

#[derive(Arguments)]
struct Asked {
    #[argument(alias = "text")]
    question: String,
    /// Up to eight short answers, the one you advise first.
    #[argument(alias = "choices")]
    options: Option<Vec<String>>,
    /// Whether several may be chosen.
    multiple: Option<bool>,
}

fn ask_user(Ask { questions }: Ask) -> Result<Output> {
    let question = |Asked { question, options, multiple }| Question {
        multiple: multiple == Some(true),
        ..Question::new(question, options.unwrap_or_default())
    };
    let questions: Vec<Question> = questions.into_iter().map(question).collect();
    let answers = ask::questions(&questions).map_err(Error::new)?;
    let pair = |(asked, Answer { chosen, words, .. }): (&Question, Answer)| {
        format!("Q: {}\nA: {}\n", asked.text, Vec::from_iter(chosen.into_iter().chain(words)).join("; "))
    };
    let pairs = questions.iter().zip(answers).map(pair);
    Ok(Output::new("Asked the user", pairs.collect::<String>()))
}

reeve_plugin::export_tools!(ask_user);
