//! Seeded programs and requests, good and bad.

use exacta_core::FormatId;
use exacta_core::offload::wire::Status;
use fastrand::Rng;

use super::code::{self, END, INPUT, Instruction, OUTPUT};
use super::unroll::{Indices, judge};
use super::{
    MAX_SENT, MEMORY, MODES, QUEUE, Request, Script, Space, TOTAL_WORDS, TOTALS, pick, values,
};

/// A run that costs more is not sent, since it would take long to simulate.
const AFFORDABLE: u32 = 8_000;

/// A stretch of addresses.
#[derive(Clone, Copy)]
struct Window {
    start: u32,
    len: u32,
}

impl Window {
    /// It often touches an end of the space or straddles a power of two.
    fn random(rng: &mut Rng, len: u32, size: u32) -> Self {
        let starts = [
            0,
            size - len,
            rng.u32(..=size - len),
            (size >> rng.u32(1..4)).saturating_sub(len / 2),
        ];
        Self { start: pick(rng, &starts).min(size - len), len }
    }
}

/// Writes programs that keep to a few addresses, so that instructions depend on one another.
struct Writer<'a> {
    rng: &'a mut Rng,
    lanes: u32,
    memory: Window,
    totals: Window,
    inputs: u32,
    code: Vec<Instruction>,
    /// The latest reference that was written to or read from in memory.
    latest: u16,
}

impl Writer<'_> {
    /// A reference and a stride that keep `count` addresses in the window. `reach` has the largest
    /// values of the index registers.
    fn reference(&mut self, window: Window, count: u32, reach: Indices) -> (u16, u16) {
        let reach = [0, reach[0], reach[1], reach[2]];
        let index = Some(self.rng.usize(..4)).filter(|&n| reach[n] < window.len).unwrap_or(0);
        let room = window.len - 1 - reach[index];
        let stride = self.rng.u32(..=room.checked_div(count - 1).unwrap_or(65_535));
        let address = window.start + self.rng.u32(..=room - stride * (count - 1));
        (address as u16 | (index as u16) << 13, stride as u16)
    }

    fn word(&mut self, reach: Indices) -> u16 {
        if self.rng.u8(..5) >= 2 {
            self.latest = self.reference(self.memory, 1, reach).0;
        }
        self.latest
    }

    fn destination(&mut self, reach: Indices) -> u16 {
        let choices = [self.lanes, self.rng.u32(1..=self.lanes)];
        if self.rng.u8(..3) == 0 {
            OUTPUT | pick(self.rng, &choices) as u16
        } else {
            self.word(reach)
        }
    }

    fn products(&mut self, reach: Indices) -> Instruction {
        let count = pick(self.rng, &[1, 1, 1, 2, 2, 3, 4, 9]);
        let mut factor = || match self.rng.u8(..3) {
            0 => (self.word(reach), 0),
            _ => self.reference(self.memory, count, reach),
        };
        let ((a, stride_a), (mut b, mut stride_b)) = (factor(), factor());
        if self.inputs > 0 && self.rng.bool() {
            (b, stride_b) = self.reference(Window { start: 0, len: self.inputs }, count, reach);
            b |= INPUT;
        }
        [self.rng.u16(1..=2), count as u16, a, b, stride_a, stride_b]
    }

    fn block(&mut self, len: u32, depth: u32, reach: Indices) {
        for _ in 0..len {
            // The operands are chosen first, so that the next instruction often reads the result.
            let instruction = match self.rng.u8(..16) {
                0..6 => self.products(reach),
                6..8 => code::round(self.destination(reach)),
                8..10 => {
                    let total = self.reference(self.totals, 1, reach).0;
                    code::round_total(self.destination(reach), total)
                }
                10..12 => {
                    let (a, b) = (self.word(reach), self.word(reach));
                    code::divide(self.destination(reach), a, b)
                }
                12 => {
                    let a = self.word(reach);
                    code::root(self.destination(reach), a)
                }
                _ if depth == 3 => continue,
                _ => {
                    let (count, most) = (self.rng.u16(1..=3), 1 + self.memory.len as u16 / 8);
                    let steps = [(); 3].map(|()| self.rng.u16(..=most) * self.rng.u16(..2));
                    self.code.push(code::repeat(count, steps));
                    let inner = [0, 1, 2].map(|n| reach[n] + u32::from(steps[n] * (count - 1)));
                    // An indexed reference may leave its window once the registers grow.
                    self.latest %= 8192;
                    let len = self.rng.u32(..4);
                    self.block(len, depth + 1, inner);
                    END
                }
            };
            self.code.push(instruction);
        }
    }
}

