//! OpenAI's Chat Completions API, with the deviations of the servers that imitate it.

mod calls;
mod decode;
mod echo;
mod encode;
mod head;
mod tags;

reeve_plugin::export_provider!(provider_common::Decoder<decode::Reply>);
