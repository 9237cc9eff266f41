//! Polls for a frame briefly before going to sleep.
//!
//! Sleeping and being woken take tens of microseconds, at both ends of a veth pair. Polling is
//! wasted on a slow device, or on one that needs this same core, so it is tried less often after
//! each failure.

use std::io;
use std::time::{Duration, Instant};

const LONGEST: Duration = Duration::from_micros(50);
/// At worst, one wait in this many spins in vain.
const MAX_BACKOFF: u32 = 256;

#[derive(Default)]
pub(super) struct Spinner {
    /// How many waits skip polling after it has failed. This doubles with each failure, and halves
    /// with each success.
    backoff: u32,
    skips_left: u32,
}

impl Spinner {
    /// Polls for a moment, unless recent polls have failed, and says whether a frame came.
    pub fn finds(&mut self, mut look: impl FnMut() -> io::Result<bool>) -> io::Result<bool> {
        if self.skips_left > 0 {
            self.skips_left -= 1;
            return Ok(false);
        }
        let start = Instant::now();
        while start.elapsed() < LONGEST {
            if look()? {
                self.backoff /= 2;
                return Ok(true);
            }
            std::hint::spin_loop();
        }
        self.backoff = (2 * self.backoff).clamp(1, MAX_BACKOFF);
        self.skips_left = self.backoff;
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn futile_spins_become_rare() {
        let mut spinner = Spinner::default();
        let spun = (0..100 * MAX_BACKOFF).filter(|_| {
            let mut looked = false;
            let look = || {
                looked = true;
                Ok(false)
            };
            assert!(!spinner.finds(look).unwrap());
            looked
        });
        assert!((1..110).contains(&spun.count()));
    }
}
