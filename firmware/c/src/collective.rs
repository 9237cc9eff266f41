//! Merges accumulators across processes. The caller supplies the transport, so the library depends
//! on no MPI, and the C and Fortran layers share this protocol.
//!
//! There are two exchanges. In the first, the processes agree on the type and the count, and learn
//! whether all are ready, so that none waits for one that has given up. The second merges states.

use std::ffi::{c_int, c_void};
use std::slice;

use exacta_core::Format;
use exacta_core::exact::{Accumulator, Operation, Products, Terms};

use crate::accumulators::{exacta_dot_f32, exacta_dot_f64, exacta_sum_f32, exacta_sum_f64};
use crate::codes::Status::{self, *};
use crate::pointers::span;
use crate::slot::Slot;

/// Merges `*count` packets of `from` into those of `into`. These are the arguments of an
/// `MPI_User_function`.
pub type exacta_packet_merge = unsafe extern "C" fn(
    from: *mut c_void,
    into: *mut c_void,
    count: *mut c_int,
    unused: *mut c_void,
);

/// The transport of `merge_across`, such as the one in exacta_mpi.h. It combines every process's
/// `count` packets of `size` bytes by `merge`, in any order, leaves the result in `packets` on
/// every process, and returns 0 if it succeeded.
pub type exacta_exchange = Option<
    unsafe extern "C" fn(
        packets: *mut c_void,
        count: c_int,
        size: c_int,
        merge: exacta_packet_merge,
        context: *mut c_void,
    ) -> c_int,
>;

macro_rules! export {
    ($name:ident, $type:ident, $format:ty, $operation:ty) => {
        /// Replaces each of `count` accumulators by its merge over the processes that call this.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            totals: *mut $type::$type,
            count: usize,
            exchange: exacta_exchange,
            context: *mut c_void,
        ) -> Status {
            // SAFETY: the caller's promise.
            Status::of(|| unsafe {
                merge_across::<_, $format, $operation>(totals, count, exchange, context)
            })
        }
    };
}

export!(exacta_sum_f32_merge_across, exacta_sum_f32, f32, Terms);
export!(exacta_dot_f32_merge_across, exacta_dot_f32, f32, Products);
export!(exacta_sum_f64_merge_across, exacta_sum_f64, f64, Terms);
export!(exacta_dot_f64_merge_across, exacta_dot_f64, f64, Products);

/// What a packet carries. A merge cannot return an error, so the packet's first byte is a status.
trait Payload: Sized {
    const LEN: usize;
    const PACKET_LEN: usize = 1 + Self::LEN;

    fn write(&self, bytes: &mut [u8]) -> Result<(), Status>;
    fn read(bytes: &[u8]) -> Result<Self, Status>;
    fn merged(self, other: Self) -> Result<Self, Status>;

    fn pack(payload: Result<Self, Status>, packet: &mut [u8]) {
        packet[0] = Status::of(|| payload?.write(&mut packet[1..])) as u8;
    }

    fn unpack(packet: &[u8]) -> Result<Self, Status> {
        const SENT: [Status; 6] = [
            EXACTA_BAD_ARGUMENT,
            EXACTA_UNINITIALIZED,
            EXACTA_CAPACITY,
            EXACTA_MISMATCH,
            EXACTA_NEWER_VERSION,
            EXACTA_NO_MEMORY,
        ];
        match packet[0] {
            0 => Self::read(&packet[1..]),
            code => Err(SENT.into_iter().find(|&it| it as u8 == code).unwrap_or(EXACTA_DAMAGED)),
        }
    }
}

/// The length of a packet, which tells the floating types apart, and the number of states.
#[derive(PartialEq)]
struct Shape([u8; 8]);

impl Payload for Shape {
    const LEN: usize = 8;

    fn write(&self, bytes: &mut [u8]) -> Result<(), Status> {
        bytes.copy_from_slice(&self.0);
        Ok(())
    }

    fn read(bytes: &[u8]) -> Result<Self, Status> {
        bytes.try_into().map(Self).or(Err(EXACTA_DAMAGED))
    }

    fn merged(self, other: Self) -> Result<Self, Status> {
        if self == other { Ok(self) } else { Err(EXACTA_MISMATCH) }
    }
}

impl<F: Format, O: Operation> Payload for Accumulator<F, O> {
    const LEN: usize = Self::ENCODED_LEN;

    fn write(&self, bytes: &mut [u8]) -> Result<(), Status> {
        self.encode(bytes)?;
        Ok(())
    }

