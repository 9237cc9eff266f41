//! The totals of some results, in the form that suits their terms.

use bytemuck::cast_slice;
use exacta_array::values::{Grouping, Slots, Terms};
use exacta_array::{Interrupts, with_terms};
use exacta_core::certified::{prefetch, vectorized};
use exacta_core::exact::{Flags, Kernel};
use exacta_core::{Format, FormatId};

use crate::batch::{Batch, Feed};
use crate::finish::{Finish, Sink, out_of_range};
use crate::notation::Notation;
use crate::stream::ExactSlots;
use crate::totals::{Base, FixedTotal, Rounder, Tally, Term, value_of};
use crate::{Error, Reduction, Request, Result, placement, refuse};

/// Totals that take more bytes than this are fetched ahead of their terms.
const CACHED: usize = 1 << 20;
/// How many terms ahead they are fetched.
const AHEAD: usize = 24;
/// Every term reaches a placement as an f64, which holds it.
const WIDENED: Notation = Notation::Binary(FormatId::F64);

pub enum Table {
    Sums(Vec<FixedTotal<0>>),
    Moments(Vec<FixedTotal<1>>),
    /// For each result, a tally of each of the reduction's kinds.
    Tallies(Vec<Tally>),
}

/// Fills one table after another, on one thread.
pub struct Adder<'a> {
    request: &'a Request,
    interrupts: Interrupts,
    /// The place is opened when it is first needed.
    placed: Option<ExactSlots>,
}

impl<'a> Adder<'a> {
    pub fn new(request: &'a Request, interrupts: Interrupts) -> Self {
        Self { request, interrupts, placed: None }
    }

    pub fn totals(&mut self, tile: &Grouping<'_>) -> Result<Table> {
        self.interrupts.after(tile.results() * Interrupts::RESULT)?;
        // A long run of floats is quicker on the vector kernels.
        let is_fixed = self.request.place.is_cpu()
            && (tile.arrays()[0].are_integers() || !tile.has_long_runs());
        Ok(match self.request.operation.reduction() {
            Reduction::Sum if is_fixed => Table::Sums(self.fixed(tile)?),
            Reduction::Stats if is_fixed => Table::Moments(self.fixed(tile)?),
            reduction => Table::Tallies(self.placed(reduction, tile)?),
        })
    }

    fn fixed<const SQUARES: usize>(
        &mut self,
        tile: &Grouping<'_>,
    ) -> Result<Vec<FixedTotal<SQUARES>>> {
        let mut totals = filled(tile.results(), FixedTotal::EMPTY)?;
        tile.walk::<Error>(&mut self.interrupts, &mut |terms, slots| {
            with_terms!(terms[0], terms => scatter(terms, slots, &mut totals));
            Ok(())
        })?;
        Ok(totals)
    }

    fn placed(&mut self, reduction: Reduction, tile: &Grouping<'_>) -> Result<Vec<Tally>> {
        let placed = match &mut self.placed {
            Some(placed) => placed,
            closed => {
                let (place, interrupts) = (&self.request.place, self.interrupts.clone());
                closed.insert(ExactSlots::new(placement::open(place, WIDENED, None, interrupts)?))
            }
        };
        let feeds = Feed::all(reduction, reduction.operands());
        let tallies = tile.results() * feeds.len();
        placed.start_from(filled(tallies, Tally::default())?);
        let mut floats = [Vec::new(), Vec::new()];
        tile.walk(&mut self.interrupts, &mut |terms, slots| {
            let terms = terms.iter().zip(&mut floats).map(|(&terms, room)| as_floats(terms, room));
            placed.add(
                &batch(&terms.collect::<Vec<_>>(), slots, tile.results()),
                &feeds,
                tallies,
                None,
            )
        })?;
        let mut tallies = placed.finish(tallies)?;
        let is_posit = |format| matches!(format, FormatId::Posit32 | FormatId::BPosit32);
        if tile.arrays().iter().all(|array| is_posit(array.format())) {
            // A product of widened posits can be −0, which a posit cannot.
            let [plus, minus] = [0.0, -0.0].map(|zero: f64| Flags::of(zero.to_value()));
            for tally in tallies.iter_mut().filter(|tally| tally.flags() == minus) {
                *tally = Tally::default().with(tally.count(), plus);
            }
        }
        Ok(tallies)
    }
}

