//! Running sums of batches, in memory that grows with the groups and the window but not the rows.

use std::collections::VecDeque;
use std::{fmt, iter};

use exacta_array::values::{Terms, Widener};
use exacta_core::exact::Flags;
use exacta_core::format::Value;

use super::Line;
use crate::batch::{Batch, MAX_GROUPS};
use crate::decimal::Decimal;
use crate::finish::Finish;
use crate::notation::Notation;
use crate::totals::{Base, LongNumber, Rounder, Tally, Term};
use crate::{Request, Result, refuse};

/// One column's total after each row of a batch.
#[derive(Debug)]
pub enum RunningColumn {
    /// The encoding of each.
    Encoded(Vec<u64>),
    /// Every digit of each, or the name of a value that is not finite.
    Decimal(Vec<String>),
}

impl RunningColumn {
    /// How many rows it has.
    pub fn rows(&self) -> usize {
        match self {
            Self::Encoded(totals) => totals.len(),
            Self::Decimal(totals) => totals.len(),
        }
    }
}

/// A gap in a batch adds nothing, but takes its place in a window.
pub struct RunningStream {
    window: Option<usize>,
    /// It is `None` for results in decimals.
    rounder: Option<Rounder>,
    /// For each column, the line of each group. Only the one for the stream's terms is used.
    binary: Vec<Vec<BinaryLine>>,
    decimal: Vec<Vec<DecimalLine>>,
    widener: Widener,
}

impl Request {
    #[doc(hidden)]
    pub fn running_stream(&self, to: Notation, window: Option<usize>) -> Result<RunningStream> {
        self.check_running(window)?;
        let finish = to.format().map(|format| Finish::new(self, format)).transpose()?;
        let (binary, decimal, widener) = Default::default();
        Ok(RunningStream { window, rounder: finish.map(Rounder::new), binary, decimal, widener })
    }
}

impl RunningStream {
    /// The totals of each column, whose gaps must be open.
    pub fn add(&mut self, batch: &Batch<'_>) -> Result<Vec<RunningColumn>> {
        if batch.group_count > MAX_GROUPS {
            refuse!("there are more than {MAX_GROUPS} groups, which is the limit");
        }
        let columns = batch.columns.len();
        self.binary.resize_with(columns, Vec::new);
        self.decimal.resize_with(columns, Vec::new);
        Ok((0..columns).map(|column| self.add_column(batch, column)).collect())
    }

    fn add_column(&mut self, batch: &Batch<'_>, column: usize) -> RunningColumn {
        let (window, rounder) = (self.window, self.rounder.as_mut());
        let Some(format) = batch.format_of(column) else {
            let terms = batch.decimals(column).map(Decimal::exact);
            return advance(&mut self.decimal[column], batch, column, terms, window, rounder);
        };
        let terms = self.widener.widen(format, batch.columns[column]);
        let terms = (0..terms.words().len()).map(|row| match terms {
            Terms::Floats(terms) => BinaryTerm::Float(terms[row]),
            Terms::Signed(terms) => BinaryTerm::Signed(terms[row]),
            Terms::Unsigned(terms) => BinaryTerm::Unsigned(terms[row]),
        });
        advance(&mut self.binary[column], batch, column, terms, window, rounder)
    }
}

fn advance<L: StreamLine>(
    lines: &mut Vec<L>,
    batch: &Batch<'_>,
    column: usize,
    terms: impl Iterator<Item = L::Term>,
    window: Option<usize>,
    mut rounder: Option<&mut Rounder>,
) -> RunningColumn {
    lines.resize_with(lines.len().max(batch.group_count), L::default);
    let groups = batch.groups.get(column).copied().unwrap_or_default();
    let mut gaps = batch.gaps.get(column).copied().unwrap_or_default().iter().peekable();
    let rows = batch.len(column);
    let (mut encoded, mut digits) = (vec![0; if rounder.is_some() { rows } else { 0 }], Vec::new());
    for ((row, term), group) in terms.enumerate().zip(groups.iter().chain(iter::repeat(&0))) {
        let (line, at) = (&mut lines[*group as usize], row % Rounder::ROOM);
        line.push(gaps.next_if_eq(&&row).is_none().then_some(term), window);
        let Some(rounder) = &mut rounder else {
            digits.push(line.digits());
            continue;
        };
        line.note(rounder, at).expect("the format is floating");
        if at + 1 == Rounder::ROOM || row + 1 == rows {
            rounder.round(&mut encoded[row - at..=row]);
        }
    }
    if rounder.is_some() { RunningColumn::Encoded(encoded) } else { RunningColumn::Decimal(digits) }
}