    fn read(bytes: &[u8]) -> Result<Self, Status> {
        Ok(Self::decode(bytes)?)
    }

    fn merged(mut self, other: Self) -> Result<Self, Status> {
        self.merge(&other)?;
        Ok(self)
    }
}

/// # Safety
/// `from` and `into` each hold `*count` packets, and do not overlap.
unsafe extern "C" fn merge_packets<P: Payload>(
    from: *mut c_void,
    into: *mut c_void,
    count: *mut c_int,
    _: *mut c_void,
) {
    // SAFETY: the caller's promise.
    let Ok(count @ 1..) = usize::try_from(unsafe { *count }) else { return };
    let len = count * P::PACKET_LEN;
    // SAFETY: the caller's promise. Bytes need no alignment.
    let (from, into) = unsafe {
        (slice::from_raw_parts(from.cast(), len), slice::from_raw_parts_mut(into.cast(), len))
    };
    for (from, into) in from.chunks(P::PACKET_LEN).zip(into.chunks_mut(P::PACKET_LEN)) {
        P::pack(P::unpack(from).and_then(|from| P::unpack(into)?.merged(from)), into);
    }
}

/// Leaves the merged packets of all processes in `packets`, or returns the first error among them.
///
/// # Safety
/// `exchange` is null, or does with `context` what the header asks of it.
unsafe fn exchange_packets<P: Payload>(
    packets: &mut [u8],
    exchange: exacta_exchange,
    context: *mut c_void,
) -> Result<(), Status> {
    let exchange = exchange.ok_or(EXACTA_BAD_ARGUMENT)?;
    let (count, size) = ((packets.len() / P::PACKET_LEN) as c_int, P::PACKET_LEN as c_int);
    let start = packets.as_mut_ptr().cast();
    // SAFETY: `start` holds `count` packets of the kind that this merge reads.
    if count > 0 && unsafe { exchange(start, count, size, merge_packets::<P>, context) } != 0 {
        return Err(EXACTA_EXCHANGE_FAILED);
    }
    packets.chunks(P::PACKET_LEN).try_for_each(|packet| P::unpack(packet).map(drop))
}

/// # Safety
/// Unless it is null, `totals` points to `count` accumulators of this type.
unsafe fn pack_totals<T, F: Format, O: Operation>(
    totals: *const T,
    count: usize,
) -> Result<Vec<u8>, Status> {
    span(totals, count)?;
    c_int::try_from(count).or(Err(EXACTA_BAD_ARGUMENT))?;
    let size = Accumulator::<F, O>::PACKET_LEN;
    let mut packets = Vec::new();
    packets.try_reserve_exact(count * size).or(Err(EXACTA_NO_MEMORY))?;
    packets.resize(count * size, 0);
    for (index, packet) in packets.chunks_mut(size).enumerate() {
        // SAFETY: the caller's promise.
        let total = unsafe { Slot::<F, O>::total(totals.add(index).cast()) }?;
        Payload::pack(Ok(total.clone()), packet);
    }
    Ok(packets)
}

/// # Safety
/// As for `pack_totals` and `exchange_packets`, and nothing else uses the accumulators.
unsafe fn merge_across<T, F: Format, O: Operation>(
    totals: *mut T,
    count: usize,
    exchange: exacta_exchange,
    context: *mut c_void,
) -> Result<(), Status> {
    let size = Accumulator::<F, O>::PACKET_LEN;
    // SAFETY: the caller's promise.
    let packets = unsafe { pack_totals::<T, F, O>(totals, count) };

    let shape = Shape(((size as u64) << 32 | count as u64).to_le_bytes());
    let mut first = [0; Shape::PACKET_LEN];
    Shape::pack(packets.as_ref().map(|_| shape).map_err(|&error| error), &mut first);
    // SAFETY: the caller's promise.
    unsafe { exchange_packets::<Shape>(&mut first, exchange, context) }?;

    let mut packets = packets?;
    // SAFETY: the caller's promise.
    unsafe { exchange_packets::<Accumulator<F, O>>(&mut packets, exchange, context) }?;
    for (index, packet) in packets.chunks(size).enumerate() {
        // SAFETY: the caller's promise. Every packet has been read once, so none fails halfway.
        unsafe { Slot::<F, O>::fill(totals.add(index).cast(), Payload::unpack(packet)?) }?;
    }
    Ok(())
}
