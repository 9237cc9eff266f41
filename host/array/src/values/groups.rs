//! Which result each term of a reduction belongs to.

use std::cmp::Reverse;
use std::iter;
use std::ops::Range;

use exacta_core::FormatId;
use exacta_core::certified::{prefetch, vectorized};
use exacta_core::exact::Kernel;

use super::odometer::Odometer;
use super::{BLOCK, Reader, Terms, Values};
use crate::gpu::GpuWork;
use crate::products::tuple;
use crate::view::{check_axes, too_many_elements};
use crate::{Interrupted, Interrupts, ShapeError, with_terms};

/// The most results of one grouping by keys.
const MOST_RESULTS: usize = u32::MAX as usize;

/// How terms are dealt to results. The results are in C order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Groups<'a> {
    /// These axes are reduced, and the others remain.
    Axes(&'a [usize]),
    /// The groups take the place of one axis, and each of its indices has a key.
    Keys {
        /// One axis of integers from 0 to `count` − 1, in any order. A gap leaves its terms out.
        keys: Values<'a>,
        /// The number of groups.
        count: usize,
        /// The axis that the keys go along.
        axis: usize,
    },
    /// As `Keys`, where group `i` has the indices from `offsets[i]` up to `offsets[i + 1]`.
    Segments {
        /// They rise from 0 to the length of the axis, as the rows of a CSR matrix do.
        offsets: &'a [usize],
        /// The axis that is cut.
        axis: usize,
    },
}

/// The key of each of `len` indices.
pub fn keys_of_segments(offsets: &[usize], len: usize) -> Result<Vec<u32>, ShapeError> {
    if offsets.first() != Some(&0) || offsets.last() != Some(&len) || !offsets.is_sorted() {
        return Err(ShapeError(format!(
            "the offsets must rise from 0 to {len}, the axis's length"
        )));
    }
    let mut keys = Vec::new();
    keys.try_reserve_exact(len).map_err(|_| too_many_elements())?;
    for (key, ends) in (0..=u32::MAX).zip(offsets.windows(2)) {
        keys.extend(iter::repeat_n(key, ends[1] - ends[0]));
    }
    Ok(keys)
}

/// Refuses keys that do not suit `lines` of `len` terms, or too many groups.
pub(crate) fn check_keys(
    format: FormatId,
    shape: &[usize],
    len: usize,
    lines: usize,
    count: usize,
) -> Result<(), ShapeError> {
    let are_integers = matches!(format, FormatId::Fixed(_));
    if !are_integers || shape != [len] {
        let found =
            if are_integers { format!("the shape {}", tuple(shape)) } else { format.to_string() };
        return Err(ShapeError(format!("the keys must be {len} integers, and have {found}")));
    }
    if lines.saturating_mul(count).max(count) > MOST_RESULTS {
        return Err(ShapeError(format!("there are more than {MOST_RESULTS} groups, the limit")));
    }
    Ok(())
}

/// The results that some terms belong to.
#[derive(Clone, Copy, Debug)]
pub enum Slots<'a> {
    /// They all belong to this one.
    One(u32),
    /// There is one for each term.
    Each(&'a [u32]),
}

/// The arrays of a reduction, and any keys, all of one shape.
#[derive(Clone, Debug)]
pub struct Grouping<'a> {
    arrays: Vec<Values<'a>>,
    keys: Option<Values<'a>>,
    shape: Vec<usize>,
    roles: Vec<Role>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Kept,
    Reduced,
    /// It becomes this many groups.
    Keyed(usize),
}

