//! The core's client on a bare board. It does no I/O: this file moves its frames and tells the
//! time.

use core::time::Duration;

use exacta_board::Board;
use exacta_core::offload::wire::{Address, MAX_FRAME_LEN};
use exacta_core::offload::{Answer, Client, ClientConfig, ClientError, Discovery, Slot};
use exacta_core::{Dot, Format, Kind};
use fixed::types::I16F16;
use smoltcp::phy::{Device, RxToken, TxToken};
use smoltcp::time::Instant;

use crate::Sample;

const SEARCH: Duration = Duration::from_secs(2);

pub struct Uplink(Client<[Slot; 4], fn() -> u64>);

impl Uplink {
    /// Takes the first device that answers a broadcast.
    pub fn find(board: &mut Board) -> Option<Self> {
        let (address, give_up) = (Address(board.nic.address().0), board.clock.now() + SEARCH);
        let mut search =
            Discovery::new(address, Address::BROADCAST, exacta_board::random(), give_up);
        while let Some(deadline) = search.deadline() {
            if let Err(why) = receive(board, deadline, |_, frame| search.receive(frame)) {
                defmt::warn!("passing over a device: {}", why);
            }
            if let Some(hello) = search.transmit(board.clock.now(), &mut [0; MAX_FRAME_LEN]) {
                send(board, hello);
            }
        }
        let peer = search.peers().first()?;
        defmt::info!("found {=str} at {}", peer.description.name(), peer.address);
        let (config, slots) = (ClientConfig::new(address), [Slot::EMPTY; _]);
        Some(Self(Client::new(config, peer, slots, exacta_board::random)))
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
            receive(board, client.deadline().unwrap_or_default(), |now, frame| {
                if let Some(Answer::Partial { state, .. }) = client.receive(now, frame)? {
                    total.merge(&Dot::try_from(&state)?)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}

/// A frame for which the controller has no room is lost, and the client sends it again.
fn send(board: &mut Board, frame: &[u8]) {
    if let Some(sender) = board.nic.transmit(instant(board.clock.now())) {
        sender.consume(frame.len(), |out| out.copy_from_slice(frame));
    }
}

/// Passes on the next frame, if one comes by the deadline.
fn receive(
    board: &mut Board,
    deadline: Duration,
    take: impl FnOnce(Duration, &[u8]) -> Result<(), ClientError>,
) -> Result<(), ClientError> {
    board.wait(deadline);
    let now = board.clock.now();
    let received = board.nic.receive(instant(now));
    received.map_or(Ok(()), |(received, _)| received.consume(|frame| take(now, frame)))
}

fn instant(now: Duration) -> Instant {
    Instant::from_micros(now.as_micros() as i64)
}
