//! The arrays of one reduction, checked against each other.

use std::ops::Range;

use crate::addend::Addend;
use crate::plan::{Axis, Offsets, Plan};
use crate::span::Span;
use crate::view::Memory;
use crate::{Float, ShapeError, View};

/// One array or two, and the loops that reduce them.
#[derive(Debug)]
pub struct Operands<'a> {
    pub(crate) format: Float,
    pub(crate) plan: Plan,
    pub(crate) location: Location<'a>,
    pub(crate) addend: Option<Addend<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Location<'a> {
    Host(HostArrays<'a>),
    Gpu { number: usize, x: u64, y: u64 },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct HostArrays<'a> {
    pub x: Span<'a>,
    /// Without it, products are squares.
    pub y: Option<Span<'a>>,
}

impl<'a> Operands<'a> {
    /// Two arrays broadcast as in NumPy, and the axes count in the shape that results.
    pub fn new(x: &View<'a>, y: Option<&View<'a>>, reduced: &[usize]) -> Result<Self, ShapeError> {
        let second = y.unwrap_or(x);
        same_format(x.format, second.format)?;
        let plan = Plan::new(&x.axes, &second.axes, reduced)?;
        let location = match (x.memory, second.memory) {
            (Memory::Host(x), Memory::Host(second)) => {
                Location::Host(HostArrays { x, y: y.map(|_| second) })
            }
            (Memory::Gpu { number, address: x }, Memory::Gpu { number: other, address: y })
                if number == other =>
            {
                Location::Gpu { number, x, y }
            }
            _ => return Err(ShapeError("the operands are not in one processor's memory".into())),
        };
        Ok(Self { format: x.format, plan, location, addend: None })
    }

    /// The format of the terms.
    pub fn format(&self) -> Float {
        self.format
    }

    /// The number of the GPU that holds the arrays, if one does.
    pub fn gpu(&self) -> Option<usize> {
        match self.location {
            Location::Host(_) => None,
            Location::Gpu { number, .. } => Some(number),
        }
    }

    /// Refuses arrays on a GPU that a [`Feeder`](crate::Feeder) cannot hand out in place.
    pub fn require_feedable(&self) -> Result<(), ShapeError> {
        let run = self.plan.terms.inner;
        if self.gpu().is_some() && run.len > 1 && (run.step.x, run.step.y) != (1, 1) {
            return Err(ShapeError(
                "for a state on a GPU, the terms must lie side by side, in the same order in both \
                 operands; pass a contiguous copy"
                    .into(),
            ));
        }
        Ok(())
    }

    /// The arrays, which must not be on a GPU.
    pub(crate) fn host_arrays(&self) -> HostArrays<'a> {
        let Location::Host(arrays) = self.location else { unreachable!("the arrays are on a GPU") };
        arrays
    }

    /// The same loops, over the first array alone. It must not be on a GPU.
    pub(crate) fn first_alone(&self) -> Self {
        let location = Location::Host(HostArrays { y: None, ..self.host_arrays() });
        Self { plan: self.plan.clone(), location, addend: None, ..*self }
    }

    /// How many results there are.
    pub fn results(&self) -> usize {
        self.plan.results.len()
    }

    /// How many terms there are, in all results together.
    pub fn terms(&self) -> usize {
        self.results() * self.plan.terms.len()
    }

    /// How many results to feed together, so that a cache line which they share is read once.
    pub fn best_width(&self) -> usize {
        self.plan.best_width(self.plan.results.inner)
    }

    /// The most results that are neighbours.
    pub fn most_neighbours(&self) -> usize {
        self.plan.results.inner.len
    }

    /// About this many parts, each with the results that follow the last one's. They count from 0.
    pub(crate) fn split_results(&self, parts: usize) -> Vec<Self> {
        let parts = self.plan.results.split(parts, |axis| axis.step.result.unsigned_abs());
        let part = |(first, results): (Offsets, _)| {
            let start = Offsets { result: 0, ..self.plan.start + first };
            let addend = self.addend.map(|addend| addend.skip(first.result as usize));
            Self { plan: Plan { start, results, terms: self.plan.terms.clone() }, addend, ..*self }
        };
        parts.into_iter().map(part).collect()
    }

    /// About this many parts, each with some terms of every result.
    pub(crate) fn split_terms(&self, parts: usize) -> Vec<Self> {
        let part = |(index, (first, terms))| {
            let (start, results) = (self.plan.start + first, self.plan.results.clone());
            let addend = self.addend.filter(|_| index == 0);
            Self { plan: Plan { start, results, terms }, addend, ..*self }
        };
        self.plan.terms.split(parts, |axis| axis.pace()).into_iter().enumerate().map(part).collect()
    }

    /// Every result, at most `width` at a time.
    pub fn neighbours(&self, width: usize) -> impl Iterator<Item = Neighbours<'_>> {
        let results = &self.plan.results;
        results.pieces(self.plan.start, width).map(|(first, len)| Neighbours {
            operands: self,
            first,
            across: Axis { len, ..results.inner },
        })
    }
}

/// Some results that follow each other in one loop. Only this crate makes them, from a plan, so
/// their terms are elements of the operands.
#[derive(Clone, Copy, Debug)]
pub struct Neighbours<'a> {
    pub(crate) operands: &'a Operands<'a>,
    pub(crate) first: Offsets,
    pub(crate) across: Axis,
}

impl<'a> Neighbours<'a> {
    /// Whose results they are.
    pub fn operands(self) -> &'a Operands<'a> {
        self.operands
    }

    /// The index of each among all results, in C order.
    #[inline]
    pub fn indices(self) -> impl Iterator<Item = usize> {
        self.positions().map(|position| position.result as usize)
    }

    #[inline]
    pub(crate) fn positions(self) -> impl Iterator<Item = Offsets> {
        self.across.positions(self.first)
    }

    /// How many there are, which is at least one.
    #[expect(clippy::len_without_is_empty)]
    pub fn len(self) -> usize {
        self.across.len
    }

    /// Some of them.
    pub(crate) fn part(self, range: Range<usize>) -> Self {
        assert!(range.end <= self.across.len);
        let first = self.first + self.across.step * range.start;
        Self { first, across: Axis { len: range.len(), ..self.across }, ..self }
    }

    /// The same results, with only the terms of a part of their operands.
    pub(crate) fn within<'b>(self, part: &'b Operands<'b>) -> Neighbours<'b> {
        let (whole, own) = (self.operands.plan.start, part.plan.start);
        let moved = Offsets { x: own.x - whole.x, y: own.y - whole.y, result: 0 };
        Neighbours { operands: part, first: self.first + moved, across: self.across }
    }
}

pub(crate) fn same_format(x: Float, y: Float) -> Result<(), ShapeError> {
    match x == y {
        true => Ok(()),
        false => {
            Err(ShapeError(format!("the operands differ in format: {} and {}", x.id(), y.id())))
        }
    }
}
