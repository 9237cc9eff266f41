//! The options that say what to read, and how.

use std::num::NonZero;

use clap::{Args, value_parser};
use exacta_engine::notation::Notation;
use exacta_engine::{Result, refuse};
use exacta_input::{InputOptions, NO_QUOTE, TextOptions};

use super::args::{Parsed, notations};

/// One thread reads for all, and more than this many parsers would only wait for it.
const DEFAULT_MAX_THREADS: usize = 16;

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// A header name, else a number from 1 [default: every numeric column]
    #[arg(short = 'c', long = "column", value_name = "COLUMN")]
    pub columns: Vec<String>,
    /// One result for each value of this column, in order of first appearance; may be repeated
    #[arg(long, value_name = "COLUMN")]
    pub by: Vec<String>,
    /// The format of the terms; decimal takes text at its exact value [default: a typed file's own,
    /// else f64]
    #[arg(long = "as", value_name = "FORMAT", value_parser = notations())]
    terms: Option<Notation>,
    /// Read headerless little-endian values; needs --as
    #[arg(long, requires = "terms", conflicts_with = "TextArgs")]
    raw: bool,
    /// Leave out missing values: empty cells, NA, N/A, #N/A, NULL, \N and fill values
    #[arg(long)]
    skip_missing: bool,
    /// A fill value that stands for a missing one, such as -999
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// Threads that read the input [default: one a core, up to 16]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    #[command(flatten)]
    text: TextArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Text files")]
pub struct TextArgs {
    /// The character between cells; `tab`, or `space` for any run of spaces
    #[arg(long, value_name = "C", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The character that quotes a cell, or `none` [default: "]
    #[arg(long, value_name = "C", value_parser = quote)]
    quote: Option<u8>,
    /// The character that makes the next quote, delimiter or line end plain text, such as \
    #[arg(long, value_name = "C", value_parser = escape)]
    escape: Option<u8>,
    /// Numbers are written as 1,5
    #[arg(long)]
    decimal_comma: bool,
    /// The character between groups of digits, as in 1,234.5
    #[arg(long, value_name = "C", value_parser = thousands)]
    thousands: Option<char>,
    /// Drop these letters or marks after a number, as the p of 12.5 p
    #[arg(long, value_name = "LETTERS", value_parser = flags)]
    flags: Option<String>,
    /// Pass over lines that start with this, anywhere in the file; may be repeated
    #[arg(long, value_name = "C", value_parser = comment)]
    comment: Vec<String>,
    /// The first row names the columns
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
    /// Each row starts with its name, for which the header need have no cell, as R writes it
    #[arg(long)]
    row_names: bool,
    /// Pass over the first N lines
    #[arg(long, value_name = "N")]
    skip_rows: Option<usize>,
    /// Leave out the last N rows
    #[arg(long, value_name = "N")]
    skip_footer: Option<u32>,
}

impl InputArgs {
    /// For a command that takes neither groups nor decimals.
    pub fn binary_options(&self, command: &str) -> Result<InputOptions> {
        if !self.by.is_empty() {
            refuse!("{command} takes whole columns; leave out --by");
        }
        if self.terms == Some(Notation::Decimal) {
            refuse!("{command} is about binary formats; leave out --as decimal");
        }
        self.options()
    }

    pub fn options(&self) -> Result<InputOptions> {
        Ok(InputOptions {
            is_matrix: false,
            format: self.terms.and_then(Notation::format),
            decimal: self.terms == Some(Notation::Decimal),
            may_be_decimal: false,
            keeps_integers: false,
            weights: None,
            by: self.by.clone(),
            named: Vec::new(),
            labelled: false,
            raw: self.raw,
            skip_missing: self.skip_missing,
            missing: self.missing.clone(),
            threads: reading_threads(self.threads),
            text: self.text.options()?,
        })
    }
}

impl TextArgs {
    pub fn options(&self) -> Result<TextOptions> {
        if self.decimal_comma && self.thousands == Some(',') {
            refuse!("a comma cannot be both --decimal-comma and --thousands");
        }
        if self.quote.is_some() && self.quote == self.delimiter {
            refuse!("one character cannot be both --quote and --delimiter");
        }
        if self.escape.is_some() && self.escape == self.delimiter {
            refuse!("one character cannot be both --escape and --delimiter");
        }
        Ok(TextOptions {
            quote: self.quote,
            // A quote that escapes itself is a doubled one, which is always read.
            escape: self.escape.filter(|&escape| escape != self.quote.unwrap_or(b'"')),
            delimiter: self.delimiter,
            decimal_comma: self.decimal_comma,
            thousands: self.thousands,
            flags: self.flags.clone().unwrap_or_default(),
            row_names: self.row_names,
            comments: self.comment.clone(),
            header: (self.header || self.no_header).then_some(self.header),
            skip_rows: self.skip_rows.unwrap_or(0),
            skip_footer: self.skip_footer.map(|rows| rows as usize),
        })
    }
}

pub fn reading_threads(chosen: Option<u16>) -> usize {
    let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
    chosen.map_or_else(|| cores().min(DEFAULT_MAX_THREADS), usize::from)
}

fn delimiter(text: &str) -> Parsed<u8> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] if !byte.is_ascii_alphanumeric() && !b".+-\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("give one ASCII character that no number holds, or tab or space"),
    }
}

fn quote(text: &str) -> Parsed<u8> {
    match text.as_bytes() {
        b"none" => Ok(NO_QUOTE),
        _ => escape(text).map_err(
            |_| "give one ASCII mark that is not part of a number or a delimiter, or none",
        ),
    }
}

fn escape(text: &str) -> Parsed<u8> {
    match text.as_bytes() {
        &[byte] if byte.is_ascii_punctuation() && !b".+-,;|".contains(&byte) => Ok(byte),
        _ => Err("give one ASCII mark that is not part of a number or a delimiter"),
    }
}

fn thousands(text: &str) -> Parsed<char> {
    match text.parse() {
        _ if text == "space" => Ok(' '),
        Ok('\u{a0}' | '\u{202f}' | '\u{2009}') => Ok(' '),
        Ok(separator @ (',' | '.' | ' ' | '\'' | '’' | '_')) => Ok(separator),
        _ => Err("give one of , . ' ’ _ or space"),
    }
}

fn flags(text: &str) -> Parsed<String> {
    let is_flag = |c: char| c.is_ascii_alphabetic() || "*#@!?^".contains(c);
    if text.is_empty() || !text.chars().all(is_flag) {
        return Err("give ASCII letters or any of *#@!?^ with nothing between them, such as bep");
    }
    Ok(text.into())
}

fn comment(text: &str) -> Parsed<String> {
    let may_start_data = |c: char| c.is_ascii_digit() || c.is_whitespace();
    if matches!(text, "" | "-" | "+" | "." | "\"") || text.starts_with(may_start_data) {
        return Err("give a mark that no number starts with, such as # or %");
    }
    Ok(text.into())
}