/// A program that is accepted.
fn program(
    rng: &mut Rng,
    lanes: u32,
    [memory, totals]: [Window; 2],
    inputs: u32,
) -> Vec<Instruction> {
    let (len, latest) = (rng.u32(1..10), memory.start as u16);
    let mut writer = Writer { rng, lanes, memory, totals, inputs, code: Vec::new(), latest };
    writer.block(len, 0, [0; 3]);
    let mut code = writer.code;
    if judge(lanes, inputs, &code).is_none() {
        code.push(code::round(OUTPUT | lanes as u16));
    }
    // A pause keeps the lanes busy while the next requests arrive.
    if rng.u8(..4) == 0 {
        code.splice(..0, code::pause(rng.u16(1..600)));
    }
    code
}

/// Flips a bit of a program, or drops, doubles or moves an instruction.
fn spoil_program(rng: &mut Rng, code: &mut Vec<Instruction>) {
    let (at, other, field) = (rng.usize(..code.len()), rng.usize(..code.len()), rng.usize(..6));
    match rng.u8(..6) {
        0 => drop(code.remove(at)),
        1 => code.insert(other, code[at]),
        2 => code.swap(at, other),
        3 => code[at][field] = code[at][field].wrapping_add_signed(pick(rng, &[-1, 1])),
        _ => code[at][field] ^= 1 << rng.u8(..16),
    }
}

/// Makes one mistake in a request's header, length or three numbers.
fn spoil_request(rng: &mut Rng, request: &mut Request) {
    let len = request.payload.len();
    match rng.u8(..10) {
        0 => request.options = 1 << rng.u8(..8),
        1 => request.format = [rng.u8(..9), pick(rng, &[0, 0, 0, 1, 0x80])],
        2 => request.ahead = None,
        3..5 => request.ahead = Some(pick(rng, &[-1, -1, -2, 1, 1, 1 << 16, i32::MIN])),
        5 => {
            let len = len.saturating_add_signed(pick(rng, &[-12, -4, -1, 1, 2, 4, 12]));
            request.payload.resize(len.min(8 + 4 * MAX_SENT), 0);
        }
        _ if len >= 8 => request.payload[rng.usize(..8)] ^= 1 << rng.u8(..8),
        _ => {}
    }
}

/// Sends a request, and sometimes a spoilt copy before it or a repetition after it.
fn send(rng: &mut Rng, script: &mut Script, request: Request) {
    if request.payload.len() < 200 && rng.u8(..3) == 0 {
        let mut spoilt = request.clone();
        (0..rng.u8(1..3)).for_each(|_| spoil_request(rng, &mut spoilt));
        if script.rules.clone().apply(&spoilt) != Status::OK {
            script.send(spoilt);
        }
    }
    if script.send(request.clone()) == Status::OK && request.payload.len() < 200 && rng.u8(..8) == 0
    {
        script.send(Request { ahead: Some(-1), ..request });
    }
}

/// Runs the loaded program a few times, with inputs that come early or just in time.
fn runs(rng: &mut Rng, script: &mut Script, format: FormatId, memory: Window) {
    let Some(pass) = script.rules.pass else { return };
    let (lanes, mut budget) = (script.lanes(), AFFORDABLE);
    for _ in 0..rng.u8(1..5) {
        let passes = rng.u32(..4).min(budget / pass.cost);
        budget -= passes * pass.cost;
        let lacking = (passes * pass.inputs).saturating_sub(script.rules.queued);
        let words = (lacking + pick(rng, &[1, 1, 1, 1, 1, 2, 6, 0])).saturating_sub(1);
        let sort = pick(rng, &[0, 0, 1, 2, 2, 3]);
        let input: Vec<_> =
            (0..words.min(MAX_SENT as u32)).map(|_| values::of_sort(rng, format, sort)).collect();
        let end = script.rules.produced + passes * pass.outputs;
        let count = if rng.bool() { 0 } else { rng.u32(..=end.min(20)) };
        let position = (end - count).wrapping_add_signed(pick(rng, &[0, 0, 0, 0, -1, -9, 1]));
        send(rng, script, Request::run(passes as u16, &input, position, count as u16));

        let address = memory.start * lanes + rng.u32(..memory.len * lanes);
        let between = match rng.u8(..6) {
            0 => Request::write(Space::Memory, address, &[values::of_sort(rng, format, 0)]),
            1 => Request::fetch(Space::Memory, address, 3),
            _ => continue,
        };
        send(rng, script, between);
    }
    let produced = script.rules.produced;
    script.fetch(Space::Output, produced.saturating_sub(QUEUE), produced.min(QUEUE));
}

