//! Finds a script's commands with tree-sitter. Syntax that is not listed here makes it opaque.

use std::cell::Cell;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use tree_sitter::Node;

use super::{Part, Script, Word, grammar};

/// Deeper nesting is no honest command's, and would overflow the stack.
const MAX_DEPTH: usize = 64;
/// Each part remembers its folder, so an endless chain of `cd`s would take quadratic memory.
const MAX_FOLDER_BYTES: usize = 4096;
/// Of all uses of variables together, since a long one can be used again and again.
const MAX_GUESSED_BYTES: usize = 1 << 20;
/// Syntax that only arranges the commands within it.
const PLAIN: &[&str] = &[
    "program",
    "list",
    "pipeline",
    "subshell",
    "compound_statement",
    "negated_command",
    "redirected_statement",
    "if_statement",
    "elif_clause",
    "else_clause",
    "while_statement",
    "do_group",
    "comment",
    "command_name",
    "command_substitution",
    "process_substitution",
    "herestring_redirect",
    "file_descriptor",
    "word",
    "number",
    "string",
    "string_content",
    "raw_string",
    "concatenation",
    "simple_expansion",
    "variable_name",
    "special_variable_name",
];

impl Script {
    pub fn parse(source: &str) -> Self {
        let Some((tree, is_whole)) = grammar::tree(source) else {
            return Self { is_broken: true, is_opaque: true, has_met_bound: true, ..Self::default() };
        };
        let (script, around, variables, guessed_bytes) = Default::default();
        let mut reader = Reader { source, script, around, folder: Path::new("").into(), variables, guessed_bytes };
        reader.visit(tree.root_node());
        let mut script = reader.script;
        script.has_met_bound |= !is_whole || reader.guessed_bytes.get() > MAX_GUESSED_BYTES;
        script.is_broken |= script.has_met_bound || tree.root_node().has_error() || is_read_differently(source);
        script.is_opaque |= script.is_broken;
        script
    }
}

/// The grammar takes these for gaps between words, where bash does not.
fn is_read_differently(source: &str) -> bool {
    let joins_words = source.match_indices("\\\n").any(|(at, _)| !source[..at].ends_with([' ', '\t']));
    joins_words
        || source.contains(['\r', '\u{b}', '\u{c}'])
        || source.split("\\ ").skip(1).any(|rest| rest.starts_with('#'))
}

struct Reader<'a> {
    source: &'a str,
    script: Script,
    /// What encloses the node that is being read, lists aside. To ask a node for its parent is to search from the root.
    around: Vec<Node<'a>>,
    folder: Arc<Path>,
    /// A guess at each variable that the script has set so far.
    variables: HashMap<String, String>,
    guessed_bytes: Cell<usize>,
}

impl<'a> Reader<'a> {
    fn text(&self, node: Node<'_>) -> &str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    fn visit(&mut self, node: Node<'a>) {
        if self.around.len() > MAX_DEPTH {
            self.script.has_met_bound = true;
            return;
        }
        let outer_folder = node.kind().ends_with("substitution") || node.kind() == "subshell";
        let outer_folder = outer_folder.then(|| self.folder.clone());
        match node.kind() {
            "command" => self.command(node),
            "file_redirect" => self.script.is_opaque |= !self.is_harmless_redirect(node),
            // Before a program it is one of its words. Alone, it changes what later commands mean.
            "variable_assignment" => {
                self.script.is_opaque |= self.around.last().is_none_or(|parent| parent.kind() != "command");
                if let Some((name, value)) =
                    self.word(node, 0).text.split_once('=').filter(|pair| pair.1.len() <= MAX_FOLDER_BYTES)
                {
                    self.variables.insert(name.into(), value.into());
                }
            }
            // `((…))` shares this node, and can assign.
            "compound_statement" => self.script.is_opaque |= self.text(node).starts_with("(("),
            // Within backquotes, bash reads escapes once more.
            "command_substitution" => {
                self.script.is_broken |= self.text(node).starts_with('`') && self.text(node).contains('\\')
            }
            kind => self.script.is_opaque |= !PLAIN.contains(&kind),
        }
        self.script.is_broken |= self.runs_into_next_line(node);
        self.around.push(node);
        let mut pending: Vec<Node<'_>> = node.named_children(&mut node.walk()).collect();
        pending.reverse();
        while let Some(child) = pending.pop() {
            // A long `a && b && …` is nested to the left, and is no reason to give up.
            if child.kind() == "list" {
                pending.extend(child.named_children(&mut child.walk()).collect::<Vec<_>>().into_iter().rev());
            } else {
                self.visit(child);
            }
        }
        self.around.pop();
        if let Some(folder) = outer_folder {
            self.folder = folder;
        }
    }

