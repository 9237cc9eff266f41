//! The compact states in which the partial results of Dask's chunks travel.
//!
//! They last only for one computation, so the layout is not promised. A result with no terms takes
//! no room. Any other has its index and its count, and then for each tally the flags, the exponent,
//! and the coefficient after its length.

use exacta_array::Interrupts;
use exacta_array::values::Grouping;
use exacta_core::FormatId;
use exacta_core::exact::Flags;
use num_bigint::BigInt;

use super::table::{Table, filled};
use crate::finish::Sink;
use crate::totals::{Base, LongNumber, Tally};
use crate::{Error, Request, Result, record};

/// The states of some of the terms.
#[derive(Clone, Copy, Debug)]
pub struct PartStates<'a> {
    /// As [`Request::group_states`] gave them.
    pub states: &'a [u8],
    /// The place of each of its results among all, if it numbers them in its own way.
    pub places: Option<&'a [u32]>,
}

#[doc(hidden)]
impl Request {
    /// The states of every result.
    pub fn group_states(&self, grouping: Grouping<'_>) -> Result<Vec<u8>> {
        let (mut states, mut index) = (Vec::new(), 0);
        self.visit_tallies([Ok(grouping)], |tallies| {
            index += 1;
            encode(index - 1, tallies, &mut states)
        })?;
        Ok(states)
    }

    /// The record of each result, as terms of f64 would give it.
    pub fn group_records(&self, grouping: Grouping<'_>) -> Result<Vec<u8>> {
        let (mut records, kept) = (Vec::new(), self.operation.reduction().kinds());
        self.visit_tallies([Ok(grouping)], |tallies| {
            let wanted =
                tallies.iter().zip(kept).filter(|(_, it)| self.operation.kinds().contains(it));
            let states: Result<Vec<_>> =
                wanted.map(|(it, &kind)| it.to_state(FormatId::F64, kind)).collect();
            records.extend(record::to_bytes(&states?)?);
            Ok(())
        })?;
        Ok(records)
    }

    /// Joins the states of several parts of the terms, for this many results.
    pub fn merge_states(&self, parts: &[PartStates<'_>], results: usize) -> Result<Vec<u8>> {
        let (mut states, tallies) = (Vec::new(), self.decode(parts, results)?);
        let totals = tallies.chunks(self.operation.reduction().kinds().len());
        totals.enumerate().try_for_each(|(index, total)| encode(index, total, &mut states))?;
        Ok(states)
    }

    /// Joins such states, and writes each result.
    pub fn write_states(
        &self,
        parts: &[PartStates<'_>],
        results: usize,
        out: Sink<'_>,
    ) -> Result<()> {
        Table::Tallies(self.decode(parts, results)?).write(&out.finish(self, results)?, out)
    }

    pub(crate) fn decode(&self, parts: &[PartStates<'_>], results: usize) -> Result<Vec<Tally>> {
        let (kinds, mut interrupts) =
            (self.operation.reduction().kinds().len(), self.interrupts.clone());
        let mut tallies = filled(results.saturating_mul(kinds), Tally::default())?;
        for &PartStates { mut states, places } in parts {
            while !states.is_empty() {
                absorb(&mut states, places, &mut tallies, kinds)
                    .ok_or_else(|| Error::input("the states are damaged"))?;
                interrupts.after(Interrupts::RESULT)?;
            }
        }
        Ok(tallies)
    }
}

fn encode(index: usize, tallies: &[Tally], states: &mut Vec<u8>) -> Result<()> {
    if tallies[0].count() == 0 {
        return Ok(());
    }
    let index = u32::try_from(index).map_err(|_| Error::input("a chunk has too many results"))?;
    states.extend(index.to_le_bytes());
    states.extend(tallies[0].count().to_le_bytes());
    for tally in tallies {
        let LongNumber { coefficient, exponent } = tally.finite(Base::Two).odd();
        let digits = coefficient.to_signed_bytes_le();
        // The products of f64 span about 4,200 bits.
        states.push(tally.flags().0);
        states.extend((exponent as i16).to_le_bytes());
        states.extend((digits.len() as u16).to_le_bytes());
        states.extend(digits);
    }
    Ok(())
}

/// Merges the next result's states into its tallies.
fn absorb(
    states: &mut &[u8],
    places: Option<&[u32]>,
    tallies: &mut [Tally],
    kinds: usize,
) -> Option<()> {
    fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
        bytes.split_off(..N)?.try_into().ok()
    }
    let (index, count) = (u32::from_le_bytes(take(states)?), u64::from_le_bytes(take(states)?));
    let index = places.map_or(Some(&index), |places| places.get(index as usize)).copied()?;
    for tally in tallies.chunks_mut(kinds).nth(index as usize)? {
        let ([flags], exponent) = (take(states)?, i16::from_le_bytes(take(states)?).into());
        let len = u16::from_le_bytes(take(states)?).into();
        let coefficient = BigInt::from_signed_bytes_le(states.split_off(..len)?);
        let part = Tally::new(Base::Two, count, Flags(flags), LongNumber { coefficient, exponent });
        tally.merge(Base::Two, part).ok()?;
    }
    Some(())
}
