//! The core's client of a device's lanes. It sends straight from flash, and keeps no copy.

use core::time::Duration;

use exacta_board::Board;
use exacta_core::offload::ClientError;
use exacta_core::offload::program::{Runner, Step};
use exacta_core::offload::wire::{Lanes, MAX_FRAME_LEN};

use crate::{ethernet, instructions};

pub struct Offload {
    pub runner: Runner<fn() -> u64>,
    pub lanes: Lanes,
}

impl Offload {
    /// `None` unless the first device that answers has lanes.
    pub fn find(board: &mut Board) -> Option<Self> {
        let (config, peer) = ethernet::find(board)?;
        let lanes = peer.description.lanes?;
        Some(Self { runner: Runner::new(config, &peer, exacta_board::random), lanes })
    }

    /// Does a job, and returns the instructions that it took outside of waiting for frames.
    pub fn execute(
        &mut self,
        board: &mut Board,
        steps: &mut [Step<f32>],
        held: usize,
    ) -> Result<u64, ClientError> {
        let mut buffer = [0; MAX_FRAME_LEN];
        let (start, mut idle) = (board.clock.now(), Duration::ZERO);
        let mut job = self.runner.start(steps, held)?;
        // Sending and receiving take turns. A frame takes this processor so long to make that
        // replies left unread during a burst would look lost.
        loop {
            if let Some(frame) = job.transmit(board.clock.now(), &mut buffer)? {
                ethernet::send(board, frame);
            } else if job.is_done() {
                return Ok(instructions::within(board.clock.now() - start - idle));
            } else {
                let since = board.clock.now();
                board.wait(job.deadline().unwrap_or_default());
                idle += board.clock.now() - since;
            }
            ethernet::receive(board, |now, frame| job.receive(now, frame))?;
        }
    }
}
