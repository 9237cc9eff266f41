//! Matrix Market files: coordinate and array; real, integer and pattern; general, symmetric and
//! skew-symmetric.

use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use exacta_core::FormatId;
use exacta_engine::message::{counted, quoted};
use exacta_engine::{Error, Result, refuse};

use crate::InputOptions;
use crate::block::Changes;
use crate::column::TermColumn;
use crate::findings::Form;
use crate::matrix::{Entries, Matrix};
use crate::text::CellReader;

const BANNER: &[u8] = b"%%matrixmarket";
/// The format allows 1,024 characters, but some writers' comments are longer.
const LONGEST_LINE: u64 = 1 << 20;

/// Whether a file with these first bytes is one, whatever its byte order mark.
pub fn is_one(start: &[u8]) -> bool {
    let text = start.iter().filter(|byte| byte.is_ascii_graphic()).map(u8::to_ascii_lowercase);
    text.take(BANNER.len()).eq(BANNER.iter().copied())
}

#[derive(Clone, Copy, PartialEq)]
enum Symmetry {
    General,
    Symmetric,
    Skew,
}

struct Lines {
    reader: Box<dyn BufRead>,
    line: Vec<u8>,
    number: u64,
}

impl Lines {
    /// Moves to the next line, and says whether there was one.
    fn advance(&mut self) -> Result<bool> {
        self.line.clear();
        self.number += 1;
        let len = self.reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut self.line)?;
        if len as u64 == LONGEST_LINE {
            return Err(self.fault(format!("it is longer than {LONGEST_LINE} bytes")));
        }
        Ok(len > 0)
    }

    /// Moves to the next line that is neither blank nor a comment.
    fn advance_to_data(&mut self) -> Result<bool> {
        while self.advance()? {
            if self.line.trim_ascii().first().is_some_and(|&first| first != b'%') {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn words(&self) -> impl Iterator<Item = &[u8]> {
        self.line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
    }

    /// The line's words, which must be as many as `names` says.
    fn fields(&self, names: &[&str]) -> Result<[&[u8]; 3]> {
        let (mut words, mut fields) = (self.words(), [&[][..]; 3]);
        let found = fields.iter_mut().zip(&mut words).map(|(field, word)| *field = word).count();
        if found + words.count() != names.len() {
            let (names, line) = (names.join(", "), quoted(self.line.trim_ascii()));
            return Err(self.fault(format!("expected {names}, and found {line}")));
        }
        Ok(fields)
    }

    fn count(&self, word: &[u8]) -> Result<usize> {
        let number = str::from_utf8(word).ok().and_then(|word| word.parse().ok());
        number.ok_or_else(|| self.fault(format!("{} is not a whole number", quoted(word))))
    }

    /// An index from 0, for one that the file counts from 1.
    fn index(&self, word: &[u8], noun: &str, limit: usize) -> Result<usize> {
        match self.count(word)? {
            index if (1..=limit).contains(&index) => Ok(index - 1),
            index => Err(self.fault(format!("{noun} {index} is not from 1 to {limit}"))),
        }
    }

    fn fault(&self, why: String) -> Error {
        Error::input(format!("line {}: {why}", self.number))
    }
}

struct Header {
    is_coordinate: bool,
    is_pattern: bool,
    symmetry: Symmetry,
    shape: [usize; 2],
    /// The entries that the file lists.
    listed: usize,
}

fn header(lines: &mut Lines) -> Result<Header> {
    lines.advance()?;
    let banner = String::from_utf8_lossy(&lines.line).to_lowercase();
    let [_, "matrix", layout @ ("coordinate" | "array"), field, symmetry] =
        banner.split_whitespace().collect::<Vec<_>>()[..]
    else {
        let expected = "%%MatrixMarket matrix coordinate|array FIELD SYMMETRY";
        return Err(lines
            .fault(format!("expected {expected}, and found {}", quoted(lines.line.trim_ascii()))));
    };
    let is_coordinate = layout == "coordinate";
    if !(matches!(field, "real" | "double" | "integer" | "unsigned-integer")
        || field == "pattern" && is_coordinate)
    {
        refuse!(
            "the field is {}; it must be real or integer, or pattern with coordinates",
            quoted(field)
        );
    }
    let symmetry = match symmetry {
        "general" => Symmetry::General,
        "symmetric" | "hermitian" => Symmetry::Symmetric,
        "skew-symmetric" => Symmetry::Skew,
        other => refuse!(
            "the symmetry is {}; it must be general, symmetric or skew-symmetric",
            quoted(other)
        ),
    };
    if !lines.advance_to_data()? {
        refuse!("the file ends before the line with its size");
    }
    let fields = lines.fields(&["rows", "columns", "entries"][..2 + usize::from(is_coordinate)])?;
    let (m, n) = (lines.count(fields[0])?, lines.count(fields[1])?);
    if symmetry != Symmetry::General && m != n {
        return Err(
            lines.fault(format!("a matrix with a symmetry is square, and this is {m} × {n}"))
        );
    }
    let listed = match symmetry {
        _ if is_coordinate => Some(lines.count(fields[2])?),
        Symmetry::General => m.checked_mul(n),
        Symmetry::Symmetric => {
            m.checked_mul(n).and_then(|all| (all / 2).checked_add(m.div_ceil(2)))
        }
        Symmetry::Skew => m.checked_mul(n).map(|all| (all - m) / 2),
    };
    let listed = listed.ok_or_else(|| lines.fault("no file holds so many entries".into()))?;
    Ok(Header { is_coordinate, is_pattern: field == "pattern", symmetry, shape: [m, n], listed })
}

pub fn read(reader: Box<dyn Read + Send>, options: &InputOptions) -> Result<Matrix> {
    let text = DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(reader);
    let mut lines = Lines { reader: Box::new(BufReader::new(text)), line: Vec::new(), number: 0 };
    let header = header(&mut lines)?;
    let Header { is_coordinate, is_pattern, symmetry, shape: [m, n], listed } = header;
    let format = options.format.unwrap_or(FormatId::F64);
    let (cells, mut changes) = (CellReader::new(options, format), Changes::default());
    let (mut values, mut places) = (TermColumn::default(), [Vec::new(), Vec::new()]);
    let names = match (is_coordinate, is_pattern) {
        (true, true) => &["row", "column"][..],
        (true, false) => &["row", "column", "value"],
        (false, _) => &["one value"],
    };

    // The room grows with the entries, since a damaged size could claim any number.
    let mut found = 0;
    while lines.advance_to_data()? {
        if found == listed {
            return Err(
                lines.fault(format!("the size line gives {listed} entries, and this is one more"))
            );
        }
        let fields = lines.fields(names)?;
        if is_coordinate {
            places[0].push(lines.index(fields[0], "row", m)?);
            places[1].push(lines.index(fields[1], "column", n)?);
        }
        let cell = if is_pattern { b"1" } else { fields[names.len() - 1] };
        let pushed = cells.push(cell, &mut values, &mut changes);
        if pushed.map_err(|why| lines.fault(format!("{} {why}", quoted(cell))))? != Form::default()
        {
            return Err(lines.fault(format!("{} is not a plain number", quoted(cell))));
        }
        found += 1;
    }
    if found < listed {
        refuse!(
            "the file is truncated: it has {}, and its size line gives {listed}",
            counted(found, "entry line")
        );
    }

    if !is_coordinate && symmetry != Symmetry::General {
        let below = usize::from(symmetry == Symmetry::Skew);
        places = (0..n)
            .flat_map(|j| (j + below..m).map(move |i| (i, j)))
            .collect::<(Vec<_>, Vec<_>)>()
            .into();
    }
    let mut matrix = Matrix::new(format, vec![m, n], values.values, changes.notes(format));
    if is_coordinate || symmetry != Symmetry::General {
        matrix.entries = Entries::Sparse(places);
    }
    if symmetry != Symmetry::General {
        mirror(&mut matrix, symmetry)?;
    }
    if is_coordinate { Ok(matrix) } else { matrix.into_dense() }
}

/// Adds the entries across the diagonal.
fn mirror(matrix: &mut Matrix, symmetry: Symmetry) -> Result<()> {
    let Matrix { entries: Entries::Sparse([rows, columns]), values, format, .. } = matrix else {
        unreachable!()
    };
    let size = format.size();
    let any =
        |test: fn(&usize, &usize) -> bool| rows.iter().zip(&*columns).any(|(i, j)| test(i, j));
    if any(usize::lt) && any(usize::gt) {
        refuse!(
            "a matrix with a symmetry lists one triangle, and this has entries in both; call it general"
        );
    }
    for at in 0..rows.len() {
        let (row, column) = (rows[at], columns[at]);
        let raw = crate::number_format::encoding(&values.bytes()[at * size..][..size]);
        if row != column {
            rows.push(column);
            columns.push(row);
            values.push(if symmetry == Symmetry::Skew { format.negated(raw) } else { raw }, size);
        } else if symmetry == Symmetry::Skew && format.widened(raw) != 0.0 {
            refuse!(
                "a skew-symmetric matrix has zeros on its diagonal, and row {} does not",
                row + 1
            );
        }
    }
    Ok(())
}
