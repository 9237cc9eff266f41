//! The host's side of each running total: the terms not yet sent, and the states that came back.

use std::collections::BTreeMap;

use exacta_core::offload::Answer;
use exacta_core::{Error, FormatId, Kind, State};

#[derive(Debug)]
struct Record {
    format: FormatId,
    kind: Kind,
    /// The merged answers, empty before the first. An f64 sum's encoding is a quarter of a `State`.
    encoded: Box<[u8]>,
}

#[derive(Debug, Default)]
pub(super) struct PartialStates(Vec<Record>);

impl PartialStates {
    pub fn push(&mut self, format: FormatId, kind: Kind) -> usize {
        self.0.push(Record { format, kind, encoded: Box::default() });
        self.0.len() - 1
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }

    pub fn clear(&mut self, index: usize) {
        self.0[index].encoded = Box::default();
    }

    pub fn terms(&self, index: usize) -> (FormatId, Kind) {
        (self.0[index].format, self.0[index].kind)
    }

    pub fn state(&self, index: usize) -> Result<State, Error> {
        let Record { format, kind, encoded } = &self.0[index];
        if encoded.is_empty() { Ok(State::new(*format, *kind)) } else { State::decode(encoded) }
    }

    /// Merges a partial state into its total.
    pub fn merge_answer(&mut self, answer: Answer) -> Result<(), Error> {
        let Answer::Partial { total, state: partial } = answer else { return Ok(()) };
        let mut state = self.state(total as usize)?;
        state.merge(&partial)?;
        self.0[total as usize].encoded = state.encode(&mut [0; State::MAX_ENCODED_LEN])?.into();
        Ok(())
    }
}

/// Terms wait here, so that interleaved totals still go out in long runs of full frames.
#[derive(Debug, Default)]
pub(super) struct PendingTerms {
    operands: BTreeMap<usize, Vec<u8>>,
    bytes: usize,
}

impl PendingTerms {
    /// What keeping one more total costs, besides its operands.
    const OVERHEAD: usize = 64;

    /// Lets `write` append to a total's operands, and returns how many bytes they are then.
    pub fn append(&mut self, index: usize, write: impl FnOnce(&mut Vec<u8>)) -> usize {
        let operands = self.operands.entry(index).or_insert_with(|| {
            self.bytes += Self::OVERHEAD;
            Vec::new()
        });
        let before = operands.len();
        write(operands);
        self.bytes += operands.len() - before;
        operands.len()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn first(&self) -> Option<usize> {
        self.operands.keys().next().copied()
    }

    pub fn take(&mut self, index: usize) -> Vec<u8> {
        let operands = self.operands.remove(&index);
        self.bytes -= operands.as_ref().map_or(0, |operands| operands.len() + Self::OVERHEAD);
        operands.unwrap_or_default()
    }
}
