//! Matrix products on the software device's lanes.

use exacta::{Operation, Place, Product, Request, ResidentMatrix, Sparse, View};
use exacta_array::Output;
use exacta_core::format::{BPosit32, Floating, Posit32};
use exacta_core::{Format, Rounding};
use exacta_engine::{ProductReport, Streamed, Traffic};
use exacta_tests::oracle;
use exacta_tests::terms::{ROUNDINGS, band, negate};
use ndarray::{Array2, Array3, ArrayView2, Axis, s};

const ROUGH: &str = "loss=0.05,dup=0.1,reorder=0.1,delay=0.01,corrupt=0.05,reset=0.005";

fn on_model(faults: &str) -> Request {
    let Place::Device(mut route) = "model".parse().unwrap() else { unreachable!() };
    route.faults = Some(faults.parse().unwrap());
    Request::new(Operation::Dot).on(Place::Device(route))
}

fn of<F: Floating>(x: f64) -> F {
    F::nearest(x.to_value())
}

fn random<F: Floating>(seed: u64, shape: [usize; 2]) -> Array2<F> {
    Array2::from_shape_vec(shape, band(seed, shape[0] * shape[1], 9, 30)).unwrap()
}

/// `a · b + c`, or `c − a · b`.
#[derive(Clone)]
struct Case<'a, F> {
    a: ArrayView2<'a, F>,
    b: ArrayView2<'a, F>,
    c: Option<ArrayView2<'a, F>>,
    is_residual: bool,
    rounding: Rounding,
}

impl<'a, F: Floating> Case<'a, F> {
    fn new(a: ArrayView2<'a, F>, b: ArrayView2<'a, F>, c: Option<ArrayView2<'a, F>>) -> Self {
        Self { a, b, c, is_residual: false, rounding: Rounding::Nearest }
    }

    fn product(&self) -> Product<'a> {
        let product = Product::matmul(self.a.into(), self.b.into()).unwrap();
        match self.c {
            Some(c) if self.is_residual => product.subtracted_from(c.into()).unwrap(),
            Some(c) => product.plus(c.into()).unwrap(),
            None => product,
        }
    }

    /// Compares every entry with the CPU's, and as many as are quick to make with the oracle's.
    #[track_caller]
    fn assert_right(&self, found: &[F]) {
        let (shape, k) = ((self.a.nrows(), self.b.ncols()), self.a.ncols());
        let cpu = Request::new(Operation::Dot).rounding(self.rounding);
        let cpu = cpu.product::<F>(&self.product()).unwrap();
        let wrong = cpu.iter().zip(found).position(|(x, y)| x.to_raw() != y.to_raw());
        assert_eq!(wrong, None, "{shape:?} entries of {k} terms");
        for index in (0..found.len()).rev().step_by(found.len() * k / 5000 + 1) {
            let (i, j) = (index / shape.1, index % shape.1);
            let sign = |&x: &F| if self.is_residual { negate(x) } else { x };
            let terms = self.a.row(i).into_iter().map(sign).zip(self.b.column(j).to_vec());
            let addend = self.c.map(|c| (c.broadcast(shape).unwrap()[(i, j)], of(1.0)));
            let (x, y): (Vec<F>, Vec<F>) = terms.chain(addend).unzip();
            let expected = oracle::dot(&x, &y, F::ID, self.rounding).unwrap().value;
            assert_eq!(found[index].to_raw(), expected, "({i}, {j}) of {shape:?}");
        }
    }

    #[track_caller]
    fn check(&self, faults: &str) -> ProductReport {
        let mut found = vec![of::<F>(7.0); self.a.nrows() * self.b.ncols()];
        let request = on_model(faults).rounding(self.rounding);
        let report = request.report_product(&self.product(), Output::new(&mut found)).unwrap();
        self.assert_right(&found);
        report
    }

    #[track_caller]
    fn check_on_lanes(&self, faults: &str) -> Traffic {
        let traffic = self.check(faults).traffic.unwrap();
        assert_eq!(traffic.resident_products, (self.a.len() * self.b.ncols()) as u64);
        traffic
    }

    /// Returns all the traffic so far.
    #[track_caller]
    fn check_on(&self, resident: &mut ResidentMatrix) -> Traffic {
        let mut found = vec![F::NAN; self.a.nrows() * self.b.ncols()];
        let report = resident.write_product(&self.product(), Output::new(&mut found)).unwrap();
        self.assert_right(&found);
        report.traffic.unwrap()
    }
}

