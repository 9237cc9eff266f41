//! What a client asks of a device in the recorded session. The oracle checks every answer.

use exacta::device::{Device, Options};
use exacta::link::Link;
use exacta_core::format::{BPosit32, Posit32, bf16, f16};
use exacta_core::{Format, FormatId, Kind, Rounded, Rounding};
use exacta_tests::oracle;
use fixed::types::{I1F7, I8F8, I16F16, I32F32, U0F64, U4F4, U16F0, U24F8};

pub fn every_format(link: impl Link) {
    let device = &mut Device::open(link, &Options::default()).unwrap();
    let formats = [
        reduce::<f64>,
        reduce::<f32>,
        reduce::<f16>,
        reduce::<bf16>,
        reduce::<Posit32>,
        reduce::<BPosit32>,
        reduce::<I1F7>,
        reduce::<I8F8>,
        reduce::<I16F16>,
        reduce::<I32F32>,
        reduce::<U4F4>,
        reduce::<U16F0>,
        reduce::<U24F8>,
        reduce::<U0F64>,
    ];
    let roundings = [Rounding::Nearest, Rounding::Down, Rounding::Up, Rounding::TowardZero];
    for (reduce, rounding) in formats.into_iter().zip(roundings.into_iter().cycle()) {
        reduce(device, rounding);
    }
}

/// Each request fits one frame, so the client's pacing does not show in the recording.
fn reduce<F: Format>(device: &mut Device<impl Link>, rounding: Rounding) {
    let term = |bits: u64| F::from_raw(bits >> (64 - 8 * size_of::<F>()));
    let x = [0x4149_2FE1_7C35_9DB3, 0xC0D3_8A67_15E9_4B21, 0x3E27_B15D_C8F3_6A95].map(term);
    let y = [x[1], x[2], x[2]];
    let expected = [
        oracle::sum(&x, FormatId::F32, rounding).unwrap(),
        oracle::dot(&x, &y, FormatId::F32, rounding).unwrap(),
    ];

    let [sum, dot] = [Kind::Sum, Kind::Dot].map(|kind| device.total(F::ID, kind).unwrap());
    device.add(sum, &x).unwrap();
    let sum = device.read(sum).unwrap();
    device.add_products(dot, &x, &y).unwrap();
    let dot = device.read(dot).unwrap();
    let read = [sum, dot].map(|state| state.round_to(FormatId::F32, rounding).unwrap());
    assert_eq!(read, expected, "{}", F::ID);

    let sum: Rounded<f32> = device.sums([x], rounding).unwrap()[0];
    let dot: Rounded<f32> = device.dots([(x, y)], rounding).unwrap()[0];
    assert_eq!([sum, dot].map(|result| result.map(Format::to_raw)), expected, "{}", F::ID);
}
