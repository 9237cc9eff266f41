//! Streams of batches, their groups, and their saved files.

use std::fs;
use std::path::Path;

use exacta::{Batch, Contract, ErrorKind, Labels, Operation, Place, Request, Totals};
use exacta_core::format::Floating;
use exacta_core::{FormatId, Rounding};
use exacta_tests::terms::pairs;
use exacta_tests::{oracle, seeded};
use proptest::prelude::*;

use crate::{assert_refused, places};

fn whole(columns: &[&str]) -> Labels {
    Labels::ungrouped(columns.iter().copied())
}

fn totals(request: &Request, columns: &[&[f64]], labels: Labels) -> Totals {
    let mut stream = request.stream(FormatId::F64, columns.len()).unwrap();
    stream.add(&Batch::new(columns)).unwrap();
    stream.finish(labels).unwrap()
}

fn groups_in_any_batches_give_the_oracles_bits<F: Floating>() {
    const GROUPS: u32 = 4;
    proptest!(seeded(20), |((x, y) in pairs::<F>(60), seed: u64, batch in 1..40usize)| {
        // The last group gets no terms.
        let mut random = fastrand::Rng::with_seed(seed);
        let groups: Vec<_> = x.iter().map(|_| random.u32(..GROUPS - 1)).collect();
        let of = |terms: &[F], group| -> Vec<F> {
            terms.iter().zip(&groups).filter(|&(_, &own)| own == group).map(|(&x, _)| x).collect()
        };
        let dot = |group| oracle::dot(&of(&x, group), &of(&y, group), F::ID, Rounding::Nearest);
        let expected: Vec<_> = (0..GROUPS).map(|group| dot(group).unwrap().value).collect();

        for place in places() {
            let mut stream = Request::new(Operation::Dot).on(place).stream(F::ID, 2)?;
            for ((x, y), groups) in x.chunks(batch).zip(y.chunks(batch)).zip(groups.chunks(batch)) {
                stream.add(&Batch::new(&[x, y]).in_groups(groups))?;
            }
            let mut labels = Labels::new(["key"], ["x*y"]);
            (0..GROUPS).for_each(|group| labels.push([group.to_string()]));
            let totals = stream.finish(labels)?;
            let found = totals.round::<F>(Operation::Dot, Rounding::Nearest)?;
            prop_assert_eq!(found.into_iter().map(F::to_raw).collect::<Vec<_>>(), &expected[..]);
            prop_assert!(totals.counts().eq((0..GROUPS).map(|group| of(&x, group).len() as u64)));
        }
    });
}

exacta_tests::for_each_format!(floating groups_in_any_batches_give_the_oracles_bits);

#[test]
fn totals_give_every_operation_that_their_states_allow() {
    let columns: [&[f64]; 2] = [&[3.0, -4.0, 13.0], &[2.0]];
    let round = |totals: &Totals, operation| totals.round::<f64>(operation, Rounding::Nearest);
    let stats = totals(&Request::new(Operation::Norm), &columns, whole(&["a", "b"]));
    assert_eq!(round(&stats, Operation::Mean).unwrap(), [4.0, 2.0]);
    assert_eq!(round(&stats, Operation::Variance { ddof: 0 }).unwrap(), [146.0 / 3.0, 0.0]);
    assert_eq!(round(&stats, Operation::Norm).unwrap(), [194f64.sqrt(), 2.0]);

    let sums = totals(&Request::new(Operation::Sum), &columns, whole(&["a", "b"]));
    assert_eq!(round(&sums, Operation::Mean).unwrap(), [4.0, 2.0]);
    assert_refused(round(&sums, Operation::Norm), "do not give a norm");
    assert_refused(round(&stats, Operation::Dot), "do not give a dot");
    assert_refused(
        sums.round::<exacta_core::format::Posit32>(Operation::Sum, Rounding::Up),
        "directed",
    );
}