/// Episodes in each of which a few programs run over fresh values, and all that they wrote is
/// fetched.
pub fn script(lanes: u32, seed: u64, episodes: usize) -> Script {
    let (mut script, rng) = (Script::new(lanes), &mut Rng::with_seed(seed));
    for episode in 0..episodes {
        let format = MODES[episode % 3].0;
        let (words, totals) = (pick(rng, &[2, 4, 7, 12]), pick(rng, &[1, 1, 1, 3]));
        let windows @ [memory, totals] =
            [Window::random(rng, words, MEMORY), Window::random(rng, totals, TOTALS)];
        let word = |n| values::of_sort(rng, format, n % lanes + episode as u32);
        let words: Vec<_> = (0..memory.len * lanes).map(word).collect();
        script.write(Space::Memory, memory.start * lanes, &words);
        // Only a few of the totals are written and fetched, since each is long.
        let len = (totals.len * lanes).min(4);
        let some = (totals.start * lanes + rng.u32(..=totals.len * lanes - len)) * TOTAL_WORDS;
        let words: Vec<_> = (0..len).flat_map(|_| values::total(rng, format)).collect();
        script.write(Space::Totals, some, &words);

        for _ in 0..2 {
            let (inputs, rounding) = (pick(rng, &[0, 1, 2, 5, 11]), rng.u16(..4));
            let mode = (format, if format.is_ieee() { rounding } else { 0 });
            let mut code = program(rng, lanes, windows, inputs);
            send(rng, &mut script, Request::load(mode, inputs, &code));
            // A refused program must leave the loaded one as it was.
            if rng.bool() {
                spoil_program(rng, &mut code);
                script.send(Request::load(mode, inputs, &code[..code.len().min(121)]));
            }
            runs(rng, &mut script, format, memory);
            script.fetch(Space::Memory, memory.start * lanes, memory.len * lanes);
        }
        script.fetch(Space::Totals, some, len * TOTAL_WORDS);
        if rng.u8(..24) == 0 {
            script.accept(Request::new_lease());
        }
    }
    script
}

/// Loads of programs in which one field is at the last value that is accepted, and then one past it.
pub fn limits(lanes: u32, seed: u64, count: usize) -> Script {
    let (mut script, rng) = (Script::new(lanes), &mut Rng::with_seed(seed));
    while script.requests.len() < 2 * count {
        let len = pick(rng, &[16, 300, MEMORY]);
        let windows = [Window::random(rng, len, MEMORY), Window::random(rng, TOTALS, TOTALS)];
        let inputs = pick(rng, &[1, 50, 5000, QUEUE]);
        let mut code = program(rng, lanes, windows, inputs);
        let (at, field) = (rng.usize(..code.len()), rng.usize(1..6));
        let is_reference = match code[at][0] {
            1 | 2 => field == 2 || field == 3,
            7 => false,
            _ if code[at][field] == 0 => continue,
            _ => true,
        };
        let mut low = code[at][field];
        let mut high = if is_reference { low | 0x1FFF } else { u16::MAX };
        let mut with = |value| {
            code[at][field] = value;
            code.clone()
        };
        if low == 0 && field == 5 || judge(lanes, inputs, &with(high)).is_some() {
            continue;
        }
        while low + 1 < high {
            let middle = low.midpoint(high);
            if judge(lanes, inputs, &with(middle)).is_some() { low = middle } else { high = middle }
        }
        for value in [low, high] {
            script.send(Request::load(MODES[0], inputs, &with(value)));
        }
    }
    script
}
