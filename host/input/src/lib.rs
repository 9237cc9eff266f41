//! Turns files and pipes into the engine's batches, in bounded memory and in the files' order.
//!
//! This crate depends on `exacta-engine`. Only the command uses it, and its messages name the
//! command's options. It may change in any release. The manual's page on input has the rules. A
//! reader implements `Table`; selection, threads and missing values are shared.

#![expect(missing_docs, missing_debug_implementations, reason = "only Exacta's crates use this")]
#![cfg_attr(
    not(feature = "columnar"),
    allow(dead_code, reason = "Parquet and Arrow alone use some items")
)]

mod array;
mod binary;
mod block;
mod column;
#[cfg(feature = "columnar")]
mod columnar;
mod decimal;
mod digits;
mod files;
mod findings;
mod keys;
mod market;
mod matrix;
mod matrix_table;
mod npy;
pub mod number_format;
mod open;
mod options;
mod pairs;
mod pipeline;
mod refusals;
mod schema;
mod select;
mod side;
mod stream;
mod table;
mod text;
mod zip;

/// The text reader's parts, which the fuzzer drives one by one.
pub mod parts {
    pub use crate::block::Changes;
    pub use crate::findings::{Amounts, Findings};
    pub use crate::keys::Groups;
    pub use crate::schema::{Content, Role, count_read};
    pub use crate::text::{Tuning, open_tuned};
}

use std::path::PathBuf;

use exacta_core::FormatId;
use exacta_engine::message::{counted, list, quoted};
use exacta_engine::notation::Notation;
use exacta_engine::{Batch, Labels, Reduction, Result, refuse};

use self::block::RowBlock;
use self::column::{TermColumn, batch_of};
use self::files::Files;
pub use self::matrix::Matrix;
pub use self::npy::MAGIC as NPY_MAGIC;
pub use self::options::{InputOptions, TextOptions};
use self::options::{MISSING, is_fill, too_large};
use self::pairs::Pairs;
use self::side::{Side, conclude};
pub use self::table::{check_stdin_once, display_name, is_stdin};
pub use self::text::NO_QUOTE;
pub use self::zip::Zip;

/// The most columns whose every pair is reduced. Their 32,640 pairs take about 200 MB.
const MAX_PAIRED_COLUMNS: usize = 256;

/// What is done about a missing value, if it may be skipped.
enum Gaps {
    /// Each column leaves out its own.
    Closed,
    /// A row that is missing in one column is left out of all.
    Shared,
    /// Each pair of columns leaves out the rows that either lacks.
    ByPair(Pairs),
    /// The rows stay in step, and the batch says which hold no term.
    Open,
}

pub struct Input {
    /// One, or the two sides of `dot X_FILE Y_FILE`.
    sides: Vec<Side>,
    /// The rows that the two sides have in common.
    zipped: RowBlock,
    names: Vec<String>,
    gaps: Gaps,
    weights: Option<String>,
    /// Whether `--as` was given.
    format_is_chosen: bool,
    skipped: Option<u64>,
    /// For each column of the block that lost rows, the groups of the rest.
    remaining: Vec<Option<Vec<u32>>>,
    /// The notes that concern all the files together.
    notes: Vec<String>,
    watcher: Box<dyn FnMut(u64)>,
}

impl Input {
    /// Opens columns that are reduced separately. With no path it reads standard input, and with no
    /// name every numeric column.
    pub fn columns(paths: &[PathBuf], wanted: &[String], options: &InputOptions) -> Result<Self> {
        let mut input = Self::new(&[(paths, wanted)], options)?;
        if input.names.is_empty() {
            input.names.push("1".into());
        }
        Ok(input)
    }

    /// As [`columns`](Self::columns), with every row in every batch.
    pub fn in_rows(paths: &[PathBuf], wanted: &[String], options: &InputOptions) -> Result<Self> {
        Ok(Self { gaps: Gaps::Open, ..Self::columns(paths, wanted, options)? })
    }

    /// Each column, followed by the column of weights that the options name.
    pub fn weighted(paths: &[PathBuf], wanted: &[String], options: &InputOptions) -> Result<Self> {
        let mut input = Self::new(&[(paths, wanted)], options)?;
        if input.names.len() == 1 {
            input.names.insert(0, "1".into());
        }
        input.weights = input.names.last().cloned();
        let pairs = Pairs::with_last(input.names.len());
        Ok(input.in_pairs(pairs))
    }

    /// Both columns of every pair in turn.
    pub fn all_pairs(paths: &[PathBuf], wanted: &[String], options: &InputOptions) -> Result<Self> {
        let mut input = Self::new(&[(paths, wanted)], options)?;
        match input.names.len() {
            0 => input.names = vec!["1".into(), "2".into()],
            1 => refuse!(
                "a correlation needs two numeric columns, and there is only {}",
                quoted(&input.names[0])
            ),
            2..=MAX_PAIRED_COLUMNS => {}
            count => refuse!(
                "there are {count} columns, and the limit for pairs is {MAX_PAIRED_COLUMNS}; choose with -c"
            ),
        }
        let pairs = Pairs::all(input.names.len());
        Ok(input.in_pairs(pairs))
    }

