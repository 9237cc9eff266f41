//! Numbers as ledgers write them: with a currency, a sign in another place, or grouped digits.

use std::borrow::Cow;

use encoding_rs::WINDOWS_1252;

use super::cell::Punctuation;

/// A code comes before any that it starts with. Codes that are also words are left out, so that
/// `TOP 10` stays text.
#[rustfmt::skip]
pub const CURRENCY_CODES: [&str; 51] = [
    "USD", "EUR", "GBP", "JPY", "CHF", "CNY", "CAD", "AUD", "INR", "NZD", "SEK", "NOK", "DKK", "PLN",
    "CZK", "HUF", "RUB", "BRL", "MXN", "ZAR", "KRW", "HKD", "SGD", "RMB", "AED", "BGN", "EGP", "IDR",
    "ILS", "ISK", "KES", "MYR", "NGN", "PKR", "THB", "TWD", "UAH", "VND", "US$", "AU$", "CA$", "NZ$",
    "HK$", "A$", "C$", "R$", "Rs.", "kr.", "kr", "zł", "Kč",
];

/// The spaces that locales put inside a number. Unlike an ordinary one, they never part two cells.
const FIXED_SPACES: [char; 3] = ['\u{a0}', '\u{202f}', '\u{2009}'];

const MINUS_SIGNS: [char; 2] = ['-', '\u{2212}'];

pub fn is_currency_sign(c: char) -> bool {
    "$£¤¥฿元円".contains(c) || ('₠'..='₿').contains(&c)
}

/// Text that is not UTF-8 is taken for what Windows writes, which has `€`, `£` and `¥`.
pub fn decode(cell: &[u8]) -> Cow<'_, str> {
    str::from_utf8(cell)
        .map_or_else(|_| WINDOWS_1252.decode_without_bom_handling(cell).0, Cow::from)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Plus,
    Minus,
    Brackets,
    TrailingMinus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Currency {
    Sign(char),
    Code(&'static str),
}

/// A cell of digits and separators, with at most one sign and one currency around them.
#[derive(Clone, Copy)]
pub struct Amount<'a> {
    pub sign: Option<Sign>,
    pub currency: Option<Currency>,
    pub digits: &'a str,
}

impl<'a> Amount<'a> {
    pub fn parse(cell: &'a str) -> Option<Self> {
        let (mut sign, mut currency, mut rest) = (None, None, cell);
        loop {
            if sign.is_none()
                && let Some((found, inside)) = take_sign(rest)
            {
                (sign, rest) = (Some(found), inside.trim());
            } else if currency.is_none()
                && let Some((found, inside)) = take_currency(rest)
            {
                (currency, rest) = (Some(found), inside.trim());
            } else {
                break;
            }
        }
        let is_part =
            |c: char| c.is_ascii_digit() || ".,'’_ ".contains(c) || FIXED_SPACES.contains(&c);
        // The dashes of `- 5` and `5 -` may be punctuation.
        let is_apart = currency.is_none() && sign != Some(Sign::Brackets) && {
            let unsigned = take_sign(cell).map_or(cell, |(_, inside)| inside);
            unsigned.len() != rest.len()
        };
        // The last must be a digit, since the dash of `12,-` stands for no cents.
        let is_whole = rest.ends_with(|c: char| c.is_ascii_digit()) && rest.chars().all(is_part);
        (is_whole && !is_apart).then_some(Self { sign, currency, digits: rest })
    }

    /// Whether it has a currency, or a sign that plain numbers lack.
    pub fn is_money(&self) -> bool {
        self.currency.is_some() || matches!(self.sign, Some(Sign::Brackets | Sign::TrailingMinus))
    }

