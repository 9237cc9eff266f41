//! The retransmission timer, estimated as in TCP.

use core::time::Duration;

const FIRST: Duration = Duration::from_millis(20);
const SHORTEST: Duration = Duration::from_millis(2);
/// Doubling stops here, so that a time-out of seconds still means dozens of tries.
const LONGEST: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(super) struct Timer {
    /// The smoothed round trip and its mean deviation.
    estimate: Option<(Duration, Duration)>,
    doublings: u32,
    expiry: Option<Duration>,
}

impl Timer {
    pub fn measure(&mut self, round_trip: Duration) {
        // The sample is capped, since a very long one measures a pause of the caller and not the
        // link.
        let sample = round_trip.min(Duration::from_secs(1));
        self.estimate = Some(match self.estimate {
            None => (sample, sample / 2),
            Some((mean, deviation)) => {
                ((mean * 7 + sample) / 8, (deviation * 3 + mean.abs_diff(sample)) / 4)
            }
        });
        self.reset_backoff();
    }

    pub fn reset_backoff(&mut self) {
        self.doublings = 0;
    }

    fn period(&self) -> Duration {
        // On a steady link the deviation vanishes, and a frame's jitter would look like a loss.
        let base = self.estimate.map_or(FIRST, |(mean, deviation)| {
            (mean + (deviation * 4).max(mean / 4)).max(SHORTEST)
        });
        (base * (1 << self.doublings)).min(LONGEST.max(base))
    }

    pub const fn expiry(&self) -> Option<Duration> {
        self.expiry
    }

    /// Starts the timer, unless it runs.
    pub fn start(&mut self, now: Duration) {
        if self.expiry.is_none() {
            self.expiry = Some(now.saturating_add(self.period()));
        }
    }

    pub fn stop(&mut self) {
        self.expiry = None;
    }

    /// Whether the time is up; then the timer stops, and will run twice as long.
    pub fn expires(&mut self, now: Duration) -> bool {
        let expired = self.expiry.take_if(|expiry| *expiry <= now).is_some();
        self.doublings = (self.doublings + u32::from(expired)).min(8);
        expired
    }
}
