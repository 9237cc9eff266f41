//! The offsets of an array's elements, in C order.

/// Some elements that follow each other in the innermost loop.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub offset: isize,
    pub stride: isize,
    pub len: usize,
}

/// It starts again after the last element.
#[derive(Debug)]
pub struct Odometer {
    /// The length, stride and index of each outer loop, from the innermost.
    outer: Vec<(usize, isize, usize)>,
    /// The whole of the current run.
    run: Run,
    done: usize,
}

impl Odometer {
    /// Joins every two axes that are one loop.
    pub fn new(offset: isize, axes: &[(usize, isize)]) -> Self {
        let mut loops: Vec<_> = axes.iter().rev().copied().filter(|&(len, _)| len != 1).collect();
        loops.dedup_by(|outer, inner| {
            let joins = outer.1 == inner.1 * inner.0 as isize;
            if joins {
                inner.0 *= outer.0;
            }
            joins
        });
        let (len, stride) = loops.first().copied().unwrap_or((1, 0));
        let outer = loops.iter().skip(1).map(|&(len, stride)| (len, stride, 0)).collect();
        Self { outer, run: Run { offset, stride, len }, done: 0 }
    }

    /// The rest of the current run.
    #[inline(always)]
    pub fn ahead(&self) -> Run {
        let Run { offset, stride, len } = self.run;
        Run { offset: offset + stride * self.done as isize, stride, len: len - self.done }
    }

    /// Passes up to `most` elements, all in the current run.
    #[inline(always)]
    pub fn next(&mut self, most: usize) -> Run {
        let ahead = self.ahead();
        if most < ahead.len {
            self.done += most;
            return Run { len: most, ..ahead };
        }
        self.done = 0;
        for (len, stride, index) in &mut self.outer {
            *index += 1;
            if index < len {
                self.run.offset += *stride;
                break;
            }
            self.run.offset -= *stride * (*len - 1) as isize;
            *index = 0;
        }
        ahead
    }

    /// Passes one element for each item, and has `fill` write the items of each run.
    #[inline(always)]
    pub fn fill<T>(&mut self, mut items: &mut [T], mut fill: impl FnMut(Run, &mut [T])) {
        while !items.is_empty() {
            let run = self.next(items.len());
            fill(run, items.split_off_mut(..run.len).expect("a run is no longer than was asked"));
        }
    }
}
