//! Lists that narrow as the user types.

use crossterm::event::{KeyCode, KeyEvent};
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

use crate::composer::{Editor, control};
use crate::look::{ACCENT, DIM, PLAIN, STRONG};
use crate::screen::Pane;
use crate::text::{Row, clipped, span, wrap};
use crate::words::t;

const SHOWN: usize = 8;

#[derive(Clone)]
pub struct Choice {
    pub label: String,
    pub detail: String,
    pub value: String,
}

impl Choice {
    pub fn new(label: impl Into<String>, detail: impl Into<String>) -> Self {
        let label = label.into();
        Self { value: label.clone(), label, detail: detail.into() }
    }

    pub fn worth(self, value: impl Into<String>) -> Self {
        Self { value: value.into(), ..self }
    }
}

/// The indexes of the texts that match, the best first and otherwise in order.
pub fn fuzzy<T: AsRef<str>>(query: &str, texts: impl Iterator<Item = T>, config: Config) -> Vec<usize> {
    let pattern = Pattern::new(query, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
    let (mut matcher, mut letters) = (Matcher::new(config), Vec::new());
    let score = |(index, text): (usize, T)| {
        Some((pattern.score(Utf32Str::new(text.as_ref(), &mut letters), &mut matcher)?, index))
    };
    let mut scored: Vec<(u32, usize)> = texts.enumerate().filter_map(score).collect();
    scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    scored.into_iter().map(|(_, index)| index).collect()
}

/// Up or down, if the key means either.
pub fn step_of(key: KeyEvent) -> Option<isize> {
    match (key.code, control(key)) {
        (KeyCode::Up, _) | (_, Some('p')) => Some(-1),
        (KeyCode::Down, _) | (_, Some('n')) => Some(1),
        _ => None,
    }
}

/// Choices, of which one is selected.
#[derive(Default)]
pub struct List {
    pub choices: Vec<Choice>,
    selected: usize,
}

impl List {
    pub fn new(choices: Vec<Choice>) -> Self {
        Self { choices, selected: 0 }
    }

    pub fn selected(&self) -> Option<&Choice> {
        self.choices.get(self.selected)
    }

    pub fn step(&mut self, step: isize) {
        self.selected = (self.selected as isize + step).rem_euclid(self.choices.len().max(1) as isize) as usize;
    }

    pub fn rows(&self, width: usize, height: usize) -> Vec<Row> {
        let height = height.clamp(1, SHOWN);
        let first = (self.selected + 1).saturating_sub(height);
        let shown = || self.choices.iter().enumerate().skip(first).take(height);
        let has_details = shown().any(|(_, choice)| !choice.detail.is_empty());
        let widest = shown().map(|(_, choice)| wrap::width(&choice.label)).max().unwrap_or(0);
        let column = widest.min(if has_details { width * 2 / 3 } else { width.saturating_sub(2) });
        let row = |(index, choice): (usize, &Choice)| {
            let (mark, style) = if index == self.selected { ("› ", STRONG.patch(ACCENT)) } else { ("  ", PLAIN) };
            let mut spans = clipped([span(mark, style), span(&choice.label, style)], column + 2).spans;
            if !choice.detail.is_empty() {
                let used: usize = spans.iter().map(|span| wrap::width(&span.content)).sum();
                spans.push(span(" ".repeat((column + 4).saturating_sub(used)) + &choice.detail, DIM));
            }
            clipped(spans, width)
        };
        shown().map(row).collect()
    }
}

pub struct Picker {
    pub title: String,
    all: Vec<Choice>,
    query: Editor,
    list: List,
}

impl Picker {
    pub fn new(title: String, all: Vec<Choice>) -> Self {
        Self { title, list: List::new(all.clone()), all, query: Editor::default() }
    }

    pub fn choices(&self) -> &[Choice] {
        &self.all
    }

    /// Adds those that it lacks, and leaves the selection where it is.
    pub fn extend(&mut self, mut more: Vec<Choice>) {
        let selected = self.list.selected().map(|choice| choice.value.clone());
        more.retain(|choice| self.all.iter().all(|known| known.value != choice.value));
        self.all.extend(more);
        self.narrow();
        self.list.selected =
            self.list.choices.iter().position(|choice| Some(&choice.value) == selected.as_ref()).unwrap_or(0);
    }

    pub fn paste(&mut self, text: &str) {
        self.query.insert(&crate::composer::clean(text).replace('\n', " "));
        self.narrow();
    }

    /// Gives the value of the choice that the key picks.
    pub fn key(&mut self, key: KeyEvent) -> Option<String> {
        match (key.code, step_of(key)) {
            (KeyCode::Enter, _) => return self.list.selected().map(|choice| choice.value.clone()),
            (_, Some(step)) => self.list.step(step),
            (KeyCode::PageUp, _) => self.list.selected = self.list.selected.saturating_sub(SHOWN),
            (KeyCode::PageDown, _) => {
                self.list.selected = (self.list.selected + SHOWN).min(self.list.choices.len().saturating_sub(1))
            }
            _ if control(key) == Some('r') => self.list.step(1),
            _ => {
                self.query.key(key);
                self.narrow();
            }
        }
        None
    }

    /// A match in a label beats any in a detail.
    fn narrow(&mut self) {
        let (query, all) = (self.query.text(), &self.all);
        let mut found = fuzzy(query, all.iter().map(|choice| &choice.label), Config::DEFAULT);
        let is_in_detail = |index: &usize| all[*index].detail.to_lowercase().contains(&query.to_lowercase());
        let others: Vec<usize> = (0..all.len())
            .filter(|_| !query.is_empty())
            .filter(is_in_detail)
            .filter(|index| !found.contains(index))
            .collect();
        found.extend(others);
        self.list = List::new(found.into_iter().map(|index| all[index].clone()).collect());
    }

    pub fn pane(&self, width: usize, height: usize) -> Pane {
        let mut pane = Pane::default();
        let count = format!("  {}/{}", (self.list.selected + 1).min(self.list.choices.len()), self.list.choices.len());
        pane.rows.push(clipped([span(&self.title, STRONG), span(count, DIM)], width));
        pane.add_field(span("▌ ", ACCENT), self.query.layout(width.saturating_sub(2), |_| None), 1);
        pane.rows.extend(self.list.rows(width, height.saturating_sub(3)));
        pane.rows.push(clipped(
            [span(if self.list.choices.is_empty() { t!("picker.nothing") } else { t!("picker.keys") }, DIM)],
            width,
        ));
        pane
    }
}
