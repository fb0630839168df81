//! A JSON body, written as text so that it can be left open and taken up again.

use reeve_plugin::provider::{Blob, Piece, Request};
use reeve_plugin::serde_json::Value;

#[derive(Default)]
pub struct Body(Vec<Piece>);

pub fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

impl Body {
    pub fn push(&mut self, json: &str) -> &mut Self {
        match self.0.last_mut() {
            Some(Piece::Bytes(bytes)) => bytes.extend_from_slice(json.as_bytes()),
            _ => self.0.push(Piece::Bytes(json.into())),
        }
        self
    }

    pub fn string(&mut self, text: &str) -> &mut Self {
        self.push(&quoted(text))
    }

    /// Adds a field to the open object, which has one already, unless there is no value.
    pub fn field(&mut self, name: &str, value: impl Into<Value>) -> &mut Self {
        match value.into() {
            Value::Null => self,
            value => self.push(&format!(r#","{name}":{value}"#)),
        }
    }

    pub fn array<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) -> &mut Self {
        self.push("[");
        for (index, item) in items.into_iter().enumerate() {
            write(self.push(if index == 0 { "" } else { "," }), item);
        }
        self.push("]")
    }

    /// A string of the image in Base64.
    pub fn base64(&mut self, image: &Blob) -> &mut Self {
        self.blob_after("", image)
    }

    pub fn data_url(&mut self, image: &Blob) -> &mut Self {
        self.blob_after(&format!("data:{};base64,", image.media_type), image)
    }

    fn blob_after(&mut self, start: &str, image: &Blob) -> &mut Self {
        self.push("\"").push(start).0.push(Piece::BlobBase64(image.id.clone()));
        self.push("\"")
    }

    /// The request that keeps this body, which holds that many messages, and ends with `rest`.
    pub fn request(self, path: &str, kept_messages: usize, checkpoint: &str, rest: Self) -> Request {
        Request {
            path: path.into(),
            headers: vec![("content-type".into(), "application/json".into())],
            kept: self.0,
            kept_messages: kept_messages as u32,
            checkpoint: Some(checkpoint.into()),
            rest: rest.0,
            extra: None,
        }
    }
}

impl From<&str> for Body {
    fn from(json: &str) -> Self {
        Self(vec![Piece::Bytes(json.into())])
    }
}
