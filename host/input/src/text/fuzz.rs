//! Random text against the reader, in this process, where cases are cheap. `tests/fuzz` has the
//! coverage-guided target.

use std::io::Cursor;

use exacta_core::FormatId;
use exacta_engine::Result;
use exacta_tests::seeded;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::{TextOptions, Tuning};
use crate::InputOptions;
use crate::decimal::{self, Decimal};
use crate::keys::Groups;
use crate::schema::{Content, Role};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "1", "1", "25", "234", "0", "1.5", "-2e3", "1e999", "0x1p3", "1D+2", "nan", "NA", "x", "name",
    "Total", "\n", "\n", "\n", "\n", "\r\n", "\r", ",", ",", ",", ";", ";", "\t", " ", " ", "|", "\"",
    "\"", "#", "# ", ".", "-", "−", "$", "%", "(", "\u{feff}", "\u{a0}", "é", "\0", "sep=;", "\\", ")", " EUR", "'",
];

fn random_text(len: usize) -> impl Strategy<Value = Vec<u8>> {
    let piece = prop_oneof![
        40 => select(PIECES).prop_map(|piece| piece.as_bytes().to_vec()),
        1 => vec(any::<u8>(), 1..3),
    ];
    vec(piece, 0..len).prop_map(|pieces| pieces.concat())
}

fn text_options() -> impl Strategy<Value = TextOptions> {
    let delimiter = select(&[None, None, None, Some(b','), Some(b' '), Some(b'\t')][..]);
    let thousands = select(&[None, None, None, Some(','), Some('.'), Some(' ')][..]);
    let marks = (select(&[None, Some("#")][..]), select(&[None, Some(b'\\')][..]));
    (delimiter, thousands, marks, any::<Option<bool>>(), 0..2usize, 0..2usize).prop_map(
        |(delimiter, thousands, (comment, escape), header, skip_rows, footer)| TextOptions {
            delimiter,
            quote: None,
            escape,
            decimal_comma: false,
            thousands,
            comments: comment.map(String::from).into_iter().collect(),
            header,
            flags: if skip_rows == 1 { "xe".into() } else { String::new() },
            row_names: false,
            skip_rows,
            skip_footer: Some(footer).filter(|&rows| rows > 0),
        },
    )
}

/// The values of each numeric column.
fn read(text: Vec<u8>, options: TextOptions) -> Result<Vec<Vec<u64>>> {
    let options = InputOptions { text: options, skip_missing: true, ..InputOptions::default() };
    let table = super::open(Box::new(Cursor::new(text)), &options)?;
    let role = |&content| if content == Content::Numbers { Role::Read } else { Role::Watch };
    let roles: Vec<_> = table.schema().contents.iter().map(role).collect();
    if !roles.contains(&Role::Read) {
        return Ok(Vec::new());
    }
    let mut pipeline = table.start(roles, FormatId::F64)?;
    pipeline.advance()?;
    let columns = pipeline.block.columns.iter_mut().map(|column| {
        column.close_gaps(8);
        bytemuck::cast_slice(column.values.bytes()).to_vec()
    });
    Ok(columns.collect())
}

const KEYS: &[&str] =
    &["a", "b", "a  b", "a\tb", "a,b;c|d", "two\nlines", "6\" pipe", "#1042", "é"];

/// How a program or a person wrote a table.
#[derive(Clone, Debug)]
struct TableStyle {
    above: &'static str,
    delimiter: &'static str,
    newline: &'static str,
    minus: &'static str,
    decimal_comma: bool,
    quote_all: bool,
    blank_rows: bool,
}

fn style() -> impl Strategy<Value = TableStyle> {
    let above = select(&["", "\u{feff}", "# run 7\n#\n", "Sales for the year 2024\n\n"][..]);
    let delimiter = select(&[",", ";", "\t", "|", " ", "   "][..]);
    let (newline, minus) = (select(&["\n", "\r\n", "\r"][..]), select(&["-", "-", "−"][..]));
    (above, delimiter, newline, minus, any::<[bool; 3]>()).prop_map(
        |(above, delimiter, newline, minus, [decimal_comma, quote_all, blank_rows])| TableStyle {
            above,
            delimiter,
            newline,
            minus,
            decimal_comma,
            quote_all,
            blank_rows,
        },
    )
}

