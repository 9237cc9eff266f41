//! What a cell holds: a number, a missing value, a malformed number, or text.

use std::borrow::Cow;

use exacta_core::FormatId;

use super::amount::{self, Amount, CURRENCY_CODES};
use crate::number_format::{self, Overflow};

/// Ledgers mark credits and debits with these suffixes.
const SIDES: [&str; 4] = ["CR", "DR", "Cr", "Dr"];

/// A longer cell counts as text without being scanned, since an Arrow dictionary can repeat a huge
/// one in every row.
const LONGEST_QUANTITY: usize = 4096;

/// How a file writes numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Punctuation {
    pub decimal_comma: bool,
    pub thousands: Option<char>,
}

impl Punctuation {
    pub const POINT: Self = Self { decimal_comma: false, thousands: None };
    pub const COMMA: Self = Self { decimal_comma: true, thousands: None };

    /// As [`number_format::parse`], for a cell with this punctuation.
    pub fn parse(self, cell: &[u8], format: FormatId) -> Option<Result<(f64, u64), Overflow>> {
        number_format::parse(&self.normalize(cell)?, format)
    }

    pub fn is_number(self, cell: &[u8]) -> bool {
        self.parse(cell, FormatId::F64).is_some()
    }

    /// The cell with an ASCII minus, a decimal point, `e` for Fortran's `D`, and no grouping.
    pub fn normalize(self, cell: &[u8]) -> Option<Cow<'_, [u8]>> {
        let plain = cell.iter().all(|&byte| byte.is_ascii() && byte | 0x20 != b'd');
        if self == Self::POINT && plain || cell.iter().any(|&byte| byte | 0x20 == b'x') {
            return Some(cell.into());
        }
        let mut text = Cow::from(str::from_utf8(cell).ok()?);
        if !plain {
            text = text
                .replace('\u{2212}', "-")
                .replace(['\u{a0}', '\u{202f}', '\u{2009}'], " ")
                .into();
            // Without a point or a signed exponent, `12d3` is more likely a code than a number.
            if text.get(1..)?.contains(['.', ',', '+', '-']) {
                text = text.replace(['D', 'd'], "e").into();
            }
        }
        if let Some(separator) = self.thousands.filter(|&separator| text.contains(separator)) {
            text = ungroup(&text, separator)?.into();
        }
        let mut bytes = text.into_owned().into_bytes();
        for byte in bytes.iter_mut().filter(|_| self.decimal_comma) {
            match byte {
                b',' => *byte = b'.',
                b'.' => return None,
                _ => {}
            }
        }
        Some(bytes.into())
    }
}

/// Drops separators that stand between groups of three digits, or of two as in India.
fn ungroup(text: &str, separator: char) -> Option<String> {
    let digits = |group: &str| group.bytes().take_while(u8::is_ascii_digit).count();
    let (head, last) = text.trim_start_matches(['+', '-']).rsplit_once(separator)?;
    let mut groups = head.split(separator);
    let first = groups.next()?;
    let sound = (1..=3).contains(&first.len())
        && digits(first) == first.len()
        && !first.starts_with('0')
        && groups.all(|group| (2..=3).contains(&group.len()) && digits(group) == group.len())
        && digits(last) == 3;
    sound.then(|| text.replace(separator, ""))
}

/// Whether the cell is a number with this thousands separator in it.
pub fn is_grouped(cell: &[u8], separator: char) -> bool {
    let grouped = |decimal_comma| {
        Punctuation { decimal_comma, thousands: Some(separator) }.is_number(cell)
            && !Punctuation { decimal_comma, thousands: None }.is_number(cell)
    };
    separator != '.' && grouped(false) || separator != ',' && grouped(true)
}

pub fn is_missing(cell: &[u8]) -> bool {
    matches!(cell, b"" | b"NA" | b"N/A" | b"n/a" | b"#N/A" | b"NULL" | b"null" | b"\\N")
}

/// Whether the cell starts with a digit, perhaps after a sign, a point or a `#`.
pub fn starts_like_number(cell: &[u8]) -> bool {
    let cell = cell.strip_prefix("\u{2212}".as_bytes()).unwrap_or(cell);
    cell.iter().take(3).find(|byte| !b"+-.,#".contains(byte)).is_some_and(u8::is_ascii_digit)
}

/// The number of a cell like `2.5 kg` or `40%RH`, which ends in a unit of up to three letters.
pub fn before_unit(cell: &[u8]) -> Option<&str> {
    let text = str::from_utf8(cell).ok()?;
    let number = text.trim_end_matches(|c: char| c.is_alphabetic() || "°/%".contains(c));
    let letters = text[number.len()..].chars().filter(|c| c.is_alphabetic()).count();
    let number = number.trim_end();
    ((1..=3).contains(&letters) && is_quantity(number.as_bytes())).then_some(number)
}

/// Whether ignoring the cell would lose a quantity. `nan` and `inf` may be words.
#[inline]
pub fn is_quantity(cell: &[u8]) -> bool {
    // Most text is settled by its start: a word, a date or a time.
    const DIGIT: u8 = b'0';
    let shape = |index: usize| {
        cell.get(index).map(|&byte| if byte.is_ascii_digit() { DIGIT } else { byte })
    };
    let is_plain_text = match [0, 1, 2, 3, 4, 5].map(shape) {
        [Some(b'a'..=b'z' | b'A'..=b'Z'), second, ..] => {
            // These are the second bytes of the currency codes.
            !matches!(second, Some(b'A'..=b'Z' | b'$' | b'r' | b's' | 0x80..))
                || !starts_with_code(cell)
        }
        [_, _, Some(b':' | b'/'), ..] | [_, Some(b':' | b'/'), ..] => true,
        [_, _, _, Some(DIGIT), Some(b'-' | b'/'), Some(DIGIT)] => true,
        [_, Some(DIGIT), Some(b'.'), _, Some(DIGIT), Some(b'.')] => true,
        _ => false,
    };
    !is_plain_text
        && cell.len() <= LONGEST_QUANTITY
        && cell.iter().any(u8::is_ascii_digit)
        && (Punctuation::POINT.is_number(cell) || is_malformed(cell) || amount::is_amount(cell))
}

