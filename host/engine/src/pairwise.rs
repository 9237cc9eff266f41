//! Matrices of covariances and correlations.
//!
//! The matrix kernels give every pair's sums as balls, which settle nearly all entries. Each of the
//! rest is a reduction of its two variables, on the exact path.

use exacta_array::values::{Gram, Grouping, Variables};
use exacta_array::{Float, Interrupts, Values, with_float};
use exacta_core::certified::{self, Formula, Variable, vectorized};
use exacta_core::exact::Kernel;
use exacta_core::format::Floating;
use exacta_core::{Format, FormatId};

use crate::axes::room_for;
use crate::finish::{Finish, Sink};
use crate::groups::result_of;
use crate::{Operation, Request, Result, refuse};

/// The kernels take eight variables at a time, so fewer than this are quicker in pairs.
const FEWEST_VARIABLES: usize = 3;

/// A row and a column, of which the row is not the lesser.
type Entry = (usize, usize);

impl Request {
    /// The covariance or the correlation of each two variables, as a square matrix in C order, with
    /// each entry rounded once to `G`.
    ///
    /// A table has a row for each observation and a column for each variable, or is one variable
    /// with one axis. A pair leaves out the rows in which either of its variables has a gap.
    ///
    /// ```
    /// use exacta_engine::{Operation, Request, View};
    ///
    /// let table = View::new(&[1e15 + 1.0, 6.0, 1e15 + 2.0, 4.0, 1e15 + 3.0, 2.0], &[3, 2])?;
    /// let matrix: Vec<f64> = Request::new(Operation::Correlation).pairwise(&[table.into()])?;
    /// assert_eq!(matrix, [1.0, -1.0, -1.0, 1.0]);
    /// # Ok::<(), exacta_engine::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the operation is another, the tables differ in their rows, or the place fails.
    pub fn pairwise<G: Floating>(&self, tables: &[Values<'_>]) -> Result<Vec<G>> {
        let mut results = room_for(Variables::new(tables)?.count().saturating_pow(2))?;
        self.write_pairwise(tables, Sink::new(&mut results))?;
        Ok(results)
    }

    /// Writes every entry, and returns how many pairs needed the exact path.
    #[doc(hidden)]
    pub fn write_pairwise(&self, tables: &[Values<'_>], out: Sink<'_>) -> Result<usize> {
        let ddof = match self.operation {
            Operation::Covariance { ddof } => ddof,
            Operation::Correlation => 0,
            other => refuse!("pairs have a covariance or a correlation, and no {}", other.name()),
        };
        let variables = Variables::new(tables)?;
        let (side, count) = (variables.count(), variables.observations() as u64);
        let finish = out.finish(self, side.saturating_pow(2))?;
        let mut matrix = Symmetric { out, side, interrupts: self.interrupts.clone() };
        let is_certified = self.place.is_cpu()
            && side >= FEWEST_VARIABLES
            && count > ddof
            && count >= finish.fewest
            && certified::is_sound(Formula::Dot, FormatId::F64, count)
            && certified::is_fast(Kernel::detect(), Formula::Dot);
        let doubts = match Float::from_id(matrix.out.format()).filter(|_| is_certified) {
            Some(format) => {
                let products = variables.observations().saturating_mul(side * side / 8);
                let gram = Gram::of(&variables, &self.workers_for(products))?;
                with_float!(format, G => matrix.write_certified::<G>(&gram, count, &finish))?
            }
            None => (0..side).flat_map(|row| (0..=row).map(move |column| (row, column))).collect(),
        };
        self.write_doubts(&variables, doubts, &finish, &mut matrix)
    }

    fn write_doubts(
        &self,
        variables: &Variables<'_>,
        doubts: Vec<Entry>,
        finish: &Finish,
        matrix: &mut Symmetric<'_>,
    ) -> Result<usize> {
        let (diagonal, others): (Vec<_>, _) =
            doubts.into_iter().partition(|(row, column)| row == column);
        let mut diagonal_results = Vec::new();
        self.visit_pairs(
            &diagonal,
            |variable| variables.column(variable),
            finish,
            |(row, _), raw| {
                matrix.put((row, row), raw);
                diagonal_results.push((row, raw));
            },
        )?;
        // A variable that gives a NaN with itself gives one with any other, unless a gap hides why.
        let nan =
            matrix.out.format().round(f64::NAN.to_value(), finish.rounding).ok().map(|it| it.value);
        let mut is_spoilt = vec![false; matrix.side];
        diagonal_results.iter().for_each(|&(row, raw)| is_spoilt[row] = Some(raw) == nan);
        let spoils =
            |own: usize, other: usize| is_spoilt[own] && !variables.column(other).may_have_gaps();
        let (spoilt, others): (Vec<_>, Vec<_>) = others
            .into_iter()
            .partition(|&(row, column)| spoils(row, column) || spoils(column, row));
        spoilt.into_iter().zip(nan.iter().cycle()).for_each(|(entry, &nan)| matrix.put(entry, nan));

        // A column is read far sooner from a copy than from the rows of its table.
        let copies = if others.len() > matrix.side { variables.copies()? } else { Vec::new() };
        let column = |variable: usize| {
            copies.get(variable).map_or_else(|| variables.column(variable), |copy| copy.values())
        };
        self.visit_pairs(&others, column, finish, |entry, raw| matrix.put(entry, raw))?;
        Ok(diagonal.len() + others.len())
    }

    fn visit_pairs<'a>(
        &self,
        entries: &[Entry],
        column: impl Fn(usize) -> Values<'a>,
        finish: &Finish,
        mut visit: impl FnMut(Entry, u64),
    ) -> Result<()> {
        let pair = |&(x, y): &Entry| -> Result<Grouping<'a>> {
            self.grouping(&[column(x), column(y)], &exacta_array::Groups::Axes(&[0, 1]))
        };
        let mut next = entries.iter();
        self.visit_tallies(entries.iter().map(pair), |tallies| {
            visit(*next.next().expect("each pair has one result"), result_of(tallies, finish)?);
            Ok(())
        })
    }
}

