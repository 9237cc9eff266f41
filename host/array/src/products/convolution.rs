//! A convolution, as dot products of a sliding window with the reversed taps.

use std::ops::Range;

use super::packed::Packed;
use super::{Part, Visit, tuple};
use crate::addend::Addend;
use crate::{Operands, ShapeError, View};

/// Which results of a convolution to give. These are the modes of `numpy.convolve`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    /// Wherever the vectors overlap at all.
    Full,
    /// The middle ones, as many as the longer vector has elements.
    Same,
    /// Only where the shorter lies wholly within the longer.
    Valid,
}

impl Overlap {
    /// The results among those of the full convolution.
    fn range(self, longer: usize, shorter: usize) -> Range<usize> {
        match self {
            Self::Full => 0..longer.saturating_add(shorter - 1),
            Self::Same => (shorter - 1) / 2..longer.saturating_add((shorter - 1) / 2),
            Self::Valid => shorter - 1..longer,
        }
    }
}

pub fn shape(a: &[usize], v: &[usize], overlap: Overlap) -> Result<Vec<usize>, ShapeError> {
    match (a, v) {
        (&[n], &[m]) if n.min(m) > 0 => Ok(vec![overlap.range(n.max(m), n.min(m)).len()]),
        _ => Err(ShapeError(format!(
            "a convolution takes two vectors that are not empty, and the shapes are {} and {}",
            tuple(a),
            tuple(v)
        ))),
    }
}

/// The taps are no longer than the signal. Each result at the two ends is a part of its own, since
/// padding the signal with zeros would turn an infinite tap into a NaN.
pub fn visit<E: From<ShapeError>>(
    signal: &View<'_>,
    taps: &View<'_>,
    overlap: Overlap,
    addend: Option<Addend<'_>>,
    visit: Visit<'_, E>,
) -> Result<(), E> {
    let (n, m, parts) = (signal.axes[0].0, taps.axes[0].0, signal.axes.len());
    let mut reversed = taps.moved((m as isize - 1) * taps.axes[0].1);
    reversed.axes[0].1 = -taps.axes[0].1;
    reversed.axes.insert(1, (1, 0));
    let reversed = Packed::copy(&reversed)?;
    let reversed = if parts == 2 { reversed.as_real(false)? } else { reversed };

    let is_packed = signal.axes.iter().map(|axis| axis.1).eq([2, 1].into_iter().skip(2 - parts));
    let copy = (!is_packed).then(|| Packed::copy(signal)).transpose()?;
    let (signal, reversed) =
        (copy.as_ref().map_or_else(|| signal.clone(), Packed::view), reversed.view());

    let (wanted, step) = (overlap.range(n, m), parts as isize);
    let mut next = wanted.start;
    while next < wanted.end {
        let results = if (m - 1..n).contains(&next) { n.min(wanted.end) - next } else { 1 };
        let samples = (next + 1).saturating_sub(m)..n.min(next + 1);
        let (mut x, mut y) = (
            signal.moved(samples.start as isize * step),
            reversed.moved((m - 1 + samples.start - next) as isize * step * step),
        );
        x.axes = vec![(results, step), (1, 0), (samples.len() * parts, 1)];
        y.axes = vec![(parts, 1), (samples.len() * parts, step)];
        let addend = addend.map(|addend| addend.skip((next - wanted.start) * parts));
        visit(Part::Dots(Operands { addend, ..Operands::new(&x, Some(&y), &[2])? }))?;
        next += results;
    }
    Ok(())
}