#[test]
fn a_contract_is_never_swapped_for_another() {
    let fold = |operation| Request::new(operation).under(Contract::Fold);
    let mut rounded = totals(&fold(Operation::Sum), &[&[1e100, 1.0, -1e100]], whole(&["x"]));
    assert_eq!(rounded.round::<f64>(Operation::Sum, Rounding::Nearest).unwrap(), [0.0]);

    let folder = tempfile::tempdir().unwrap();
    assert_refused(rounded.save(folder.path().join("state")), "no exact state");
    assert_refused(rounded.round::<f64>(Operation::Mean, Rounding::Nearest), "statistics");
    assert_refused(rounded.round::<f32>(Operation::Sum, Rounding::Nearest), "another format");
    assert_refused(rounded.round::<f64>(Operation::Sum, Rounding::Up), "directed");
    assert_refused(fold(Operation::Norm).stream(FormatId::F64, 1), "statistics");
    assert_refused(
        fold(Operation::Sum).on("model".parse().unwrap()).stream(FormatId::F64, 1),
        "device",
    );
}

#[test]
fn a_batch_that_does_not_suit_adds_nothing() {
    let mut stream = Request::new(Operation::Dot).stream(FormatId::F64, 2).unwrap();
    assert_refused(stream.add(&Batch::new(&[&[1f32], &[1f32]])), "f32");
    assert_refused(stream.add(&Batch::new(&[&[1.0]])), "1 column");
    assert_refused(stream.add(&Batch::new(&[&[1.0], &[1.0, 2.0]])), "1 and 2");
    assert_refused(stream.add(&Batch::new(&[&[1.0], &[1.0]]).in_groups(&[0, 0])), "1 and 2");
    assert_refused(stream.add(&Batch::new(&[&[1.0], &[1.0]]).in_groups(&[u32::MAX])), "limit");
    stream.add(&Batch::new(&[&[3.0], &[5.0]])).unwrap();
    let totals = stream.finish(whole(&["x*y"])).unwrap();
    assert_eq!(totals.round::<f64>(Operation::Dot, Rounding::Nearest).unwrap(), [15.0]);

    let mut stream = Request::new(Operation::Sum).stream(FormatId::F64, 1).unwrap();
    stream.add(&Batch::new(&[&[1.0]]).in_groups(&[1])).unwrap();
    assert_refused(stream.finish(whole(&["x"])), "2 groups");
    assert_refused(Request::new(Operation::Dot).stream(FormatId::F64, 3), "3 columns");
}

#[test]
fn saved_files_are_those_of_the_command() {
    let released =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/fixtures/v1/sum-f64.state");
    let columns: [&[f64]; 2] = [&[1.5, -0.25, 96.0, 0.0078125], &[8.0, 3.0, -0.125, 20.0]];
    let (folder, sum) = (tempfile::tempdir().unwrap(), Request::new(Operation::Sum));
    let [same, more] = ["same", "more"].map(|name| folder.path().join(name));

    let mut part = totals(&sum, &columns, whole(&["x", "y"]));
    part.name_part("fixture").unwrap();
    assert_eq!(part.save(&same).unwrap(), None);
    assert_eq!(fs::read(&same).unwrap(), fs::read(&released).unwrap());
    assert_refused(Totals::merge_files([&released, &same]), "twice");

    totals(&sum, &[&[0.125], &[-97.0]], whole(&["y", "x"])).save(&more).unwrap();
    let merged = Totals::merge_files([&released, &more]).unwrap();
    assert_eq!(merged.labels().columns(), ["x", "y"]);
    assert_eq!(merged.round::<f64>(Operation::Sum, Rounding::Nearest).unwrap(), [0.2578125, 31.0]);
    assert!(part.save(&more).unwrap().unwrap().contains(".more.~1~"));
}

#[test]
fn a_stream_whose_place_failed_gives_no_totals() {
    let Place::Device(mut route) = "model".parse().unwrap() else { unreachable!() };
    // The device is found, and then forgets each lease before it can finish any work.
    route.faults = Some("reset=0.3,seed=1".parse().unwrap());
    let place = Place::Device(route).with_timeout(std::time::Duration::from_millis(200));
    let mut stream = Request::new(Operation::Sum).on(place).stream(FormatId::F64, 1).unwrap();
    let failure = stream.add(&Batch::new(&[&vec![1.0; 1 << 20]])).unwrap_err();
    assert_eq!(failure.kind(), ErrorKind::Timeout);
    assert!(stream.add(&Batch::new(&[&[1.0]])).is_err());
    assert!(stream.finish(whole(&["x"])).unwrap_err().to_string().contains("lost terms"));
}
