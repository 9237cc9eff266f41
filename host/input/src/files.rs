//! Several files as one run of rows.

use std::collections::VecDeque;
use std::mem;
use std::path::{Path, PathBuf};

use exacta_core::FormatId;
use exacta_engine::message::{list, quoted};
use exacta_engine::notation::Notation;
use exacta_engine::{Result, refuse};

use super::block::{Changes, RowBlock};
use super::findings::{BlankRows, Currencies, Findings, InputMarks};
use super::keys::Groups;
use super::pipeline::Pipeline;
use super::select::{self, Selection};
use super::table::{self, Table};
use super::{InputOptions, open};
use crate::column::DecimalSample;
use crate::schema::{Content, Role, Schema};

type Named<T> = (String, T);

pub struct Files {
    pub format: FormatId,
    /// Whether the terms are decimals, of which `format` says nothing.
    pub decimal: bool,
    /// The selected columns. There are none if every file is empty and no `-c` names any.
    pub names: Vec<String>,
    /// For each selected column, its place in the current block. One selected twice is read once.
    pub slots: Vec<usize>,
    pub key_names: Vec<String>,
    key_slots: Vec<usize>,
    pub groups: Groups,
    pub changes: Changes,
    /// A sample of each selected column.
    pub samples: Vec<DecimalSample>,
    /// How far into the files the current block ends, roughly: headers do not count.
    pub bytes_read: u64,
    pub notes: Vec<String>,
    /// The decimal marks seen in the files that have ended.
    pub marks: InputMarks,
    /// The blank rows of the file that ended last.
    pub blanks: BlankRows,
    /// The currency of each selected column in the files that have ended.
    currencies: Vec<Currencies>,
    /// The findings in the current file so far.
    findings: Findings,
    selection: Option<Selection>,
    /// The first names that a comment gave the columns, and the file that has it.
    comment_names: Option<Named<Vec<String>>>,
    current: Option<Named<Pipeline>>,
    waiting: VecDeque<PathBuf>,
    options: InputOptions,
}

impl Files {
    fn unopened(paths: &[PathBuf], wanted: &[String], options: &InputOptions) -> Self {
        Self {
            format: options.format.unwrap_or(FormatId::F64),
            decimal: options.decimal,
            names: [wanted, options.weights.as_slice()].concat(),
            slots: Vec::new(),
            key_names: options.by.clone(),
            key_slots: Vec::new(),
            groups: Groups::new(options.by.len()),
            changes: Changes::default(),
            samples: Vec::new(),
            bytes_read: 0,
            notes: Vec::new(),
            marks: InputMarks::default(),
            blanks: BlankRows::default(),
            currencies: Vec::new(),
            findings: Findings::default(),
            selection: None,
            comment_names: None,
            current: None,
            waiting: paths.iter().cloned().collect(),
            options: InputOptions {
                named: [wanted, options.weights.as_slice(), &options.by, &options.named].concat(),
                ..options.clone()
            },
        }
    }

    /// Opens files up to the first with rows, which settles the columns and the format.
    pub fn open(paths: &[PathBuf], wanted: &[String], options: &InputOptions) -> Result<Self> {
        let mut files = Self::unopened(paths, wanted, options);
        while let Some((name, table)) = files.open_next()? {
            let schema = table.schema();
            if schema.has_rows || files.waiting.is_empty() && !schema.contents.is_empty() {
                files.select(&*table, wanted).map_err(|error| error.within(&name))?;
                files.start(name, table)?;
                break;
            }
        }
        Ok(files)
    }

    /// Takes every numeric column of one file that is open already.
    pub fn of_table(name: String, table: Box<dyn Table>, options: &InputOptions) -> Result<Self> {
        let mut files = Self::unopened(&[], &[], options);
        files.notes.extend(table.schema().notes.iter().map(|note| format!("{name}: {note}")));
        if !table.schema().contents.is_empty() {
            files.select(&*table, &[]).map_err(|error| error.within(&name))?;
            files.start(name, table)?;
        }
        Ok(files)
    }