    fn in_pairs(self, pairs: Pairs) -> Self {
        Self { names: pairs.names(&self.names), gaps: Gaps::ByPair(pairs), ..self }
    }

    /// Two columns that go row by row: of one file, of several with `concat`, or one from each of
    /// two.
    pub fn pairs(
        paths: &[PathBuf],
        wanted: &[String],
        concat: bool,
        options: &InputOptions,
    ) -> Result<Self> {
        let mut input = match (paths, wanted.len()) {
            (_, 0 | 2) if concat || paths.len() < 2 => Self::new(&[(paths, wanted)], options)?,
            ([_, _], 0 | 1) if !concat => {
                Self::new(&[(&paths[..1], wanted), (&paths[1..], wanted)], options)?
            }
            ([_, _], 2) => {
                Self::new(&[(&paths[..1], &wanted[..1]), (&paths[1..], &wanted[1..])], options)?
            }
            _ => refuse!(
                "a dot product takes two columns: FILE -c X -c Y, or X_FILE Y_FILE; with --concat, \
                 several files are one table"
            ),
        };
        if let ([x, y], [x_column, y_column]) = (&input.sides[..], wanted)
            && x_column != y_column
            && x.name != y.name
            && input.sides.iter().all(|side| side.files.could_give(wanted))
        {
            input.notes.push(format!(
                "multiplied {} of {} by {} of {}, though both files have both columns; pass \
                 --concat to read them as one table",
                quoted(x_column),
                x.name,
                quoted(y_column),
                y.name
            ));
        }
        let each = 2 / input.sides.len();
        for Side { files, name, .. } in &input.sides {
            if !files.names.is_empty() && files.names.len() != each {
                refuse!(
                    "{name}: a dot product needs {} here, and there are {}: {}; choose with -c X -c Y{}",
                    counted(each, "numeric column"),
                    files.names.len(),
                    list(&files.names),
                    if each == 1 { ", or pass --concat if the files are one table" } else { "" }
                );
            }
        }
        if input.names.len() != 2 {
            input.names = vec!["1".into(), "2".into()];
        }
        input.gaps = Gaps::Shared;
        Ok(input)
    }

    fn new(sides: &[(&[PathBuf], &[String])], options: &InputOptions) -> Result<Self> {
        table::check_stdin_once(sides.iter().flat_map(|side| side.0).map(PathBuf::as_path))?;
        if options.decimal && options.raw {
            refuse!("--raw needs a binary format, and decimal is not one");
        }
        let mut options = options.clone();
        if options.decimal {
            options.format = Some(FormatId::F64);
        }
        let stdin = [PathBuf::from("-")];
        let open = |&(paths, wanted): &(&[PathBuf], &[String])| {
            let paths = if paths.is_empty() { &stdin } else { paths };
            let files = Files::open(paths, wanted, &options)?;
            // With two files, only the first has the key columns.
            options.by.clear();
            Ok(Side { files, name: table::display_name(&paths[0]), done: 0, left: 0, total: 0 })
        };
        let sides = sides.iter().map(open).collect::<Result<Vec<_>>>()?;
        if let [x, y] = &sides[..]
            && x.files.terms() != y.files.terms()
        {
            let (x_format, y_format) = (x.files.terms(), y.files.terms());
            refuse!("{} holds {x_format} and {} {y_format}; choose with --as", x.name, y.name);
        }
        Ok(Self {
            names: sides.iter().flat_map(|side| side.files.names.clone()).collect(),
            sides,
            zipped: RowBlock::default(),
            gaps: Gaps::Closed,
            weights: None,
            format_is_chosen: options.format.is_some(),
            skipped: options.skip_missing.then_some(0),
            remaining: Vec::new(),
            notes: Vec::new(),
            watcher: Box::new(drop),
        })
    }

    /// Whether a row that is missing in one column is skipped in all.
    pub fn set_paired(&mut self, paired: bool) {
        self.gaps = if paired { Gaps::Shared } else { Gaps::Closed };
    }

    /// Before each batch, the watcher is told how many bytes of the files are done.
    pub fn watch(&mut self, watcher: impl FnMut(u64) + 'static) {
        self.watcher = Box::new(watcher);
    }

    pub fn terms(&self) -> Notation {
        self.sides[0].files.terms()
    }

    /// The names of the totals, once every batch has been read.
    pub fn labels(&self, reduction: Reduction) -> Labels {
        let Files { key_names, groups, .. } = &self.sides[0].files;
        let mut labels = Labels::new(key_names, reduction.total_names(&self.names))
            .weighted_by(self.weights.clone());
        if !key_names.is_empty() {
            (0..groups.count()).for_each(|group| labels.push(groups.key(group as u32)));
        }
        labels
    }

    /// A group's text in each column of `--by`.
    pub fn key(&self, group: u32) -> Vec<&str> {
        self.sides[0].files.groups.key(group)
    }

