//! The core's streaming client, with four frames of memory.

use exacta_board::Board;
use exacta_core::offload::wire::MAX_FRAME_LEN;
use exacta_core::offload::{Answer, Client, ClientError, Slot};
use exacta_core::{Dot, Format, Kind};
use fixed::types::I16F16;

use crate::Sample;
use crate::ethernet::{self, receive, send};

pub struct Uplink(Client<[Slot; 4], fn() -> u64>);

impl Uplink {
    pub fn find(board: &mut Board) -> Option<Self> {
        let (config, peer) = ethernet::find(board)?;
        Some(Self(Client::new(config, &peer, [Slot::EMPTY; _], exacta_board::random)))
    }

    /// Has the device add a batch's products, and merges its exact answers into `total`.
    pub fn add(
        &mut self,
        board: &mut Board,
        batch: &[Sample],
        total: &mut Dot<I16F16>,
    ) -> Result<(), ClientError> {
        let (client, mut buffer) = (&mut self.0, [0; MAX_FRAME_LEN]);
        // Operands travel little-endian, as they lie in memory.
        let mut rest: &[u8] = bytemuck::must_cast_slice(batch);
        while !(rest.is_empty() && client.is_settled()) {
            rest = &rest[client.add(0, I16F16::ID, Kind::Dot, rest)?..];
            if rest.is_empty() {
                client.flush();
            }
            while let Some(frame) = client.transmit(board.clock.now(), &mut buffer)? {
                send(board, frame);
            }
            board.wait(client.deadline().unwrap_or_default());
            receive(board, |now, frame| {
                if let Some(Answer::Partial { state, .. }) = client.receive(now, frame)? {
                    total.merge(&Dot::try_from(&state)?)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
