//! Running tree-sitter, whose work grows with the square of some malformed scripts' length.

use std::cell::Cell;
use std::ops::ControlFlow;

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

/// How often it may read a script over, as it looks ahead.
const MAX_READINGS: usize = 64;
const MAX_STEPS_IN_ERROR: usize = 5000;
const STEPS_BETWEEN_REPORTS: usize = 100;
const PIECE_BYTES: usize = 128;

/// The tree of the script, or of as much of its start as is quick to parse, and whether that is all.
pub fn tree(source: &str) -> Option<(Tree, bool)> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let (source, pieces_read, mut reports_in_error, mut reached) = (source.as_bytes(), Cell::new(0), 0, 0);
    let mut read = |at: usize, _| {
        pieces_read.update(|pieces| pieces + 1);
        &source[at.min(source.len())..(at + PIECE_BYTES).min(source.len())]
    };
    let mut report = |state: &ParseState| {
        (reports_in_error, reached) = (reports_in_error + usize::from(state.has_error()), state.current_byte_offset());
        let readings = pieces_read.get() / (source.len() / PIECE_BYTES + 1);
        if readings > MAX_READINGS || reports_in_error * STEPS_BETWEEN_REPORTS > MAX_STEPS_IN_ERROR {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    };
    let options = ParseOptions::new().progress_callback(&mut report);
    if let Some(tree) = parser.parse_with_options(&mut read, None, Some(options)) {
        return Some((tree, true));
    }
    parser.reset();
    Some((parser.parse(source.get(..reached)?, None)?, false))
}