    fn command(&mut self, node: Node<'a>) {
        let mut nodes: Vec<Node<'_>> =
            node.named_children(&mut node.walk()).filter(|child| !child.kind().ends_with("redirect")).collect();
        // In `git >/dev/null push`, the grammar gives `push` to the redirection.
        for statement in self.around.iter().rev() {
            if statement.kind() == "redirected_statement"
                && statement.child_by_field_name("body").is_some_and(|body| body.end_byte() == node.end_byte())
            {
                for redirect in statement.children_by_field_name("redirect", &mut statement.walk()) {
                    nodes.extend(redirect.children_by_field_name("destination", &mut redirect.walk()).skip(1));
                }
            }
            if statement.end_byte() != node.end_byte() {
                break;
            }
        }
        let part =
            Part { words: nodes.into_iter().map(|child| self.word(child, 0)).collect(), folder: self.folder.clone() };
        if matches!(part.program(), "cd" | "pushd") {
            let folder = match part.words.get(1).map_or("~", |word| &word.text) {
                home if home.starts_with('~') => home.into(),
                folder => self.folder.join(folder),
            };
            if folder.as_os_str().len() <= MAX_FOLDER_BYTES {
                self.folder = folder.into();
            } else {
                self.script.has_met_bound = true;
            }
        }
        self.script.parts.push(part);
    }

    /// Bash ends these with their line. The grammar may look further, and take the next command for a file's name.
    fn runs_into_next_line(&self, node: Node<'_>) -> bool {
        matches!(node.kind(), "command" | "file_redirect" | "herestring_redirect" | "variable_assignment") && {
            let children: Vec<Node<'_>> = node.children(&mut node.walk()).collect();
            let mut gaps =
                children.windows(2).filter_map(|two| self.source.get(two[0].end_byte()..two[1].start_byte()));
            gaps.any(|gap| gap.replace("\\\n", "").contains('\n'))
        }
    }

    /// Joining streams, discarding one, or reading a plainly named file.
    fn is_harmless_redirect(&self, node: Node<'_>) -> bool {
        let operator = node.children(&mut node.walk()).find(|child| !child.is_named()).map(|child| child.kind());
        let Some(target) = node.child_by_field_name("destination").map(|target| self.word(target, 0)) else {
            return false;
        };
        target.is_literal
            && match operator {
                Some(">&") if target.text.parse::<u8>().is_ok() => true,
                Some("<") if !target.text.starts_with("/dev/") => true,
                _ => target.text == "/dev/null",
            }
    }

    fn variable(&self, name: &str) -> &str {
        let value = self.variables.get(name).map_or("", String::as_str);
        self.guessed_bytes.update(|bytes| bytes + value.len());
        if self.guessed_bytes.get() > MAX_GUESSED_BYTES { "" } else { value }
    }

    fn word(&self, node: Node<'_>, depth: usize) -> Word {
        let text = self.text(node);
        let guess = |text: &str| Word { text: text.into(), is_literal: false };
        match node.kind() {
            _ if depth > MAX_DEPTH => guess(""),
            "word" | "number" | "variable_name" => {
                let is_expanded = text.contains(['*', '?', '[', '{', '$', '`']) || text.starts_with('~');
                Word { text: unescaped(text, |_| true), is_literal: !is_expanded }
            }
            "raw_string" => Word { text: text.trim_matches('\'').into(), is_literal: true },
            "string" if node.named_children(&mut node.walk()).all(|child| child.kind() == "string_content") => {
                let inner = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text);
                Word { text: unescaped(inner, |next| "$`\"\\".contains(next)), is_literal: !inner.contains(['$', '`']) }
            }
            "string_content" => guess(text),
            "string" | "concatenation" | "command_name" | "variable_assignment" => {
                let mut cursor = node.walk();
                let pieces =
                    node.children(&mut cursor).filter(|child| child.kind() != "\"").map(|child| match child.kind() {
                        "=" => Word { text: "=".into(), is_literal: true },
                        _ => self.word(child, depth + 1),
                    });
                pieces.fold(Word { text: String::new(), is_literal: true }, |word, piece| Word {
                    text: word.text + &piece.text,
                    is_literal: word.is_literal && piece.is_literal,
                })
            }
            _ => match text.trim_matches(['$', '{', '}', '(', ')', '`', ':', '?']) {
                "HOME" => guess("~"),
                "PWD" | "pwd" | "git rev-parse --show-toplevel" => guess("."),
                other => match other.rsplit_once(' ') {
                    Some(("realpath" | "readlink -f", path)) => guess(if path.contains("PWD") { "." } else { path }),
                    _ => guess(self.variable(other)),
                },
            },
        }
    }
}

fn unescaped(text: &str, is_escapable: impl Fn(char) -> bool) -> String {
    let mut letters = text.chars().peekable();
    std::iter::from_fn(|| {
        let letter = letters.next()?;
        Some(if letter == '\\' { letters.next_if(|&next| is_escapable(next)).unwrap_or(letter) } else { letter })
    })
    .collect()
}
