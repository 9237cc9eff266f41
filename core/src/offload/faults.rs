//! Fault injection. The injector only decides what happens to a frame, and the caller does it.

use core::str::FromStr;
use core::time::Duration;

/// Long enough for a few frames to overtake at 100 Mb/s.
const MAX_REORDER_MICROS: u64 = 500;
/// A long delay is 2^n ms for n below this: up to about 4 s, which outlasts a lease.
const DELAY_DOUBLINGS: u64 = 13;

/// The probability of each fault, per frame.
///
/// ```
/// let faults: exacta_core::offload::Faults = "loss=0.1,dup=0.05,seed=7".parse()?;
/// assert_eq!((faults.loss, faults.reorder, faults.seed), (0.1, 0.0, 7));
/// # Ok::<(), exacta_core::offload::ParseFaultsError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Faults {
    /// The frame vanishes.
    pub loss: f64,
    /// The frame arrives twice, and each copy meets the faults below on its own.
    pub dup: f64,
    /// The frame is held for up to 0.5 ms, so that later ones overtake it.
    pub reorder: f64,
    /// The frame is held for 1 ms to 4 s.
    pub delay: f64,
    /// One bit of the frame flips.
    pub corrupt: f64,
    /// The device is reset as the frame sets out.
    pub reset: f64,
    /// The same seed spoils the same frames.
    pub seed: u64,
}

/// Why text is not a list of faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseFaultsError {
    /// An item is not `NAME=VALUE` with a known name.
    #[error(
        "expected NAME=VALUE items with commas between, such as loss=0.1,seed=7; \
         the names are loss, dup, reorder, delay, corrupt, reset and seed"
    )]
    Item,
    /// This fault's value is not a probability.
    #[error("{0} takes a probability from 0 to 1, such as {0}=0.05")]
    Probability(&'static str),
    /// The seed is not an integer.
    #[error("seed takes a whole number from 0 to 2^64 - 1")]
    Seed,
}

impl FromStr for Faults {
    type Err = ParseFaultsError;

    fn from_str(text: &str) -> Result<Self, ParseFaultsError> {
        let mut faults = Self::default();
        for item in text.split(',') {
            let (name, value) = item.split_once('=').ok_or(ParseFaultsError::Item)?;
            faults.set(name.trim(), value.trim())?;
        }
        Ok(faults)
    }
}

impl Faults {
    fn set(&mut self, name: &str, value: &str) -> Result<(), ParseFaultsError> {
        if name == "seed" {
            self.seed = value.parse().map_err(|_| ParseFaultsError::Seed)?;
            return Ok(());
        }
        let fields = [
            ("loss", &mut self.loss),
            ("dup", &mut self.dup),
            ("reorder", &mut self.reorder),
            ("delay", &mut self.delay),
            ("corrupt", &mut self.corrupt),
            ("reset", &mut self.reset),
        ];
        let (name, field) =
            fields.into_iter().find(|field| field.0 == name).ok_or(ParseFaultsError::Item)?;
        let probability = value.parse().ok().filter(|p| (0.0..=1.0).contains(p));
        *field = probability.ok_or(ParseFaultsError::Probability(name))?;
        Ok(())
    }
}

/// What becomes of one frame.
#[derive(Clone, Copy, Debug)]
pub struct Fate {
    reset: bool,
    deliveries: [Option<Delivery>; 2],
}

impl Fate {
    /// Whether the device is reset first.
    pub const fn resets(&self) -> bool {
        self.reset
    }

    /// The copies that arrive: none, one or two.
    pub fn deliveries(&self) -> impl Iterator<Item = Delivery> + use<> {
        self.deliveries.into_iter().flatten()
    }
}

/// One copy of a frame.
#[derive(Clone, Copy, Debug)]
pub struct Delivery {
    delay: Duration,
    flip: Option<u32>,
}

impl Delivery {
    /// How long the copy is held.
    pub const fn delay(&self) -> Duration {
        self.delay
    }

    /// Corrupts the copy, if that is its fate.
    pub fn spoil(&self, frame: &mut [u8]) {
        if let Some(bit) = self.flip.and_then(|flip| (flip as usize).checked_rem(8 * frame.len())) {
            frame[bit / 8] ^= 1 << (bit % 8);
        }
    }
}

/// Draws the fate of frame after frame.
#[derive(Clone, Debug)]
pub struct Injector {
    faults: Faults,
    random: fastrand::Rng,
}

impl Injector {
    /// An injector at the start of its seed's sequence.
    pub fn new(faults: Faults) -> Self {
        Self { faults, random: fastrand::Rng::with_seed(faults.seed) }
    }

    /// The fate of the next frame.
    pub fn fate(&mut self) -> Fate {
        let Faults { reset, loss, dup, .. } = self.faults;
        let [reset, lost, doubled] = [reset, loss, dup].map(|p| self.happens(p));
        let deliveries = [!lost, !lost && doubled].map(|arrives| arrives.then(|| self.delivery()));
        Fate { reset, deliveries }
    }

    fn delivery(&mut self) -> Delivery {
        let delay = if self.happens(self.faults.delay) {
            Duration::from_millis(1 << self.random.u64(..DELAY_DOUBLINGS))
        } else if self.happens(self.faults.reorder) {
            Duration::from_micros(self.random.u64(1..=MAX_REORDER_MICROS))
        } else {
            Duration::ZERO
        };
        Delivery { delay, flip: self.happens(self.faults.corrupt).then(|| self.random.u32(..)) }
    }

    fn happens(&mut self, probability: f64) -> bool {
        self.random.f64() < probability
    }
}