    /// Opens another file for the same columns, in a format of its own.
    pub fn open_beside(&self, path: &Path) -> Result<Self> {
        let mut files = Self::unopened(&[path.into()], &self.names, &self.options);
        files.selection.clone_from(&self.selection);
        files.comment_names.clone_from(&self.comment_names);
        if let Some((name, table)) = files.open_next()? {
            if self.options.format.is_none() && table.schema().has_rows {
                let (_, roles) = files.find(table.schema()).map_err(|it| it.within(&name))?;
                files.format = table.format(&roles);
            }
            files.start(name, table)?;
        }
        Ok(files)
    }

    /// Moves to the next block, and says whether there was one.
    pub fn advance(&mut self) -> Result<bool> {
        while let Some((name, pipeline)) = &mut self.current {
            if pipeline.advance().map_err(|error| error.within(name))? {
                self.findings.merge(mem::take(&mut pipeline.block.findings));
                let block = &pipeline.block;
                let keys = self.key_slots.iter().map(|&slot| &block.keys[slot]);
                self.groups.number(keys).map_err(|error| error.within(name))?;
                self.samples.resize(self.slots.len(), DecimalSample::default());
                for (sample, &slot) in self.samples.iter_mut().zip(&self.slots) {
                    sample.merge(block.columns[slot].sample);
                }
                self.changes += block.changes;
                self.bytes_read += block.source_len as u64;
                return Ok(true);
            }
            let findings = mem::take(&mut self.findings);
            self.currencies.resize(self.slots.len(), Currencies::default());
            for (index, &slot) in self.slots.iter().enumerate() {
                if let Some(own) = findings.amounts.currencies.get(slot) {
                    self.currencies[index].add_file(name, &self.names[index], own)?;
                }
            }
            let notes = findings.conclude().map_err(|error| error.within(name))?;
            self.notes.extend(notes.iter().map(|note| format!("{name}: {note}")));
            self.marks.add(name, &findings.marks, &self.slots);
            (self.blanks, self.current) = (findings.blanks, None);
            while self.current.is_none()
                && let Some((name, table)) = self.open_next()?
            {
                self.start(name, table)?;
            }
        }
        Ok(false)
    }

    /// The block that [`advance`](Self::advance) reached.
    pub fn block(&mut self) -> Option<&mut RowBlock> {
        self.current.as_mut().map(|(_, pipeline)| &mut pipeline.block)
    }

    /// That block, and the group of each of its rows.
    pub fn grouped_block(&mut self) -> Option<(&mut RowBlock, &Groups)> {
        self.current.as_mut().map(|(_, pipeline)| (&mut pipeline.block, &self.groups))
    }

    /// Whether the first file with rows has every one of these columns.
    pub fn could_give(&self, wanted: &[String]) -> bool {
        self.selection.as_ref().is_some_and(|selection| selection.could_give(wanted))
    }

    pub fn has_header(&self) -> bool {
        self.selection.as_ref().is_some_and(Selection::has_header)
    }

    pub fn terms(&self) -> Notation {
        terms(self.format, self.decimal)
    }

    fn open_next(&mut self) -> Result<Option<Named<Box<dyn Table>>>> {
        let Some(path) = self.waiting.pop_front() else { return Ok(None) };
        let name = table::display_name(&path);
        let table = open::table(&path, &self.options).map_err(|error| error.within(&name))?;
        let schema = table.schema();
        self.notes.extend(schema.notes.iter().map(|note| format!("{name}: {note}")));
        if !schema.has_rows {
            self.notes.push(format!("{name} has no rows"));
        }
        Ok(Some((name, table)))
    }

