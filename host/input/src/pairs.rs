//! Columns that are reduced two by two, where each pair skips the rows that either one lacks.

use exacta_engine::Batch;
use exacta_engine::notation::Notation;

use crate::column::{TermColumn, batch_of};

pub struct Pairs {
    /// The places of each pair's columns among those that are selected.
    columns: Vec<[usize; 2]>,
    /// For each pair that lost rows in this batch, the rows that are left.
    remaining: Vec<Option<Remaining>>,
}

struct Remaining {
    columns: [TermColumn; 2],
    groups: Option<Vec<u32>>,
}

impl Pairs {
    /// Each column with each later one.
    pub fn all(count: usize) -> Self {
        Self::new((0..count).flat_map(|x| (x + 1..count).map(move |y| [x, y])).collect())
    }

    /// Each column with the last.
    pub fn with_last(count: usize) -> Self {
        Self::new((0..count - 1).map(|x| [x, count - 1]).collect())
    }

    fn new(columns: Vec<[usize; 2]>) -> Self {
        Self { columns, remaining: Vec::new() }
    }

    /// The names of both columns of each pair in turn.
    pub fn names(&self, selected: &[String]) -> Vec<String> {
        self.columns.as_flattened().iter().map(|&at| selected[at].clone()).collect()
    }

    /// A batch with both columns of each pair in turn, and how many pairs of values it leaves out.
    pub fn batch<'a>(
        &'a mut self,
        terms: Notation,
        selected: &[&'a TermColumn],
        groups: Option<&'a [u32]>,
    ) -> (Batch<'a>, usize) {
        let mut skipped = 0;
        let without_gaps = |pair: &[usize; 2]| {
            let [x, y] = pair.map(|at| selected[at]);
            (x.has_gaps() || y.has_gaps()).then(|| {
                let mut columns = [x.clone(), y.clone()];
                TermColumn::share_gaps(&mut columns);
                let groups = groups.map(|groups| columns[0].present(groups));
                skipped += columns.each_mut().map(|column| column.close_gaps(terms.size()))[0];
                Remaining { columns, groups }
            })
        };
        self.remaining = self.columns.iter().map(without_gaps).collect();
        let pairs = self.columns.iter().zip(&self.remaining);
        let columns = pairs.flat_map(|(pair, remaining)| match remaining {
            Some(Remaining { columns, groups }) => {
                columns.each_ref().map(|it| (it, groups.as_deref()))
            }
            None => pair.map(|at| (selected[at], groups)),
        });
        (batch_of(terms, &columns.collect::<Vec<_>>()), skipped)
    }
}