/// No addend, and one of each shape that broadcasts.
fn addends<F: Floating>([m, n]: [usize; 2]) -> [Option<Array2<F>>; 5] {
    [None, Some([m, n]), Some([m, 1]), Some([1, n]), Some([1, 1])]
        .map(|shape| shape.map(|shape| random(3, shape)))
}

exacta_tests::for_each_format!(any_shape_and_addend:
    f32 = f32, posit32 = super::Posit32, bposit32 = super::BPosit32);
fn any_shape_and_addend<F: Floating>() {
    let few = [[1, 1, 1], [37, 19, 30], [30, 19, 37], [1, 40, 50], [50, 40, 1]];
    let tiled = [[40, 1500, 35], [8200, 1, 3], [17, 4095, 2], [17, 4096, 2], [18, 4200, 17]];
    for [m, k, n] in few.into_iter().chain(tiled) {
        let (a, b) = (random::<F>(1, [m, k]), random(2, [k, n]));
        for c in &addends([m, n])[..if k > 1000 { 3 } else { 5 }] {
            Case::new(a.view(), b.view(), c.as_ref().map(|c| c.view())).check_on_lanes("seed=0");
        }
    }
}

#[test]
fn more_vectors_or_terms_than_one_job_takes() {
    for [m, k, n] in [[2, 130, 4100], [16, 40_000, 1]] {
        let (a, b, c) = (random::<f32>(1, [m, k]), random(2, [k, n]), random(3, [m, n]));
        Case::new(a.view(), b.view(), None).check_on_lanes("seed=0");
        Case::new(a.view(), b.view(), Some(c.view())).check_on_lanes("seed=0");
    }
}

#[test]
fn residuals_in_every_direction_with_any_strides() {
    let (a, b, c) = (random::<f32>(1, [46, 40]), random(2, [46, 21]), random(3, [21, 20]));
    let (a, b) = (a.slice(s![..;-2, ..;2]).reversed_axes(), b.slice(s![..;2, ..;-1]));
    for rounding in ROUNDINGS {
        let case = Case::new(a, b, Some(c.t()));
        Case { is_residual: true, rounding, ..case }.check_on_lanes("seed=0");
    }
    let repeated = a.slice(s![..1, ..]);
    Case::new(repeated.broadcast((20, 23)).unwrap(), b, None).check_on_lanes("seed=0");
}

#[test]
fn zeros_keep_their_signs_and_infinities_stay_in_their_own_entries() {
    let special = [-0.0, 0.0, 1.0, -1.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, f32::MAX];
    for (k, rounding) in [1, 3, 4097].into_iter().flat_map(|k| ROUNDINGS.map(|it| (k, it))) {
        // All the terms of an entry but its last are zeros of one sign.
        let a =
            Array2::from_shape_fn([17, k], |(i, at)| special[i % if at < k - 1 { 2 } else { 8 }]);
        let b =
            Array2::from_shape_fn([k, 9], |(at, j)| if at < k - 1 { 1.0 } else { special[j % 8] });
        let shapes = [[17, 9], [17, 1], [1, 9]];
        let addends =
            shapes.map(|it| Array2::from_shape_fn(it, |(i, j)| special[(i / 2 + j / 2) % 8]));
        for c in addends.iter().map(|c| Some(c.view())).chain([None]).step_by(1 + k / 2000) {
            let case = Case { rounding, ..Case::new(a.view(), b.view(), c) };
            case.check_on_lanes("seed=0");
            Case { is_residual: c.is_some(), ..case }.check_on_lanes("seed=0");
        }
    }
}

