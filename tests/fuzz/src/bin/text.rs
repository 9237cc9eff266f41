//! No text makes the reader panic, and its terms, keys and messages depend neither on where chunks
//! end, nor on the fast path, nor on the encoding. Exact decimals round to the terms read as f64.

#![no_main]

use std::io::Cursor;

use arbitrary::Arbitrary;
use exacta_core::FormatId;
use exacta_engine::decimal::{self, Decimal};
use exacta_input::parts::{
    Amounts, Changes, Content, Findings, Groups, Role, Tuning, count_read, open_tuned,
};
use exacta_input::{InputOptions, NO_QUOTE, TextOptions};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "0", "1", "1", "25", "234", "1.5", "1,5", "0.1", "-2e3", "9007199254740993", "1e999", "0x1p3",
    "1D+2", "e", ".", "-", "+", "−", "nan", "inf", "NA", "-9", "x", "y", "name", "Total", "$", "%", "(",
    "\n", "\n", "\n", "\n", "\n", "\r\n", "\r", ",", ",", ",", ";", ";", "\t", " ", " ", "|", "\"", "\"",
    "#", "# ", "\u{feff}", "\u{a0}", "é", "sep=;", "x,y\n1,2.5\n", "x;y\n1;2,5\n", "x y\na 2.5\n",
    "\\", ")", "€", " USD", "'", ",234", ".234", "kg", "x,y\n1,2,\n", "\"x\" \"y\"\n\"a\" 1 2\n",
];

#[derive(Arbitrary, Debug)]
struct Case<'a> {
    choices: [u8; 12],
    roles: [u8; 4],
    chunk_len: u8,
    /// Most bytes stand for a piece, and the rest for the byte after them.
    code: &'a [u8],
}

fn pick<T: Copy>(choice: u8, choices: &[T]) -> T {
    choices[usize::from(choice) % choices.len()]
}

impl Case<'_> {
    fn text(&self) -> Vec<u8> {
        let (mut code, mut text) = (self.code.iter(), Vec::new());
        while let Some(&byte) = code.next() {
            match byte {
                ..240 => text.extend(pick(byte, PIECES).bytes()),
                _ => text.extend(code.next()),
            }
        }
        text
    }

    fn options(&self) -> InputOptions {
        let [a, b, c, d, e, f, g, h, i, j, k, _] = self.choices;
        let thousands = pick(a, &[None, None, None, Some(','), Some('.'), Some(' ')]);
        let text = TextOptions {
            thousands,
            quote: pick(a / 6, &[None, None, None, Some(b'"'), Some(NO_QUOTE)]),
            delimiter: pick(b, &[None, None, Some(b','), Some(b';'), Some(b' '), Some(b'\t')]),
            decimal_comma: pick(c, &[false, false, thousands != Some(',')]),
            escape: pick(b / 6, &[None, None, Some(b'\\')]),
            comments: pick(d, &["", "", "#", "#%"]).chars().map(String::from).collect(),
            header: pick(e, &[None, None, Some(true), Some(false)]),
            flags: pick(d / 4, &["", "", "xe"]).into(),
            row_names: pick(e / 4, &[false, false, false, true]) && e % 4 != 3,
            skip_rows: pick(f, &[0, 0, 1]),
            skip_footer: pick(g, &[None, None, Some(0), Some(2)]),
        };
        InputOptions {
            text,
            skip_missing: pick(h, &[true, true, false]),
            missing: pick(i, &[None, None, Some("-9")]).map(String::from).into_iter().collect(),
            named: pick(j, &[None, Some("y")]).map(String::from).into_iter().collect(),
            format: Some(pick(k, &[FormatId::F64, FormatId::F64, FormatId::F32])),
            ..InputOptions::default()
        }
    }

    fn read(&self, text: &[u8], options: &InputOptions, tuning: Tuning) -> Result<Reading, String> {
        let reading = self.try_read(text, options, tuning).map_err(|failure| failure.to_string());
        reading.inspect_err(|message| assert!(!message.contains(char::is_control), "{message:?}"))
    }

    fn try_read(
        &self,
        text: &[u8],
        options: &InputOptions,
        tuning: Tuning,
    ) -> exacta_engine::Result<Reading> {
        let table = open_tuned(Box::new(Cursor::new(text.to_vec())), options, tuning)?;
        let role = |(&content, &choice)| {
            let unasked = if content == Content::Numbers { Role::Read } else { Role::Watch };
            pick(choice, &[unasked, unasked, Role::Key, Role::Skip, Role::Read])
        };
        let contents = table.schema().contents.iter();
        let roles: Vec<_> = contents.zip(self.roles.iter().cycle()).map(role).collect();
        let mut reading = Reading::default();
        reading.terms.resize(count_read(&roles), Vec::new());
        if reading.terms.is_empty() || !table.schema().has_rows {
            return Ok(reading);
        }
        let mut groups = Groups::new(roles.iter().filter(|&&role| role == Role::Key).count());
        let format = options.format.unwrap();
        let mut pipeline = table.start(roles, format)?;
        let mut findings = Findings::default();
        while pipeline.advance()? {
            let block = &mut pipeline.block;
            for (terms, column) in reading.terms.iter_mut().zip(&block.columns) {
                let (bytes, start) = (column.values.bytes(), terms.len());
                match options.decimal {
                    true => terms.extend(decimal::unpack(bytes, &column.long).map(nearest)),
                    false => terms.extend(bytes.chunks(format.size()).map(|it| Some(it.to_vec()))),
                }
                assert_eq!(terms.len() - start, block.rows);
                column.gaps_in(0..block.rows).for_each(|row| terms[start + row] = None);
            }
            groups.number(block.keys.iter())?;
            assert!(block.keys.is_empty() || groups.of_rows.len() == block.rows);
            let keys = groups.of_rows.iter().map(|&group| (group, groups.key(group).join("\0")));
            reading.keys.extend(keys);
            reading.changes += block.changes;
            findings.merge(std::mem::take(&mut block.findings));
        }
        reading.amounts = findings.amounts;
        Ok(reading)
    }
}

