//! Tools that misbehave, or do exactly what a test says.

mod act;
mod misbehave;

use crate::act::{act as armed, act as narrow, act as online, act as reader, act as unarmed};
use crate::misbehave::misbehave;

reeve_plugin::export_tools!(misbehave, unarmed, narrow, armed, reader, online);
