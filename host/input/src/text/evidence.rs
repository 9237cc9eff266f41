//! What the first rows show of each column: whether it holds numbers, and how they are written.

use exacta_engine::message::quoted;

use super::TextOptions;
use super::amount::{self, Amount};
use super::cell::{self, Punctuation};
use crate::InputOptions;
use crate::findings::Marks;
use crate::schema::{Content, Role};

#[derive(Clone, Default)]
pub struct Evidence {
    quantity: bool,
    text: bool,
    filled: bool,
    /// Whether some cell is like `2.5 kg`, and whether some is not even like `2 kg`.
    measure: bool,
    other_than_measure: bool,
    marks: Marks,
    /// The marks of the plain numbers alone. Only they count in a column that is not read, where
    /// `10.100.200` may be an address.
    plain_marks: Marks,
}

impl Evidence {
    pub fn observe(&mut self, cell: &[u8], options: &InputOptions) {
        self.filled |= !cell.is_empty();
        let is_missing = |cell| cell::is_missing(cell) || options.is_named_missing(cell);
        let (flagged, cell) = (cell, options.text.without_flags(cell));
        if is_missing(flagged) || is_missing(cell) {
            return;
        }
        self.quantity = self.quantity || cell::is_quantity(cell);
        let is_number = Punctuation::POINT.is_number(cell);
        self.text |= !is_number;
        let with_comma = Punctuation { decimal_comma: true, ..options.text.punctuation() };
        if is_number || cell.contains(&b',') && with_comma.is_number(cell) {
            self.marks.observe(cell);
            self.plain_marks.observe(cell);
        } else if cell::is_quantity(cell) && amount::is_amount(cell) {
            observe_cell(&mut self.marks, cell);
        }
        if !self.other_than_measure {
            let number = cell::before_unit(cell);
            self.other_than_measure = number.is_none();
            self.measure |= number.is_some_and(|number| number.contains(['.', ',']));
        }
    }

    pub fn content(&self, named: bool) -> Content {
        match self {
            Self { measure: true, other_than_measure: false, .. } => Content::Numbers,
            Self { quantity: false, text: true, .. } => Content::Text,
            Self { filled: false, .. } if !named => Content::Nothing,
            _ => Content::Numbers,
        }
    }
}

/// Takes the marks of a number that may be an amount.
pub fn observe_cell(marks: &mut Marks, cell: &[u8]) {
    let text = amount::decode(cell);
    let Some(amount) = Amount::parse(&text) else { return marks.observe(cell) };
    let is_grouped = |&comma: &bool| matches!(amount.evident_separator(comma), Some('.' | ','));
    match [false, true].into_iter().find(is_grouped) {
        Some(decimal_comma) => marks.observe_grouped(text.as_bytes(), decimal_comma),
        None => marks.observe(amount.digits.as_bytes()),
    }
}

/// How a file's numbers are read, and on what grounds.
pub struct NumberStyle {
    pub punctuation: Punctuation,
    pub certainty: Certainty,
    pub note: Option<String>,
}

/// How well the decimal mark is known, and so which rows must be watched for evidence.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Certainty {
    /// An option names it.
    Given,
    /// A number in the first rows of a column that is read can only have this mark. A number with
    /// the other mark is then an error.
    Proven,
    Assumed,
}

/// The punctuation that the options give, or else the one that the columns show.
pub fn number_style(
    columns: &[Evidence],
    roles: &[Role],
    delimiter: u8,
    options: &TextOptions,
) -> NumberStyle {
    let punctuation = options.punctuation();
    let all = || columns.iter().map(|seen| &seen.plain_marks);
    let read = || {
        columns.iter().zip(roles).filter(|(_, role)| **role == Role::Read).map(|(it, _)| &it.marks)
    };
    if punctuation.decimal_comma || punctuation.thousands == Some(',') {
        return NumberStyle { punctuation, certainty: Certainty::Given, note: None };
    }
    if read().any(Marks::needs_point) {
        return NumberStyle { punctuation, certainty: Certainty::Proven, note: None };
    }
    // Files with semicolons tend to have decimal commas, so there one column decides for all. In
    // other files a `1,5` in one column may be a list, and must not decide what `1,234` is in
    // another.
    let proof = read().find_map(Marks::decimal_comma);
    let example = match delimiter {
        b';' => proof.or_else(|| all().find_map(Marks::decimal_comma)),
        _ => proof.filter(|_| !read().any(Marks::has_only_doubtful_commas)),
    };
    NumberStyle {
        punctuation: Punctuation { decimal_comma: example.is_some(), ..punctuation },
        certainty: if example.and(proof).is_some() {
            Certainty::Proven
        } else {
            Certainty::Assumed
        },
        note: example.map(|number| {
            format!("read decimal commas, as in {}; --decimal-comma says so", quoted(number))
        }),
    }
}