#[inline(never)]
fn starts_with_code(cell: &[u8]) -> bool {
    // Looking for a digit first is faster than trying each code on a word.
    cell.iter().take(LONGEST_QUANTITY).any(u8::is_ascii_digit)
        && CURRENCY_CODES
            .iter()
            .any(|code| code.as_bytes()[0] == cell[0] && cell.starts_with(code.as_bytes()))
}

/// Whether the cell seems meant as a number, whatever stands around its digits.
fn is_malformed(cell: &[u8]) -> bool {
    let text = String::from_utf8_lossy(cell);
    let bare = undecorate(&text);
    let numeric = |c: char| c.is_ascii_digit() || c.is_whitespace() || ".,'’_+-−eEdD".contains(c);
    bare.chars().all(numeric)
        && bare.contains(|c: char| c.is_ascii_digit())
        && punctuation_advice(bare).is_some()
}

/// Why a cell that was not read seems meant as a number, and what to do about it.
pub fn malformed_advice(cell: &[u8]) -> Option<&'static str> {
    let text = amount::decode(cell);
    if !is_quantity(cell) {
        let head = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        // A capital that touches the digits is more likely a slip, as in `1O`.
        let are_flags = head != text && (head.ends_with(' ') || text.ends_with(char::is_lowercase));
        let is_value = head.trim_end() == ":" || is_quantity(head.trim_end().as_bytes());
        return (are_flags && is_value).then_some(
            "is not a number, as letters follow it; if they are flags, and no unit or scale, name \
             them with --flags",
        );
    }
    let digits = Amount::parse(&text).map_or(&*text, |amount| amount.digits);
    Some(match punctuation_advice(digits) {
        Some(advice) => advice,
        None if SIDES.iter().any(|side| text.ends_with(side)) => {
            "is marked as a credit or a debit, and only the ledger knows which is negative; save it \
             with a sign, or pass --flags CR or --flags DR if every row is on that side"
        }
        None => {
            "has a percent sign, a scale, a second sign or currency, or another mark that is not \
             read; save it as a plain number, or choose other columns with -c"
        }
    })
}

fn punctuation_advice(text: &str) -> Option<&'static str> {
    let cell = text.as_bytes();
    let is_list =
        || text.split_whitespace().all(|word| Punctuation::POINT.is_number(word.as_bytes()));
    Some(match (Punctuation::COMMA.is_number(cell), is_grouped(cell, ',')) {
        _ if Punctuation::POINT.is_number(cell) => {
            "has a point, and the file has decimal commas; if it groups thousands, pass --thousands ."
        }
        (true, true) => {
            "is ambiguous; pass --decimal-comma, or --thousands , if the comma groups thousands"
        }
        (true, false) => "has a decimal comma; pass --decimal-comma",
        (false, true) => "has a thousands separator; pass --thousands ,",
        _ if is_grouped(cell, '.') => {
            "has a thousands separator; pass --decimal-comma --thousands ."
        }
        _ if [' ', '\'', '’', '_'].into_iter().any(|separator| is_grouped(cell, separator)) => {
            "has a thousands separator; name it with --thousands"
        }
        _ if is_list() => "holds several numbers; name the delimiter with --delimiter",
        _ => return None,
    })
}

/// The cell without currency, percent, brackets and the like at its ends.
fn undecorate(text: &str) -> &str {
    // A currency sign in a legacy encoding has become the replacement character.
    let is_currency = |c: char| "¢\u{fffd}".contains(c) || amount::is_currency_sign(c);
    let is_mark = |c: char| c.is_whitespace() || is_currency(c) || "%％‰()[]<>≤≥~=*'\"".contains(c);
    let is_sign = |c: char| "+-−–".contains(c);
    // As in `$1.2M`.
    let is_scale = |c: char| "kKmMbBn".contains(c) && text.contains(['$', '€', '£']);
    let unsided = SIDES.into_iter().find_map(|side| text.strip_suffix(side));
    let mut bare = unsided.unwrap_or(text).trim_end_matches(is_scale);
    for _ in 0..2 {
        bare = bare
            .trim_start_matches(is_mark)
            .trim_end_matches(|c| is_mark(c) || is_sign(c) || ",;".contains(c));
        let unsigned = bare.trim_start_matches(is_sign);
        if !unsigned.starts_with(|c: char| c.is_ascii_digit() || ".,".contains(c))
            || bare.starts_with('–')
        {
            bare = unsigned;
        }
        for code in CURRENCY_CODES {
            bare = bare.strip_prefix(code).or(bare.strip_suffix(code)).unwrap_or(bare);
        }
    }
    bare.trim()
}

/// Whether there are cells, and they are 0, 1, 2 and so on.
pub fn count_from_zero(cells: &[impl AsRef<[u8]>]) -> bool {
    let is_own = |(index, cell): (usize, &[u8])| cell == index.to_string().as_bytes();
    !cells.is_empty() && cells.iter().map(AsRef::as_ref).enumerate().all(is_own)
}