/// Integers become floats if none is too long for that, since every place is quick with those.
#[rustfmt::skip]
fn as_floats<'a>(terms: Terms<'a>, room: &'a mut Vec<f64>) -> Terms<'a> {
    const LIMIT: u64 = 1 << f64::MANTISSA_DIGITS;
    let offset = match terms {
        Terms::Floats(_) => return terms,
        Terms::Signed(_) => LIMIT,
        Terms::Unsigned(_) => 0,
    };
    room.resize(terms.words().len(), 0.0);
    let are_exact = vectorized(Kernel::detect(), #[inline(always)] || {
        room.iter_mut().zip(terms.words()).fold(true, |are_exact, (float, &word)| {
            *float = word.cast_signed() as f64;
            are_exact & (word.wrapping_add(offset) <= offset + LIMIT)
        })
    });
    if are_exact { Terms::Floats(room) } else { terms }
}

fn batch<'a>(terms: &[Terms<'a>], slots: Slots<'a>, results: usize) -> Batch<'a> {
    let mut batch = Batch::packed(WIDENED, terms.iter().map(|it| cast_slice(it.words())).collect());
    batch.group_count = results;
    if terms.iter().any(|terms| !matches!(terms, Terms::Floats(_))) {
        batch.formats = terms.iter().map(|terms| terms.format()).collect();
    }
    match slots {
        Slots::One(slot) => batch.only_group = slot,
        Slots::Each(slots) => batch.groups = vec![slots; terms.len()],
    }
    batch
}

/// A total for each group, or a refusal if memory has no room for them.
pub fn filled<T: Clone>(len: usize, empty: T) -> Result<Vec<T>> {
    let mut totals = Vec::new();
    if totals.try_reserve_exact(len).is_err() {
        refuse!("there is no room in memory for {len} totals");
    }
    totals.resize(len, empty);
    Ok(totals)
}

#[rustfmt::skip]
fn scatter<T: Term, const SQUARES: usize>(terms: &[T], slots: Slots<'_>, totals: &mut [FixedTotal<SQUARES>]) {
    vectorized(Kernel::detect(), #[inline(always)] || match slots {
        Slots::One(slot) => {
            let total = &mut totals[slot as usize];
            terms.iter().for_each(#[inline(always)] |&term| total.add(term));
        }
        Slots::Each(slots) if size_of_val(totals) <= CACHED => {
            for (&term, &slot) in terms.iter().zip(slots) {
                totals[slot as usize].add(term);
            }
        }
        Slots::Each(slots) => {
            for (at, (&term, &slot)) in terms.iter().zip(slots).enumerate() {
                let later = totals.as_ptr().wrapping_add(*slots.get(at + AHEAD).unwrap_or(&0) as usize);
                // A total may straddle two cache lines.
                prefetch(later);
                prefetch(later.wrapping_add(1).cast::<u8>().wrapping_sub(1));
                totals[slot as usize].add(term);
            }
        }
    });
}

impl Table {
    pub fn write(self, finish: &Finish, mut out: Sink<'_>) -> Result<()> {
        match self {
            Self::Sums(totals) => write_fixed(totals, finish, out),
            Self::Moments(totals) => write_fixed(totals, finish, out),
            Self::Tallies(tallies) => {
                let totals = tallies.chunks(finish.operation.reduction().kinds().len());
                for (index, total) in totals.enumerate() {
                    out.put(index, result_of(total, finish)?);
                }
                Ok(())
            }
        }
    }

    pub fn into_tallies(self) -> Vec<Tally> {
        match self {
            Self::Sums(totals) => {
                totals.iter().flat_map(|it| it.tallies().into_iter().take(1)).collect()
            }
            Self::Moments(totals) => totals.iter().flat_map(FixedTotal::tallies).collect(),
            Self::Tallies(tallies) => tallies,
        }
    }
}

fn write_fixed<const SQUARES: usize>(
    mut totals: Vec<FixedTotal<SQUARES>>,
    &finish: &Finish,
    mut out: Sink<'_>,
) -> Result<()> {
    let mut rounder = Rounder::new(finish);
    totals.chunks_mut(Rounder::ROOM).try_for_each(|totals| {
        out.write_block(totals.len(), |results| {
            totals.iter_mut().enumerate().try_for_each(|(at, total)| rounder.note(at, total))?;
            rounder.round(results);
            Some(())
        })
    })
}

/// The encoding of the result that some tallies give.
pub fn result_of(tallies: &[Tally], finish: &Finish) -> Result<u64> {
    if tallies[0].count() < finish.fewest {
        return Ok(finish.fill);
    }
    let value = value_of(Base::Two, tallies, finish.operation, finish.rounding);
    finish.encode(value).ok_or_else(out_of_range)
}

/// Adds the tallies of other terms of the same results. Either list may be empty.
pub fn merge(whole: &mut Vec<Tally>, part: Vec<Tally>) -> Result<()> {
    whole.resize(whole.len().max(part.len()), Tally::default());
    Ok(whole.iter_mut().zip(part).try_for_each(|(whole, part)| whole.merge(Base::Two, part))?)
}
