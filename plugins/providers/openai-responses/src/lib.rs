//! OpenAI's Responses API.

mod decode;
mod encode;

reeve_plugin::export_provider!(provider_common::Decoder<decode::Reply>);
