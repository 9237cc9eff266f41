//! A progress bar, on a terminal, for a run that lasts, and the line that closes a run on a wire.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use exacta_engine::Traffic;
use exacta_engine::message::counted;
use exacta_input::Input;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// A shorter run shows nothing.
const PATIENCE: Duration = Duration::from_secs(1);

const TICK: Duration = Duration::from_millis(100);

const OF_WORK: &str = "{percent:>3}% {wide_bar} {eta} left";
const OF_FILES: &str = "{percent:>3}% {wide_bar} {decimal_bytes_per_sec}, {eta} left";
const OF_A_PIPE: &str = "{decimal_bytes} read, {decimal_bytes_per_sec}";

/// Dropping it clears the bar.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn follow(input: &mut Input, files: &[PathBuf]) -> Self {
        let size = |path: &PathBuf| Some(path.metadata().ok().filter(|it| it.is_file())?.len());
        let length = files.iter().map(size).sum::<Option<u64>>().filter(|&length| length > 0);
        let (progress, advance) = Self::new(length, length.map_or(OF_A_PIPE, |_| OF_FILES));
        input.watch(advance);
        progress
    }

    /// Shows a bar while some work counts up to about this many terms.
    pub fn during<T>(terms: u64, work: impl FnOnce(Arc<AtomicU64>) -> T) -> T {
        let ((_bar, mut advance), done) =
            (Self::new(Some(terms), OF_WORK), Arc::new(AtomicU64::new(0)));
        // Nothing is sent. The channel closes when the work ends.
        let (working, ended) = channel::<()>();
        thread::scope(|scope| {
            let counter = Arc::clone(&done);
            // Without a thread there is no bar, and the work goes on.
            let _ = thread::Builder::new().spawn_scoped(scope, move || {
                while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    advance(counter.load(Ordering::Relaxed).min(terms));
                }
            });
            (work(done), working).0
        })
    }

    /// A hidden bar, and the function that moves it and shows it once the run has lasted.
    fn new(length: Option<u64>, template: &str) -> (Self, impl FnMut(u64) + Send + use<>) {
        let bar = ProgressBar::with_draw_target(length, ProgressDrawTarget::hidden());
        bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        let (progress, mut terminal) = (Self(bar.clone()), Some(ProgressDrawTarget::stderr()));
        let advance = move |position| {
            if let Some(terminal) = terminal.take_if(|_| bar.elapsed() >= PATIENCE) {
                bar.set_draw_target(terminal);
            }
            bar.set_position(position);
        };
        (progress, advance)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

pub fn closing_line(traffic: Traffic, time: Duration) -> String {
    let Traffic { frames, retransmits, recoveries, operands, .. } = traffic;
    let megabits = 8e-6 * operands as f64 / time.as_secs_f64().max(1e-9);
    format!(
        "{}, {}, {}; {megabits:.1} Mb/s of operands over {time:.2?}",
        counted(frames, "frame"),
        counted(retransmits, "retransmission"),
        counted(recoveries, "lost lease")
    )
}
