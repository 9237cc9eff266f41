//! What was read beyond plain numbers: currencies, signs in other places, and grouped digits.

use exacta_engine::message::quoted;
use exacta_engine::{Result, refuse};

use crate::text::Currency;

/// Something that a cell shows beyond a plain number.
#[derive(Clone, Copy)]
pub enum Feature {
    Currency,
    Brackets,
    TrailingMinus,
    Grouping,
    /// Money such as `1.250 €`, whose mark may be grouping thousands.
    DoubtfulMark,
    /// Digits that show which mark is the decimal one.
    CertainMark,
}

const FEATURES: usize = Feature::CertainMark as usize + 1;

/// How one cell is written. The default is a plain number.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Form {
    currency: Option<Currency>,
    features: [bool; FEATURES],
}

impl Form {
    pub fn new(currency: Option<Currency>) -> Self {
        Self { currency, ..Self::default() }.with(Feature::Currency, currency.is_some())
    }

    pub fn with(mut self, feature: Feature, is_shown: bool) -> Self {
        self.features[feature as usize] = is_shown;
        self
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features[feature as usize]
    }
}

/// A cell as a message shows it, and its line or row.
#[derive(Clone, Debug, PartialEq)]
struct Example {
    cell: String,
    place: String,
}

/// The first cell of each of a column's first two currencies.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Currencies(Vec<(Currency, Example)>);

impl Currencies {
    fn is_news(&self, currency: Currency) -> bool {
        self.0.len() < 2 && self.0.iter().all(|&(known, _)| known != currency)
    }

    fn add(&mut self, currency: Currency, example: impl FnOnce() -> Example) {
        if self.is_news(currency) {
            self.0.push((currency, example()));
        }
    }

    /// Takes in what the next file has in this column, and refuses a second currency.
    pub fn add_file(&mut self, file: &str, column: &str, later: &Self) -> Result<()> {
        for (currency, Example { cell, place }) in &later.0 {
            self.add(*currency, || Example {
                cell: cell.clone(),
                place: format!("{file}: {place}"),
            });
        }
        if let [(_, first), (_, second)] = &self.0[..] {
            refuse!(
                "{}: {} is in another currency than {} ({}), and column {} can have only one; give \
                 each currency a file of its own, or a column for --by",
                second.place,
                second.cell,
                first.cell,
                first.place.trim_start_matches(&format!("{file}: ")),
                quoted(column)
            );
        }
        Ok(())
    }
}

/// The forms in a file.
#[derive(Debug, Default, PartialEq)]
pub struct Amounts {
    /// The first cell with each feature.
    examples: [Option<Example>; FEATURES],
    /// For each column that is read, up to the last that has a currency.
    pub currencies: Vec<Currencies>,
}

impl Amounts {
    /// Whether recording a cell of this form would change anything.
    pub fn is_news(&self, slot: usize, form: Form) -> bool {
        let is_new = |currency| self.currencies.get(slot).is_none_or(|it| it.is_news(currency));
        form.features.iter().zip(&self.examples).any(|(&has, example)| has && example.is_none())
            || form.currency.is_some_and(is_new)
    }

    pub fn record(&mut self, slot: usize, form: Form, cell: &[u8], place: impl Fn() -> String) {
        let example = || Example { cell: quoted(cell), place: place() };
        for (first, _) in self.examples.iter_mut().zip(form.features).filter(|(_, has)| *has) {
            first.get_or_insert_with(example);
        }
        if let Some(currency) = form.currency {
            self.column(slot).add(currency, example);
        }
    }

    fn column(&mut self, slot: usize) -> &mut Currencies {
        self.currencies.resize(self.currencies.len().max(slot + 1), Currencies::default());
        &mut self.currencies[slot]
    }

    pub(super) fn merge(&mut self, later: Self) {
        for (first, later) in self.examples.iter_mut().zip(later.examples) {
            *first = first.take().or(later);
        }
        for (slot, Currencies(seen)) in later.currencies.into_iter().enumerate() {
            seen.into_iter().for_each(|(currency, it)| self.column(slot).add(currency, || it));
        }
    }

    /// The notes on a file. `shows_mark` says whether a number that was read shows its decimal mark.
    pub(super) fn conclude(&self, shows_mark: bool) -> Result<Vec<String>> {
        let example = |feature: Feature| self.examples[feature as usize].as_ref();
        if let Some(Example { cell, place }) = example(Feature::DoubtfulMark)
            && !shows_mark
            && example(Feature::CertainMark).is_none()
        {
            let remedy = match cell.contains(',') {
                true => "--decimal-comma, or --thousands , if the comma groups thousands",
                false => {
                    "--thousands . if its point groups thousands, or --thousands , if it is a decimal point"
                }
            };
            refuse!("{place}: {cell} is ambiguous; pass {remedy}");
        }
        let notes = [
            (Feature::Currency, "read money without its currency"),
            (Feature::Brackets, "read brackets as a minus"),
            (Feature::TrailingMinus, "read a trailing minus as the sign"),
            (Feature::Grouping, "read digits grouped in thousands"),
        ];
        let note = |(feature, what)| Some(format!("{what}, as in {}", example(feature)?.cell));
        Ok(notes.into_iter().filter_map(note).collect())
    }
}
