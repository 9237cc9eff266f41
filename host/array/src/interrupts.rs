//! Lets a caller end a long reduction, as Python does on Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// The terms between two readings of the clock.
const TERMS: usize = 1 << 16;

/// The caller asked for the work to end.
#[derive(Clone, Copy, Debug)]
pub struct Interrupted;

/// Asks the caller now and then whether to stop. Every loop whose length the caller chooses reports
/// its work to one of these. The default never stops.
#[derive(Clone, Debug, Default)]
pub struct Interrupts {
    should_stop: Option<fn() -> bool>,
    /// Only the calling thread may ask, so it tells any others through this flag.
    stopped: Option<Arc<AtomicBool>>,
    /// Every thread adds the terms that it has done to this.
    progress: Option<Arc<AtomicU64>>,
    terms: usize,
    asked: Option<Instant>,
}

impl Interrupts {
    /// The time between two questions. In Python each takes the GIL, which may be slow to come.
    pub const PERIOD: Duration = Duration::from_millis(100);
    /// Finishing a result takes about as long as adding this many terms.
    pub const RESULT: usize = 256;

    /// Stops the work when the function says so.
    pub fn new(should_stop: fn() -> bool) -> Self {
        Self { should_stop: Some(should_stop), ..Self::default() }
    }

    /// Also counts the terms that are done. One that is done twice counts twice.
    #[must_use]
    pub fn counting(self, progress: Arc<AtomicU64>) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// A copy for the calling thread, and one for threads that are to stop when it says so.
    pub(crate) fn with_followers(&self) -> (Self, Self) {
        let stopped = Some(Arc::default());
        (
            Self { stopped: stopped.clone(), ..self.clone() },
            Self { stopped, progress: self.progress.clone(), ..Self::default() },
        )
    }

    pub(crate) fn stop_followers(&self) {
        self.stopped.iter().for_each(|stopped| stopped.store(true, Ordering::Relaxed));
    }

    /// Counts work that was done.
    #[inline(always)]
    pub fn after(&mut self, terms: usize) -> Result<(), Interrupted> {
        self.terms += terms;
        if self.terms < TERMS { Ok(()) } else { self.check() }
    }

    /// As [`after`](Self::after), for work of unknown length.
    #[cold]
    pub fn check(&mut self) -> Result<(), Interrupted> {
        let terms = std::mem::take(&mut self.terms) as u64;
        if let Some(progress) = &self.progress {
            progress.fetch_add(terms, Ordering::Relaxed);
        }
        if self.stopped.as_ref().is_some_and(|stopped| stopped.load(Ordering::Relaxed)) {
            return Err(Interrupted);
        }
        if let Some(should_stop) = self.should_stop
            && self.asked.get_or_insert_with(Instant::now).elapsed() > Self::PERIOD
        {
            self.asked = None;
            if should_stop() {
                return Err(Interrupted);
            }
        }
        Ok(())
    }
}
