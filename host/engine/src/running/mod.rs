//! Running totals and moving windows along an axis.
//!
//! Each line keeps one exact total. A term is added as it enters and subtracted as it leaves, so the
//! cost does not grow with the window, and nothing drifts.

mod line;
mod stream;

use std::ops::Range;

use bytemuck::cast_slice;
use exacta_array::values::{Block, Grouping, Reader, Slots};
use exacta_array::{Interrupts, Values, with_terms};
use exacta_core::certified::vectorized;
use exacta_core::exact::Kernel;
use exacta_core::format::Floating;

use self::line::Line;
pub use self::stream::{RunningColumn, RunningStream};
use crate::axes::room_for;
use crate::finish::{Finish, Sink};
use crate::groups::{PartStates, filled};
use crate::placement::IfTooLarge;
use crate::totals::{FixedTotal, Rounder, Tally, Term};
use crate::{Operation, Place, Reduction, Request, Result, refuse};

/// Which terms each result has.
#[derive(Clone, Debug)]
pub enum Reach<'a> {
    /// All up to its own place.
    All,
    /// As `All`, after other terms. These are the states that [`Request::group_states`] gave for
    /// each line of those.
    After(&'a [u8]),
    /// Those of its own place and the ones just before, this many in all.
    Window(usize),
    /// As `All`, but only those with its own key. The values have one axis, and every one has a key.
    #[expect(missing_docs, reason = "they are those of `Groups::Keys`")]
    Keyed { keys: Values<'a>, count: usize },
}

impl Request {
    /// For each element, the result of all the terms up to it along an axis, rounded once to `G`.
    /// The results are in C order. The operation takes one array, and the place is the CPU; or for
    /// a sum of floats with no mask, a GPU.
    ///
    /// ```
    /// use exacta_engine::{Operation, Request, View};
    ///
    /// let terms = View::from(&[16_777_216f32, 1.0, 1.0][..]).into();
    /// let totals: Vec<f32> = Request::new(Operation::Sum).running(&terms, 0)?;
    /// assert_eq!(totals, [16_777_216.0, 16_777_216.0, 16_777_218.0]);
    /// # Ok::<(), exacta_engine::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the array lacks the axis, or the operation or the place is another.
    pub fn running<G: Floating>(&self, values: &Values<'_>, axis: usize) -> Result<Vec<G>> {
        self.collect_running(values, axis, &Reach::All)
    }

    /// As [`running`](Self::running), for the latest `window` elements. A result is NaN if fewer
    /// than `fewest` of those are terms: the rest are gaps, or lie before the start.
    ///
    /// # Errors
    /// As for that, and if the window is 0.
    pub fn moving<G: Floating>(
        &self,
        values: &Values<'_>,
        axis: usize,
        window: usize,
        fewest: u64,
    ) -> Result<Vec<G>> {
        self.clone().filling(fewest, f64::NAN).collect_running(values, axis, &Reach::Window(window))
    }

    fn collect_running<G: Floating>(
        &self,
        values: &Values<'_>,
        axis: usize,
        reach: &Reach<'_>,
    ) -> Result<Vec<G>> {
        let mut results =
            room_for(Grouping::along(std::slice::from_ref(values), &[axis])?.terms())?;
        self.write_running(values, axis, reach, Sink::new(&mut results))?;
        Ok(results)
    }

    #[doc(hidden)]
    pub fn write_running(
        &self,
        values: &Values<'_>,
        axis: usize,
        reach: &Reach<'_>,
        mut out: Sink<'_>,
    ) -> Result<()> {
        if matches!(reach, Reach::All) && self.operation == Operation::Sum {
            let (formats, work) = ([values.format(), out.format()], || values.running_on_gpu(axis));
            if self.offer_to_gpu(formats, work, out.bytes_mut(), IfTooLarge::Fail)? {
                return Ok(());
            }
        }
        self.check_running(if let &Reach::Window(window) = reach { Some(window) } else { None })?;
        let whole = Grouping::along(std::slice::from_ref(values), &[axis])?;
        let (finish, workers) = (out.finish(self, whole.terms())?, self.workers_for(whole.terms()));
        if whole.terms() == 0 {
            return Ok(());
        }
        let before = match *reach {
            Reach::After(states) => {
                self.decode(&[PartStates { states, places: None }], whole.results())?
            }
            _ => Vec::new(),
        };
        // Threads take whole lines, whose results must lie together.
        let (first, step) = match whole.shape()[..axis].iter().position(|&len| len > 1) {
            Some(outer) if before.is_empty() => {
                (outer, whole.shape()[outer].div_ceil(workers.tasks()))
            }
            _ => (axis, whole.shape()[axis]),
        };
        let len = whole.shape()[first];
        let parts = (0..len).step_by(step).map(|at| values.narrowed(first, at..len.min(at + step)));
        let parts =
            parts.map(|part| (out.split_off(part.shape().iter().product()), part)).collect();
        let work = |(out, values): (Sink<'_>, Values<'_>), interrupts: &mut Interrupts| {
            let scan = Scan { values: &values, axis, reach, before: &before, finish: &finish };
            match self.operation.reduction() {
                Reduction::Sum => scan.run::<0>(out, interrupts),
                _ => scan.run::<1>(out, interrupts),
            }
            .map(|()| 0)
        };
        workers.share_tasks(parts, work).map(drop)
    }

    fn check_running(&self, window: Option<usize>) -> Result<()> {
        self.check_arrays(1)?;
        if !self.place.is_cpu() {
            let exception = match self.place {
                Place::Cuda => ", which takes only running sums of an array of floats",
                _ => "",
            };
            refuse!(
                "running totals and windows are taken on the CPU, and not on {}{exception}",
                self.place
            );
        }
        if window == Some(0) {
            refuse!("a window has at least one element");
        }
        Ok(())
    }
}

/// An array that is read in C order. Each index before the axis starts a run of new lines, and each
/// index after it has a line of its own.
struct Scan<'a> {
    values: &'a Values<'a>,
    axis: usize,
    reach: &'a Reach<'a>,
    /// The tallies that each line starts from, if there are any.
    before: &'a [Tally],
    finish: &'a Finish,
}

