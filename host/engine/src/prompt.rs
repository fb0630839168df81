//! What a turn is asked to do.

use std::time::Duration;

use reeve_types::{Content, WorkMode};
use serde_json::Value;

use crate::picture::Picture;
use crate::{Error, OutputSchema, Steering};

/// One prompt, and the limits on the work that it starts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Turn {
    /// What the user asks.
    pub prompt: String,
    /// Sent after the prompt.
    pub attachments: Vec<Attachment>,
    /// The most requests to make of the model. 0 is no limit.
    pub max_steps: u32,
    /// The longest that the turn may take.
    pub timeout: Option<Duration>,
    /// No request is made once this many tokens have been read and written.
    pub max_tokens: Option<u64>,
    /// The same, in US dollars. Every model must then have a price.
    pub max_cost: Option<f64>,
    /// Makes the status [`Status::Denied`](crate::Status::Denied) if any effect was refused.
    pub fail_on_denied: bool,
    /// Nobody will follow the turn up. Nudge rules then send the model back rather than warn, and
    /// tasks end with the turn.
    pub is_unattended: bool,
    /// Every change is refused in this turn, whatever the session may do.
    pub is_read_only: bool,
    /// The mode of the session from this turn on.
    pub mode: Option<WorkMode>,
    /// A command that must succeed before the turn is done.
    pub verify: Option<Verify>,
    /// What the answer must satisfy.
    pub output_schema: Option<OutputSchema>,
    /// Keep a clone, to add messages while the turn runs.
    pub steering: Steering,
}

/// A check of the work. It runs in the sandbox, without approval and within policy.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verify {
    /// For the shell.
    pub command: String,
    /// How often a failure sends the model back.
    pub rounds: u32,
    /// For each run of it.
    pub timeout: Duration,
}

impl Verify {
    /// With two rounds, and ten minutes.
    pub fn new(command: impl Into<String>) -> Self {
        Self { command: command.into(), rounds: 2, timeout: Duration::from_secs(600) }
    }
}

/// Text or an image that comes with a prompt.
#[derive(Clone, Debug)]
pub struct Attachment {
    name: String,
    text: String,
    picture: Option<Picture>,
}

impl Attachment {
    /// `name` tells the model where the text is from.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), picture: None }
    }

    /// What it was made with.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A PNG, JPEG, GIF or WebP file, which is scaled if it is large.
    pub fn image(name: impl Into<String>, file: Vec<u8>) -> Result<Self, Error> {
        let name = name.into();
        let picture =
            Picture::new(file).map_err(|problem| Error::Setup(format!("{name} cannot be sent: {problem}")))?;
        Ok(Self { name, text: picture.note(), picture: Some(picture) })
    }
}

impl Turn {
    /// What [`Turn::max_steps`] starts as.
    pub const DEFAULT_MAX_STEPS: u32 = 240;

    /// A turn with no attachments, and no limit but on its steps.
    pub fn new(prompt: impl Into<String>) -> Self {
        Self {
            prompt: prompt.into(),
            attachments: Vec::new(),
            max_steps: Self::DEFAULT_MAX_STEPS,
            timeout: None,
            max_tokens: None,
            max_cost: None,
            fail_on_denied: false,
            is_unattended: false,
            is_read_only: false,
            mode: None,
            verify: None,
            output_schema: None,
            steering: Steering::default(),
        }
    }

    pub(crate) fn content(&self) -> Vec<Content> {
        let mut content = vec![Content::Text(self.prompt.clone())];
        for Attachment { name, text, picture } in &self.attachments {
            let (name, text) = (Value::from(name.as_str()), text.trim_end_matches('\n'));
            content.push(Content::Text(format!("<attachment name={name}>\n{text}\n</attachment>")));
            content.extend(picture.iter().map(|picture| Content::Image(picture.image.clone())));
        }
        content.extend(self.output_schema.iter().map(|schema| Content::Text(schema.instructions())));
        content
    }

    pub(crate) fn drop_pictures(&mut self) {
        self.attachments.retain(|attachment| attachment.picture.is_none());
    }

    pub(crate) fn pictures(&self) -> Vec<&Picture> {
        self.attachments.iter().filter_map(|attachment| attachment.picture.as_ref()).collect()
    }
}
