//! Numbers that hold the delimiter, such as `1,234` between commas, and so look like two cells.

use exacta_engine::message::quoted;
use exacta_engine::{Result, refuse};

use super::amount;
use super::cell::{self, Punctuation};
use super::dialect::{Dialect, SPACES};
use super::row::Row;
use crate::InputOptions;

/// With no header to count the columns, `1,234` on every line may be one number or two.
/// Refuses that, and says whether the rows could at least be decimals.
pub fn check(rows: &[Row], dialect: &Dialect, options: &InputOptions) -> Result<bool> {
    let lines = || rows.iter().map(|row| row.text.trim_ascii());
    let separator = dialect.delimiter as char;
    let may_split = ", ".contains(separator);
    let is_grouped = |line| {
        cell::is_grouped(line, separator)
            || options.named.is_empty() && amount::is_spaced_money(line)
    };
    let grouped = may_split && lines().all(is_grouped);
    let padded = |row: &Row| matches!(row.cells.get(1).map(Vec::as_slice), Some([b'0', _, ..]));
    let decimal = separator == ',' && lines().all(|line| Punctuation::COMMA.is_number(line));
    let money = rows.iter().find(|row| may_split && has_split_money(row, dialect, options));
    if grouped || money.is_some() || decimal && rows.iter().any(padded) {
        let name = if separator == ' ' { "space" } else { "," };
        refuse!(
            "{} is ambiguous: pass --delimiter {name} if it is a row of cells, or --thousands {name} \
             or --decimal-comma if it is one number",
            quoted(money.unwrap_or(&rows[0]).text.trim_ascii())
        );
    }
    Ok(decimal)
}

/// Whether money that is to be read, such as the `$1` of `$1,234.50`, is also money with a neighbour.
fn has_split_money(row: &Row, dialect: &Dialect, options: &InputOptions) -> bool {
    let wanted = || options.named.iter().filter(|name| !options.by.contains(name));
    let is_read =
        |index: usize| wanted().count() == 0 || wanted().any(|name| name.parse() == Ok(index + 1));
    let is_money = |index: usize| amount::is_money(&row.cells[index]) && is_read(index);
    (1..row.cells.len()).filter(|&right| is_money(right - 1) || is_money(right)).any(|right| {
        let left = &row.cells[right - 1][..];
        let last_word = left.rsplit(|&byte| byte == b' ').next().unwrap_or(left);
        let joined = |left| [left, &row.cells[right][..]].join(&dialect.delimiter);
        amount::is_amount(&joined(left)) || amount::is_amount(&joined(last_word))
    })
}

/// Whether two neighbours could be the halves of `1,5`, `1 234` or `2.5 kg`.
pub fn may_be_halves(pair: &[Vec<u8>], delimiter: u8) -> bool {
    let joined = pair.join(&delimiter);
    match delimiter {
        b',' => amount::is_amount(&joined),
        SPACES => {
            amount::is_amount(&joined)
                || cell::is_grouped(&joined, ' ')
                || cell::before_unit(&joined).is_some()
        }
        _ => false,
    }
}