#[derive(Debug, Default, PartialEq)]
struct Reading {
    terms: Vec<Vec<Option<Vec<u8>>>>,
    keys: Vec<(u32, String)>,
    changes: Changes,
    amounts: Amounts,
}

/// By the standard library's parser, which the reader does not use.
fn nearest(decimal: Decimal) -> Option<Vec<u8>> {
    let text = match decimal {
        Decimal::Short { coefficient, exponent } => format!("{coefficient}e{exponent}"),
        Decimal::Long { coefficient, exponent } => format!("{coefficient}e{exponent}"),
    };
    Some(text.parse::<f64>().unwrap().to_le_bytes().into())
}

/// Compared as numbers, since a decimal has no negative zero.
fn values(reading: &Reading) -> Vec<Option<f64>> {
    let value = |bytes: &Vec<u8>| f64::from_le_bytes(bytes[..].try_into().unwrap());
    reading.terms.iter().flatten().map(|term| term.as_ref().map(value)).collect()
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    let (text, options) = (case.text(), case.options());
    let shown = format!("{:?}: {}", options.text, text.escape_ascii());
    let head_len = pick(case.choices[11], &[16, 64, 4096]);
    let whole = Tuning { head_len, chunk_len: 1 << 14, fast_path: false };
    let cut = Tuning { head_len, chunk_len: 1 + usize::from(case.chunk_len), fast_path: true };

    let exact = InputOptions { decimal: true, format: Some(FormatId::F64), ..options.clone() };
    let [binary, decimals] = [&options, &exact].map(|options| {
        let reading = case.read(&text, options, whole);
        assert_eq!(reading, case.read(&text, options, cut), "{shown}");
        reading
    });
    if let (Ok(binary), Ok(decimals)) = (&binary, &decimals)
        && options.format == exact.format
        && options.missing.is_empty()
    {
        assert_eq!(values(binary), values(decimals), "{shown}");
    }
    if let Ok(text) = str::from_utf8(&text)
        && !text.starts_with('\u{feff}')
    {
        let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
        let bytes: Vec<_> = units.flat_map(u16::to_le_bytes).collect();
        assert_eq!(binary, case.read(&bytes, &options, cut), "{shown}");
    }
});
