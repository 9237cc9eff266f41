//! The CRC-32 of Ethernet and zlib, which guards encoded states and frames.

/// This crate uses the processor's CRC instructions.
#[cfg(feature = "std")]
pub(crate) use crc32fast::hash as crc32;

/// This version needs only one lookup table, which saves flash.
#[cfg(not(feature = "std"))]
pub(crate) fn crc32(bytes: &[u8]) -> u32 {
    static CRC32: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
    CRC32.checksum(bytes)
}
