//! How much memory each queue's socket gets, and whether the adapter may write to it directly.
//!
//! The first queue sends. Adapters also put there the frames that are not IP, since they have no
//! hash for them. So only the first queue may be zero-copy. The others copy, and then need little
//! memory. A zero-copy socket needs more, because it supplies the buffers for all of its queue's
//! traffic.

use xdp::umem::FrameSize;

const MOST_RECEIVE_FRAMES: u32 = 256;
/// The FPGA's largest window.
const FEWEST_RECEIVE_FRAMES: u32 = 16;
const SEND_FRAMES: u32 = 128;
/// The queues after the first share 2 MiB. Two links then fit the usual limit of 8 MiB on a user's
/// locked memory. That matters because the kernel frees the last run's memory late.
const SHARED_FRAMES: u32 = 1024;

/// The memory of one socket.
#[derive(Clone, Copy)]
pub struct SocketLayout {
    /// The frames to receive into, which is a power of two.
    pub receive: u32,
    /// The frames to send from, which is a power of two or 0.
    pub send: u32,
    /// Whether the socket is zero-copy where the driver can do that.
    pub allows_zero_copy: bool,
}

impl SocketLayout {
    /// The driver's count of `queues` may be too low. Only a `native` filter can do without
    /// copying.
    pub fn of_queue(index: u32, queues: u32, native: bool) -> Self {
        if index == 0 {
            return Self {
                receive: MOST_RECEIVE_FRAMES,
                send: SEND_FRAMES,
                allows_zero_copy: native,
            };
        }
        let share = SHARED_FRAMES / queues.max(index + 1).next_power_of_two();
        let receive = share.clamp(FEWEST_RECEIVE_FRAMES, MOST_RECEIVE_FRAMES);
        Self { receive, send: 0, allows_zero_copy: false }
    }

    /// The kernel keeps 256 bytes of each frame, and igb and igc round the rest down to whole KiB
    /// for the adapter. With frames of 2 KiB, it would split every packet of over 1 KiB.
    pub fn frame_size(self) -> FrameSize {
        if self.allows_zero_copy { FrameSize::FourK } else { FrameSize::TwoK }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame_bytes(layout: SocketLayout) -> u32 {
        layout.frame_size().try_into().unwrap()
    }

    fn locked_bytes(queues: u32, reported: u32) -> u32 {
        let layouts = (0..queues).map(|index| SocketLayout::of_queue(index, reported, true));
        layouts.map(|layout| (layout.receive + layout.send) * frame_bytes(layout)).sum()
    }

    #[test]
    fn a_full_packet_fits_one_buffer_of_an_intel_adapter() {
        // A packet with two VLAN tags, and the adapter's timestamp.
        const LONGEST: u32 = 1514 + 8 + 16;
        for (index, native) in [(0, true), (0, false), (1, true), (63, true)] {
            let layout = SocketLayout::of_queue(index, 64, native);
            assert_eq!(layout.allows_zero_copy, index == 0 && native);
            let room = frame_bytes(layout) - 256;
            let buffer = if layout.allows_zero_copy { room >> 10 << 10 } else { room };
            assert!(buffer >= LONGEST, "queue {index} has buffers of {buffer} bytes");
        }
    }

    #[test]
    fn the_sockets_fit_the_usual_limit_on_locked_memory() {
        const LIMIT: u32 = 8 << 20;
        for queues in 1..=128 {
            let links = if queues <= 64 { 2 } else { 1 };
            assert!(links * locked_bytes(queues, queues) <= LIMIT, "{queues} queues");
        }
        assert!(locked_bytes(64, 1) <= LIMIT, "a driver that does not report its queues");
    }
}
