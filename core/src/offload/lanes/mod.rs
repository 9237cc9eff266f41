//! The software device's lanes: their memories, queues and program.

mod execute;
mod timing;

use core::time::Duration;

pub(super) use self::timing::duration;

use self::execute::Lane;
use self::timing::Schedule;
use super::device::{ReplyLength, require};
use super::program::check::{MAX_COST, Summary, check};
use super::program::instruction::Encoded;
use super::program::{LaneFormat, MAX_INSTRUCTIONS, TOTAL_WORDS};
use super::wire::{FormatSet, Lanes, Prefix, Space, Status, Target, put_words};
use crate::FormatId;
use crate::format::{BPosit32, Posit32};

// These are the FPGA design's sizes.
const MAX_LANES: usize = 16;
const MEMORY_WORDS: usize = 4096;
const TOTALS: usize = 16;
const INPUT_WORDS: usize = 8192;
const OUTPUT_WORDS: usize = 8192;

const FORMATS: [FormatId; 3] = [FormatId::F32, FormatId::Posit32, FormatId::BPosit32];

/// The words that [`Device::with_memory`](super::Device::with_memory) needs for 1, 2, 4, 8 or 16
/// lanes.
pub const fn memory_words(lanes: usize) -> usize {
    size_of::<Shared>() / 4 + lanes * size_of::<Own>() / 4
}

/// What the lanes have in common.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Shared {
    input: [u32; INPUT_WORDS],
    output: [u32; OUTPUT_WORDS],
    code: [Encoded; MAX_INSTRUCTIONS],
}

/// What each lane has to itself.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Own {
    memory: [u32; MEMORY_WORDS],
    totals: [[u32; TOTAL_WORDS]; TOTALS],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Loaded {
    target: Target,
    length: usize,
    summary: Summary,
    cycles: u64,
}

/// How far the queues have come since the load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Queues {
    /// Where the oldest input is in its ring, and how many wait.
    oldest: usize,
    waiting: usize,
    /// The position past the latest output, and how many before it can still be fetched.
    produced: u32,
    kept: usize,
}

impl Queues {
    fn holds(self, Prefix { count, address, .. }: Prefix) -> bool {
        let behind = self.produced.wrapping_sub(address);
        count == 0 || (count.into()..=self.kept as u32).contains(&behind)
    }
}

/// The effects and the last checks of write, fetch, load and run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct LaneArray<M> {
    words: M,
    count: usize,
    program: Option<Loaded>,
    queues: Queues,
    schedule: Schedule,
    /// When the design would have finished the latest of those requests.
    pub answered_at: Duration,
}

impl<M: AsMut<[u32]>> LaneArray<M> {
    pub fn new(mut words: M) -> Self {
        let fits = |&lanes: &usize| memory_words(lanes) <= words.as_mut().len();
        let count = (1..=MAX_LANES).rev().filter(|it| it.is_power_of_two()).find(fits).unwrap_or(0);
        let (program, queues, schedule, answered_at) = Default::default();
        Self { words, count, program, queues, schedule, answered_at }
    }

    /// `None` if there are no lanes, or if the device has none of their formats.
    pub fn describe(&self, formats: FormatSet) -> Option<Lanes> {
        let formats: FormatSet = FORMATS.into_iter().filter(|&it| formats.contains(it)).collect();
        (self.count > 0 && formats.iter().next().is_some()).then_some(Lanes {
            formats,
            count: self.count,
            memory: MEMORY_WORDS,
            totals: TOTALS,
            instructions: MAX_INSTRUCTIONS,
            input: INPUT_WORDS,
            output: OUTPUT_WORDS,
        })
    }

    pub fn clear(&mut self) {
        self.words.as_mut().fill(0);
        (self.program, self.queues, self.schedule, self.answered_at) = Default::default();
    }

    pub const fn idle_at(&self) -> Duration {
        self.schedule.idle_at()
    }

    fn parts(&mut self) -> (&mut Shared, &mut [Own]) {
        let words = &mut self.words.as_mut()[..memory_words(self.count)];
        let (shared, own) = words.split_at_mut(memory_words(0));
        (&mut bytemuck::cast_slice_mut(shared)[0], bytemuck::cast_slice_mut(own))
    }

    /// The word at an address of the link's, which must be in range.
    fn word(&mut self, space: Space, address: usize) -> &mut u32 {
        let (shared, own) = self.parts();
        let lanes = own.len();
        match space {
            Space::Memory => &mut own[address % lanes].memory[address / lanes],
            Space::Totals => {
                let total = address / TOTAL_WORDS;
                &mut own[total % lanes].totals[total / lanes][address % TOTAL_WORDS]
            }
            Space::Output => &mut shared.output[address % OUTPUT_WORDS],
        }
    }

