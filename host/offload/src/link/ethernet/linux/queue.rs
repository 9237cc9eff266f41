//! An AF_XDP socket on one queue of an interface, with its rings and its frames' memory.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsFd, BorrowedFd};

use rustix::io::Errno;
use rustix::net::xdp::XdpOptionsFlags;
use rustix::net::{SendFlags, sockopt};
use xdp::nic::NicIndex;
use xdp::slab::{HeapSlab, Slab};
use xdp::socket::{SocketError, XdpSocket, XdpSocketBuilder};
use xdp::umem::UmemCfgBuilder;
use xdp::{RingConfigBuilder, Umem, WakableRings};

use super::ignore_frame_loss;
use super::layout::SocketLayout;

/// The most frames that are taken from a ring, or put on one, at a time.
const BATCH: usize = 64;

pub struct Queue {
    socket: XdpSocket,
    rings: WakableRings,
    incoming: HeapSlab,
    outgoing: HeapSlab,
    /// Frames on the transmit ring, or beyond it, that the kernel has not given back.
    in_flight: usize,
    layout: SocketLayout,
    /// The socket, the rings and the slabs use this memory. It is the last field so that it is
    /// dropped last.
    memory: Umem,
}

// SAFETY: only the pointers in the slabs' packets are not `Send`, and they point into `memory`,
// which goes wherever they go.
unsafe impl Send for Queue {}

impl Queue {
    pub fn bind(interface: u32, queue: u32, layout: SocketLayout) -> Result<Self, SocketError> {
        let (frame_size, frame_count) = (layout.frame_size(), layout.receive + layout.send);
        let frames = UmemCfgBuilder { frame_size, frame_count, ..Default::default() };
        let rings = RingConfigBuilder {
            rx_count: layout.receive,
            fill_count: layout.receive,
            tx_count: layout.send,
            completion_count: layout.send.max(1),
        };
        let (frames, rings) = frames.build().ok().zip(rings.build().ok()).expect("powers of two");

        let mut memory = Umem::map(frames).map_err(SocketError::SocketCreation)?;
        let mut builder = XdpSocketBuilder::new()?;
        let (mut rings, mut flags) = builder.build_wakable_rings(&memory, rings)?;
        if !layout.allows_zero_copy {
            flags.force_copy();
        }
        // SAFETY: the memory must outlive the socket. After an error here the builder, which holds
        // the socket, is dropped first. Later the order of `Queue`'s fields ensures it.
        unsafe { rings.fill_ring.enqueue(&mut memory, layout.receive as usize, false) }
            .map_err(SocketError::Bind)?;
        let socket = builder.bind(NicIndex::new(interface), queue, flags)?;
        let [incoming, outgoing] = [BATCH; 2].map(HeapSlab::with_capacity);
        Ok(Self { socket, rings, incoming, outgoing, in_flight: 0, layout, memory })
    }

    pub fn is_zero_copy(&self) -> bool {
        sockopt::xdp_options(self)
            .is_ok_and(|it| it.contains(XdpOptionsFlags::XDP_OPTIONS_ZEROCOPY))
    }

    /// Hands over a batch of the frames that have arrived, and says how many.
    pub fn drain(&mut self, deliver: &mut dyn FnMut(&[u8])) -> io::Result<usize> {
        let ring = self.rings.rx_ring.as_mut().expect("every queue receives");
        // SAFETY: the ring belongs to this memory, and the packets go to `incoming`, which is
        // dropped before it. `deliver` only borrows each one.
        let count = unsafe { ring.recv(&self.memory, &mut self.incoming) };
        while let Some(packet) = self.incoming.pop_back() {
            deliver(&packet);
            self.memory.free_packet(packet);
        }
        // The next wait wakes a driver that has run out of frames.
        // SAFETY: the ring belongs to this memory, which is dropped after the socket.
        unsafe { self.rings.fill_ring.enqueue(&mut self.memory, count, false) }?;
        Ok(count)
    }

    /// Queues a frame. With no room left it drops the frame, as an adapter would.
    pub fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        if self.outgoing.available() == 0 || self.memory.allocatable() == 0 {
            self.flush()?;
        }
        // SAFETY: the packet goes to a slab that this memory outlives, or straight back.
        let Some(mut packet) = (unsafe { self.memory.alloc() }) else { return Ok(()) };
        let unsent = match packet.append(frame) {
            Ok(()) => self.outgoing.push_front(packet),
            Err(_) => Some(packet),
        };
        unsent.into_iter().for_each(|packet| self.memory.free_packet(packet));
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let ring = self.rings.tx_ring.as_mut().expect("only a queue with room to send is flushed");
        // SAFETY: the packets come from the ring's own memory, which is dropped after the socket.
        self.in_flight += unsafe { ring.send(&mut self.outgoing, false) }?;
        self.reclaim();
        // An empty send makes the kernel transmit. It stops after 32 frames, and at a frame that
        // the driver drops.
        while self.in_flight > 0 {
            let sent = rustix::net::send(&*self, &[], SendFlags::DONTWAIT);
            let moved = self.reclaim() > 0;
            match sent {
                Ok(_) => break,
                Err(Errno::AGAIN | Errno::BUSY) if moved => {}
                // The next wait makes the kernel transmit the rest.
                Err(errno) => return ignore_frame_loss(errno.into()),
            }
        }
        Ok(())
    }

    /// Takes back the frames that have been sent, and says how many.
    fn reclaim(&mut self) -> usize {
        let count = self.rings.completion_ring.dequeue(&mut self.memory, self.layout.send as usize);
        self.in_flight -= count;
        count
    }
}

impl AsFd for Queue {
    fn as_fd(&self) -> BorrowedFd<'_> {
        // SAFETY: the socket is open for as long as `self` is borrowed.
        unsafe { BorrowedFd::borrow_raw(self.socket.raw_fd()) }
    }
}