    /// The separator of thousands, if the digits can be read in no other way with this decimal mark.
    pub fn evident_separator(&self, decimal_comma: bool) -> Option<char> {
        let mark = if decimal_comma { ',' } else { '.' };
        let (whole, has_fraction) =
            self.digits.split_once(mark).map_or((self.digits, false), |(whole, _)| (whole, true));
        let separator = whole.chars().find(|c| !c.is_ascii_digit())?;
        let lens: Vec<_> = whole.split(separator).map(str::len).collect();
        let (first, inner) = (lens[0], &lens[1..lens.len() - 1]);
        let is_indian = separator == ',' && first <= 2 && inner.iter().all(|&len| len == 2);
        let is_evident = match separator {
            '.' | ',' => has_fraction || !inner.is_empty(),
            // `1 234` may be two numbers, and `1_234` a name.
            ' ' => has_fraction || self.is_money(),
            '_' => false,
            _ => true,
        };
        let is_regular = is_indian || inner.iter().all(|&len| len == 3);
        let separator = if FIXED_SPACES.contains(&separator) { ' ' } else { separator };
        (is_evident && is_regular).then_some(separator)
    }

    /// The plain number, with the decimal mark that it had, and whether its grouping was inferred.
    pub fn to_plain(self, punctuation: Punctuation) -> Option<(Vec<u8>, bool)> {
        let Punctuation { decimal_comma, thousands: given } = punctuation;
        let thousands = given.or_else(|| self.evident_separator(decimal_comma));
        if !(Punctuation { decimal_comma, thousands }).is_number(self.digits.as_bytes()) {
            return None;
        }
        let mark = if decimal_comma { b',' } else { b'.' };
        let minus = self.sign.filter(|&sign| sign != Sign::Plus).map(|_| b'-');
        let kept = self.digits.bytes().filter(|&byte| byte.is_ascii_digit() || byte == mark);
        Some((minus.into_iter().chain(kept).collect(), thousands != given))
    }

    /// Whether it is a number with either decimal mark, and no option.
    pub fn is_readable(self) -> bool {
        [Punctuation::POINT, Punctuation::COMMA].into_iter().any(|it| self.to_plain(it).is_some())
    }
}

fn take_sign(text: &str) -> Option<(Sign, &str)> {
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let forms = [
        (Sign::Minus, text.strip_prefix(MINUS_SIGNS)),
        (Sign::Plus, text.strip_prefix('+')),
        (Sign::Brackets, bracketed),
        (Sign::TrailingMinus, text.strip_suffix(MINUS_SIGNS)),
    ];
    forms.into_iter().find_map(|(sign, rest)| Some((sign, rest?)))
}

fn take_currency(text: &str) -> Option<(Currency, &str)> {
    let by_code = || {
        // `CAD001` is more likely a name than a sum of money.
        let is_name = text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        CURRENCY_CODES.into_iter().find_map(|code| {
            let rest = text.strip_prefix(code).filter(|_| !is_name).or(text.strip_suffix(code))?;
            Some((if code == "EUR" { Currency::Sign('€') } else { Currency::Code(code) }, rest))
        })
    };
    let by_sign = |sign: char, rest| is_currency_sign(sign).then_some((Currency::Sign(sign), rest));
    let (mut from_start, mut from_end) = (text.chars(), text.chars());
    let (first, last) = (from_start.next()?, from_end.next_back()?);
    let may_have_code = !first.is_ascii_digit() || !last.is_ascii_digit();
    by_sign(first, from_start.as_str())
        .or_else(|| may_have_code.then(by_code)?)
        .or_else(|| by_sign(last, from_end.as_str()))
}

/// Whether the cell is an amount that some file could hold.
pub fn is_amount(cell: &[u8]) -> bool {
    Amount::parse(&decode(cell)).is_some_and(Amount::is_readable)
}

/// Whether the cell has a currency, brackets or a trailing minus around its digits.
pub fn is_money(cell: &[u8]) -> bool {
    Amount::parse(&decode(cell)).is_some_and(|amount| amount.is_money())
}

/// Whether the cell is like `1 234 kr`, which could also be a row of cells.
pub fn is_spaced_money(cell: &[u8]) -> bool {
    let is_spaced = |it: Amount| it.is_money() && it.digits.contains(' ') && it.is_readable();
    Amount::parse(&decode(cell)).is_some_and(is_spaced)
}

