//! A product of dense matrices, as a dot product of two arrays that broadcast.

use super::packed::Packed;
use super::{Part, Visit, mismatch};
use crate::addend::Addend;
use crate::view::Axes;
use crate::{Operands, ShapeError, View};

/// An axis that any other broadcasts with.
const SINGLE: (usize, isize) = (1, 0);

/// The shape that `numpy.matmul` gives.
pub fn shape(a: &[usize], b: &[usize]) -> Result<Vec<usize>, ShapeError> {
    let refuse = |why: &str| Err(mismatch(a, b, why));
    let ((a_batch, m, k), (b_batch, steps, n)) = match (a, b) {
        ([], _) | (_, []) => return refuse("an operand has no axes"),
        ([k], [steps]) => ((&[][..], None, k), (&[][..], steps, None)),
        ([k], [batch @ .., steps, n]) => ((&[][..], None, k), (batch, steps, Some(n))),
        ([batch @ .., m, k], [steps]) => ((batch, Some(m), k), (&[][..], steps, None)),
        ([own @ .., m, k], [batch @ .., steps, n]) => ((own, Some(m), k), (batch, steps, Some(n))),
    };
    if k != steps {
        return refuse(&format!("rows of {k} meet columns of {steps}"));
    }
    let mut shape = Vec::new();
    for back in (0..a_batch.len().max(b_batch.len())).rev() {
        match [a_batch, b_batch].map(|batch| batch.iter().nth_back(back).copied().unwrap_or(1)) {
            [1, len] | [len, 1] => shape.push(len),
            [len, other] if len == other => shape.push(len),
            _ => return refuse("their batches do not broadcast"),
        }
    }
    shape.extend(m.into_iter().chain(n));
    Ok(shape)
}

/// Makes the factors `[…, m, 1, k]` and `[…, 1, n, k]`, and names the last axis, which is reduced.
pub fn line_up(x: &mut Axes, y: &mut Axes) -> usize {
    if x.len() == 1 {
        x.insert(0, SINGLE);
    }
    if y.len() == 1 {
        y.push(SINGLE);
    }
    x.insert(x.len() - 1, SINGLE);
    let steps = y.len() - 2;
    y.swap(steps, steps + 1);
    y.insert(steps, SINGLE);
    x.len().max(y.len()) - 1
}

pub fn operands<'a>(
    a: &View<'a>,
    b: &View<'a>,
    addend: Option<Addend<'a>>,
) -> Result<Operands<'a>, ShapeError> {
    let (mut x, mut y) = (a.clone(), b.clone());
    let last = line_up(&mut x.axes, &mut y.axes);
    Ok(Operands { addend, ..Operands::new(&x, Some(&y), &[last])? })
}

/// A complex product is a real one, with twice the terms and twice the columns.
pub fn visit_complex<E: From<ShapeError>>(
    a: &View<'_>,
    is_conjugated: bool,
    b: &View<'_>,
    addend: Option<Addend<'_>>,
    visit: Visit<'_, E>,
) -> Result<(), E> {
    let mut b = b.clone();
    if b.axes.len() == 2 {
        b.axes.insert(1, SINGLE);
    }
    let real = Packed::copy(&b)?.as_real(is_conjugated)?;

    let &[.., (k, stride), (_, part)] = &a.axes[..] else { unreachable!("the shape was checked") };
    let copy = (k > 1 && stride != 2 * part).then(|| Packed::copy(a)).transpose()?;
    let mut rows = copy.as_ref().map_or_else(|| a.clone(), Packed::view);
    let (_, part) = rows.axes.pop().expect("it has the axis of the parts");
    *rows.axes.last_mut().expect("it has the axis of the terms") = (2 * k, part);
    visit(Part::Dots(operands(&rows, &real.view(), addend)?))
}
