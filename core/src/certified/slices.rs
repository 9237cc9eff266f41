//! A sum or a dot product of slices, to nearest in their own format.

use bytemuck::cast_slice;

use super::along::{BLOCK, Block};
use super::ball::Ball;
use super::pass::Term;
use super::vector::{Element, Job, Vector, dispatch};
use super::{Estimate, Formula, suits_run};
use crate::exact::Kernel;
use crate::{Format, FormatId, Rounding};

/// Fewer values than this are added with care sooner than anchors are set up.
const FEW: usize = 7;

/// The sum, unless it needs the exact path.
#[inline]
pub fn sum<F: Format>(kernel: Kernel, x: &[F]) -> Option<F> {
    nearest::<F, false>(kernel, x, x)
}

/// The dot product, unless it needs the exact path or the lengths differ.
#[inline]
pub fn dot<F: Format>(kernel: Kernel, x: &[F], y: &[F]) -> Option<F> {
    if x.len() == y.len() { nearest::<F, true>(kernel, x, y) } else { None }
}

#[inline(always)]
fn nearest<F: Format, const PRODUCTS: bool>(kernel: Kernel, x: &[F], y: &[F]) -> Option<F> {
    let formula = if PRODUCTS { Formula::Dot } else { Formula::SUM };
    if !suits_run(kernel, formula, F::ID, x.len()) {
        return None;
    }
    match (F::ID, x.len()) {
        (FormatId::F64, ..=BLOCK) => short::<f64, F, PRODUCTS>(kernel, x, y),
        (FormatId::F32, ..=BLOCK) => short::<f32, F, PRODUCTS>(kernel, x, y),
        _ => long(kernel, formula, x, y),
    }
}

/// Latency is all that counts here, so nothing passes through memory. `T` is the same type as `F`.
#[inline(always)]
fn short<T: Element, F: Format, const PRODUCTS: bool>(
    kernel: Kernel,
    x: &[F],
    y: &[F],
) -> Option<F> {
    let block = Block::<T, PRODUCTS> { x: cast_slice(x), y: cast_slice(y) };
    let result: Option<T> = match x.len() {
        ..FEW if !PRODUCTS => {
            let plus = |ball: Ball, &x: &T| ball.plus(Term::Value(x.into()));
            block.x.iter().fold(Ball::exactly(-0.0), plus).nearest()
        }
        _ => dispatch(kernel, Nearest(block)),
    };
    result.map(|result| F::from_raw(result.to_raw()))
}

#[inline(never)]
fn long<F: Format>(kernel: Kernel, formula: Formula, x: &[F], y: &[F]) -> Option<F> {
    Estimate::of(kernel, formula, x, y).finish(formula, x.len() as u64).round(Rounding::Nearest)
}

struct Nearest<'a, T, const PRODUCTS: bool>(Block<'a, T, PRODUCTS>);

impl<T: Element, const PRODUCTS: bool> Job for Nearest<'_, T, PRODUCTS> {
    type Output = Option<T>;

    #[inline(always)]
    fn run<V: Vector>(self, zero: V) -> Option<T> {
        self.0.pass(self.0.binade(zero), true).nearest()
    }
}
