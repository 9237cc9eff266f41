//! The steps of a job, and where their values are on the device.

use core::ops::Range;

use crate::offload::ClientError;
use crate::offload::program::{LaneFormat, Program, TOTAL_WORDS, Total};
use crate::offload::wire::{Lanes, Space};

/// One part of a [`Job`](super::Job).
///
/// Rows and totals are dealt to the lanes in turn. So with 16 lanes, row 17 goes to lane 1, where it
/// follows row 1.
#[derive(Debug)]
#[non_exhaustive]
pub enum Step<'a, F> {
    /// Puts rows in the lanes' memories. Lanes that the last turn leaves out get zeros.
    Write {
        /// Where each lane's first row starts.
        address: usize,
        /// The values in a row.
        width: usize,
        /// The rows, one after another.
        rows: &'a [F],
    },
    /// Reads rows back.
    Fetch {
        /// Where each lane's first row starts.
        address: usize,
        /// The values in a row.
        width: usize,
        /// Takes the rows, one after another.
        rows: &'a mut [F],
    },
    /// Sets the lanes' totals, from total 0.
    Restore(&'a [Total<F>]),
    /// Reads the lanes' totals, from total 0.
    Save(&'a mut [Total<F>]),
    /// Gives the device the program that later steps run.
    Load(&'a Program<F>),
    /// Runs the program again and again.
    Run {
        /// How often.
        passes: usize,
        /// The inputs of every pass, in order.
        input: &'a [F],
        /// Takes the outputs of every pass, in order.
        output: &'a mut [F],
    },
    /// Releases the device, so that another client need not wait for it. This must be the last step.
    Close,
}

impl<F: LaneFormat> Step<'_, F> {
    /// For a step that copies words, their space and addresses.
    pub(super) fn extent(&self, lanes: usize) -> Option<(Space, Range<usize>)> {
        let of_rows = |address: usize, width: usize, values: usize| {
            let end = address.saturating_add(values.div_ceil(width.saturating_mul(lanes)) * width);
            Some((Space::Memory, address.saturating_mul(lanes)..end.saturating_mul(lanes)))
        };
        match self {
            Self::Write { address, width, rows } => of_rows(*address, *width, rows.len()),
            Self::Fetch { address, width, rows } => of_rows(*address, *width, rows.len()),
            Self::Restore(totals) => Some((Space::Totals, 0..totals.len() * TOTAL_WORDS)),
            Self::Save(totals) => Some((Space::Totals, 0..totals.len() * TOTAL_WORDS)),
            Self::Load(_) | Self::Run { .. } | Self::Close => None,
        }
    }

    /// One of the words that the step sends.
    pub(super) fn word(&self, offset: usize, lanes: usize) -> u32 {
        match self {
            Self::Write { width, rows, .. } => {
                rows.get(dealt(offset, *width, lanes)).map_or(0, |value| value.to_raw() as u32)
            }
            Self::Restore(totals) => totals[offset / TOTAL_WORDS].words[offset % TOTAL_WORDS],
            Self::Load(program) => program.code.as_flattened()[offset],
            Self::Run { input, .. } => input[offset].to_raw() as u32,
            Self::Fetch { .. } | Self::Save(_) | Self::Close => 0,
        }
    }

    /// Takes one of the words that the step brings back.
    pub(super) fn take_word(&mut self, offset: usize, lanes: usize, word: u32) {
        match self {
            Self::Fetch { width, rows, .. } => {
                if let Some(value) = rows.get_mut(dealt(offset, *width, lanes)) {
                    *value = F::from_raw(word.into());
                }
            }
            Self::Save(totals) => totals[offset / TOTAL_WORDS].words[offset % TOTAL_WORDS] = word,
            Self::Run { output, .. } => output[offset] = F::from_raw(word.into()),
            Self::Write { .. } | Self::Restore(_) | Self::Load(_) | Self::Close => {}
        }
    }
}

/// The place among the rows of the word that is `offset` past their address. On the link, the lanes
/// take turns word by word.
const fn dealt(offset: usize, width: usize, lanes: usize) -> usize {
    let (lane, word) = (offset % lanes, offset / lanes);
    (word / width * lanes + lane) * width + word % width
}

/// The program that these steps leave loaded.
pub(super) fn program<'a, F>(steps: &[Step<'a, F>]) -> Option<&'a Program<F>> {
    steps.iter().rev().find_map(|step| if let Step::Load(it) = step { Some(*it) } else { None })
}

/// Fails unless the device will accept every request that the steps make.
pub(super) fn check<F: LaneFormat>(steps: &[Step<F>], lanes: &Lanes) -> Result<(), ClientError> {
    let are_rows = |width: usize, values: usize| width > 0 && values.is_multiple_of(width);
    let fits = |(space, addresses): (Space, Range<usize>)| {
        let each = if space == Space::Memory { lanes.memory } else { lanes.totals * TOTAL_WORDS };
        addresses.end <= each * lanes.count
    };
    let is_sound = |(at, step): (usize, &Step<F>)| {
        let has_shape = match step {
            Step::Write { width, rows, .. } => are_rows(*width, rows.len()),
            Step::Fetch { width, rows, .. } => are_rows(*width, rows.len()),
            Step::Restore(_) | Step::Save(_) => true,
            Step::Load(program) => program.lanes == *lanes,
            Step::Run { passes, input, output } => program(&steps[..at]).is_some_and(|program| {
                let needed = [program.inputs(), program.outputs()].map(|n| n.checked_mul(*passes));
                needed == [Some(input.len()), Some(output.len())]
            }),
            Step::Close => at + 1 == steps.len(),
        };
        has_shape && step.extent(lanes.count).is_none_or(fits)
    };
    let unsound = steps.iter().enumerate().position(|step| !is_sound(step));
    unsound.map_or(Ok(()), |at| Err(ClientError::Step(at)))
}