impl Scan<'_> {
    fn run<const SQUARES: usize>(
        &self,
        mut out: Sink<'_>,
        interrupts: &mut Interrupts,
    ) -> Result<()> {
        let shape = self.values.shape();
        let (all, width): (usize, usize) =
            (shape.iter().product(), shape[self.axis + 1..].iter().product());
        let run = shape[self.axis] * width;
        // A second reader follows this many elements behind, and gives the terms that leave.
        let (mut lag, mut keys, mut count) = (usize::MAX, None, width);
        match self.reach {
            Reach::All | Reach::After(_) => {}
            Reach::Window(window) => lag = window.saturating_mul(width),
            Reach::Keyed { keys: given, count: groups } => {
                if given.shape() != shape
                    || all != run
                    || !given.are_integers()
                    || given.may_have_gaps()
                {
                    refuse!(
                        "a running total by groups takes one axis of values, and a key for each"
                    );
                }
                (keys, count) = (Some(Reader::new(given)), *groups);
            }
        }
        let mut lines = filled(count, Line::<SQUARES>::EMPTY)?;
        let (mut ahead, mut behind, mut slots) =
            (Reader::new(self.values), Reader::new(self.values), Vec::new());
        let (mut rounder, mut done, mut in_run) = (Rounder::new(*self.finish), 0, run);
        let mut before = self.before.chunks(1 + SQUARES);
        while done < all {
            let len = Rounder::ROOM.min(if done < lag { lag.min(all) } else { all } - done);
            let (entering, leaving) = (ahead.read(len), (done >= lag).then(|| behind.read(len)));
            slots.clear();
            if let Some(keys) = &mut keys {
                let keys = keys.read(len).terms.words().iter();
                slots.extend(
                    keys.map_while(|&key| u32::try_from(key).ok().filter(|_| key < count as u64)),
                );
                if slots.len() < len {
                    refuse!("the keys count from 0, and must be below {count}");
                }
            } else if width > 1 {
                slots.extend(
                    (done % width..width).chain((0..width).cycle()).take(len).map(|it| it as u32),
                );
            }
            out.write_block(len, |results| {
                let mut at = 0;
                while at < len {
                    if in_run == run {
                        lines.fill(Line::EMPTY);
                        for (line, tallies) in lines.iter_mut().zip(&mut before) {
                            line.total = FixedTotal::from_tallies(tallies);
                        }
                        in_run = 0;
                    }
                    let part = at..len.min(at + if in_run < lag { lag.min(run) } else { run } - in_run);
                    let step = Step {
                        entering,
                        leaving: leaving.filter(|_| in_run >= lag),
                        is_window: matches!(self.reach, Reach::Window(_)),
                        slots: slots.get(part.clone()).map_or(Slots::One(0), Slots::Each),
                        part: part.clone(),
                    };
                    with_terms!(entering.terms, terms => step.take(terms, &mut lines, &mut rounder))?;
                    (at, in_run) = (part.end, in_run + part.len());
                }
                rounder.round(results);
                Some(())
            })?;
            interrupts.after(16 * len)?;
            done += len;
        }
        Ok(())
    }
}