impl TableStyle {
    fn row(&self, cells: [&str; 2]) -> String {
        let cells = cells.map(|cell| {
            let is_special = |c: char| c.is_whitespace() || c == '"' || self.delimiter.contains(c);
            match self.quote_all || cell.contains(is_special) {
                true => format!("\"{}\"", cell.replace('"', "\"\"")),
                false => cell.into(),
            }
        });
        cells.join(self.delimiter) + &self.newline.repeat(1 + usize::from(self.blank_rows))
    }

    /// Each row is a key and a number of hundredths.
    fn table(&self, rows: &[(&str, i64)]) -> String {
        let mut text = self.above.replace('\n', self.newline) + &self.row(["key", "x"]);
        for &(key, hundredths) in rows {
            let sign = if hundredths < 0 { self.minus } else { "" };
            let point = if self.decimal_comma { ',' } else { '.' };
            let (whole, fraction) = (hundredths.abs() / 100, hundredths.abs() % 100);
            text += &self.row([key, &format!("{sign}{whole}{point}{fraction:02}")]);
        }
        text
    }
}

/// The key of each row, and its term as an exact decimal or as the bits of an f64.
fn read_keyed(text: &str, decimal: bool, chunk_len: usize) -> Result<Vec<(String, i64)>> {
    let options = InputOptions { decimal, ..InputOptions::default() };
    let tuning = Tuning { head_len: 200, chunk_len, fast_path: true };
    let table = super::open_tuned(Box::new(Cursor::new(text.to_owned())), &options, tuning)?;
    assert_eq!(table.schema().names(), ["key", "x"], "{text:?}");
    let mut pipeline = table.start(vec![Role::Key, Role::Read], FormatId::F64)?;
    let (mut groups, mut rows) = (Groups::new(1), Vec::new());
    while pipeline.advance()? {
        groups.number(pipeline.block.keys.iter())?;
        let bytes = pipeline.block.columns[0].values.bytes();
        let hundredths = |term| match term {
            Decimal::Short { coefficient, exponent: -2 } => coefficient,
            other => panic!("{other:?} is not in hundredths"),
        };
        let terms: Vec<i64> = match decimal {
            true => decimal::unpack(bytes, &[]).map(hundredths).collect(),
            false => bytemuck::cast_slice(bytes).to_vec(),
        };
        rows.extend(groups.of_rows.iter().map(|&group| groups.key(group)[0].into()).zip(terms));
    }
    Ok(rows)
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_table_in_any_style_gives_its_keys_and_numbers(
        rows in vec((select(KEYS), -99_999_999..99_999_999i64), 1..40),
        style in style(),
        chunk_len in 1..100usize,
    ) {
        let text = style.table(&rows);
        for decimal in [true, false] {
            // Both operands are exact, so the quotient is the nearest f64.
            let term = |it| if decimal { it } else { (it as f64 / 100.0).to_bits() as i64 };
            let expected = rows.iter().map(|&(key, it)| (key.to_owned(), term(it))).collect();
            let read = read_keyed(&text, decimal, chunk_len).map_err(|it| it.to_string());
            prop_assert_eq!(read, Ok(expected), "{:?}", text);
        }
    }
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn any_text_is_read_or_refused_in_printable_words(
        text in random_text(24),
        options in text_options(),
    ) {
        if let Err(failure) = read(text, options) {
            prop_assert!(!failure.to_string().contains(char::is_control), "{failure}");
        }
    }

    /// The last row always takes the general path, and with a row after it may take the plain one.
    #[test]
    fn both_paths_read_a_row_alike(
        cells in vec(random_text(3), 3),
        delimiter in select(&b",;\t "[..]),
    ) {
        let row = |cells: &[&[u8]]| cells.join(&delimiter);
        let (header, known) = (row(&[b"x", b"note", b"y"]), row(&[b"0.5", b"text", b"0.25"]));
        let random = row(&[&cells[0], &cells[1], &cells[2]]);
        if random.contains(&b'\n') || random.windows(5).any(|word| word == b"Total") {
            return Ok(());
        }

        let options = TextOptions { delimiter: Some(delimiter), ..TextOptions::default() };
        let sorted = |rows: [&[u8]; 4]| {
            let mut columns = read(rows.join(&b'\n'), options.clone()).ok()?;
            columns.iter_mut().for_each(|column| column.sort_unstable());
            Some(columns)
        };
        let (plain, general) = ([&header, &known, &random, &known], [&header, &known, &known, &random]);
        prop_assert_eq!(sorted(plain.map(|row| &row[..])), sorted(general.map(|row| &row[..])));
    }
}
