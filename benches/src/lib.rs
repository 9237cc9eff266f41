//! A harness that times rivals in turns, so that their ratios survive a noisy machine.

pub mod accumulated;
pub mod data;
pub mod inexact;

use std::hint::black_box;
use std::time::{Duration, Instant};

/// A turn repeats its job for about this long: far above the clock's step, below a time slice.
const TURN: Duration = Duration::from_micros(300);
const RACE: Duration = Duration::from_secs(1);
const FEWEST_ROUNDS: usize = 9;

/// A title, and the function that runs the race of that title.
pub type Event = (&'static str, fn(&str));

/// Runs the races whose titles contain one of the command line's arguments; all, if it has none.
pub fn run_chosen(events: &[Event]) {
    let filters: Vec<String> =
        std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    for (title, run) in events {
        if filters.is_empty() || filters.iter().any(|filter| title.contains(filter)) {
            run(title);
        }
    }
}

/// Several ways to do one piece of work. The first is the baseline.
pub struct Race<'a> {
    title: &'a str,
    terms: usize,
    entrants: Vec<Entrant<'a>>,
}

struct Entrant<'a> {
    name: String,
    repeat: Box<dyn FnMut(u32) + 'a>,
}

impl Entrant<'_> {
    fn seconds_per_call(&mut self, calls: u32) -> f64 {
        let start = Instant::now();
        (self.repeat)(calls);
        start.elapsed().as_secs_f64() / f64::from(calls)
    }
}

impl<'a> Race<'a> {
    /// A race in which each job handles this many terms.
    pub fn new(title: &'a str, terms: usize) -> Self {
        Self { title, terms, entrants: Vec::new() }
    }

    /// Enters a job. The compiler sees neither its input nor what becomes of its result.
    pub fn enter<I: Copy + 'a, T>(
        &mut self,
        name: impl Into<String>,
        input: I,
        mut job: impl FnMut(I) -> T + 'a,
    ) {
        let repeat = move |calls| (0..calls).for_each(|_| drop(black_box(job(black_box(input)))));
        self.entrants.push(Entrant { name: name.into(), repeat: Box::new(repeat) });
    }

    /// Prints each entrant's best time per term, and how many times as fast as the baseline it is.
    pub fn run(mut self) {
        let best = self.nanoseconds_a_term();
        println!("{:<44} {:>8} {:>8}", self.title, "ns/term", "speed");
        for (entrant, time) in self.entrants.iter().zip(&best) {
            println!("  {:<42} {time:>8.3} {:>6.2} ×", entrant.name, best[0] / time);
        }
        println!();
    }

    /// Each entrant's best time.
    pub fn nanoseconds_a_term(&mut self) -> Vec<f64> {
        let mut best = vec![f64::INFINITY; self.entrants.len()];
        let (start, mut rounds) = (Instant::now(), 0);
        while rounds < FEWEST_ROUNDS || start.elapsed() < RACE {
            for (entrant, best) in self.entrants.iter_mut().zip(&mut best) {
                let calls = (TURN.as_secs_f64() / best.max(1e-9)) as u32;
                *best = best.min(entrant.seconds_per_call(calls.max(1)));
            }
            rounds += 1;
        }
        best.into_iter().map(|seconds| seconds * 1e9 / self.terms as f64).collect()
    }
}

impl std::fmt::Debug for Race<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.title)
    }
}
