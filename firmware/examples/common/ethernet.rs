//! The core's clients do no I/O. These functions move their frames on a bare board.

use core::time::Duration;

use exacta_board::Board;
use exacta_core::offload::wire::{Address, MAX_FRAME_LEN};
use exacta_core::offload::{ClientConfig, ClientError, Discovery, Peer};
use smoltcp::phy::{Device, RxToken, TxToken};
use smoltcp::time::Instant;

const SEARCH: Duration = Duration::from_secs(2);

/// Takes the first device that answers a broadcast.
pub fn find(board: &mut Board) -> Option<(ClientConfig, Peer)> {
    let (address, give_up) = (Address(board.nic.address().0), board.clock.now() + SEARCH);
    let mut search = Discovery::new(address, Address::BROADCAST, exacta_board::random(), give_up);
    while let Some(deadline) = search.deadline() {
        board.wait(deadline);
        if let Err(why) = receive(board, |_, frame| search.receive(frame)) {
            defmt::warn!("passing over a device: {}", why);
        }
        if let Some(hello) = search.transmit(board.clock.now(), &mut [0; MAX_FRAME_LEN]) {
            send(board, hello);
        }
    }
    let peer = search.peers().first()?;
    defmt::info!("found {=str} at {}", peer.description.name(), peer.address);
    Some((ClientConfig::new(address), *peer))
}

/// A frame for which the controller has no room is lost, and the client sends it again.
pub fn send(board: &mut Board, frame: &[u8]) {
    if let Some(sender) = board.nic.transmit(instant(board.clock.now())) {
        sender.consume(frame.len(), |out| out.copy_from_slice(frame));
    }
}

/// Passes on the next frame, if one is waiting.
pub fn receive(
    board: &mut Board,
    take: impl FnOnce(Duration, &[u8]) -> Result<(), ClientError>,
) -> Result<(), ClientError> {
    let now = board.clock.now();
    let received = board.nic.receive(instant(now));
    received.map_or(Ok(()), |(received, _)| received.consume(|frame| take(now, frame)))
}

fn instant(now: Duration) -> Instant {
    Instant::from_micros(now.as_micros() as i64)
}
