//! The bytes of a state: as `docs/reference/state.md` gives them, and what a reader refuses.

use exacta_core::exact::{DecodeError, Flags};
use exacta_core::{Dot, Error, Format, FormatId, Kind, Rounding, State, Sum};
use exacta_tests::terms::{FLOATING, finite, terms};
use exacta_tests::{oracle, seeded};
use num_bigint::BigInt;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

fn encode(state: impl Into<State>) -> Vec<u8> {
    state.into().encode(&mut [0; State::MAX_ENCODED_LEN]).unwrap().to_vec()
}

/// Appends a CRC-32 computed bit by bit.
fn sealed(body: &[u8]) -> Vec<u8> {
    let step = |crc: u32, _| crc >> 1 ^ ((crc & 1) * 0xEDB8_8320);
    let crc = body.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), step));
    [body, &(!crc).to_le_bytes()].concat()
}

fn resealed(bytes: &[u8], at: usize, byte: u8) -> Vec<u8> {
    let mut body = bytes[..bytes.len() - 4].to_vec();
    body[at] = byte;
    sealed(&body)
}

fn refusal(bytes: &[u8]) -> DecodeError {
    match State::decode(bytes) {
        Err(Error::Decode(error)) => error,
        other => panic!("expected a refusal, got {other:?}"),
    }
}

/// Builds the bytes from a row of the manual's table.
fn matches_the_manual<F: Format>(code: [u8; 2], quantum: i64, [sum_words, dot_words]: [usize; 2]) {
    let nonzero =
        finite::<F>().prop_filter("non-zero", |&x| oracle::real(x) != oracle::dyadic(0, 0));
    proptest!(seeded(30), |(a in nonzero.clone(), b in nonzero)| {
        let (x, y) = (oracle::real(a), oracle::real(b));
        let sum = (encode(&Sum::from_iter([a, b])), 1, 2u64, &x + &y, sum_words);
        let dot = (encode(&Dot::from_iter([(a, b)])), 2, 1, &x * &y, dot_words);
        for (bytes, kind, count, value, words) in [sum, dot] {
            let integer = (value * oracle::dyadic(1, -quantum * i64::from(kind))).to_integer();
            let (_, digits) = (integer + (BigInt::from(3) << (32 * words))).to_bytes_le();
            let body = [b"EXQ\x01", &code[..], &[kind, 0b11000], &count.to_le_bytes(), &digits[..4 * words]];
            prop_assert_eq!(&bytes, &sealed(&body.concat()));

            let state = State::decode(&bytes)?;
            prop_assert_eq!(state.words().flat_map(u32::to_le_bytes).collect::<Vec<_>>(), &digits[..4 * words]);
            prop_assert_eq!((state.flags(), i64::from(state.quantum())), (Flags(0b11000), quantum * i64::from(kind)));
            let rebuilt = |count, words| State::from_parts(F::ID, state.kind(), count, state.flags(), state.words().take(words));
            prop_assert_eq!(rebuilt(count, words), Ok(state.clone()));
            prop_assert_eq!(rebuilt(count, words - 1), Err(DecodeError::Truncated.into()));
            prop_assert_eq!(rebuilt(0, words), Err(DecodeError::Damaged.into()));
        }
    });
}

#[test]
fn the_bytes_are_those_of_the_manual() {
    use exacta_core::format::{BPosit32, Posit32, bf16, f16};
    matches_the_manual::<f64>([1, 0], -1074, [68, 134]);
    matches_the_manual::<f32>([2, 0], -149, [11, 20]);
    matches_the_manual::<f16>([3, 0], -24, [4, 5]);
    matches_the_manual::<bf16>([4, 0], -133, [11, 19]);
    matches_the_manual::<Posit32>([5, 0], -120, [10, 18]);
    matches_the_manual::<BPosit32>([6, 0], -212, [15, 28]);
    matches_the_manual::<fixed::types::I1F7>([8, 7], -7, [3, 3]);
    matches_the_manual::<fixed::types::I16F16>([10, 16], -16, [3, 4]);
    matches_the_manual::<fixed::types::U16F0>([13, 0], 0, [3, 3]);
    matches_the_manual::<fixed::types::U0F64>([15, 64], -64, [4, 6]);
}

#[test]
fn flags_are_those_of_the_manual() {
    let flags = |terms: &[f32]| encode(&Sum::from_iter(terms))[7];
    assert_eq!(
        [flags(&[]), flags(&[0.0]), flags(&[-0.0]), flags(&[0.0, -0.0])],
        [0, 0b10000, 0b01000, 0b11000]
    );
    assert_eq!(
        [f32::NAN, f32::INFINITY, f32::NEG_INFINITY].map(|x| flags(&[x])),
        [0b11001, 0b11010, 0b11100]
    );
}

#[test]
fn each_fault_is_refused_by_name() {
    let good = encode(&Sum::from_iter([1.5f32]));
    for len in 0..good.len() {
        assert_eq!(refusal(&good[..len]), DecodeError::Truncated);
    }
    for bit in 0..8 * good.len() {
        let mut bad = good.clone();
        bad[bit / 8] ^= 1 << (bit % 8);
        assert!(State::decode(&bad).is_err(), "bit {bit}");
    }
    assert_eq!(refusal(b"x,y\n1,2\n"), DecodeError::NotAState);
    assert_eq!(refusal(&[&good[..], &[0]].concat()), DecodeError::Damaged);
    assert_eq!(refusal(&resealed(&good, 3, 2)), DecodeError::NewerVersion(2));
    assert_eq!(refusal(&resealed(&good, 4, 200)), DecodeError::UnknownFormat);

    let found = (FormatId::F32, Kind::Sum);
    assert_eq!(
        Sum::<f64>::decode(&good),
        Err(Error::Mismatch { expected: (FormatId::F64, Kind::Sum), found })
    );
    assert_eq!(
        Dot::<f32>::decode(&good),
        Err(Error::Mismatch { expected: (FormatId::F32, Kind::Dot), found })
    );
    assert_eq!(Sum::<f32>::new().encode(&mut [0; 63]), Err(Error::BufferTooSmall { needed: 64 }));
}

#[test]
fn contents_that_no_terms_give_are_damage() {
    let good = encode(&Sum::from_iter([1.5f32]));
    let no_terms = (8, 0);
    let past_capacity = (15, 0x80);
    let all_plus_zero = (7, 0b10000);
    let reserved_flag = (7, 0b111000);
    let two_to_the_width = (16 + 277 / 8, 1 << (277 % 8));
    for (at, byte) in [no_terms, past_capacity, all_plus_zero, reserved_flag, two_to_the_width] {
        assert_eq!(refusal(&resealed(&good, at, byte)), DecodeError::Damaged, "byte {at}");
    }
}

for_each_format!(a_forged_state_is_refused_or_works);
fn a_forged_state_is_refused_or_works<F: Format>() {
    let edits = vec((any::<Index>(), any::<u8>()), 1..4);
    proptest!(seeded(200), |(x in terms::<F>(6), edits in edits, to in select(&FLOATING))| {
        let mut bytes = encode(&Sum::from_iter(x));
        for (at, byte) in edits {
            bytes = resealed(&bytes, at.index(bytes.len() - 4), byte);
        }
        if let Ok(mut state) = State::decode(&bytes) {
            prop_assert_eq!(encode(state.clone()), bytes);
            while state.count() > 0 && state.merge(&state.clone()).is_ok() {}
            prop_assert_eq!(State::decode(&encode(state.clone())), Ok(state.clone()));
            prop_assert!(state.round_to(to, Rounding::Nearest).is_ok());
        }
    });
}
