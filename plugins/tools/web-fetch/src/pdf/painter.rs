//! Follows a page's instructions as far as they place text.

use std::collections::BTreeMap;
use std::rc::Rc;

use hayro_syntax::content::UntypedIter;
use hayro_syntax::object::{Array, Dict, Name, Object, Stream};
use hayro_syntax::page::{Page, Resources};

use super::font::{Font, Glyph};
use super::layout::Layout;
use super::matrix::Matrix;
use super::stream;
use crate::clock::Deadline;

/// A form can draw itself.
const MAX_FORM_DEPTH: usize = 8;
const MAX_SAVED_STATES: usize = 256;
const MAX_FONTS: usize = 200;
const MAX_PAGE_BYTES: usize = 1 << 20;
const MAX_CONTENT_BYTES: usize = 16 << 20;
const STEPS_BETWEEN_CLOCKS: usize = 1024;

pub struct Painter<'a> {
    pub has_skipped: bool,
    pub unknown_glyphs: usize,
    deadline: Deadline,
    /// By the text of their dictionaries, since pages share them.
    fonts: BTreeMap<&'a [u8], Rc<Font>>,
    layout: Layout,
    state: State,
    /// The pen, and the start of its line.
    pen: Matrix,
    line: Matrix,
}

#[derive(Clone)]
struct State {
    transform: Matrix,
    font: Option<Rc<Font>>,
    size: f32,
    letter_spacing: f32,
    word_spacing: f32,
    stretch: f32,
    leading: f32,
}

const START: State = State {
    transform: Matrix::IDENTITY,
    font: None,
    size: 1.0,
    letter_spacing: 0.0,
    word_spacing: 0.0,
    stretch: 1.0,
    leading: 0.0,
};

impl<'a> Painter<'a> {
    pub fn new(deadline: Deadline) -> Self {
        let (fonts, layout, pen) = (BTreeMap::new(), Layout::default(), Matrix::IDENTITY);
        Self { has_skipped: false, unknown_glyphs: 0, deadline, fonts, layout, state: START, pen, line: pen }
    }

    pub fn page(&mut self, page: &Page<'a>) -> String {
        let list = page.raw().get::<Array>("Contents");
        let several = list.iter().flat_map(Array::filter_iter::<Stream>);
        let mut content = Vec::new();
        for part in page.raw().get::<Stream>("Contents").into_iter().chain(several) {
            if content.len() > MAX_CONTENT_BYTES || self.deadline.has_passed() {
                self.has_skipped = true;
                break;
            }
            content.extend(self.unpack(&part));
            content.push(b'\n');
        }
        self.state = START;
        self.run(&content, page.resources(), 0);
        std::mem::take(&mut self.layout).text.trim_end().into()
    }

    fn unpack(&mut self, part: &Stream) -> Vec<u8> {
        let bytes = stream::bytes(part);
        self.has_skipped |= bytes.is_none();
        bytes.unwrap_or_default()
    }

    fn run(&mut self, content: &[u8], resources: &Resources<'a>, depth: usize) {
        let (mut instructions, mut saved, mut numbers) = (UntypedIter::new(content), Vec::new(), Vec::new());
        let mut steps = 0;
        while let Some(instruction) = instructions.next() {
            let operator = &**instruction.operator;
            steps += 1;
            let may_be_slow = steps % STEPS_BETWEEN_CLOCKS == 0 || matches!(operator, b"Do" | b"Tf");
            if self.layout.text.len() > MAX_PAGE_BYTES || (may_be_slow && self.deadline.has_passed()) {
                self.has_skipped = true;
                return;
            }
            numbers.clear();
            numbers.extend(instruction.operands().filter_map(number));
            match (operator, &numbers[..], instruction.operands().next()) {
                (b"q", ..) if saved.len() < MAX_SAVED_STATES => saved.push(self.state.clone()),
                (b"Q", ..) if let Some(state) = saved.pop() => self.state = state,
                (b"Tf", &[size], Some(Object::Name(name))) => {
                    (self.state.font, self.state.size) = (resources.get_font(name).map(|font| self.font(&font)), size);
                }
                (b"Do", _, Some(Object::Name(name))) if let Some(form) = resources.get_x_object(name) => {
                    self.form(&form, resources, depth);
                }
                (b"Tj" | b"TJ" | b"'" | b"\"", ..) => {
                    self.set(operator, &numbers);
                    instruction.operands().last().into_iter().for_each(|text| self.show(text));
                }
                _ => self.set(operator, &numbers),
            }
        }
    }

