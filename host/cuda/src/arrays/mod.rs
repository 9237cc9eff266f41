//! Many rounded results at once: along axes, running, by keys, and of matrix products.
//!
//! This module is for Exacta's engine, and may change in any release.

mod axes;
mod groups;
mod job;
mod matrix;
mod queue;
mod residues;
mod running;
mod scratch;

use exacta_array::Interrupts;
use exacta_array::gpu::{Elements, Form, GpuArray, GpuParts, GpuWork};

use self::axes::Reduction;
pub use self::job::{Format, Goal, Statistic};
use self::job::{Indices, Kind, Terms};
pub use self::queue::Stream;
use self::queue::{Queue, Room};
use self::scratch::Scratch;
pub(crate) use self::scratch::Shared;
use crate::memory::gpu_of;
use crate::{Error, Gpu, ViewMut};

/// Nothing can end a kernel early, and this many terms keep an H100 busy for some seconds. Only
/// arrays that repeat their elements have more.
const MOST_TERMS: usize = 1 << 42;

/// Where results go, in C order.
#[derive(Debug)]
pub enum Target<'a> {
    /// The call waits for them.
    Host(&'a mut [u8]),
    /// They are ordered on the stream. With `waits`, the call waits for them too.
    #[expect(missing_docs, reason = "the variant describes them")]
    Gpu { bytes: ViewMut<'a, u8>, waits: bool },
}

/// One call: its operands on the GPU, and the address of its results.
struct Call<'a> {
    queue: &'a Queue<'a>,
    work: &'a GpuParts<'a>,
    goal: Goal,
    array: u64,
    /// The operands that were copied from the host.
    copies: Vec<Room<'a>>,
}

impl Gpu {
    /// Writes every result of some work. Operands on the host are copied.
    pub fn write_results(
        &self,
        work: &GpuWork<'_>,
        goal: Goal,
        stream: Stream,
        target: Target<'_>,
        interrupts: Interrupts,
    ) -> Result<(), Error> {
        let (work, queue) = (work.parts(), &Queue::new(self, stream)?);
        let len = match &target {
            Target::Host(bytes) => bytes.len(),
            Target::Gpu { bytes, .. } => bytes.0.len,
        };
        exacta_core::same_length(len / goal.format.size(), work.results)?;
        if work.results == 0 {
            let has_keys =
                matches!(work.form, Form::Keyed { count: 0, .. }) && work.plan.terms.len() > 0;
            return if has_keys { Err(groups::unfit_key(0)) } else { Ok(()) };
        }
        let call = |array| Call { queue, work, goal, array, copies: Vec::new() };
        match target {
            Target::Gpu { bytes, waits } => {
                self.require_own(bytes.0.address, goal.format.size())?;
                call(bytes.0.address).run(interrupts)?;
                if waits { queue.wait() } else { Ok(()) }
            }
            Target::Host(bytes) if len <= Scratch::MAPPED_BYTES && is_plain(self, work, goal) => {
                call(queue.scratch.mapped()).reduce_into(bytes)
            }
            Target::Host(bytes) => {
                let room = queue.room(len)?;
                call(room.address).run(interrupts)?;
                room.read(bytes)
            }
        }
    }

    /// A kernel that faults breaks the context for every library that shares it.
    fn require_own(&self, address: u64, size: usize) -> Result<(), Error> {
        let is_ours = gpu_of(address) == Some(self.stream.context().ordinal());
        (is_ours && address.is_multiple_of(size as u64)).then_some(()).ok_or(Error::Misplaced)
    }
}

/// Whether the work is a reduction along axes that the tensor cores do not take.
fn is_plain(gpu: &Gpu, work: &GpuParts<'_>, goal: Goal) -> bool {
    matches!(work.form, Form::Axes) && !matrix::suits(gpu, work, goal)
}

impl<'a> Call<'a> {
    fn run(mut self, interrupts: Interrupts) -> Result<(), Error> {
        let (work, terms) = (self.work, self.terms()?);
        match &work.form {
            Form::Axes if is_plain(self.queue.gpu, work, self.goal) => {
                let reduction = Reduction::first_tier(&self, terms, &work.plan)?;
                reduction.later_tiers(&self, &work.plan)
            }
            Form::Axes => matrix::multiply(&self, terms, interrupts),
            Form::Running => running::scan(&self, terms),
            Form::Keyed { keys, count } => {
                let keys = self.indices(keys)?;
                groups::scatter(&self, terms, keys, *count, interrupts)
            }
            Form::Sparse { offsets, columns } => {
                let indices = [self.indices(offsets)?, self.indices(columns)?];
                axes::sparse(&self, terms, indices)
            }
        }
    }

    /// Has the kernels write straight to the host, which sees for itself whether any doubt is left.
    #[expect(unsafe_code)]
    fn reduce_into(mut self, bytes: &mut [u8]) -> Result<(), Error> {
        let terms = self.terms()?;
        let fetch = |bytes: &mut [u8]| {
            // SAFETY: the first tier writes every result, and the wait is for its end.
            self.queue.wait().map(|()| unsafe { self.queue.scratch.copy_mapped(bytes) })
        };
        let reduction = Reduction::first_tier(&self, terms, &self.work.plan)?;
        fetch(bytes)?;
        if bytes.chunks(self.goal.format.size()).any(|it| it.iter().all(|&byte| byte == u8::MAX)) {
            reduction.later_tiers(&self, &self.work.plan)?;
            fetch(bytes)?;
        }
        Ok(())
    }

    /// The operands, with no loops over them yet.
    fn terms(&mut self) -> Result<Terms, Error> {
        let work = self.work;
        let count = work.plan.results.len().saturating_mul(work.plan.terms.len());
        let is_dense = !matches!(work.form, Form::Sparse { .. });
        if count > MOST_TERMS && is_dense && !matrix::suits(self.queue.gpu, work, self.goal) {
            return Err(Error::TooLarge(format!("a GPU takes 2^42 terms at once, not {count}")));
        }
        let terms = Terms {
            format: Format::of(work.x.format())?,
            x: self.address(&work.x)?,
            y: work.y.as_ref().map_or(Ok(0), |y| self.address(y))?,
            kind: Kind::of(self.goal.statistic, work.y.is_some()),
            skips_nan: work.skips_nan.into(),
            is_negated: work.is_negated.into(),
            ..Terms::default()
        };
        match &work.addend {
            Some((addend, factor)) => terms.plus(self.address(addend)?, addend.axes(), *factor),
            None => Ok(terms),
        }
    }

    fn indices(&mut self, vector: &GpuArray<'_>) -> Result<Indices, Error> {
        Ok(Indices::new(self.address(vector)?, vector))
    }

    /// That of the element at index 0. An array with no elements is never read, and may be anywhere.
    fn address(&mut self, array: &GpuArray<'_>) -> Result<u64, Error> {
        match array.elements() {
            _ if array.axes().iter().any(|&(len, _)| len == 0) => Ok(self.array),
            Elements::Resident { address, .. } => {
                self.queue.gpu.require_own(address, array.format().size()).map(|()| address)
            }
            Elements::Host { bytes, origin } => {
                let copy = self.queue.upload(bytes)?;
                let address = copy.address + origin as u64;
                self.copies.push(copy);
                Ok(address)
            }
        }
    }

    fn first_results(&self) -> job::Results {
        self.queue.results(self.array, self.goal)
    }
}

impl From<exacta_array::Interrupted> for Error {
    fn from(_: exacta_array::Interrupted) -> Self {
        Self::Interrupted
    }
}