#[test]
fn an_empty_axis_gives_the_cpu_s_bits() {
    for [m, k, n] in [[0, 3, 2], [2, 3, 0], [3, 0, 2]] {
        let (a, b, c) =
            (random::<f32>(1, [m, k]), random(2, [k, n]), Array2::from_elem([1, 1], -0.0));
        Case::new(a.view(), b.view(), None).check("seed=0");
        Case::new(a.view(), b.view(), Some(c.view())).check("seed=0");
    }
}

#[test]
fn batches_and_complex_numbers_use_the_lanes() {
    let values = |seed, shape: [usize; 3]| {
        Array3::from_shape_vec(shape, band::<f32>(seed, shape.iter().product(), 9, 30)).unwrap()
    };
    let (a, b, c) = (values(1, [3, 20, 9]), values(2, [3, 9, 7]), values(3, [3, 20, 7]));
    let (z, w) = (values(4, [20, 9, 2]), values(5, [9, 7, 2]));
    let products = [
        Product::matmul(a.view().into(), b.view().into()).unwrap().plus(c.view().into()),
        Product::matmul(a.view().into(), b.index_axis(Axis(0), 1).into()),
        Product::complex_matmul(z.view().into(), w.view().into()),
        Product::conjugate_matmul(z.view().into(), w.view().into()),
    ];
    for product in products.map(Result::unwrap) {
        let expected = Request::new(Operation::Dot).product::<f32>(&product).unwrap();
        let mut found = vec![0f32; expected.len()];
        let report = on_model("seed=0").report_product(&product, Output::new(&mut found)).unwrap();
        assert_eq!((found, report.traffic.unwrap().resident_products), (expected, product.terms()));
    }
}

#[test]
fn what_the_lanes_cannot_do_is_streamed() {
    let (a, b) = (random::<f64>(1, [5, 300]), random(2, [300, 3]));
    assert_eq!(Case::new(a.view(), b.view(), None).check(ROUGH).streamed, Some(Streamed::Format));
    let (a, b) = (random::<f32>(1, [1, 9000]), random(2, [9000, 1]));
    assert_eq!(Case::new(a.view(), b.view(), None).check(ROUGH).streamed, Some(Streamed::Faster));

    let (values, x) = ([1e30f32, 1.0, -1e30, -0.0], [1.0, f32::INFINITY, 3.0]);
    let wider = Product::matmul(values[..2].into(), [1e30f32, 0.0][..].into()).unwrap();
    assert_eq!(on_model(ROUGH).product::<f64>(&wider).unwrap(), [f64::from(1e30f32).powi(2)]);
    let sparse = Sparse::coo([70, 3], &[0, 0, 0, 69][..], &[0, 2, 0, 2][..], &values).unwrap();
    let sparse = Product::sparse(sparse, x[..].into()).unwrap();
    let found = on_model(ROUGH).product::<f32>(&sparse).unwrap();
    let expected = [3f32].into_iter().chain([0.0; 68]).chain([-0.0]);
    assert!(found.into_iter().map(f32::to_bits).eq(expected.map(f32::to_bits)));
}

#[test]
fn the_operand_that_makes_the_least_traffic_stays() {
    let (a, b) = (random::<f32>(1, [16, 1024]), random(2, [1024, 200]));
    // A frame holds 364 words, and each operand need cross only once.
    let least = (a.len() + b.len()) as u64 / 364;
    for (a, b) in [(a.view(), b.view()), (b.t(), a.t())] {
        assert!(Case::new(a, b, None).check_on_lanes("seed=0").frames < least + 10);
    }
}

