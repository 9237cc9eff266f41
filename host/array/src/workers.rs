//! Threads for one call.
//!
//! They are started for the call and end with it. A pool would save some tens of microseconds, but
//! a forked child would inherit it without its threads, and hang.

use std::num::NonZero;
use std::ops::Range;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::{panic, thread};

use crate::{Interrupted, Interrupts, Neighbours, Operands, Output};

/// Terms that take several times longer to add than a thread takes to start.
const GRAIN: usize = 1 << 19;
/// The tasks for each thread, so that one which is held up does not hold up the call.
const TASKS: usize = 2;
/// The fewest columns in a task, so that it reads several cache lines of each row.
const COLUMNS: usize = 64;

/// The threads that some work may use, and the way to end it.
#[derive(Clone, Debug)]
pub struct Workers {
    threads: usize,
    /// The calling thread's.
    pub interrupts: Interrupts,
}

impl Workers {
    /// As many threads as this many terms can keep busy, up to `most`. If that is 0, the limit is the
    /// number of cores.
    pub fn new(most: usize, terms: usize, interrupts: Interrupts) -> Self {
        let busy = terms / GRAIN;
        let threads = match most {
            _ if busy < 2 => 1,
            0 => thread::available_parallelism().map_or(1, NonZero::get).min(busy),
            _ => most.min(busy),
        };
        Self { threads, interrupts }
    }

    /// Only the calling thread.
    pub fn alone(interrupts: Interrupts) -> Self {
        Self { threads: 1, interrupts }
    }

    /// Whether there is only the calling thread.
    pub fn is_alone(&self) -> bool {
        self.threads == 1
    }

    /// How many tasks to cut some work into.
    pub fn tasks(&self) -> usize {
        if self.is_alone() { 1 } else { TASKS * self.threads }
    }

    /// Has `write` write every result, and adds up what it returns.
    ///
    /// If there are enough results, each thread takes some, and is alone with them. Otherwise
    /// `write` is called once, with all the threads to share the terms.
    pub fn share_results<E: From<Interrupted> + Send>(
        self,
        operands: &Operands<'_>,
        out: Output<'_>,
        write: impl Fn(&Operands<'_>, Output<'_>, Self) -> Result<usize, E> + Sync,
    ) -> Result<usize, E> {
        let (plan, tasks) = (&operands.plan, TASKS * self.threads);
        let fewest = if plan.are_columns(plan.results.inner) { COLUMNS } else { 1 };
        if self.is_alone() || operands.results() < tasks * fewest {
            return write(operands, out, self);
        }
        let mut rest = out;
        let parts = operands.split_results(tasks).into_iter();
        let parts = parts.map(|part| (rest.split_off(part.results()), part)).collect();
        self.share_tasks(parts, |(out, part), interrupts| {
            write(&part, out, Self::alone(interrupts.clone()))
        })
    }

    /// As [`share_results`](Self::share_results), for rows of results that are equally long.
    pub(crate) fn share_rows<E: From<Interrupted> + Send>(
        mut self,
        rows: usize,
        mut out: Output<'_>,
        write: impl Fn(Range<usize>, Output<'_>, &mut Interrupts) -> Result<usize, E> + Sync,
    ) -> Result<usize, E> {
        if self.is_alone() {
            return write(0..rows, out, &mut self.interrupts);
        }
        // The rows may differ in work, so there are more tasks than usual.
        let (width, each) = (out.len() / rows, rows.div_ceil(4 * TASKS * self.threads));
        let parts = (0..rows).step_by(each).map(|first| first..rows.min(first + each));
        let parts = parts.map(|rows| (out.split_off(rows.len() * width), rows)).collect();
        self.share_tasks(parts, |(out, rows), interrupts| write(rows, out, interrupts))
    }

    /// Has `work` do every task, and adds up what it returns.
    pub fn share_tasks<T: Send, E: From<Interrupted> + Send>(
        &self,
        tasks: Vec<T>,
        work: impl Fn(T, &mut Interrupts) -> Result<usize, E> + Sync,
    ) -> Result<usize, E> {
        let counts = self.share(
            self.threads.min(tasks.len()),
            tasks,
            |interrupts| Ok((0, interrupts)),
            |(count, interrupts), task| work(task, interrupts).map(|more| *count += more),
        )?;
        Ok(counts.into_iter().map(|(count, _)| count).sum())
    }

    /// Gives each thread a state from `start`, has it `add` some of the terms of these results, and
    /// returns the states. If the terms are too few to share, it does nothing and returns `None`.
    pub fn share_terms<S: Send, E: From<Interrupted> + Send>(
        &self,
        results: Neighbours<'_>,
        start: impl Fn(Interrupts) -> Result<S, E> + Sync,
        add: impl Fn(&mut S, Neighbours<'_>) -> Result<(), E> + Sync,
    ) -> Result<Option<Vec<S>>, E> {
        let threads = self.threads.min(results.len() * results.operands.plan.terms.len() / GRAIN);
        if threads < 2 {
            return Ok(None);
        }
        let parts = results.operands.split_terms(TASKS * threads);
        self.share(threads, parts, start, |state, part| add(state, results.within(&part))).map(Some)
    }

    /// Gives each thread a state from `start`, has it `work` on some tasks, and returns the states.
    pub fn share_states<T: Send, S: Send, E: From<Interrupted> + Send>(
        &self,
        tasks: Vec<T>,
        start: impl Fn(Interrupts) -> Result<S, E> + Sync,
        work: impl Fn(&mut S, T) -> Result<(), E> + Sync,
    ) -> Result<Vec<S>, E> {
        self.share(self.threads.min(tasks.len()), tasks, start, work)
    }

    /// The calling thread works too, so the tasks get done even if no other can be started.
    fn share<T: Send, S: Send, E: From<Interrupted> + Send>(
        &self,
        threads: usize,
        tasks: Vec<T>,
        start: impl Fn(Interrupts) -> Result<S, E> + Sync,
        work: impl Fn(&mut S, T) -> Result<(), E> + Sync,
    ) -> Result<Vec<S>, E> {
        let tasks = Mutex::new(tasks.into_iter());
        let next = || tasks.lock().unwrap_or_else(PoisonError::into_inner).next();
        let (mut own, followers) = self.interrupts.with_followers();
        let run = |interrupts| {
            let mut state = start(interrupts)?;
            while let Some(task) = next() {
                work(&mut state, task)?;
            }
            Ok(state)
        };
        thread::scope(|scope| {
            // Nothing is sent. The channel closes when the last thread ends.
            let (running, ended) = channel::<()>();
            let spawn = |_| {
                let (running, interrupts) = (running.clone(), followers.clone());
                let job = move || (run(interrupts), running).0;
                thread::Builder::new().spawn_scoped(scope, job).ok()
            };
            let others: Vec<_> = (1..threads).map_while(spawn).collect();
            drop(running);

            let mut first: Result<S, E> = run(own.clone());
            while first.is_ok()
                && ended.recv_timeout(Interrupts::PERIOD / 4) == Err(RecvTimeoutError::Timeout)
            {
                first = own.check().map_err(E::from).and(first);
            }
            own.stop_followers();
            let joined = others.into_iter().map(|other| other.join());
            let joined =
                joined.map(|outcome| outcome.unwrap_or_else(|it| panic::resume_unwind(it)));
            [first].into_iter().chain(joined).collect()
        })
    }
}