/// Takes the terms of each array, and their results.
type Visit<'a, E> = &'a mut dyn FnMut(&[Terms<'_>], Slots<'_>) -> Result<(), E>;

impl<'a> Grouping<'a> {
    /// Reduces some axes of arrays that broadcast as in NumPy.
    pub fn along(arrays: &[Values<'a>], axes: &[usize]) -> Result<Self, ShapeError> {
        let shapes: Vec<_> = arrays.iter().map(Values::shape).collect();
        let ndim = shapes.iter().map(Vec::len).max().unwrap_or(0);
        check_axes(axes, ndim)?;
        let len = |back| shapes.iter().filter_map(|it| it.iter().nth_back(back)).find(|&&n| n != 1);
        let shape: Vec<_> = (0..ndim).rev().map(|back| len(back).copied().unwrap_or(1)).collect();
        let count = shape.iter().try_fold(1usize, |count, &len| count.checked_mul(len.max(1)));
        count.filter(|&count| count <= isize::MAX as usize).ok_or_else(too_many_elements)?;
        let Some(arrays) = arrays.iter().map(|array| array.broadcast(&shape)).collect() else {
            let shapes: Vec<_> = shapes.iter().map(|shape| tuple(shape)).collect();
            return Err(ShapeError(format!(
                "the shapes {} do not broadcast",
                shapes.join(" and ")
            )));
        };
        let role = |axis| if axes.contains(&axis) { Role::Reduced } else { Role::Kept };
        Ok(Self { arrays, keys: None, roles: (0..ndim).map(role).collect(), shape })
    }

    /// Puts `count` groups in the place of one axis.
    pub fn by_keys(
        arrays: &[Values<'a>],
        keys: &Values<'a>,
        count: usize,
        axis: usize,
    ) -> Result<Self, ShapeError> {
        let mut grouping = Self::along(arrays, &[axis])?;
        check_keys(keys.format(), &keys.shape(), grouping.shape[axis], grouping.results(), count)?;
        grouping.roles[axis] = Role::Keyed(count);
        grouping.keys = Some(keys.reshaped(|keys| {
            let stride = |at| if at == axis { keys.axes[0].1 } else { 0 };
            keys.axes = grouping.shape.iter().enumerate().map(|(at, &n)| (n, stride(at))).collect();
        }));
        Ok(grouping)
    }

    /// The same reduction for a GPU to copy, if it is of floats in one format, with no mask.
    pub fn for_gpu(&self) -> Result<Option<GpuWork<'a>>, ShapeError> {
        let (format, skips_nan) = (self.arrays[0].format(), self.arrays[0].skips_nan);
        let is_alike = |it: &Values<'_>| (it.format(), it.skips_nan) == (format, skips_nan);
        if !format.is_ieee() || !self.arrays.iter().all(is_alike) || self.terms() == 0 {
            return Ok(None);
        }
        let arrays: Result<Option<Vec<_>>, _> = self.arrays.iter().map(Values::for_gpu).collect();
        let Some(arrays) = arrays? else { return Ok(None) };
        let axes: Vec<_> =
            (0..self.shape.len()).filter(|&axis| self.roles[axis] != Role::Kept).collect();
        let work = match &self.keys {
            None => GpuWork::along(arrays, &axes)?,
            Some(keys) => {
                let (axis, count) = (axes[0], self.results_along(axes[0]));
                let keys = keys.reshaped(|keys| keys.axes = vec![keys.axes[axis]]);
                let Some(keys) = keys.for_gpu()? else { return Ok(None) };
                GpuWork::by_keys(arrays, keys, count, axis)?
            }
        };
        Ok(Some(work.skipping_nan(skips_nan)))
    }

    /// The arrays, broadcast to one shape.
    pub fn arrays(&self) -> &[Values<'a>] {
        &self.arrays
    }

    /// The shape of the arrays.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// How many results there are.
    pub fn results(&self) -> usize {
        (0..self.shape.len()).map(|axis| self.results_along(axis)).product()
    }

    /// How many elements there are, gaps included.
    pub fn terms(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether [`walk`](Self::walk) gives the terms of one result at a time.
    pub fn has_long_runs(&self) -> bool {
        let run = self.slots().ahead();
        self.keys.is_none() && run.stride == 0 && run.len >= BLOCK
    }

    /// Parts with about `most` results or fewer, each with those that follow the last one's. The
    /// groups of an axis stay together.
    pub fn split_results(self, most: usize) -> Vec<Self> {
        let outermost = (0..self.shape.len()).find(|&axis| self.results_along(axis) > 1);
        match outermost {
            Some(axis) if self.results() > most && self.roles[axis] == Role::Kept => {
                let step = (most / (self.results() / self.shape[axis])).max(1);
                self.cut(axis, step).flat_map(|part| part.split_results(most)).collect()
            }
            _ => vec![self],
        }
    }

    /// Up to this many parts, each with some terms of every result.
    pub fn split_terms(&self, parts: usize) -> Vec<Self> {
        let reduced = (0..self.shape.len()).filter(|&axis| self.roles[axis] != Role::Kept);
        match reduced.max_by_key(|&axis| self.shape[axis]) {
            Some(axis) => self.cut(axis, self.shape[axis].div_ceil(parts).max(1)).collect(),
            None => vec![self.clone()],
        }
    }

    /// Visits every term that no array leaves out, in the order of the memory.
    pub fn walk<E: From<Interrupted> + From<ShapeError>>(
        &self,
        interrupts: &mut Interrupts,
        visit: Visit<'_, E>,
    ) -> Result<(), E> {
        assert!(self.results() <= MOST_RESULTS);
        let (order, has_long_runs, mut odometer) =
            (self.order(), self.has_long_runs(), self.slots());
        let arrays = self.arrays.iter().chain(&self.keys);
        let mut readers: Vec<_> = arrays.map(|it| Reader::new(&it.permuted(&order))).collect();
        let room = BLOCK.min(self.terms());
        let (mut copies, mut present) = (vec![vec![0; room]; readers.len()], vec![0; room]);
        let (mut all_slots, mut slots) = (vec![0; room], vec![0; room]);
        let mut left = self.terms();
        while left > 0 {
            let run = has_long_runs.then(|| odometer.next(BLOCK));
            let len = run.map_or(left.min(BLOCK), |run| run.len);
            let (mut terms, mut has_gaps) = ([Terms::Floats(&[]); 3], false);
            for (terms, block) in terms.iter_mut().zip(readers.iter_mut().map(|it| it.read(len))) {
                *terms = block.terms;
                match block.present {
                    Some(own) if has_gaps => present.iter_mut().zip(own).for_each(|(a, b)| *a &= b),
                    Some(own) => present[..len].copy_from_slice(own),
                    None => continue,
                }
                has_gaps = true;
            }
            if has_gaps {
                for (terms, copy) in terms.iter_mut().zip(&mut copies) {
                    *terms = terms.with_words(keep(terms.words(), &present, copy));
                }
            }
            let slots = match run {
                Some(run) => Slots::One(run.offset as u32),
                None => {
                    odometer.fill(&mut all_slots[..len], |run, slots| {
                        let mut next = run.offset as u32;
                        for slot in slots {
                            (*slot, next) = (next, next.wrapping_add(run.stride as u32));
                        }
                    });
                    let all = &mut all_slots[..len];
                    let slots = if has_gaps { keep(all, &present, &mut slots) } else { all };
                    self.add_keys(terms[self.arrays.len()], slots)?;
                    Slots::Each(slots)
                }
            };
            visit(&terms[..self.arrays.len()], slots)?;
            interrupts.after(len)?;
            left -= len;
        }
        Ok(())
    }

    /// Moves each slot to the group that its key names, if there are keys.
    #[rustfmt::skip]
    fn add_keys(&self, keys: Terms<'_>, slots: &mut [u32]) -> Result<(), ShapeError> {
        let keyed = self.roles.iter().position(|role| matches!(role, Role::Keyed(_)));
        let Some(axis) = keyed else { return Ok(()) };
        let (count, stride) = (self.results_along(axis) as u64, self.result_stride(axis) as u32);
        // A negative key is a very large word.
        let all_fit = vectorized(Kernel::detect(), #[inline(always)] || {
            slots.iter_mut().zip(keys.words()).fold(true, |all_fit, (slot, &key)| {
                *slot = slot.wrapping_add((key as u32).wrapping_mul(stride));
                all_fit & (key < count)
            })
        });
        if all_fit {
            return Ok(());
        }
        let at = keys.words().iter().position(|&key| key >= count).expect("one does not fit");
        let key = with_terms!(keys, keys => keys[at].to_string());
        Err(ShapeError(format!("a key is {key}, but keys count from 0 and must be below {count}")))
    }

    /// The axes, with the one that takes the shortest steps in memory last.
    fn order(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.shape.len()).collect();
        order.sort_by_key(|&axis| Reverse(self.arrays.iter().map(|it| it.pace(axis)).max()));
        order
    }

    /// The result of each element in that order, but for its key.
    fn slots(&self) -> Odometer {
        let stride =
            |axis| if self.roles[axis] == Role::Kept { self.result_stride(axis) } else { 0 };
        let axes = self.order().into_iter().map(|axis| (self.shape[axis], stride(axis) as isize));
        Odometer::new(0, &axes.collect::<Vec<_>>())
    }

    fn results_along(&self, axis: usize) -> usize {
        match self.roles[axis] {
            Role::Kept => self.shape[axis],
            Role::Reduced => 1,
            Role::Keyed(count) => count,
        }
    }

    fn result_stride(&self, axis: usize) -> usize {
        (axis + 1..self.shape.len()).map(|inner| self.results_along(inner)).product()
    }

    fn cut(&self, axis: usize, step: usize) -> impl Iterator<Item = Self> {
        let len = self.shape[axis];
        (0..len).step_by(step).map(move |first| self.narrowed(axis, first..len.min(first + step)))
    }

    fn narrowed(&self, axis: usize, range: Range<usize>) -> Self {
        let mut part = self.clone();
        part.shape[axis] = range.len();
        for array in part.arrays.iter_mut().chain(&mut part.keys) {
            *array = array.narrowed(axis, range.clone());
        }
        part
    }
}

/// Copies the items that are present. A branch on each would often be mispredicted.
fn keep<'a, T: Copy>(items: &[T], present: &[u8], copy: &'a mut [T]) -> &'a mut [T] {
    const LINE: usize = 8;
    let (mut kept, (lines, rest)) = (0, items.as_chunks::<LINE>());
    for (line, present) in lines.iter().zip(present.as_chunks::<LINE>().0) {
        // The next block comes from memory while this one is copied.
        prefetch(line.as_ptr().wrapping_add(BLOCK));
        let (room, mut filled) = (&mut copy[kept..kept + LINE], 0);
        for (&item, &present) in line.iter().zip(present) {
            room[filled] = item;
            filled += usize::from(present & 1);
        }
        kept += filled;
    }
    for (&item, &present) in rest.iter().zip(&present[lines.len() * LINE..]) {
        copy[kept] = item;
        kept += usize::from(present);
    }
    &mut copy[..kept]
}
