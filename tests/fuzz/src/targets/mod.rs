//! Each target checks what must hold for any input, and says whether its parser made something of this one.

mod authority;
mod documents;
mod patches;
mod plugins;
mod streams;

use crate::included::{anthropic, gemini, openai_chat, openai_responses};
use crate::seeds::{files, literals};

pub struct Target {
    pub name: &'static str,
    pub check: fn(&[u8]) -> bool,
    pub seeds: fn() -> Vec<Vec<u8>>,
}

const PATCH_TESTS: &[&str] = &["plugins/tools/apply-patch/src/text/tests.rs", "tests/blackbox/patch.rs"];

pub const TARGETS: &[Target] = &[
    Target { name: "sse", check: streams::events, seeds: || streams::seeds("") },
    Target {
        name: "anthropic",
        check: streams::reply::<anthropic::decode::Reply>,
        seeds: || streams::seeds("anthropic"),
    },
    Target { name: "gemini", check: streams::reply::<gemini::decode::Reply>, seeds: || streams::seeds("gemini") },
    Target {
        name: "openai-chat",
        check: streams::reply::<openai_chat::decode::Reply>,
        seeds: || streams::seeds("openai-chat"),
    },
    Target {
        name: "openai-responses",
        check: streams::reply::<openai_responses::decode::Reply>,
        seeds: || streams::seeds("openai-responses"),
    },
    Target { name: "patch", check: patches::written, seeds: || literals(PATCH_TESTS) },
    Target { name: "diff", check: patches::derived, seeds: || literals(PATCH_TESTS) },
    Target { name: "capability", check: authority::capabilities, seeds: || literals(&["host/policy/src"]) },
    Target {
        name: "policy",
        check: authority::policy,
        seeds: || literals(&["host/policy/src/policy.rs", "tests/blackbox/policy.rs"]),
    },
    Target { name: "script", check: authority::script, seeds: || literals(&["host/policy/src/script/tests.rs"]) },
    Target { name: "manifest", check: plugins::manifest, seeds: plugins::manifests },
    Target { name: "component", check: plugins::component, seeds: plugins::components },
    Target {
        name: "json",
        check: documents::json,
        seeds: || literals(&["tests/blackbox/output_schema.rs", "host/engine/src/memory/answer.rs"]),
    },
    Target { name: "memory", check: documents::memory, seeds: documents::memories },
    Target { name: "text", check: documents::text, seeds: || literals(&["host/types/src/text.rs"]) },
    Target { name: "html", check: documents::html, seeds: || literals(&["plugins/tools/web-fetch/src/html/tests.rs"]) },
    Target { name: "pdf", check: documents::pdf, seeds: || files(&["tests/fuzz/seeds"], ".pdf") },
];
