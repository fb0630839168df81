//! Providers and models. Every request goes to a server that the test owns.

mod choice;
mod conformance;
mod connection;
mod images;
mod keys;
mod limits;
mod presets;
mod protocols;
mod recording;
mod wire;

use image::{ImageFormat, RgbImage};
use scripted_model::Reply;
use serde_json::json;

use crate::world::World;

/// Each `shade` gives other content.
fn picture(format: ImageFormat, (width, height): (u32, u32), shade: u8) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    RgbImage::from_pixel(width, height, [shade, 0, 0].into()).write_to(&mut file, format).unwrap();
    file.into_inner()
}

fn png(shade: u8) -> Vec<u8> {
    picture(ImageFormat::Png, (4, 3), shade)
}

fn list() -> Reply {
    Reply::call("file_list", json!({}))
}

fn answering() -> World {
    World::playing(vec![Reply::text("Done."); 40])
}

/// Each as a `-c` flag for the provider `test`.
fn with<'a>(settings: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    settings.into_iter().map(|setting| format!("--config=providers.test.{setting}")).collect()
}
