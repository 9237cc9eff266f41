//! Decimal marks. `1.250` is 1.25 or 1250, and only other numbers can tell which.

use exacta_engine::message::quoted;
use exacta_engine::{Result, refuse};

const POINT: usize = 0;
const COMMA: usize = 1;

/// The first number of some kind with a point, and the first with a comma.
type Examples<T> = [Option<T>; 2];

fn keep_first<T>(examples: &mut Examples<T>, later: Examples<T>) {
    for (example, later) in examples.iter_mut().zip(later) {
        *example = example.take().or(later);
    }
}

/// Whether the digits are like `1.250` or `12,500`, where the mark may be grouping thousands.
#[inline]
pub fn may_group(digits: &[u8]) -> bool {
    let [whole @ .., b'.' | b',', a, b, c] = digits else { return false };
    matches!(whole, [b'1'..=b'9'] | [b'1'..=b'9', _] | [b'1'..=b'9', _, _])
        && whole.iter().chain([a, b, c]).all(u8::is_ascii_digit)
}

/// How the numbers of a column use points and commas.
#[derive(Clone, Default)]
pub struct Marks {
    integer: bool,
    /// Numbers like `1,5`, where the mark cannot be grouping thousands.
    decimal: Examples<Box<[u8]>>,
    /// Numbers like `1,250`, where the mark may be grouping thousands.
    doubtful: Examples<Box<[u8]>>,
}

impl Marks {
    #[inline]
    pub fn observe(&mut self, number: &[u8]) {
        let Some(first) = number.iter().position(u8::is_ascii_digit) else { return };
        let Some(at) = number.iter().position(|byte| b".,".contains(byte)) else {
            self.integer |= number[first..].iter().all(u8::is_ascii_digit);
            return;
        };
        let is_doubtful = at + 4 == number.len() && first < at && may_group(&number[first..]);
        let examples = if is_doubtful { &mut self.doubtful } else { &mut self.decimal };
        examples[if number[at] == b'.' { POINT } else { COMMA }]
            .get_or_insert_with(|| number.into());
    }

    /// Takes a cell whose grouping shows which mark is the decimal one.
    pub fn observe_grouped(&mut self, cell: &[u8], decimal_comma: bool) {
        self.decimal[if decimal_comma { COMMA } else { POINT }].get_or_insert_with(|| cell.into());
    }

    pub fn needs_point(&self) -> bool {
        self.decimal[POINT].is_some()
    }

    /// A number that needs a decimal comma.
    pub fn decimal_comma(&self) -> Option<&[u8]> {
        self.decimal[COMMA].as_deref()
    }

    /// Whether the column has commas, and all of them may be grouping thousands.
    pub fn has_only_doubtful_commas(&self) -> bool {
        self.doubtful[COMMA].is_some() && self.decimal[COMMA].is_none()
    }

    fn merge(&mut self, later: Self) {
        self.integer |= later.integer;
        keep_first(&mut self.decimal, later.decimal);
        keep_first(&mut self.doubtful, later.doubtful);
    }
}

/// The marks of a file. They are empty if an option names the decimal mark.
#[derive(Default)]
pub struct FileMarks {
    /// One for each column that is read.
    pub read: Vec<Marks>,
    /// Whether the delimiter is a semicolon. Such files tend to have decimal commas, so every
    /// column counts as evidence. In other files, a `1,5` in a column that is not read may be a
    /// list.
    pub semicolons: bool,
    pub unread: Marks,
}

impl FileMarks {
    pub(super) fn merge(&mut self, later: Self) {
        self.read.resize(self.read.len().max(later.read.len()), Marks::default());
        self.read.iter_mut().zip(later.read).for_each(|(marks, later)| marks.merge(later));
        self.semicolons |= later.semicolons;
        self.unread.merge(later.unread);
    }

    fn decimal(&self, mark: usize) -> Option<&[u8]> {
        self.read.iter().chain([&self.unread]).find_map(|marks| marks.decimal[mark].as_deref())
    }

    /// A number that was read with this decimal mark, though none that was read needs it.
    fn doubtful(&self, mark: usize) -> Option<&[u8]> {
        let is_proven = self.read.iter().any(|marks| marks.decimal[mark].is_some());
        self.read.iter().find_map(|marks| marks.doubtful[mark].as_deref()).filter(|_| !is_proven)
    }

    /// Whether a number that was read needs its decimal mark.
    pub(super) fn is_proven(&self) -> bool {
        self.read.iter().flat_map(|marks| &marks.decimal).any(Option::is_some)
    }

    pub(super) fn note(&self) -> Option<String> {
        let number =
            self.doubtful(POINT).filter(|_| self.semicolons && self.decimal(POINT).is_none());
        number.map(|number| {
            format!(
                "read {} with a decimal point; pass --thousands . if the point groups thousands",
                quoted(number)
            )
        })
    }
}

/// A number as a message shows it, and the name of its file.
#[derive(Clone)]
struct NumberInFile {
    file: String,
    number: String,
}

/// The marks of all the files that make one run of rows.
#[derive(Default)]
pub struct InputMarks {
    decimal: Examples<NumberInFile>,
    doubtful: Examples<NumberInFile>,
    /// For each selected column: whether it has an integer, and a `1.250` between semicolons.
    columns: Vec<(bool, Option<NumberInFile>)>,
}

impl InputMarks {
    /// `slots` has the place of each selected column among those that the file read.
    pub fn add(&mut self, file: &str, marks: &FileMarks, slots: &[usize]) {
        let example = |number: &[u8]| NumberInFile { file: file.into(), number: quoted(number) };
        keep_first(&mut self.decimal, [POINT, COMMA].map(|it| marks.decimal(it).map(example)));
        keep_first(&mut self.doubtful, [POINT, COMMA].map(|it| marks.doubtful(it).map(example)));
        self.columns.resize(slots.len(), (false, None));
        for ((integer, doubtful), &slot) in self.columns.iter_mut().zip(slots) {
            let Some(column) = marks.read.get(slot) else { continue };
            *integer |= column.integer;
            if marks.semicolons && doubtful.is_none() {
                *doubtful = column.doubtful[POINT].as_deref().map(example);
            }
        }
    }

    /// Refuses an ambiguous number if any input has evidence against the way in which it was read.
    pub fn check(inputs: &[&Self]) -> Result<()> {
        let decimal = |mark: usize| inputs.iter().find_map(|input| input.decimal[mark].as_ref());
        for (mark, other, name, sign) in
            [(POINT, COMMA, "comma", '.'), (COMMA, POINT, "point", ',')]
        {
            let doubtful = inputs.iter().find_map(|input| input.doubtful[mark].as_ref());
            if let (Some(NumberInFile { file, number }), Some(against)) = (doubtful, decimal(other))
            {
                refuse!(
                    "{file}: {number} is ambiguous, since {} in {} has a decimal {name}; pass \
                     --thousands {sign} if that groups thousands, or else save all numbers with one \
                     decimal mark",
                    against.number,
                    against.file
                );
            }
        }
        let mut columns = inputs.iter().flat_map(|input| &input.columns);
        let among_integers = columns.find_map(|(integer, it)| it.as_ref().filter(|_| *integer));
        if let (Some(NumberInFile { file, number }), None) = (among_integers, decimal(POINT)) {
            refuse!(
                "{file}: {number} is ambiguous; pass --thousands . if its point groups thousands, or \
                 --thousands , if it is a decimal point"
            );
        }
        Ok(())
    }
}