#[test]
fn every_kind_of_tile_is_exact_through_every_fault() {
    let mut recoveries = 0;
    for (seed, [m, k, n]) in [[40, 9, 400], [35, 1400, 20], [18, 4200, 5]].into_iter().enumerate() {
        let (a, b) = (random::<Posit32>(1, [m, k]), random(2, [k, n]));
        for c in &addends([m, n])[..3] {
            let case = Case::new(a.view(), b.view(), c.as_ref().map(|c| c.view()));
            recoveries += case.check_on_lanes(&format!("{ROUGH},seed={seed}")).recoveries;
        }
    }
    assert!(recoveries > 10);
}

#[test]
fn a_device_that_resets_every_few_frames_gets_smaller_tiles() {
    for (seed, [m, k, n]) in [[64, 256, 20], [17, 4200, 17]].into_iter().enumerate() {
        let (a, b, c) = (random::<f32>(1, [m, k]), random(2, [k, n]), random(3, [m, n]));
        for (c, reset) in [(None, 0.01), (Some(c.view()), 0.05)] {
            let faults = format!("reset={reset},seed={seed}");
            Case::new(a.view(), b.view(), c).check_on_lanes(&faults);
        }
    }
}

#[test]
fn a_resident_matrix_is_loaded_once_unless_it_changes() {
    let (mut a, mut resident) = (random::<f32>(1, [60, 200]), on_model("seed=0").resident_matrix());
    let mut sent = 0;
    let mut frames = |a: &Array2<f32>, seed, has_addend: bool| {
        let (x, c) = (random(seed, [200, 1]), random(seed, [60, 1]));
        let case = Case::new(a.view(), x.view(), has_addend.then(|| c.view()));
        let frames = Case { is_residual: has_addend, ..case }.check_on(&mut resident).frames;
        frames - std::mem::replace(&mut sent, frames)
    };
    assert!(frames(&a, 2, false) > 30);
    assert_eq!([frames(&a, 3, false), frames(&a, 4, true), frames(&a, 5, true)], [2, 4, 3]);
    a[(59, 199)] = 1e9;
    assert!(frames(&a, 6, false) > 30);
}

#[test]
fn a_matrix_that_fills_the_memories_stays_while_addends_come_and_go() {
    for ([m, k], faults) in [([250, 256], "seed=0"), ([16, 4096], "seed=0"), ([256, 256], ROUGH)] {
        let (a, mut resident) = (random::<f32>(1, [m, k]), on_model(faults).resident_matrix());
        let frames = [1, 1, 2].map(|n| {
            let (x, c) = (random(n as u64, [k, n]), random(3, [m, n]));
            Case::new(a.view(), x.view(), Some(c.view())).check_on(&mut resident).frames
        });
        assert!(faults == ROUGH || frames[2] - frames[0] < frames[0] / 2, "{frames:?}");
    }
}

#[test]
fn a_resident_matrix_outlasts_resets_and_products_of_other_kinds() {
    let mut resident = on_model(&format!("{ROUGH},seed=3")).resident_matrix();
    let (a, long) = (random::<f32>(1, [33, 40]), random::<f32>(2, [16, 4100]));
    let mut recoveries = 0;
    for seed in 0..150 {
        let x = random(seed, [40, 1]);
        recoveries = Case::new(a.view(), x.view(), None).check_on(&mut resident).recoveries;
        if seed % 50 == 7 {
            Case::new(long.view(), random(3, [4100, 1]).view(), None).check_on(&mut resident);
        } else if seed % 50 == 9 {
            let streamed = Product::matmul(View::from(long.view()), long.row(0).into()).unwrap();
            let cpu = Request::new(Operation::Dot).product::<f64>(&streamed).unwrap();
            assert_eq!(resident.product::<f64>(&streamed).unwrap(), cpu);
        }
    }
    assert!(recoveries > 0);
    let a = random::<BPosit32>(1, [33, 40]);
    Case::new(a.view(), a.t(), None).check_on(&mut resident);
}
