//! An NVIDIA GPU.

use std::collections::BTreeMap;
use std::mem;
use std::sync::{Arc, Mutex, PoisonError};

use exacta_array::{Float, PackedTerms, ResidentTerms};
use exacta_core::format::{bf16, f16};
use exacta_core::{Kind, State};
use exacta_cuda::{Gpu, Term, View};

use super::{Placement, TotalId};
use crate::{Error, Result};

/// A launch costs as much as copying many terms, so a total collects this many for each.
const TERMS_A_LAUNCH: usize = 1 << 18;
/// The most terms that all totals together hold back.
const MOST_HELD: usize = 1 << 22;

/// Loading the kernels is slow, so a GPU stays open for the life of the process.
pub fn open_gpu(number: usize) -> Result<Arc<Gpu>, exacta_cuda::Error> {
    static OPEN: Mutex<BTreeMap<usize, Arc<Gpu>>> = Mutex::new(BTreeMap::new());
    let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(gpu) = open.get(&number) {
        return Ok(gpu.clone());
    }
    let gpu = Arc::new(Gpu::open(number)?);
    Ok(open.entry(number).or_insert(gpu).clone())
}

pub fn open(number: usize, format: Float) -> Result<Box<dyn Placement>> {
    fn typed<F: Term>(number: usize) -> Result<Box<dyn Placement>> {
        Ok(Box::new(Cuda::<F> { gpu: open_gpu(number)?, totals: Vec::new(), held: 0 }))
    }
    match format {
        Float::F64 => typed::<f64>(number),
        Float::F32 => typed::<f32>(number),
        Float::F16 => typed::<f16>(number),
        Float::BF16 => typed::<bf16>(number),
        Float::Posit32 | Float::BPosit32 => Err(Error::placement(format!(
            "a GPU takes f64, f32, f16 and bf16, not {}; cpu and model take every format",
            format.id()
        ))),
    }
}

struct Cuda<F> {
    gpu: Arc<Gpu>,
    totals: Vec<PendingTotal<F>>,
    held: usize,
}

/// A state, and the terms that have not been sent to join it yet.
struct PendingTotal<F> {
    state: State,
    x: Vec<F>,
    y: Vec<F>,
}

impl<F: Term> Cuda<F> {
    fn flush(&mut self, total: TotalId) -> Result<()> {
        let PendingTotal { state, x, y } = &mut self.totals[total];
        let (x, y) = (mem::take(x), mem::take(y));
        self.held -= x.len();
        if x.is_empty() {
            return Ok(());
        }
        let (x, y) =
            (self.gpu.upload(&x)?, (!y.is_empty()).then(|| self.gpu.upload(&y)).transpose()?);
        launch(&self.gpu, state, x.view(), y.as_ref().unwrap_or(&x).view())
    }
}

fn launch<F: Term>(gpu: &Gpu, state: &mut State, x: View<'_, F>, y: View<'_, F>) -> Result<()> {
    let part = match state.kind() == Kind::Sum {
        true => State::from(&gpu.sum(x)?),
        false => State::from(&gpu.dot(x, y)?),
    };
    Ok(state.merge(&part)?)
}

impl<F: Term> Placement for Cuda<F> {
    fn open(&mut self, kind: Kind) -> Result<TotalId> {
        self.totals.push(PendingTotal {
            state: State::new(F::ID, kind),
            x: Vec::new(),
            y: Vec::new(),
        });
        Ok(self.totals.len() - 1)
    }

    fn add(&mut self, total: TotalId, terms: PackedTerms<'_>) -> Result<()> {
        let (pending, (x, y)) = (&mut self.totals[total], terms.typed::<F>());
        self.held += x.len();
        pending.x.extend(x);
        if pending.state.kind() == Kind::Dot {
            pending.y.extend(y);
        }
        if pending.x.len() >= TERMS_A_LAUNCH || self.held > MOST_HELD {
            self.flush(total)?;
        }
        Ok(())
    }

    #[expect(unsafe_code)]
    fn add_resident(&mut self, total: TotalId, terms: ResidentTerms<'_>) -> Result<()> {
        // SAFETY: resident terms are neighbouring elements of borrowed views, and this placement
        // was opened for the format of those views.
        let [x, y] = terms.addresses().map(|at| unsafe { View::<F>::from_raw(at, terms.count()) });
        launch(&self.gpu, &mut self.totals[total].state, x, y)
    }

    fn take(&mut self, total: TotalId) -> Result<State> {
        self.flush(total)?;
        let state = &mut self.totals[total].state;
        Ok(mem::replace(state, State::new(F::ID, state.kind())))
    }
}

impl From<exacta_cuda::Error> for Error {
    fn from(error: exacta_cuda::Error) -> Self {
        use exacta_cuda::Error::{Interrupted, Refused, TooLarge};
        match error {
            Refused(why) | TooLarge(why) => Self::input(why),
            Interrupted => exacta_array::Interrupted.into(),
            other => Self::placement(other.to_string()),
        }
    }
}
