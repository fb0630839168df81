//! The page as one document, which may run nothing and load nothing but what it came with.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::Feed;

const BODY: &str = include_str!("assets/body.html");
const STYLE: &str = concat!(include_str!("assets/page.css"), include_str!("assets/timeline.css"));
/// Each follows those that it imports.
const MODULES: [&str; 9] = [
    include_str!("assets/dom.js"),
    include_str!("assets/format.js"),
    include_str!("assets/detail.js"),
    include_str!("assets/row.js"),
    include_str!("assets/timeline.js"),
    include_str!("assets/filters.js"),
    include_str!("assets/plots.js"),
    include_str!("assets/overview.js"),
    include_str!("assets/main.js"),
];

#[derive(Clone, Copy)]
pub enum Kind {
    Saved,
    /// It asks its server for news.
    Live,
}

pub fn render(feed: &Feed, kind: Kind) -> String {
    // The modules become one, since an import would be another resource.
    let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
    let (name, connections) = match kind {
        Kind::Saved => ("saved", "'none'"),
        Kind::Live => ("live", "'self'"),
    };
    let policy = format!(
        "default-src 'none'; script-src {}; style-src {}; connect-src {connections}; img-src data:; \
         base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
        source(&script),
        source(STYLE)
    );
    // Only a `<` can end the element or open a comment, and JSON has it only within strings.
    let data = feed.since(0).replace('<', "\\u003c");
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Reeve trace</title>
<link rel="icon" href="data:,">
<style>{STYLE}</style>
<body data-kind="{name}">
{BODY}<script type="application/json" id="data">{data}</script>
<script type="module">{script}</script>
"#
    )
}

/// How a policy names an inline script or style.
fn source(text: &str) -> String {
    format!("'sha256-{}'", STANDARD.encode(Sha256::digest(text)))
}
