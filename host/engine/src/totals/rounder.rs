//! Rounds the results of fixed totals, many at a time.
//!
//! An ordinary total only has its integers noted. The core then rounds all of those in vectors, and
//! the few that it leaves in doubt are divided exactly.

use exacta_core::certified::{self, FRACTIONS, Form, Formula, Fractions};
use exacta_core::exact::Kernel;
use exacta_core::format::Value;
use exacta_core::{FormatId, Rounding};

use super::FixedTotal;
use super::quotient::Wide;
use crate::Operation;
use crate::finish::Finish;

pub struct Rounder {
    pub finish: Finish,
    form: Form,
    /// A total with fewer terms is not ordinary. It is the largest value if no total is.
    fewest: u64,
    /// The variance's, or `None` for another operation.
    ddof: Option<u64>,
    fractions: Box<Fractions>,
    nearest: Box<[f64; FRACTIONS]>,
    /// The results of the totals that were not ordinary, with their places.
    others: Vec<(usize, u64)>,
}

impl Rounder {
    /// The most results between two calls of [`round`](Self::round).
    pub const ROOM: usize = FRACTIONS;

    pub fn new(finish: Finish) -> Self {
        let (form, ddof) = match finish.operation {
            Operation::Mean => (Form::Short, None),
            Operation::Variance { ddof } => (Form::Long, Some(ddof)),
            Operation::StdDev { ddof } => (Form::Root, Some(ddof)),
            Operation::Norm => (Form::Root, None),
            _ => (Form::Whole, None),
        };
        let is_quick = finish.rounding == Rounding::Nearest
            && matches!(finish.format, FormatId::F64 | FormatId::F32)
            && certified::is_sound(Formula::Dot, FormatId::F64, 1)
            && (form == Form::Whole || certified::is_fast(Kernel::detect(), Formula::Dot));
        let fewest = if is_quick {
            finish.fewest.max(ddof.unwrap_or(0).saturating_add(1))
        } else {
            u64::MAX
        };
        let (fractions, nearest) = (Box::new(Fractions::ZERO), Box::new([0.0; _]));
        Self { finish, form, fewest, ddof, fractions, nearest, others: Vec::new() }
    }

    /// Takes the result of one place. It is `None` if the format cannot hold it.
    #[inline(always)]
    pub fn note<const SQUARES: usize>(
        &mut self,
        at: usize,
        total: &mut FixedTotal<SQUARES>,
    ) -> Option<()> {
        let is_quick = total.is_ordinary()
            || SQUARES == 0 && self.form == Form::Whole && total.is_sum_decided();
        if !is_quick || self.note_ordinary(at, total).is_none() {
            self.others.push((at, total.result(&self.finish)?));
        }
        Some(())
    }

    /// As [`note`](Self::note), for a result whose exact value is known.
    pub fn note_value(&mut self, at: usize, value: Value) -> Option<()> {
        self.others.push((at, self.finish.encode(value)?));
        Some(())
    }

    /// As [`note`](Self::note), for an ordinary total. It is `None` if that needs the other way.
    #[inline(always)]
    pub fn note_ordinary<const SQUARES: usize>(
        &mut self,
        at: usize,
        total: &FixedTotal<SQUARES>,
    ) -> Option<()> {
        let (at, (sum, unit)) = (at % FRACTIONS, total.sum());
        if total.count < self.fewest {
            return None;
        }
        let (Wide { high, low }, divisor) = match SQUARES {
            0 => (sum.cast_unsigned().into(), total.count),
            _ => total.squares_over(self.ddof)?,
        };
        let Fractions { words, divisors, exponents } = &mut *self.fractions;
        for (words, word) in
            words.iter_mut().zip([low, low >> 64, high, high >> 64]).take(2 << SQUARES)
        {
            words[at] = word as u64;
        }
        let is_squared = SQUARES > 0 && self.form == Form::Long;
        (divisors[at], exponents[at]) = (divisor, i64::from(unit) << u32::from(is_squared));
        Some(())
    }

    /// Gives the encoding of each place, all of which have been noted.
    pub fn round(&mut self, results: &mut [u64]) {
        if self.others.len() < results.len() {
            let for_f32 = self.finish.format == FormatId::F32;
            self.fractions.nearest(
                Kernel::detect(),
                self.form,
                for_f32,
                results.len(),
                &mut self.nearest,
            );
            self.others.iter().for_each(|&(at, _)| self.nearest[at] = 0.0);
            let nearest = &self.nearest[..results.len()];
            match for_f32 {
                true => results
                    .iter_mut()
                    .zip(nearest)
                    .for_each(|(to, &it)| *to = (it as f32).to_bits().into()),
                false => results.copy_from_slice(bytemuck::cast_slice(nearest)),
            }
            if nearest.iter().fold(false, |any, it| any | it.is_nan()) {
                let doubts = results.iter_mut().enumerate().filter(|&(at, _)| nearest[at].is_nan());
                doubts.for_each(|(at, result)| *result = self.exactly(at));
            }
        }
        self.others.drain(..).for_each(|(at, raw)| results[at] = raw);
    }

    fn exactly(&self, at: usize) -> u64 {
        let Fractions { words, divisors, exponents } = &*self.fractions;
        let half =
            |first: usize| u128::from(words[first][at]) | u128::from(words[first + 1][at]) << 64;
        let (sum, long) = (half(0).cast_signed(), Wide { high: half(2), low: half(0) });
        let (short, exponent, divisor) =
            (Wide::from(sum.unsigned_abs()), exponents[at] as i32, divisors[at]);
        let value = match self.form {
            Form::Whole => short.over(exponent, 1).value(sum < 0),
            Form::Short => short.over(exponent, divisor).value(sum < 0),
            Form::Long => long.over(exponent, divisor).value(false),
            Form::Root => long.over(2 * exponent, divisor).root(false),
        };
        self.finish.encode(value).expect("the format is floating")
    }
}
