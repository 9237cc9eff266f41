//! Reductions along an axis on a device, where short rows share frames.

use exacta::{Operation, Place, Request, View};
use exacta_core::{FormatId, Rounding};
use exacta_engine::CAPTURE;
use exacta_engine::destination::Destination;
use exacta_tests::oracle;
use exacta_tests::terms::band;

/// The bits of the results on the software device, and how many frames it got of each operation.
fn on_model(request: Request, arrays: &[View<'_>], axis: usize) -> (Vec<u64>, [usize; 8]) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("capture");
    let Place::Device(mut route) = "model".parse().unwrap() else { unreachable!() };
    route.capture = Some(Destination::check(CAPTURE, &path, None, &[]).unwrap());
    let results = request.on(Place::Device(route)).along::<f64>(arrays, &[axis]).unwrap();

    // A capture has a header of 24 bytes, and one of 16 before each frame.
    let (capture, mut frames) = (std::fs::read(path).unwrap(), [0; 8]);
    let word = if capture[0] == 0xA1 { u32::from_be_bytes } else { u32::from_le_bytes };
    let mut rest = &capture[24..];
    while let Some((header, after)) = rest.split_first_chunk::<16>() {
        if let Some(count) = frames.get_mut(usize::from(after[15])) {
            *count += 1;
        }
        rest = &after[word(header[8..12].try_into().unwrap()) as usize..];
    }
    (results.into_iter().map(f64::to_bits).collect(), frames)
}

const ACCUMULATE: usize = 4;
const REDUCE: usize = 7;

fn sum(terms: &[f64]) -> u64 {
    oracle::sum(terms, FormatId::F64, Rounding::Nearest).unwrap().value
}

#[test]
fn rows_share_frames_until_they_are_too_long() {
    for (rows, len, expected) in [(600, 3, (0, 10)), (4, 182, (0, 4)), (4, 184, (8, 0))] {
        let values = band::<f64>(1, rows * len, 10, 40);
        let table = View::new(&values, &[rows, len]).unwrap();
        let (bits, frames) = on_model(Request::new(Operation::Sum), &[table], 1);
        assert!(bits.into_iter().eq(values.chunks(len).map(sum)));
        assert_eq!((frames[ACCUMULATE], frames[REDUCE]), expected);
    }
}

#[test]
fn results_that_are_not_neighbours_share_frames_in_several_rounds() {
    const BLOCKS: usize = 15_000;
    let [x, y] = [1, 2].map(|seed| band::<f64>(seed, BLOCKS * 6, 10, 40));
    let arrays = [&x, &y].map(|values| View::new(values, &[BLOCKS, 3, 2]).unwrap());
    let (bits, frames) = on_model(Request::new(Operation::Dot).rounding(Rounding::Up), &arrays, 1);
    for (result, bits) in bits.into_iter().enumerate() {
        let [x, y] = [&x, &y].map(|it| [0, 2, 4].map(|row| it[result / 2 * 6 + row + result % 2]));
        assert_eq!(bits, oracle::dot(&x, &y, FormatId::F64, Rounding::Up).unwrap().value);
    }
    // A frame holds 30 of them, and each round may end with one that is not full.
    assert!((1_000..1_005).contains(&frames[REDUCE]) && frames[ACCUMULATE] == 0, "{frames:?}");
}

#[test]
fn a_mean_is_rounded_once_from_its_state() {
    // Rounding the sum first would lose the last term.
    let values = [2f64.powi(53), 0.0, 1.0];
    let (bits, frames) = on_model(Request::new(Operation::Mean), &[values[..].into()], 0);
    assert_eq!((bits, frames[REDUCE]), (vec![3_002_399_751_580_331f64.to_bits()], 0));
}
