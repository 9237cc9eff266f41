//! The lanes of a device that declares them, against `docs/reference/programs.md`.

pub(super) mod arithmetic;
pub(super) mod protocol;
pub(super) mod refusals;

use exacta_core::offload::wire::{Header, Lanes, Operation, Status, Target};
use exacta_core::{FormatId, Kind, Rounding};

use super::conformance_run::{Checked, ConformanceRun};
use super::{cases, ensure};

const MAX_SENT_WORDS: usize = 365;
const MAX_REPLY_WORDS: usize = 367;
const TOTAL_WORDS: usize = 32;

/// An instruction's fields. The builder is not used, since it cannot write a bad program.
type Instruction = [usize; 6];

const ADD: usize = 1;
const SUBTRACT: usize = 2;
const ROUND: usize = 3;
const ROUND_TOTAL: usize = 4;
const DIVIDE: usize = 5;
const ROOT: usize = 6;
const REPEAT: usize = 7;
const END: Instruction = [8, 0, 0, 0, 0, 0];

/// The bits of a reference that add an index register, or that name a queue.
const X: usize = 1 << 13;
const Y: usize = 2 << 13;
const Z: usize = 3 << 13;
const QUEUE: usize = 1 << 15;

#[derive(Clone, Copy, Debug)]
enum Space {
    Memory,
    Totals,
    Output,
}

/// An operation, with the format for its header and its payload.
#[derive(Clone)]
struct Request {
    operation: Operation,
    format: FormatId,
    payload: Vec<u8>,
}

impl Request {
    fn new(operation: Operation, [first, count, third]: [usize; 3], words: &[u32]) -> Self {
        let prefix = [first as u32 | (count as u32) << 16, third as u32];
        let payload = prefix.iter().chain(words).flat_map(|word| word.to_le_bytes()).collect();
        Self { operation, format: FormatId::F32, payload }
    }

    fn write(space: Space, address: usize, words: &[u32]) -> Self {
        Self::new(Operation::WRITE, [space as usize, words.len(), address], words)
    }

    fn fetch(space: Space, address: usize, count: usize) -> Self {
        Self::new(Operation::FETCH, [space as usize, count, address], &[])
    }

    fn load(target: Target, inputs: usize, code: &[Instruction]) -> Self {
        let rounding = target.encode()[2].into();
        let mut load = Self::new(Operation::LOAD, [rounding, code.len(), inputs], &[]);
        load.payload.extend(code.as_flattened().iter().flat_map(|&it| (it as u16).to_le_bytes()));
        Self { format: target.format, ..load }
    }

    /// A run that fetches nothing.
    fn run(passes: usize, input: &[u32]) -> Self {
        Self::new(Operation::RUN, [passes, 0, 0], input)
    }
}

/// A check in progress that holds the lease.
struct LaneRun<'a, 'link> {
    run: &'a mut ConformanceRun<'link>,
    lanes: Lanes,
    /// The format and rounding for checks to which they do not matter.
    target: Target,
}

impl<'a, 'link> LaneRun<'a, 'link> {
    fn claim(run: &'a mut ConformanceRun<'link>, lanes: Lanes) -> Checked<Self> {
        run.claim()?;
        let format = cases::formats(lanes.formats).next().unwrap_or(FormatId::F32);
        Ok(Self { run, lanes, target: Target { format, rounding: Rounding::Nearest } })
    }

    fn header(&self, request: &Request) -> Header {
        self.run.request(request.operation).with_terms(request.format, Kind::Dot)
    }

    fn expect(&mut self, what: &str, status: Status, request: &Request) -> Checked<Vec<u8>> {
        self.run.expect(what, status, self.header(request), &request.payload)
    }

    /// Applies a write, load or run. The reply's payload is `None` where the link lost it.
    fn apply(&mut self, what: &str, request: &Request) -> Checked<Option<Vec<u8>>> {
        self.run.apply(what, self.header(request), &request.payload)
    }

    fn write(&mut self, space: Space, address: usize, words: &[u32]) -> Checked {
        let mut frames = (address..).step_by(MAX_SENT_WORDS).zip(words.chunks(MAX_SENT_WORDS));
        frames.try_for_each(|(at, it)| {
            self.apply("a write", &Request::write(space, at, it)).map(drop)
        })
    }

    fn load(&mut self, target: Target, inputs: usize, code: &[Instruction]) -> Checked {
        self.apply("a load", &Request::load(target, inputs, code)).map(drop)
    }

    /// Queues any number of inputs, and then runs passes.
    fn run_passes(&mut self, passes: usize, input: &[u32]) -> Checked {
        let (early, last) = input.split_at(input.len().saturating_sub(MAX_SENT_WORDS));
        for words in early.chunks(MAX_SENT_WORDS) {
            self.apply("a run of no passes", &Request::run(0, words))?;
        }
        self.apply("a run", &Request::run(passes, last)).map(drop)
    }

    /// Fetches words and compares them. `what` names the word at an offset.
    fn expect_words(
        &mut self,
        what: impl Fn(usize) -> String,
        (space, address): (Space, usize),
        expected: &[u32],
    ) -> Checked {
        for (at, words) in (0..).step_by(MAX_REPLY_WORDS).zip(expected.chunks(MAX_REPLY_WORDS)) {
            let fetch = Request::fetch(space, address + at, words.len());
            same_words(|n| what(at + n), &self.expect("a fetch", Status::OK, &fetch)?, words)?;
        }
        Ok(())
    }
}

fn same_words(what: impl Fn(usize) -> String, payload: &[u8], expected: &[u32]) -> Checked {
    let (length, asked) = (payload.len(), expected.len());
    ensure!(length == 4 * asked, "{asked} words were asked for, and {length} bytes came");
    for (n, (found, expected)) in payload.as_chunks().0.iter().zip(expected).enumerate() {
        let found = u32::from_le_bytes(*found);
        ensure!(found == *expected, "{} is {found:#010x}, not {expected:#010x}", what(n));
    }
    Ok(())
}