/// One group's total in one column, and the terms in its window.
trait StreamLine: Default {
    type Term;

    fn push(&mut self, term: Option<Self::Term>, window: Option<usize>);
    fn note(&mut self, rounder: &mut Rounder, at: usize) -> Option<()>;
    fn digits(&self) -> String;
}

/// Puts a term or a gap at the end of a window, and gives the term that leaves.
fn rotate<T>(latest: &mut VecDeque<Option<T>>, term: Option<T>, window: usize) -> Option<T> {
    let leaving = if latest.len() == window { latest.pop_front().flatten() } else { None };
    latest.push_back(term);
    leaving
}

/// The batches of one column may differ in type.
#[derive(Clone, Copy)]
enum BinaryTerm {
    Float(f64),
    Signed(i64),
    Unsigned(u64),
}

struct BinaryLine {
    line: Line<0>,
    latest: VecDeque<Option<BinaryTerm>>,
}

impl Default for BinaryLine {
    fn default() -> Self {
        Self { line: Line::EMPTY, latest: VecDeque::new() }
    }
}

impl BinaryLine {
    #[inline(always)]
    fn change(&mut self, term: Option<BinaryTerm>, leaves: bool) {
        fn typed<T: Term>(line: &mut Line<0>, term: T, leaves: bool) {
            line.slide((!leaves).then_some(term), leaves.then_some(term));
        }
        match term {
            Some(BinaryTerm::Float(term)) => typed(&mut self.line, term, leaves),
            Some(BinaryTerm::Signed(term)) => typed(&mut self.line, term, leaves),
            Some(BinaryTerm::Unsigned(term)) => typed(&mut self.line, term, leaves),
            None => {}
        }
    }
}

impl StreamLine for BinaryLine {
    type Term = BinaryTerm;

    #[inline(always)]
    fn push(&mut self, term: Option<BinaryTerm>, window: Option<usize>) {
        let leaving = window.and_then(|window| rotate(&mut self.latest, term, window));
        self.change(leaving, true);
        self.change(term, false);
    }

    fn note(&mut self, rounder: &mut Rounder, at: usize) -> Option<()> {
        rounder.note(at, &mut self.line.total)
    }

    fn digits(&self) -> String {
        let [sum, _] = self.line.total.tallies();
        match sum.flags().non_finite() {
            None => sum.finite(Base::Two).decimal(Base::Two),
            Some(Value::Infinite { negative }) => if negative { "-inf" } else { "inf" }.into(),
            Some(_) => "nan".into(),
        }
    }
}

#[derive(Default)]
struct DecimalLine {
    /// A term leaves as its negation, so only the sum of this is of use.
    total: Tally,
    /// The terms that are not zero, which decide the sign of a zero total.
    ordinary: u64,
    latest: VecDeque<Option<LongNumber>>,
}

impl StreamLine for DecimalLine {
    type Term = LongNumber;

    fn push(&mut self, term: Option<LongNumber>, window: Option<usize>) {
        let term = term.filter(|term| !term.is_zero());
        if let Some(old) = window.and_then(|window| rotate(&mut self.latest, term.clone(), window))
        {
            self.total.add_long_decimal(LongNumber { coefficient: -old.coefficient, ..old });
            self.ordinary -= 1;
        }
        if let Some(term) = term {
            self.total.add_long_decimal(term);
            self.ordinary += 1;
        }
    }

    fn note(&mut self, rounder: &mut Rounder, at: usize) -> Option<()> {
        let mut total = self.total.total(Base::Ten);
        if self.ordinary == 0 {
            total.flags = Flags(0);
        }
        rounder.note_value(at, total.sum(rounder.finish.rounding))
    }

    fn digits(&self) -> String {
        self.total.finite(Base::Ten).decimal(Base::Ten)
    }
}

impl fmt::Debug for RunningStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RunningStream").field("window", &self.window).finish_non_exhaustive()
    }
}
