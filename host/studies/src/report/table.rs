//! A table of figures. A narrow screen shows it in parts, each with the rows' names, so that
//! nothing has to scroll.

use std::ops::Range;

use maud::{Markup, Render, html};

use super::typeset;

/// The characters that fit across a phone 360 pixels wide, with one for each column's padding.
const NARROW_WIDTH: usize = 44;
/// A row's name wraps, so it needs no more characters than this.
const NAME_WIDTH: usize = 12;

/// The first column names the rows, and the others hold figures.
pub struct ReportTable {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl ReportTable {
    /// Each heading must make sense without its neighbours, which may be in another part.
    pub fn new(
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        Self {
            header: header.into_iter().map(Into::into).collect(),
            rows: rows.into_iter().collect(),
        }
    }

    /// A heading wraps between its words, and a figure never does.
    fn width(&self, column: usize) -> usize {
        let cells = self.rows.iter().map(|row| row[column].as_str());
        let texts = cells.chain(self.header[column].split(' '));
        1 + texts.map(|text| text.chars().count()).max().unwrap_or(0)
    }

    /// The fewest even shares of the figures' columns that each fit a narrow screen.
    fn parts(&self) -> Vec<Range<usize>> {
        let columns = self.header.len();
        let room = NARROW_WIDTH - self.width(0).min(NAME_WIDTH);
        let split = |count: usize| -> Vec<_> {
            let edge = |part: usize| 1 + (part * (columns - 1)).div_ceil(count);
            (0..count).map(|part| edge(part)..edge(part + 1)).collect()
        };
        let fits = |part: &Range<usize>| {
            part.len() == 1 || part.clone().map(|column| self.width(column)).sum::<usize>() <= room
        };
        (1..columns).map(split).find(|parts| parts.iter().all(fits)).unwrap_or_default()
    }

    fn part(&self, figures: Range<usize>) -> Markup {
        let columns = || [0].into_iter().chain(figures.clone());
        html! {
            table {
                thead { tr { @for at in columns() { th scope="col" { (self.header[at]) } } } }
                tbody { @for row in &self.rows {
                    tr { @for at in columns() { td { (typeset(&row[at])) } } }
                } }
            }
        }
    }
}

impl Render for ReportTable {
    fn render(&self) -> Markup {
        let parts = self.parts();
        let split = parts.len() > 1;
        html! {
            div.table.wide[split] { (self.part(1..self.header.len())) }
            @if split { div.table.narrow { @for part in parts { (self.part(part)) } } }
        }
    }
}
