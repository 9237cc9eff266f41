//! Matrix products, sparse products and convolutions.

use exacta::{Operation, Overlap, Product, Request, Sparse, View};
use exacta_array::Output;
use exacta_core::format::Floating;
use exacta_core::{Dot, Format, Rounding};
use exacta_tests::terms::{ROUNDINGS, any_term, band, near_a_tie, negate};
use exacta_tests::{oracle, seeded};
use ndarray::{Array2, ArrayView2, s};
use proptest::prelude::*;
use proptest::sample::select;

use crate::assert_refused;

fn dot() -> Request {
    Request::new(Operation::Dot)
}

fn of<F: Floating>(x: f64) -> F {
    F::nearest(x.to_value())
}

/// Compares every entry with an accumulator that is fed a term at a time, and some with the oracle.
/// Returns how many needed the exact path.
#[track_caller]
fn check<F: Floating, G: Floating>(
    [a, b]: [ArrayView2<'_, F>; 2],
    c: Option<ArrayView2<'_, F>>,
    rounding: Rounding,
    threads: usize,
) -> usize {
    let product = Product::matmul(a.into(), b.into()).unwrap();
    let product = c.map_or(product.clone(), |c| product.plus(c.into()).unwrap());
    let (request, mut found) =
        (dot().rounding(rounding).threads(threads), vec![G::NAN; a.nrows() * b.ncols()]);
    let redone = request.write_product(&product, Output::new(&mut found)).unwrap();
    for (index, entry) in found.iter().enumerate() {
        let (i, j) = (index / b.ncols(), index % b.ncols());
        let terms = a.row(i).into_iter().copied().zip(b.column(j).into_iter().copied());
        let terms = terms.chain(c.map(|c| (c[(i, j)], of(1.0))));
        let expected = if index % (found.len() / 8 + 1) == 0 {
            let (x, y): (Vec<_>, Vec<_>) = terms.unzip();
            oracle::dot(&x, &y, G::ID, rounding).unwrap().value
        } else {
            terms.collect::<Dot<F>>().round_to::<G>(rounding).unwrap().value.to_raw()
        };
        assert_eq!(entry.to_raw(), expected, "({i}, {j}) of {:?} × {:?}", a.dim(), b.dim());
    }
    redone
}

#[derive(Clone, Copy, Debug)]
enum Data {
    Ordinary,
    Wide,
    Integers,
    MostlyZeros,
    /// The second half of each entry's terms cancels the first, but for this many bits below them.
    Cancelling(i32),
}

fn operands<F: Floating>(seed: u64, [m, k, n]: [usize; 3], data: Data) -> [Array2<F>; 2] {
    let mut rng = fastrand::Rng::with_seed(seed);
    let [mut a, mut b] = [(m, k), (k, n)].map(|(rows, columns)| {
        let (top, spread) = if let Data::Wide = data { (5, 150) } else { (1, 4) };
        let mut values = band::<F>(rng.u64(..), rows * columns, top, spread);
        for x in &mut values {
            *x = match data {
                Data::Integers => of(f64::from(rng.i8(-1..=1)) * [1.0, -1.0][rng.usize(..2)]),
                Data::MostlyZeros if rng.u8(..16) > 0 => of([0.0, -0.0][usize::from(rows == m)]),
                _ => *x,
            };
        }
        Array2::from_shape_vec((rows, columns), values).unwrap()
    });
    if let Data::Cancelling(bits) = data {
        for step in 0..k / 2 {
            let (column, row) = (a.column(step).mapv(negate), b.row(step).to_owned());
            a.column_mut(k / 2 + step).assign(&column);
            b.row_mut(k / 2 + step).assign(&row);
        }
        let left = |x: F| of(f64::nearest(x.to_value()) * 2f64.powi(-bits));
        a.slice_mut(s![.., k / 2 * 2..]).mapv_inplace(left);
    }
    [a, b]
}

exacta_tests::for_each_format!(floating any_shape_strides_and_data);
fn any_shape_strides_and_data<F: Floating>() {
    let shapes = vec![
        [0, 3, 2],
        [7, 0, 9],
        [1, 1, 1],
        [40, 4, 40],
        [9, 7, 8],
        [150, 3, 5],
        [11, 16, 13],
        [17, 301, 23],
        [70, 33, 75],
        [1, 61, 600],
        [530, 41, 1],
        [3, 700, 2],
    ];
    let data = vec![
        Data::Ordinary,
        Data::Wide,
        Data::Integers,
        Data::MostlyZeros,
        Data::Cancelling(20),
        Data::Cancelling(55),
    ];
    let specials = prop::collection::vec(any_term::<F>(), 0..3);
    let cases =
        (select(shapes), select(data), specials, any::<[bool; 4]>(), select(&ROUNDINGS[..]));
    proptest!(seeded(50), |(seed: u64, (shape, data, specials, [flips_a, flips_b, reverses, adds], rounding) in cases)| {
        let [mut a, mut b] = operands::<F>(seed, shape, data);
        let mut c = operands::<F>(!seed, [shape[0], shape[2], 0], data)[0].clone();
        for (matrix, &special) in [&mut a, &mut c, &mut b].into_iter().zip(specials.iter().cycle()) {
            let at = seed as usize % (2 * matrix.len() + 1);
            matrix.iter_mut().nth(at).into_iter().for_each(|x| *x = special);
        }
        let by_columns = |x: Array2<F>| x.t().as_standard_layout().into_owned().reversed_axes();
        let (a, b) = (if flips_a { by_columns(a) } else { a }, if flips_b { by_columns(b) } else { b });
        let step = if reverses { -1 } else { 1 };
        let (views, c) = ([a.slice(s![..;step, ..;step]), b.slice(s![..;step, ..])], adds.then(|| c.view()));
        check::<F, F>(views, c, Rounding::Nearest, 1);
        check::<F, f64>(views, c, rounding, 1);
        check::<F, f32>(views, c, rounding, 1);
    });
}

exacta_tests::for_each_format!(floating entries_at_and_near_a_tie);
fn entries_at_and_near_a_tie<F: Floating>() {
    proptest!(seeded(40), |(x in near_a_tie::<F, F>())| {
        let a = Array2::from_shape_fn((13, x.len()), |(i, k)| x[(i + k) % x.len()]);
        let ones = Array2::from_elem((x.len(), 7), of(1.0));
        check::<F, F>([a.view(), ones.view()], None, Rounding::Nearest, 1);
        let by_columns = a.t().as_standard_layout().into_owned().reversed_axes();
        check::<F, F>([by_columns.view(), ones.slice(s![.., ..1])], None, Rounding::Nearest, 1);
    });
}

exacta_tests::for_each_format!(floating a_batch_of_small_products);
fn a_batch_of_small_products<F: Floating>() {
    let data = [Data::Ordinary, Data::Wide, Data::Integers, Data::Cancelling(55)];
    let shapes = [[2, 2, 2], [3, 3, 3], [4, 4, 4], [2, 16, 9]];
    let cases = (select(shapes.to_vec()), select(data.to_vec()), any_term::<F>(), any_term::<F>());
    proptest!(seeded(24), |(seed: u64, ([m, k, n], data, special, added) in cases)| {
        const COUNT: usize = 70;
        let (mut a, mut b) = (Vec::new(), Vec::new());
        for index in 0..COUNT as u64 {
            let [first, second] = operands::<F>(seed ^ index, [m, k, n], data);
            a.extend(first);
            b.extend(second);
        }
        b[k * n] = special;
        let product = Product::matmul(View::new(&a, &[COUNT, m, k])?, View::new(&b, &[COUNT, k, n])?)?;
        let addend = [added];
        for addend in [&[][..], &addend] {
            let product = if addend.is_empty() { product.clone() } else { product.clone().plus(addend.into())? };
            for (index, entry) in dot().product::<F>(&product)?.into_iter().enumerate() {
                let column = b[index / (m * n) * k * n + index % n..].iter().step_by(n);
                let terms = a[index / n * k..][..k].iter().copied().zip(column.copied());
                let (x, y): (Vec<_>, Vec<_>) = terms.chain(addend.iter().map(|&c| (c, of(1.0)))).unzip();
                prop_assert_eq!(entry.to_raw(), oracle::dot(&x, &y, F::ID, Rounding::Nearest).unwrap().value);
            }
        }
    });
}

/// A plain f64 sum absorbs each small product, and all together they carry the entry past a tie.
#[test]
fn the_plain_method_allows_for_every_rounding() {
    for (k, n) in [(256, 20), (2000, 20), (2000, 65)] {
        let row = |step| match step {
            0 => 1.0,
            1 => 2f32.powi(-24),
            2 => -(k as f32) * 2f32.powi(-54),
            _ => 0.999 * 2f32.powi(-53),
        };
        // The norms' product stays near 1 if each small term is shared between its factors.
        let share = |step| if step == 0 { 1.0 } else { 2f32.powi(-12) };
        let a = Array2::from_shape_fn((n, k), |(_, step)| row(step) / share(step));
        let b = Array2::from_shape_fn((k, n), |(step, _)| share(step));
        check::<f32, f32>([a.view(), b.view()], None, Rounding::Nearest, 1);
    }
}

#[test]
fn awkward_operands_seldom_need_the_exact_path() {
    fn with<F: Floating>(bits: i32) {
        for data in [Data::Ordinary, Data::Integers, Data::MostlyZeros, Data::Cancelling(bits)] {
            let [a, b] = operands::<F>(1, [70, 301, 90], data);
            let redone = check::<F, F>([a.view(), b.view()], None, Rounding::Nearest, 1);
            assert!(redone < 70 * 90 / 25, "{} {data:?}: {redone}", F::ID);
        }
    }
    with::<f64>(50);
    with::<f32>(30);
}

#[test]
fn threads_change_no_bit() {
    for (shape, data) in [
        ([130, 101, 140], Data::Ordinary),
        ([90, 201, 90], Data::Cancelling(90)),
        ([2, 400_001, 2], Data::Cancelling(0)),
    ] {
        let [a, b] = operands::<f64>(1, shape, data);
        let c = &operands(2, [shape[0], shape[2], 0], Data::Ordinary)[0];
        check::<f64, f64>([a.view(), b.view()], Some(c.view()), Rounding::Nearest, 3);
    }
}

/// Checks a matrix in all three layouts, with an addend and without.
#[track_caller]
fn check_sparse<F: Floating>(
    shape: [usize; 2],
    mut entries: Vec<(usize, usize, F)>,
    x: &[F],
    c: &[F],
    threads: usize,
) {
    let mut totals = vec![Dot::<F>::new(); shape[0]];
    entries.iter().for_each(|&(i, j, a)| totals[i].add_product(a, x[j]));
    let plain: Vec<_> = totals.iter().map(|total| total.finish().unwrap().to_raw()).collect();
    totals.iter_mut().zip(c).for_each(|(total, &c)| total.add(c));
    let added: Vec<_> = totals.iter().map(|total| total.finish().unwrap().to_raw()).collect();

    for compressed in [None, Some(0), Some(1)] {
        let line = |entry: &(usize, usize, F)| [entry.0, entry.1][compressed.unwrap_or(0)];
        if compressed.is_some() {
            entries.sort_by_key(line);
        }
        let (rows, columns, values): (Vec<_>, Vec<_>, Vec<_>) =
            entries.iter().map(|&(i, j, a)| (i, j as i32, a)).collect();
        let ends = (0..=shape[compressed.unwrap_or(0)])
            .map(|end| entries.partition_point(|it| line(it) < end) as u32);
        let offsets: Vec<_> = ends.collect();
        let matrix = match compressed {
            None => Sparse::coo(shape, &rows[..], &columns[..], &values),
            Some(0) => Sparse::csr(shape, &offsets[..], &columns[..], &values),
            _ => Sparse::csc(shape, &offsets[..], &rows[..], &values),
        };
        let product = Product::sparse(matrix.unwrap(), x.into()).unwrap();
        for (product, expected) in
            [(product.clone(), &plain), (product.plus(c.into()).unwrap(), &added)]
        {
            let found = dot().threads(threads).product::<F>(&product).unwrap();
            assert!(
                found.into_iter().map(F::to_raw).eq(expected.iter().copied()),
                "{compressed:?}"
            );
        }
    }
}

exacta_tests::for_each_format!(floating only_the_stored_entries_of_a_sparse_matrix_are_terms);
fn only_the_stored_entries_of_a_sparse_matrix_are_terms<F: Floating>() {
    let vector = |len| prop::collection::vec(any_term::<F>(), len);
    let entries = prop::collection::vec((0..9usize, 0..5usize, any_term::<F>()), 0..30);
    proptest!(seeded(60), |(entries in entries, x in vector(5), c in vector(9), tie in near_a_tie::<F, F>())| {
        check_sparse([9, 5], entries, &x, &c, 1);
        check_sparse([2, 1], tie.into_iter().map(|a| (1, 0, a)).collect(), &[of(1.0)], &c[..2], 1);
    });
}

#[test]
fn threads_share_the_rows_of_a_sparse_matrix() {
    let (mut rng, x) = (fastrand::Rng::with_seed(1), band::<f64>(1, 3000, 0, 9));
    let entries = band::<f64>(2, 300_000, 0, 9)
        .into_iter()
        .map(|a| (rng.usize(..55).pow(2), rng.usize(..3000), a));
    check_sparse([3000; 2], entries.collect(), &x, &x, 3);
}

exacta_tests::for_each_format!(floating a_convolution_has_only_the_terms_that_overlap);
fn a_convolution_has_only_the_terms_that_overlap<F: Floating>() {
    proptest!(seeded(12), |(seed: u64, n in select(&[1usize, 6, 90][..]), m in select(&[1usize, 4, 20][..]), tap in any_term::<F>())| {
        let (a, mut v) = (band::<F>(seed, n, 2, 9), band::<F>(!seed, m, 2, 9));
        v[0] = tap;
        let expected = (0..n + m - 1).map(|i| {
            let (x, y): (Vec<_>, Vec<_>) = (0..n).filter_map(|j| Some((a[j], *v.get(i.checked_sub(j)?)?))).unzip();
            oracle::dot(&x, &y, F::ID, Rounding::Nearest).unwrap().value
        });
        let product = Product::convolve(a[..].into(), v[..].into(), Overlap::Full)?;
        prop_assert!(dot().product::<F>(&product)?.into_iter().map(F::to_raw).eq(expected));
    });
}

#[test]
fn a_residual_is_rounded_once() {
    // The product is 1 − 2^−59, which rounds to 1.
    let x = [2f64.powi(-30), 1.0 + 2f64.powi(-30)];
    let a = [-2f64.powi(-30), 1.0 - 2f64.powi(-30)];
    let product = Product::matmul(View::new(&a, &[1, 2]).unwrap(), x[..].into()).unwrap();
    let residual = product.subtracted_from([1.0][..].into()).unwrap();
    assert_eq!(dot().product::<f64>(&residual).unwrap(), [2f64.powi(-59)]);
}

#[test]
fn what_does_not_suit_is_refused() {
    let values = [1.0; 6];
    let view = |shape: &[usize]| View::new(&values[..shape.iter().product()], shape).unwrap();
    let refused = |product: Result<Product, _>, words| {
        assert_refused(product.map_err(exacta::Error::from), words)
    };
    refused(Product::matmul(view(&[2, 3]), view(&[2, 3])), "(2, 3) and (2, 3)");
    refused(Product::matmul(view(&[3]), [1f32; 3][..].into()), "f64 and f32");
    refused(Product::complex_matmul(view(&[2, 3]), view(&[3, 2])), "2 parts");
    let product = Product::matmul(view(&[2, 3]), view(&[3])).unwrap();
    refused(product.clone().plus(view(&[3])), "(3,) does not fit a product of shape (2,)");
    assert_refused(Request::new(Operation::Sum).product::<f64>(&product), "dot");
    let long = |axes| View::strided(&values, 0, axes).unwrap();
    let huge =
        Product::matmul(long(&[(1 << 30, 0), (1, 0)]), long(&[(1, 0), (1 << 29, 0)])).unwrap();
    assert_refused(dot().product::<f64>(&huge), "no room");

    let csr = |offsets: &[i64], columns: &[i64]| {
        Sparse::csr([2, 3], offsets, columns, &values[..2]).map(drop).map_err(exacta::Error::from)
    };
    assert_refused(csr(&[0, 1, 2], &[0, 3]), "column 3");
    assert_refused(csr(&[0, 1, 2], &[-1, 0]), "column -1");
    assert_refused(csr(&[0, 1, 2], &[0]), "1 column");
    for offsets in [&[0, 3, 2][..], &[1, 1, 2], &[0, 1, 1], &[0, -1, 2], &[0, 2]] {
        assert_refused(csr(offsets, &[0, 1]), "offset");
    }
}
