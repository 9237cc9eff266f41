//! How long the FPGA design takes over a program. No reply's bytes depend on it.

use core::time::Duration;

use super::execute::walk;
use crate::offload::program::instruction::{Encoded, Instruction};
use crate::{FormatId, Kind};

/// The period of the design's 50 MHz clock.
const CYCLE_NS: u64 = 20;
/// The cycles from a rounding's last digit until its first result can be read.
const ROUNDING_LATENCY: u64 = 20;
/// The same, from the first operands of a division or root.
const DIVISION_LATENCY: u64 = 43;
/// The results that can be on their way at once.
const PENDING: usize = 4;

pub(crate) const fn duration(cycles: u64) -> Duration {
    Duration::from_nanos(cycles * CYCLE_NS)
}

#[derive(Clone, Copy, Default)]
struct Pending {
    address: Option<usize>,
    divided: bool,
    stored: u64,
}

/// The cycles from the start of one pass to the start of the next.
pub(super) fn cycles(code: &[Encoded], format: FormatId, lanes: usize) -> u64 {
    let (sweep, lanes) = (Kind::Dot.words(format) as u64 + 1, lanes as u64);
    let (mut now, mut next_sweep, mut pending) = (0, 0, [Pending::default(); PENDING]);
    for (instruction, indices) in walk(code) {
        now += 1;
        let stored = |wanted: &dyn Fn(&Pending) -> bool| {
            pending.iter().filter(|it| wanted(it)).map(|it| it.stored).max().unwrap_or(0)
        };
        let readable = |address: usize| stored(&|it| it.address == Some(address));
        let room = |divided: bool| stored(&|it| it.divided != divided).max(pending[0].stored);
        let (to, divided, latency) = match instruction {
            Instruction::Products { count, a, b, strides: [r, s], .. } => {
                for k in 0..usize::from(count) {
                    if !b.shared {
                        now = now.max(readable(b.resolve(indices) + k * usize::from(s))) + 1;
                    }
                    now = now.max(readable(a.resolve(indices) + k * usize::from(r))) + 1;
                }
                continue;
            }
            Instruction::Round { to, .. } => {
                now = now.max(next_sweep).max(room(false)) + 1;
                next_sweep = now - 1 + sweep;
                (to, false, sweep + ROUNDING_LATENCY + lanes)
            }
            Instruction::Divide { to, a, b } => {
                let operands = readable(a.resolve(indices)).max(readable(b.resolve(indices)));
                now = now.max(operands).max(room(true)) + 2 * lanes;
                (to, true, DIVISION_LATENCY)
            }
            Instruction::Root { to, a } => {
                now = now.max(readable(a.resolve(indices))).max(room(true)) + lanes;
                (to, true, DIVISION_LATENCY)
            }
            Instruction::Repeat { .. } | Instruction::End => continue,
        };
        let address = (!to.shared).then(|| to.resolve(indices));
        pending.rotate_left(1);
        pending[PENDING - 1] = Pending { address, divided, stored: now + latency };
    }
    now
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Run {
    start: Duration,
    end: Duration,
    /// The positions of its first output, and past its last.
    outputs: [u32; 2],
}

/// When the latest two runs take place. The design holds no more than one behind the one under way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Schedule([Run; 2]);

impl Schedule {
    pub const fn idle_at(&self) -> Duration {
        self.0[1].end
    }

    /// Queues a run, and returns when there was room for it.
    pub fn push(&mut self, now: Duration, cycles: u64, outputs: [u32; 2]) -> Duration {
        let [_, last] = self.0;
        let start = now.max(last.end);
        self.0 = [last, Run { start, end: start.saturating_add(duration(cycles)), outputs }];
        now.max(last.start)
    }

    /// When the outputs before this position exist, if each run gives them evenly.
    pub fn produced_at(&self, position: u32) -> Duration {
        let within = |&Run { start, end, outputs: [first, past] }: &Run| {
            let (wanted, all) = (position.wrapping_sub(first), past.wrapping_sub(first));
            (1..=all).contains(&wanted).then(|| start + (end - start) * wanted / all)
        };
        self.0.iter().find_map(within).unwrap_or_default()
    }
}
