//! The status of each request, which depends on no value.

use exacta_core::offload::wire::{Operation, Status};

use super::unroll::{Pass, judge};
use super::{MAX_COST, MAX_FETCHED, MEMORY, QUEUE, Request, TOTAL_WORDS, TOTALS};

/// All that decides a status, for the holder of the lease.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// How many lanes the device has.
    pub lanes: u32,
    /// The next sequence number.
    pub next: u32,
    /// The loaded program's pass.
    pub pass: Option<Pass>,
    /// The words in the input queue.
    pub queued: u32,
    /// The outputs since the load. No test comes near 2^32 of them.
    pub produced: u32,
}

fn require(condition: bool, otherwise: Status) -> Result<(), Status> {
    if condition { Ok(()) } else { Err(otherwise) }
}

impl Rules {
    /// The state under a new lease.
    pub fn new(lanes: u32) -> Self {
        Self { lanes, ..Self::default() }
    }

    /// The request's status. If that is OK, the request has taken effect.
    pub fn apply(&mut self, request: &Request) -> Status {
        self.after(request).map(|after| *self = after).err().unwrap_or(Status::OK)
    }

    fn after(&self, request: &Request) -> Result<Self, Status> {
        let operation = request.operation;
        if operation == Operation::OPEN {
            return Ok(Self::new(self.lanes));
        }
        let (is_load, is_fetch) = (operation == Operation::LOAD, operation == Operation::FETCH);
        require(!is_load || matches!(request.format, [2 | 5 | 6, 0]), Status::FORMAT)?;

        let ([first, count, third], words) = request.fields().ok_or(Status::MALFORMED)?;
        let words = words.len() as u32;
        let has_shape = match operation {
            Operation::WRITE => first < 2 && words == count,
            Operation::FETCH => first < 3 && words == 0 && count <= u32::from(MAX_FETCHED),
            Operation::LOAD => words == 3 * count,
            _ => count <= u32::from(MAX_FETCHED),
        };
        let sequence = request.ahead.map_or(u32::MAX, |by| self.next.wrapping_add_signed(by));
        let has_number = is_fetch || sequence != u32::MAX;
        require(has_shape && has_number && request.options == 0, Status::MALFORMED)?;
        let roundings = if request.format[0] == 2 { 4 } else { 1 };
        require(!is_load || first < roundings, Status::TARGET)?;
        require(sequence <= self.next, Status::GAP)?;
        require(is_fetch || sequence == self.next, Status::DUPLICATE)?;

        let mut after = Self { next: self.next + u32::from(!is_fetch), ..*self };
        match (operation, first) {
            (Operation::LOAD, _) => {
                let pass = judge(self.lanes, third, &request.code()).ok_or(Status::PROGRAM)?;
                (after.pass, after.queued, after.produced) = (Some(pass), 0, 0);
            }
            (Operation::RUN, passes) => {
                let affordable = self.pass.filter(|pass| passes <= MAX_COST / pass.cost);
                let pass = affordable.ok_or(Status::PROGRAM)?;
                let (queued, needed) = (self.queued + words, passes * pass.inputs);
                require((needed..=QUEUE).contains(&queued), Status::RANGE)?;
                after.queued = queued - needed;
                after.produced += passes * pass.outputs;
                after.require_outputs(third, count)?;
            }
            (_, 2) => self.require_outputs(third, count)?,
            (_, space) => {
                let size = self.lanes * if space == 0 { MEMORY } else { TOTALS * TOTAL_WORDS };
                require(u64::from(third) + u64::from(count) <= u64::from(size), Status::RANGE)?;
            }
        }
        Ok(after)
    }

    fn require_outputs(&self, position: u32, count: u32) -> Result<(), Status> {
        let held = self.produced.saturating_sub(QUEUE)..self.produced;
        require((0..count).all(|n| held.contains(&position.wrapping_add(n))), Status::RANGE)
    }
}
