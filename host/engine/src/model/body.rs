//! The body of a request, of which only the new part is encoded.

use std::borrow::Cow;
use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use reeve_gate::{ModelError, ModelRequest};
use reeve_runtime::{Piece, Position, Translator};
use reeve_store::Log;
use reeve_types::{Content, Digest, Image, Message, Profile, ToolResult};

use super::setback::Setback;
use crate::conversation::Conversation;
use crate::picture;

/// Far more than any server takes. It ends a component that names one image again and again.
const MAX_BODY_BYTES: usize = 256 << 20;

/// The start of the body, which is encoded once.
#[derive(Default)]
pub struct Kept {
    /// The conversation's revision, and how many of its first images are left out.
    basis: (u64, usize),
    bytes: Vec<Bytes>,
    /// How many of those are not an image's.
    pub text_bytes: usize,
    messages: usize,
    checkpoint: Option<String>,
    images: HashMap<Digest, Bytes>,
}

impl Kept {
    /// Encodes only the messages that are new, and gives the whole request.
    pub async fn extend(
        &mut self,
        translator: &mut Translator<'_>,
        conversation: &Conversation,
        log: &Log,
        model: &Profile,
    ) -> Result<ModelRequest, Setback> {
        let ((revision, segment), images) = (conversation.segment(), conversation.images());
        let hidden = picture::left_out(images, model);
        if self.basis != (revision, hidden) || self.checkpoint.is_none() {
            *self = Self { basis: (revision, hidden), ..Self::default() };
        }
        let new = &conversation.messages()[self.messages..];
        let to_hide = (hidden + new.iter().flat_map(Message::images).count()).saturating_sub(images.len());
        let new = without_images(new, to_hide, if model.vision { picture::OLDER_NOTE } else { picture::UNSEEN_NOTE });
        let position = self.checkpoint.as_deref().map_or(Position::Start(segment), Position::Resume);
        let encoding = translator.encode(position, &new, &model.name).await?;

        let text_bytes = |piece: &Piece| if let Piece::Bytes(bytes) = piece { bytes.len() } else { 0 };
        let added: usize = encoding.kept.iter().map(text_bytes).sum();
        let (kept, rest) =
            (self.fill(encoding.kept, &images[hidden..], log)?, self.fill(encoding.rest, &images[hidden..], log)?);
        self.bytes.extend(kept);
        self.text_bytes += added;
        self.messages += encoding.kept_messages;
        self.checkpoint = encoding.checkpoint;
        let body: Vec<Bytes> = self.bytes.iter().cloned().chain(rest).collect();
        if body.iter().map(Bytes::len).sum::<usize>() > MAX_BODY_BYTES {
            return Err(
                ModelError::Refused(format!("its request is over the limit of {} MiB", MAX_BODY_BYTES >> 20)).into()
            );
        }
        Ok(ModelRequest { path: encoding.path, headers: encoding.headers, body: Some(body) })
    }

    /// The session's other blobs are files as they were before a change, which the model may never have seen.
    fn fill(&mut self, pieces: Vec<Piece>, shown: &[(usize, Image)], log: &Log) -> Result<Vec<Bytes>, Setback> {
        let bytes = |piece| match piece {
            Piece::Bytes(bytes) => Ok(bytes),
            Piece::Base64(digest) if let Some(encoded) = self.images.get(&digest) => Ok(encoded.clone()),
            Piece::Base64(digest) if shown.iter().any(|(_, image)| image.digest == digest) => {
                let blob = log.blob(&digest).map_err(|error| Setback::Storage(error.to_string()))?;
                Ok(self.images.entry(digest).or_insert(BASE64_STANDARD.encode(blob).into()).clone())
            }
            Piece::Base64(_) => {
                Err(ModelError::Refused("its request names a blob that is not in the conversation".into()).into())
            }
        };
        pieces.into_iter().map(bytes).collect()
    }
}

/// With `note` in place of the first `count` images.
fn without_images<'a>(messages: &'a [Message], count: usize, note: &str) -> Cow<'a, [Message]> {
    if count == 0 {
        return messages.into();
    }
    let mut messages = messages.to_vec();
    let parts = messages.iter_mut().flat_map(|message| match message {
        Message::User(content) | Message::ToolResult(ToolResult { content, .. }) => &mut content[..],
        Message::Assistant(_) => &mut [],
    });
    parts
        .filter(|part| matches!(part, Content::Image(_)))
        .take(count)
        .for_each(|part| *part = Content::Text(note.into()));
    messages.into()
}