    pub fn key_names(&self) -> &[String] {
        &self.sides[0].files.key_names
    }

    /// Whether a header, or a typed file, gave the columns their names.
    pub fn has_header(&self) -> bool {
        self.sides[0].files.has_header()
    }

    /// The name of each column of a batch.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn next_batch(&mut self) -> Result<Option<Batch<'_>>> {
        (self.watcher)(self.sides.iter().map(|side| side.files.bytes_read).sum());
        let (terms, by_key) = (self.terms(), !self.sides[0].files.key_names.is_empty());
        let zipped = match &mut self.sides[..] {
            [x, y] => Some(zip(x, y, &mut self.zipped)?).filter(|&rows| rows > 0),
            sides => sides[0].files.advance()?.then_some(0),
        };
        let Some(zipped) = zipped else {
            self.notes.extend(conclude(&self.sides)?);
            return Ok(None);
        };
        let (block, slots, groups, rows) = match &mut self.sides[..] {
            [x, _] => (&mut self.zipped, vec![0, 1], &x.files.groups, x.done - zipped..x.done),
            sides => {
                let slots = sides[0].files.slots.clone();
                let (block, groups) = sides[0].files.grouped_block().expect("it has advanced");
                let rows = 0..block.rows;
                (block, slots, groups, rows)
            }
        };
        let of_rows = by_key.then(|| &groups.of_rows[rows]);
        self.remaining.clear();
        let mut skipped = match self.gaps {
            Gaps::Closed | Gaps::Shared => {
                let is_shared = matches!(self.gaps, Gaps::Shared);
                if is_shared {
                    TermColumn::share_gaps(&mut block.columns);
                }
                self.remaining.extend(block.columns.iter().map(|column| {
                    of_rows.filter(|_| column.has_gaps()).map(|groups| column.present(groups))
                }));
                let gaps = block.columns.iter_mut().map(|column| column.close_gaps(terms.size()));
                gaps.sum::<usize>() / if is_shared { block.columns.len().max(1) } else { 1 }
            }
            Gaps::Open => block.columns.iter().map(|column| column.gaps.len()).sum(),
            Gaps::ByPair(_) => 0,
        };
        let mut batch;
        if let Gaps::ByPair(pairs) = &mut self.gaps {
            let selected: Vec<_> = slots.iter().map(|&slot| &block.columns[slot]).collect();
            (batch, skipped) = pairs.batch(terms, &selected, of_rows);
        } else {
            let remaining = |slot: usize| self.remaining.get(slot)?.as_deref();
            let columns =
                slots.iter().map(|&slot| (&block.columns[slot], remaining(slot).or(of_rows)));
            batch = batch_of(terms, &columns.collect::<Vec<_>>());
        }
        self.skipped = self.skipped.map(|before| before + skipped as u64);
        if by_key {
            batch.group_count = groups.count();
        }
        Ok(Some(batch))
    }

    /// A note for the user who may have wanted `--as decimal`.
    pub fn decimal_hint(&self) -> Option<String> {
        let mut samples = self.sides.iter().flat_map(|side| &side.files.samples);
        let example = samples.find_map(|sample| sample.rounded());
        example.filter(|_| !self.format_is_chosen).map(|example| {
            format!(
                "decimals such as {example:?} were rounded to f64 on reading; --as decimal takes \
                 them exactly"
            )
        })
    }

    /// What was ignored, skipped or changed so far.
    pub fn notes(&self) -> Vec<String> {
        let (mut notes, mut changes) = (Vec::new(), block::Changes::default());
        for side in &self.sides {
            notes.extend_from_slice(&side.files.notes);
            changes += side.files.changes;
        }
        notes.extend_from_slice(&self.notes);
        notes.extend(changes.notes(self.sides[0].files.format));
        notes.extend(self.skipped.map(|skipped| match self.gaps {
            Gaps::Shared | Gaps::ByPair(_) => {
                format!("skipped {} with a missing value", counted(skipped, "pair"))
            }
            Gaps::Closed | Gaps::Open => format!("skipped {}", counted(skipped, "missing value")),
        }));
        notes
    }
}

/// Copies the next rows that both sides have, and says how many.
fn zip(x: &mut Side, y: &mut Side, zipped: &mut RowBlock) -> Result<usize> {
    x.refill()?;
    y.refill()?;
    let rows = x.left.min(y.left);
    if rows == 0 && x.left != y.left {
        let (short, long) = if x.left == 0 { (x, y) } else { (y, x) };
        let values = counted(short.total, "value");
        refuse!("the lengths differ: {} has {values}, and {} has more", short.name, long.name);
    }
    zipped.reset(2);
    for (side, column) in [x, y].into_iter().zip(&mut zipped.columns) {
        let size = side.files.terms().size();
        if let Some(block) = side.files.block() {
            column.copy_rows(&block.columns[0], side.done..side.done + rows, size);
        }
        side.pass(rows);
    }
    Ok(rows)
}