    fn set(&mut self, operator: &[u8], numbers: &[f32]) {
        let state = &mut self.state;
        match (operator, numbers) {
            (b"cm", _) if let Some(matrix) = Matrix::of(numbers) => state.transform = matrix.then(state.transform),
            (b"Tc", &[spacing]) => state.letter_spacing = spacing,
            (b"Tw", &[spacing]) => state.word_spacing = spacing,
            (b"Tz", &[percent]) => state.stretch = percent / 100.0,
            (b"TL", &[leading]) => state.leading = leading,
            (b"TD", &[_, y]) => state.leading = -y,
            (b"\"", &[word, letter]) => (state.word_spacing, state.letter_spacing) = (word, letter),
            _ => {}
        }
        self.line = match (operator, numbers) {
            (b"BT", _) => Matrix::IDENTITY,
            (b"Tm", _) if let Some(matrix) = Matrix::of(numbers) => matrix,
            (b"Td" | b"TD", &[x, y]) => Matrix::shift(x, y).then(self.line),
            (b"T*" | b"'" | b"\"", _) => Matrix::shift(0.0, -state.leading).then(self.line),
            _ => return,
        };
        self.pen = self.line;
    }

    fn font(&mut self, dictionary: &Dict<'a>) -> Rc<Font> {
        if self.fonts.len() >= MAX_FONTS {
            self.fonts.clear();
        }
        self.fonts.entry(dictionary.data()).or_insert_with(|| Font::new(dictionary).into()).clone()
    }

    fn form(&mut self, form: &Stream<'a>, inherited: &Resources<'a>, depth: usize) {
        if depth >= MAX_FORM_DEPTH || form.dict().get::<Name>("Subtype").as_deref() != Some(b"Form") {
            return;
        }
        let (outer, own) = (self.state.clone(), form.dict().get::<Dict>("Resources").map(Resources::new));
        self.set(b"cm", &form.dict().get::<[f32; 6]>("Matrix").unwrap_or(Matrix::IDENTITY.0));
        let content = self.unpack(form);
        self.run(&content, own.as_ref().unwrap_or(inherited), depth + 1);
        self.state = outer;
    }

    /// A string, or a list of strings and of distances to step back by.
    fn show(&mut self, text: &Object) {
        let Some(font) = self.state.font.clone() else { return };
        let mut show_one = |item: &Object| match item {
            Object::String(codes) => font.decode(codes.as_bytes(), &mut |glyph| self.glyph(glyph, font.is_vertical)),
            Object::Number(back) => {
                let sign = if font.is_vertical { 1.0 } else { -1.0 };
                self.advance(sign * back.as_f32() / 1000.0 * self.state.size, font.is_vertical);
            }
            _ => {}
        };
        match text {
            Object::Array(items) => items.iter::<Object>().for_each(|item| show_one(&item)),
            one => show_one(one),
        }
    }

    fn glyph(&mut self, glyph: Glyph, is_vertical: bool) {
        let State { size, stretch, letter_spacing, word_spacing, transform, .. } = self.state;
        let width = if is_vertical { 1.0 } else { glyph.width };
        self.unknown_glyphs += usize::from(glyph.letters.is_empty());
        if self.layout.text.len() <= MAX_PAGE_BYTES {
            let place = Matrix([size * stretch, 0.0, 0.0, size, 0.0, 0.0]).then(self.pen).then(transform);
            self.layout.glyph(glyph.letters, place, width, is_vertical);
        }
        self.advance(width * size + letter_spacing + if glyph.is_space { word_spacing } else { 0.0 }, is_vertical);
    }

    fn advance(&mut self, distance: f32, is_vertical: bool) {
        let (x, y) = if is_vertical { (0.0, -distance) } else { (distance * self.state.stretch, 0.0) };
        self.pen = Matrix::shift(x, y).then(self.pen);
    }
}

fn number(operand: &Object) -> Option<f32> {
    if let Object::Number(number) = operand { Some(number.as_f32()) } else { None }
}
