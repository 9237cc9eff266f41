//! An energy meter that adds voltage × current exactly, so that a small load still counts after a
//! large one. It survives a reset, and has a device on the network check its totals.

#![no_std]
#![no_main]

mod checkpoint;
#[path = "../common/ethernet.rs"]
mod ethernet;
mod uplink;

use exacta_board::Board;
use exacta_core::{Dot, Error, Rounding};
use fixed::types::I16F16;

use crate::uplink::Uplink;

/// Samples a second.
const RATE: usize = 1000;
const MINUTES: u64 = 6;
const RESET_AFTER: u64 = 4;

/// Volts and amperes.
type Sample = [I16F16; 2];

/// Three totals of the same products. A real meter needs only one of the first two.
#[derive(Default)]
struct Meter {
    fixed: Dot<I16F16>,
    float: Dot<f32>,
    plain: f32,
}

impl Meter {
    fn add(&mut self, [volts, amps]: Sample) {
        self.fixed.add_product(volts, amps);
        let (volts, amps) = (volts.to_num(), amps.to_num());
        self.float.add_product(volts, amps);
        self.plain += volts * amps;
    }

    fn minutes(&self) -> u64 {
        self.fixed.count() / (60 * RATE as u64)
    }

    /// Rounding leaves the totals exact, so they can be shown at any time.
    fn show(&self) -> Result<(), Error> {
        let fixed = self.fixed.round_to::<f64>(Rounding::Nearest)?.value;
        let float = self.float.round_to::<f64>(Rounding::Nearest)?.value;
        let [fixed, float, plain] = [fixed, float, self.plain.into()].map(|sum| sum / RATE as f64);
        let at = self.minutes();
        defmt::info!("minute {}: fixed {} J, f32 {} J, plain f32 {} J", at, fixed, float, plain);
        Ok(())
    }
}

/// Stands in for an ADC: a second of 230 V at 50 Hz. A 3 kW kettle boils for three minutes, and
/// then only a 10 W lamp is on.
fn measure(minute: u64) -> [Sample; RATE] {
    const HALF_WAVE: [i32; 10] = [0, 309, 588, 809, 951, 1000, 951, 809, 588, 309];
    let ohms = if minute < 3 { 17 } else { 5290 };
    core::array::from_fn(|index| {
        let sine = if index % 20 < 10 { HALF_WAVE[index % 10] } else { -HALF_WAVE[index % 10] };
        let volts = I16F16::from_num(325) / 1000 * sine;
        [volts, volts / ohms]
    })
}

fn run(mut board: Board) -> Result<(), Error> {
    let mut meter = checkpoint::restore(&board.storage).unwrap_or_default();
    defmt::info!("starting from minute {}", meter.minutes());
    let mut uplink = Uplink::find(&mut board);
    if uplink.is_none() {
        defmt::warn!("no device answers, so the totals go unchecked");
    }

    while meter.minutes() < MINUTES {
        // The device's exact states merge into a total of its own, from the same start.
        let mut remote = meter.fixed.clone();
        for _ in 0..60 {
            let batch = measure(meter.minutes());
            batch.iter().for_each(|&sample| meter.add(sample));
            if let Some(link) = &mut uplink
                && let Err(why) = link.add(&mut board, &batch, &mut remote)
            {
                defmt::warn!("going on without the device: {}", why);
                uplink = None;
            }
        }
        checkpoint::save(&meter, &mut board.storage)?;
        meter.show()?;
        if uplink.is_some() {
            defmt::info!("the device has the same total: {}", remote == meter.fixed);
        }
        if meter.minutes() == RESET_AFTER {
            defmt::warn!("resetting the processor");
            exacta_board::restart();
        }
    }
    Ok(())
}

#[cortex_m_rt::entry]
fn main() -> ! {
    defmt::unwrap!(run(Board::take()));
    exacta_board::exit(true)
}