    fn select(&mut self, table: &dyn Table, wanted: &[String]) -> Result<()> {
        let schema = table.schema();
        if self.options.labelled && schema.contents.contains(&Content::Numbers) {
            let named = schema.names().iter().position(|name| name.eq_ignore_ascii_case("name"));
            let label = named.or(schema.contents.iter().position(|&it| it == Content::Text));
            self.options.by = label.map(|column| schema.name(column)).into_iter().collect();
            self.groups = Groups::new(self.options.by.len());
        }
        let selection = Selection::new(schema, wanted, &self.options)?;
        let (names, key_names) = selection.names();
        if names.len() == self.options.weights.iter().len() {
            let other = match (key_names, &self.options.weights) {
                (_, Some(_)) => " outside --by and --weights",
                ([], None) => "",
                (_, None) => " outside --by",
            };
            refuse!(
                "no column{other} holds numbers; check --delimiter, or see a column's first bad \
                 cell with -c. The columns are {}",
                list(schema.names())
            );
        }
        (self.names, self.key_names) = (names.to_vec(), key_names.to_vec());
        self.selection = Some(selection);
        let (_, roles) = self.find(schema)?;
        self.format = self.options.format.unwrap_or(table.format(&roles));
        self.decimal |= table.is_decimal(&roles);
        Ok(())
    }

    fn start(&mut self, name: String, table: Box<dyn Table>) -> Result<()> {
        if table.schema().has_rows {
            let pipeline =
                self.plan(&name, &*table).and_then(|roles| table.start(roles, self.format));
            let pipeline = pipeline.map_err(|error| error.within(&name))?;
            self.current = Some((name, pipeline));
        }
        Ok(())
    }

    /// Where a file keeps the selected columns, and the role of each of its own.
    fn find(&self, schema: &Schema) -> Result<(Vec<usize>, Vec<Role>)> {
        let selection = self.selection.as_ref().expect("the first file with rows made it");
        let picks = selection.find_in(schema)?;
        let roles = selection.roles(&picks, &schema.contents);
        Ok((picks, roles))
    }

    /// Files with no header are matched by position. This checks that the names in their comments
    /// do not contradict that.
    fn compare_comments(&mut self, name: &str, schema: &Schema, picks: &[usize]) -> Result<()> {
        let Some(names) = &schema.comment_names else { return Ok(()) };
        let (first, first_names) =
            self.comment_names.get_or_insert_with(|| (name.into(), names.clone()));
        if names.len() != first_names.len() || picks.iter().all(|&at| names[at] == first_names[at])
        {
            return Ok(());
        }
        let difference = format!(
            "its comment names the columns {}, and that of {first} {}",
            list(names),
            list(&*first_names)
        );
        if select::moved(first_names, names, picks.iter().copied()) {
            refuse!(
                "{difference}; name the columns with -c to match them by name, or pass --no-header \
                 to match them by position"
            );
        }
        self.notes.push(format!("{name}: {difference}; they were matched by position"));
        Ok(())
    }

    fn plan(&mut self, name: &str, table: &dyn Table) -> Result<Vec<Role>> {
        let schema = table.schema();
        let (picks, roles) = self.find(schema)?;
        self.compare_comments(name, schema, &picks)?;
        let own = terms(table.format(&roles), table.is_decimal(&roles));
        if self.options.format.is_none() && own != self.terms() {
            refuse!("it holds {own} and the first file {}; choose with --as", self.terms());
        }
        self.notes.extend(table.notes(&roles).iter().map(|note| format!("{name}: {note}")));
        let slots = |role| {
            let alike: Vec<_> = (0..roles.len()).filter(|&index| roles[index] == role).collect();
            picks.iter().filter_map(|pick| alike.binary_search(pick).ok()).collect()
        };
        (self.slots, self.key_slots) = (slots(Role::Read), slots(Role::Key));

        let watched = || (0..roles.len()).filter(|&index| roles[index] == Role::Watch);
        let holding = |content| watched().filter(move |&index| schema.contents[index] == content);
        if let Some(index) = holding(Content::Numbers).next() {
            refuse!(
                "column {} is not a numeric column of the first file; choose columns with -c",
                quoted(schema.name(index))
            );
        }
        for (content, kind) in [(Content::Text, "text"), (Content::Other, "non-numeric")] {
            let ignored: Vec<_> = holding(content).map(|index| schema.name(index)).collect();
            let plural = if ignored.len() > 1 { "s" } else { "" };
            let note = format!("ignored {kind} column{plural} {}", list(&ignored));
            if !ignored.is_empty() && !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
        Ok(roles)
    }
}

fn terms(format: FormatId, decimal: bool) -> Notation {
    if decimal { Notation::Decimal } else { Notation::Binary(format) }
}