/// A part of a block in which no line ends, and no window fills.
struct Step<'a> {
    entering: Block<'a>,
    leaving: Option<Block<'a>>,
    is_window: bool,
    slots: Slots<'a>,
    part: Range<usize>,
}

impl Step<'_> {
    /// `terms` are those that enter. It is `None` if the format cannot hold a result.
    #[rustfmt::skip]
    fn take<T: Term, const SQUARES: usize>(
        &self,
        terms: &[T],
        lines: &mut [Line<SQUARES>],
        rounder: &mut Rounder,
    ) -> Option<()> {
        let (entering, Range { start, end }) = (self.entering.present, self.part.clone());
        let leaving = self.leaving.map(|block| (cast_slice::<_, T>(block.terms.words()), block.present));
        vectorized(Kernel::detect(), #[inline(always)] || {
            let is_plain = matches!(self.slots, Slots::One(_)) && entering.is_none() && leaving.is_none_or(|it| it.1.is_none());
            let mut at = start;
            while at < end {
                let slot = if let Slots::Each(slots) = self.slots { slots[at - start] } else { 0 };
                let (line, term) = (&mut lines[slot as usize], unless_gap(terms, entering, at));
                if self.is_window {
                    let old = leaving.and_then(#[inline(always)] |(terms, present)| unless_gap(terms, present, at));
                    line.slide(term, old);
                } else if let Some(term) = term {
                    line.total.add(term);
                }
                rounder.note(at, &mut line.total)?;
                at += 1;
                if is_plain {
                    at = self.hurry(&mut line.total, terms, leaving.map(|it| it.0), at..end, rounder);
                }
            }
            Some(())
        })
    }

    /// Takes one line's terms for as long as they are ordinary, and gives the place where they end.
    #[inline(always)]
    #[rustfmt::skip]
    fn hurry<T: Term, const SQUARES: usize>(
        &self,
        total: &mut FixedTotal<SQUARES>,
        entering: &[T],
        leaving: Option<&[T]>,
        places: Range<usize>,
        rounder: &mut Rounder,
    ) -> usize {
        // An integer's zero fits the unit, but a window must count it.
        let counted = |term: T| (!T::FITS_ZERO || !self.is_window || term.is_ordinary()).then_some(term);
        let entering = &entering[..places.end];
        match leaving.map(|leaving| &leaving[..places.end]) {
            None => total.while_ordinary(places, #[inline(always)] |at, total| {
                total.try_add(counted(entering[at])?)?;
                rounder.note_ordinary(at, total)
            }),
            Some(leaving) => total.while_ordinary(places, #[inline(always)] |at, total| {
                total.try_remove(counted(leaving[at])?)?;
                total.try_add(counted(entering[at])?)?;
                rounder.note_ordinary(at, total)
            }),
        }
    }
}

#[inline(always)]
fn unless_gap<T: Copy>(terms: &[T], present: Option<&[u8]>, at: usize) -> Option<T> {
    present.is_none_or(|present| present[at] != 0).then_some(terms[at])
}
