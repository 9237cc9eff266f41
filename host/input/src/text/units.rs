//! Tells a row of units under the header from a first row of data that is faulty.

use super::row::Row;
use super::{amount, cell};
use crate::InputOptions;

/// Symbols that may have a metric prefix.
#[rustfmt::skip]
const SYMBOLS: &[&str] = &[
    "m", "g", "s", "A", "K", "mol", "Hz", "N", "Pa", "J", "W", "C", "V", "F", "S", "T", "H", "Ω",
    "Ohm", "ohm", "L", "l", "t", "bar", "eV", "Wh", "Ah", "VA", "Nm", "rad", "cal", "B", "Bq", "Sv",
];

const PREFIXES: [char; 12] = ['T', 'G', 'M', 'k', 'h', 'd', 'c', 'm', 'µ', 'μ', 'u', 'n'];

/// These match in any case, and with an `s` at the end.
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "ps", "fs", "sec", "second", "min", "minute", "h", "hr", "hour", "d", "day", "week", "month",
    "yr", "year", "utc", "deg", "degc", "degf", "degk", "degree", "celsius", "kelvin", "north", "east",
    "meter", "metre", "inch", "in", "ft", "feet", "mi", "mile", "mph", "knot", "lb", "oz", "gram",
    "ton", "tonne", "psi", "atm", "psu", "ppm", "ppb", "percent", "rpm", "db", "dbm", "volt", "watt",
    "byte", "count", "unit", "pcs", "å", "per",
];

fn is_unit(cell: &str) -> bool {
    let is_known = |word: &str| {
        let lower = word.to_lowercase();
        let singular = lower.strip_suffix('s').unwrap_or(&lower);
        [word, word.strip_prefix(PREFIXES).unwrap_or(word)].iter().any(|it| SYMBOLS.contains(it))
            || WORDS.contains(&&*lower)
            || WORDS.contains(&singular)
            || amount::CURRENCY_CODES.contains(&word)
    };
    let mut words = cell.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    // `$ -` is how a spreadsheet shows zero.
    let has_sign =
        cell.contains(|c| "%‰°".contains(c) || amount::is_currency_sign(c)) && !cell.contains('-');
    (has_sign || words.clone().next().is_some()) && words.all(is_known)
}

/// Whether the second row holds units, with one of them above numbers.
pub fn follow_header(rows: &[Row], options: &InputOptions) -> bool {
    let [header, units, below @ ..] = rows else { return false };
    let heads_numbers = |(index, unit): (usize, &Vec<u8>)| {
        let mut cells = below.iter().filter_map(|row| row.cells.get(index));
        is_unit(&amount::decode(unit)) && cells.any(|cell| cell::is_quantity(cell))
    };
    units.cells.len() == header.cells.len()
        && units.cells != header.cells
        && !units.cells.iter().any(|cell| options.is_named_missing(cell) && !cell.is_empty())
        && are_units(&units.cells)
        && units.cells.iter().enumerate().any(heads_numbers)
}

/// Whether the cells hold units and no data. One letter is too little to go by unless most cells
/// are units, since agencies write `(S)` or `F` for a value that they withhold.
pub fn are_units(cells: &[Vec<u8>]) -> bool {
    let filled = cells.iter().filter(|cell| !cell.is_empty());
    let is_data = |cell: &Vec<u8>| {
        cell::is_missing(cell)
            || cell::is_quantity(cell)
            || cell::starts_like_number(cell) && !cell.starts_with(b"1/")
    };
    let texts = filled.clone().map(|cell| amount::decode(cell));
    let units: Vec<_> = texts.filter(|text| is_unit(text)).collect();
    let is_letter = |unit: &str| matches!(unit.trim_matches(['(', ')', '[', ']']).as_bytes(), [it] if it.is_ascii_alphabetic());
    !filled.clone().any(is_data)
        && (2 * units.len() > filled.count() || units.iter().any(|unit| !is_letter(unit)))
}