    /// Checks the range of a write or a fetch, and waits until its words are free.
    fn reach(&mut self, space: Space, prefix: Prefix) -> Result<(), Status> {
        let end = u64::from(prefix.address) + u64::from(prefix.count);
        let (in_range, free_at) = match space {
            Space::Memory => (end <= (self.count * MEMORY_WORDS) as u64, self.idle_at()),
            Space::Totals => (end <= (self.count * TOTALS * TOTAL_WORDS) as u64, self.idle_at()),
            Space::Output => (self.queues.holds(prefix), self.schedule.produced_at(end as u32)),
        };
        require(in_range, Status::RANGE)?;
        self.answered_at = self.answered_at.max(free_at);
        Ok(())
    }

    pub fn write(&mut self, space: Space, prefix: Prefix, words: &[[u8; 4]]) -> ReplyLength {
        self.reach(space, prefix)?;
        for (address, word) in (prefix.address as usize..).zip(words) {
            *self.word(space, address) = u32::from_le_bytes(*word);
        }
        Ok(0)
    }

    pub fn fetch(&mut self, space: Space, prefix: Prefix, out: &mut [u8]) -> ReplyLength {
        self.reach(space, prefix)?;
        let addresses = (0..prefix.count).map(|k| prefix.address.wrapping_add(k.into()));
        Ok(put_words(addresses.map(|address| *self.word(space, address as usize)), out))
    }

    pub fn load(
        &mut self,
        lanes: &Lanes,
        target: Target,
        inputs: u32,
        words: &[[u8; 4]],
    ) -> ReplyLength {
        let sent = words.as_chunks().0.iter().map(|words| words.map(u32::from_le_bytes));
        let summary = check(lanes, inputs as usize, sent.clone()).map_err(|_| Status::PROGRAM)?;
        let length = sent.len();
        let code = &mut self.parts().0.code[..length];
        code.iter_mut().zip(sent).for_each(|(kept, sent)| *kept = sent);
        let cycles = timing::cycles(code, target.format, lanes.count);
        self.program = Some(Loaded { target, length, summary, cycles });
        self.answered_at = self.answered_at.max(self.idle_at());
        (self.queues, self.schedule) = Default::default();
        Ok(0)
    }

    pub fn run(
        &mut self,
        now: Duration,
        prefix: Prefix,
        input: &[[u8; 4]],
        out: &mut [u8],
    ) -> ReplyLength {
        let passes = usize::from(prefix.argument);
        let program = self.program.filter(|it| passes as u64 * it.summary.cost <= MAX_COST);
        let program = program.ok_or(Status::PROGRAM)?;
        let Summary { inputs, outputs, .. } = program.summary;

        let before = self.queues;
        let (waiting, taken, given) =
            (before.waiting + input.len(), passes * inputs, passes * outputs);
        require((taken..=INPUT_WORDS).contains(&waiting), Status::RANGE)?;
        let after = Queues {
            oldest: (before.oldest + taken) % INPUT_WORDS,
            waiting: waiting - taken,
            produced: before.produced.wrapping_add(given as u32),
            kept: (before.kept + given).min(OUTPUT_WORDS),
        };
        require(after.holds(prefix), Status::RANGE)?;

        let ring = &mut self.parts().0.input;
        for (position, word) in (before.oldest + before.waiting..).zip(input) {
            ring[position % INPUT_WORDS] = u32::from_le_bytes(*word);
        }
        let first_output = before.produced as usize % OUTPUT_WORDS;
        for pass in 0..passes {
            let positions = [before.oldest + pass * inputs, first_output + pass * outputs];
            match program.target.format {
                FormatId::F32 => self.pass::<f32>(&program, positions),
                FormatId::Posit32 => self.pass::<Posit32>(&program, positions),
                // A load lets in no other format.
                _ => self.pass::<BPosit32>(&program, positions),
            }
        }
        self.queues = after;
        if passes > 0 {
            let cycles = passes as u64 * program.cycles;
            self.answered_at = self.schedule.push(now, cycles, [before.produced, after.produced]);
        }
        self.fetch(Space::Output, prefix, out)
    }

    fn pass<F: LaneFormat>(&mut self, program: &Loaded, positions: [usize; 2]) {
        let (Shared { input, output, code }, own) = self.parts();
        for (number, Own { memory, totals }) in own.iter_mut().enumerate() {
            let mut lane = Lane { number, memory, totals, input, output, positions };
            lane.run::<F>(&code[..program.length], program.target.rounding);
        }
    }
}