struct Symmetric<'a> {
    out: Sink<'a>,
    side: usize,
    interrupts: Interrupts,
}

impl Symmetric<'_> {
    #[inline]
    fn put(&mut self, (row, column): Entry, raw: u64) {
        self.out.put(row * self.side + column, raw);
        self.out.put(column * self.side + row, raw);
    }

    /// Writes the entries that their balls settle, and lists the others.
    fn write_certified<G: Floating>(
        &mut self,
        gram: &Gram,
        count: u64,
        finish: &Finish,
    ) -> Result<Vec<Entry>> {
        let variable = |index| Variable::new(gram.sum(index), gram.products(index, index), count);
        let variables: Vec<_> = (0..self.side).map(variable).collect();
        let mut doubts = Vec::new();
        for row in 0..self.side {
            for (column, ball) in
                balls(gram, &variables, row, finish.operation).into_iter().enumerate()
            {
                match ball.round::<G>(finish.rounding) {
                    Some(result) => self.put((row, column), result.to_raw()),
                    None => doubts.push((row, column)),
                }
            }
            self.interrupts.after(row * Interrupts::RESULT)?;
        }
        Ok(doubts)
    }
}

/// The balls of a row, up to the diagonal.
#[rustfmt::skip]
fn balls(gram: &Gram, variables: &[Variable], row: usize, operation: Operation) -> Vec<certified::Ball> {
    vectorized(Kernel::detect(), #[inline(always)] || {
        let mut balls = Vec::with_capacity(row + 1);
        for (column, &other) in variables[..=row].iter().enumerate() {
            balls.push(match operation {
                Operation::Covariance { ddof } => variables[row].covariance(other, gram.products(row, column), ddof),
                _ => variables[row].correlation(other, gram.products(row, column)),
            });
        }
        balls
    })
}
