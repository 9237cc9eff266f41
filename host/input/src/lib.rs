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
mod pipeline;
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
use self::files::Files;
pub use self::matrix::Matrix;
pub use self::npy::MAGIC as NPY_MAGIC;
pub use self::options::{InputOptions, TextOptions};
use self::options::{MISSING, is_fill, too_large};
use self::side::{Side, conclude};
pub use self::table::{check_stdin_once, display_name, is_stdin};
pub use self::text::NO_QUOTE;
pub use self::zip::Zip;

pub struct Input {
    /// One, or the two sides of `dot X_FILE Y_FILE`.
    sides: Vec<Side>,
    /// The rows that the two sides have in common.
    zipped: RowBlock,
    names: Vec<String>,
    paired: bool,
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
        input.paired = true;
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
            paired: false,
            format_is_chosen: options.format.is_some(),
            skipped: options.skip_missing.then_some(0),
            remaining: Vec::new(),
            notes: Vec::new(),
            watcher: Box::new(drop),
        })
    }

    /// Whether a row that is missing in one column is skipped in all.
    pub fn set_paired(&mut self, paired: bool) {
        self.paired = paired;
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
        let mut labels = Labels::new(key_names, reduction.total_names(&self.names));
        if !key_names.is_empty() {
            (0..groups.count()).for_each(|group| labels.push(groups.key(group as u32)));
        }
        labels
    }

    /// A group's text in each column of `--by`.
    pub fn key(&self, group: u32) -> Vec<&str> {
        self.sides[0].files.groups.key(group)
    }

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
        if let Some(skipped) = &mut self.skipped {
            if self.paired {
                block.share_gaps();
            }
            self.remaining.extend(block.columns.iter().map(|column| {
                of_rows.filter(|_| column.has_gaps()).map(|groups| column.present(groups))
            }));
            let gaps: usize =
                block.columns.iter_mut().map(|column| column.close_gaps(terms.size())).sum();
            *skipped += (gaps / if self.paired { block.columns.len() } else { 1 }) as u64;
        }
        let remaining = |slot: usize| self.remaining.get(slot)?.as_deref();
        let columns = || slots.iter().map(|&slot| &block.columns[slot]);
        let mut batch = Batch::packed(terms, columns().map(|it| it.values.bytes()).collect());
        batch.long = columns().map(|column| &column.long[..]).collect();
        if by_key {
            batch.groups = slots.iter().filter_map(|&slot| remaining(slot).or(of_rows)).collect();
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
        notes.extend(self.skipped.map(|skipped| match self.paired {
            true => format!("skipped {} with a missing value", counted(skipped, "pair")),
            false => format!("skipped {}", counted(skipped, "missing value")),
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
