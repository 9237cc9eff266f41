//! Records, in which Python's partial results travel. A record is the encoded states behind one
//! result: the sum's and then the products', each only if the operation needs it.

use exacta_array::{Interrupts, Operands, Output};
use exacta_core::{FormatId, State};

use crate::{Operation, Request, Result, refuse};

/// The records that one operation keeps of terms in one format.
#[derive(Debug)]
pub struct Records {
    empty: Vec<State>,
}

impl Records {
    pub fn new(operation: Operation, format: FormatId) -> Self {
        Self { empty: operation.kinds().iter().map(|&kind| State::new(format, kind)).collect() }
    }

    /// The bytes in one record.
    pub fn size(&self) -> usize {
        self.empty.iter().map(State::encoded_len).sum()
    }

    /// How many whole groups of records there are.
    pub fn count(&self, records: &[u8], group: usize) -> Result<usize> {
        let size = self.size().saturating_mul(group);
        match records.len().checked_div(size) {
            Some(count) if count * size == records.len() => Ok(count),
            _ => refuse!("the bytes end in the middle of a state"),
        }
    }

    /// Writes the record of each result, in C order.
    pub fn accumulate(
        &self,
        request: &Request,
        operands: &Operands<'_>,
        records: &mut [u8],
    ) -> Result<()> {
        let size = self.size();
        request.visit_states(operands, &mut |index, states| {
            encode(states, &mut records[index * size..])
        })
    }

    /// Merges each run of `group` records into one.
    pub fn merge(
        &self,
        request: &Request,
        records: &[u8],
        group: usize,
        merged: &mut [u8],
    ) -> Result<()> {
        let (size, mut interrupts) = (self.size(), request.interrupts.clone());
        for (parts, merged) in records.chunks(size * group).zip(merged.chunks_mut(size)) {
            let mut whole = self.empty.clone();
            for part in parts.chunks(size) {
                absorb(&mut whole, part)?;
                interrupts.after(Interrupts::RESULT)?;
            }
            encode(&whole, merged)?;
        }
        Ok(())
    }

    /// Writes the result of each record, rounded once. The request may need fewer states.
    pub fn round(&self, request: &Request, records: &[u8], mut out: Output<'_>) -> Result<()> {
        let (&Request { operation, rounding, .. }, mut interrupts) =
            (request, request.interrupts.clone());
        out.require_len(self.count(records, 1)?)?;
        for (index, record) in records.chunks(self.size()).enumerate() {
            out.put(index, operation.round(&self.decode(record)?, out.format(), rounding)?);
            interrupts.after(Interrupts::RESULT)?;
        }
        Ok(())
    }

    /// The first total of a record as the bytes of an integer in two's complement, from the lowest,
    /// and the exponent of its unit. It is `None` if a term is not finite.
    pub fn exact_total(&self, record: &[u8]) -> Result<Option<(Vec<u8>, i32)>> {
        let state = &self.decode(record)?[0];
        let digits = || (state.words().flat_map(u32::to_le_bytes).collect(), state.quantum());
        Ok(state.flags().non_finite().is_none().then(digits))
    }

    /// The states of one record.
    pub fn decode(&self, record: &[u8]) -> Result<Vec<State>> {
        let mut states = self.empty.clone();
        absorb(&mut states, record).map(|()| states)
    }
}

/// Merging refuses a state of another format or kind.
fn absorb(states: &mut [State], mut record: &[u8]) -> Result<()> {
    for state in states {
        let (bytes, rest) = record.split_at(state.encoded_len().min(record.len()));
        state.merge(&State::decode(bytes)?)?;
        record = rest;
    }
    Ok(())
}

/// The record of some states.
pub fn to_bytes(states: &[State]) -> Result<Vec<u8>> {
    let mut record = vec![0; states.iter().map(State::encoded_len).sum()];
    encode(states, &mut record).map(|()| record)
}

/// Writes one record at the start of `out`.
fn encode(states: &[State], out: &mut [u8]) -> Result<()> {
    let mut written = 0;
    for state in states {
        written += state.encode(&mut out[written..])?.len();
    }
    Ok(())
}
