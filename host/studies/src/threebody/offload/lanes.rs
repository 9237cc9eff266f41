//! Whole steps on a device's lanes, one system a lane.
//!
//! The steps go in jobs that end by saving the exact totals, so a reset costs at most one job.

use exacta_core::Dot;
use exacta_core::offload::program::{LaneFormat, Step, Total};
use exacta_engine::Result;
use exacta_offload::device;

use super::Ensemble;
use super::program::{CONSTANTS, COORDINATES, StepProgram};
use super::remote::{Remote, Usage};
use crate::threebody::map::Orbit;
use crate::threebody::number::Scalar;

/// The steps of the first job. On the FPGA they take 40 ms, and a checkpoint a tenth of that.
const FIRST_JOB: usize = 128;
/// The steps of the longest job, which bound the samples that are held and the work that is lost.
const LONGEST_JOB: usize = 1024;

/// Returns how many states were compared with the CPU's, and what the link carried.
pub fn run<F: Scalar + LaneFormat>(
    ensemble: &Ensemble<F>,
    program: &StepProgram<F>,
    remote: &mut Remote,
) -> Result<(usize, Usage)> {
    let mut length = JobLength::new(program.steps);
    for starts in ensemble.starts.chunks(program.systems) {
        let mut turn = Turn::new(ensemble, program, starts);
        while turn.steps < ensemble.steps {
            ensemble.announce(ensemble.place, turn.steps + 1);
            let passes = length.passes.min((ensemble.steps - turn.steps) / program.steps);
            let before = remote.recoveries();
            let outcome = turn.job(passes, remote);
            let resets = remote.recoveries() - before;
            match outcome {
                Ok(samples) => turn.compare(&samples)?,
                // Resets may never let so long a job end, and yet spare a shorter one.
                Err(device::Error::Stalled(_)) if resets > 0 && passes > 1 => {}
                Err(error) => return Err(error.into()),
            }
            length.follow(passes, resets);
        }
    }
    Ok((ensemble.steps / program.steps * ensemble.starts.len(), remote.take_usage()))
}

/// Three short jobs tell what the first job, each later one and each further pass take.
pub fn estimate<F: Scalar + LaneFormat>(
    ensemble: &Ensemble<F>,
    program: &StepProgram<F>,
    remote: &mut Remote,
) -> Result<Usage> {
    let (passes, more) = (ensemble.steps / program.steps, 8usize.div_ceil(program.steps));
    let mut turn = Turn::new(ensemble, program, &ensemble.starts[..program.systems]);
    let mut job = |passes| turn.job(passes, remote).map(|_| remote.take_usage());
    let [first, short, long] = [job(1)?, job(1)?, job(1 + more)?];

    let turns = ensemble.starts.len().div_ceil(program.systems);
    let (mut length, mut jobs) = (JobLength::new(program.steps), 0);
    for _ in 0..turns {
        let mut left = passes;
        while left > 0 {
            (jobs, left) = (jobs + 1, left.saturating_sub(length.passes));
            length.follow(length.passes, 0);
        }
    }
    let further = (turns * passes - jobs) as f64 / more as f64;
    let later = (jobs - turns) as f64;
    Ok(Usage::weighted(&[(turns as f64, first), (later - further, short), (further, long)]))
}

/// The passes of the next job. They double after a job without a reset, and halve for each reset.
struct JobLength {
    passes: usize,
    most: usize,
}

impl JobLength {
    fn new(steps_in_pass: usize) -> Self {
        let [passes, most] = [FIRST_JOB, LONGEST_JOB].map(|steps| steps.div_ceil(steps_in_pass));
        Self { passes, most }
    }

    fn follow(&mut self, passes: usize, resets: u64) {
        self.passes = match resets {
            0 => (2 * self.passes).min(self.most),
            _ => (passes >> resets.min(16)).max(1),
        };
    }
}

/// The systems that have the lanes, from their first step to their last.
struct Turn<'a, F: Scalar> {
    ensemble: &'a Ensemble<'a, F>,
    program: &'a StepProgram<F>,
    /// The device's totals after its latest job: each coordinate of every lane in turn.
    checkpoint: Vec<Total<F>>,
    /// Whether a job has left the program and the checkpoint on the device.
    resident: bool,
    /// The same systems on the CPU, and the steps that they have taken.
    on_cpu: Vec<Orbit<Dot<F>>>,
    steps: usize,
}

impl<'a, F: Scalar + LaneFormat> Turn<'a, F> {
    fn new(
        ensemble: &'a Ensemble<F>,
        program: &'a StepProgram<F>,
        starts: &[Orbit<Dot<F>>],
    ) -> Self {
        let mut checkpoint = vec![Total::EMPTY; 12 * program.lanes];
        for (lane, orbit) in starts.iter().enumerate() {
            let places = checkpoint[lane..].iter_mut().step_by(program.lanes);
            places.zip(totals(orbit)).for_each(|(place, total)| *place = total);
        }
        Self { ensemble, program, checkpoint, resident: false, on_cpu: starts.to_vec(), steps: 0 }
    }

    /// Moves the checkpoint on by so many passes, and returns their outputs.
    fn job(&mut self, passes: usize, remote: &mut Remote) -> Result<Vec<F>, device::Error> {
        let StepProgram { program, constants, systems, lanes, .. } = self.program;
        let of_lane = |lane| column(&self.checkpoint, lane, *lanes).map(|total| total.finish());
        let coordinates: Vec<_> = (0..*systems).flat_map(of_lane).collect();
        let mut samples = vec![F::NAN; passes * program.outputs()];
        let mut saved = self.checkpoint.clone();
        let mut steps = [
            Step::Write { address: CONSTANTS, width: constants.len() / systems, rows: constants },
            Step::Write { address: COORDINATES, width: 12, rows: &coordinates },
            Step::Restore(&self.checkpoint),
            Step::Load(program),
            Step::Run { passes, input: &[], output: &mut samples },
            Step::Save(&mut saved),
        ];
        let held = if std::mem::take(&mut self.resident) { 4 } else { 0 };
        remote.batch(|device| device.execute(&mut steps, held))?;
        (self.checkpoint, self.resident) = (saved, true);
        Ok(samples)
    }

    /// Takes the latest job's steps on the CPU. Its samples and its exact totals must be the same.
    fn compare(&mut self, samples: &[F]) -> Result<()> {
        let &StepProgram { steps, systems, lanes, .. } = self.program;
        for sample in samples.chunks(12 * systems) {
            self.steps += steps;
            for (lane, orbit) in self.on_cpu.iter_mut().enumerate() {
                self.ensemble.map.advance(orbit, steps);
                if !column(sample, lane, systems).map(F::to_raw).eq(orbit.values().map(F::to_raw)) {
                    return Err(self.ensemble.differs_at(self.steps));
                }
            }
        }
        let agrees = |(lane, orbit)| column(&self.checkpoint, lane, lanes).eq(totals(orbit));
        if !self.on_cpu.iter().enumerate().all(agrees) {
            return Err(self.ensemble.differs_at(self.steps));
        }
        Ok(())
    }
}

/// One lane's items, where so many lanes take turns.
fn column<T: Copy>(items: &[T], lane: usize, lanes: usize) -> impl Iterator<Item = T> {
    items[lane..].iter().step_by(lanes).copied()
}

fn totals<F: Scalar + LaneFormat>(orbit: &Orbit<Dot<F>>) -> [Total<F>; 12] {
    orbit.totals().each_ref().map(|dot| {
        let mut total = Total::EMPTY;
        total.add(dot);
        total
    })
}