/// The cell without the flags at its end, which are any of these characters. A cell that is a number
/// as it stands, such as `0x1f` or `5 EUR`, has none.
pub fn without_flags<'a>(cell: &'a [u8], flags: &str) -> &'a [u8] {
    let is_flag = |byte: &u8| flags.as_bytes().contains(byte);
    if !cell.last().is_some_and(is_flag) || Punctuation::POINT.is_number(cell) || is_amount(cell) {
        return cell;
    }
    let end = cell.iter().rposition(|byte| !is_flag(byte) && *byte != b' ');
    // What is left of a word would be another word.
    let end = end.filter(|&at| !cell[at].is_ascii_alphabetic() || cell[at + 1] == b' ');
    end.map_or(cell, |at| super::dialect::trim(&cell[..=at]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::is_quantity;

    fn plain(cell: &str, punctuation: Punctuation) -> Option<String> {
        Some(String::from_utf8(Amount::parse(cell)?.to_plain(punctuation)?.0).unwrap())
    }

    #[test]
    fn every_place_of_sign_and_currency_gives_the_same_number() {
        let positive = ["¤N", "N¤", "¤ N", "N\u{a0}¤", "+¤N", "¤+N"];
        let negative = [
            "-¤N", "¤-N", "- ¤ N", "−N ¤", "(¤N)", "¤(N)", "¤ ( N )", "(N ¤)", "(N) ¤", "¤N-",
            "N- ¤", "N ¤-", "(N)", "N-", "N−",
        ];
        let signed = positive.map(|it| (it, "")).into_iter().chain(negative.map(|it| (it, "-")));
        for (pattern, sign) in signed {
            for currency in CURRENCY_CODES.into_iter().chain(["$", "€", "₹", "元"]) {
                let cell = pattern.replace('N', "1,234.50").replace('¤', currency);
                let expected = Some(format!("{sign}1234.50"));
                assert_eq!(plain(&cell, Punctuation::POINT), expected, "{cell}");
                assert!(is_quantity(cell.as_bytes()), "{cell}");
            }
        }
    }

    #[test]
    fn digits_are_grouped_only_where_the_cell_shows_it() {
        let cases = [
            ("1,234,567", Some("1234567"), None),
            ("1.234.567", None, Some("1234567")),
            ("1,234.567", Some("1234.567"), None),
            ("1.234,567", None, Some("1234,567")),
            ("12,34,567.5", Some("1234567.5"), None),
            ("1'234", Some("1234"), Some("1234")),
            ("1’234.5", Some("1234.5"), None),
            ("1\u{202f}234", Some("1234"), Some("1234")),
            ("1 234,5", None, Some("1234,5")),
            ("1 234 kr", Some("1234"), Some("1234")),
            ("$1,234", None, Some("1,234")),
            ("$1.234", Some("1.234"), None),
        ];
        for (cell, with_point, with_comma) in cases {
            assert_eq!(plain(cell, Punctuation::POINT).as_deref(), with_point, "{cell}");
            assert_eq!(plain(cell, Punctuation::COMMA).as_deref(), with_comma, "{cell}");
        }
    }

    #[test]
    fn what_may_mean_something_else_is_no_amount() {
        #[rustfmt::skip]
        let cells = [
            "(5)-", "(-5)", "-(5)", "-5-", "--5", "-$-5", "+5-", "5+", "(5", "5)", "((5))", "- 5", "5 -",
            "12,-", "12.-", "$5€", "$5 USD", "$$5", "$", "$-", "()", "$1e5", "(1e5)", "$0x10", "$inf",
            "5 CR", "12 p", "5 m", "$5M", "5%", "50¢", "CAD001", "1 234", "1_234", "1,23.5", "0,123.5",
            "1234,567.5", "1,234,56", "1,234,56,789", "123,45,678", "1.23.456", "1,234.567,8",
            "1'234 567.5", "1.234,5.6", ",234.5", "1.5 234",
        ];
        for cell in cells {
            assert!(!is_amount(cell.as_bytes()), "{cell}");
        }
    }
}
