//! The LAN9118 Ethernet controller, as a smoltcp device. It has no DMA: frames pass through FIFOs,
//! a word at a time. Registers have the data sheet's names.
//!
//! The driver has met only QEMU's model. It assumes full duplex, where a real link would need it to
//! ask the PHY.

use smoltcp::phy::{self, DeviceCapabilities};
use smoltcp::time::Instant;
use smoltcp::wire::EthernetAddress;

use super::Registers;

const RX_DATA: u8 = 0x00;
const TX_DATA: u8 = 0x20;
const RX_STATUS: u8 = 0x40;
const IRQ_CFG: u8 = 0x54;
const INT_STS: u8 = 0x58;
const INT_EN: u8 = 0x5C;
const BYTE_TEST: u8 = 0x64;
const TX_CFG: u8 = 0x70;
const HW_CFG: u8 = 0x74;
const RX_FIFO_INF: u8 = 0x7C;
const TX_FIFO_INF: u8 = 0x80;
const PMT_CTRL: u8 = 0x84;
const RX_DROP: u8 = 0xA0;
const MAC_CSR_CMD: u8 = 0xA4;
const MAC_CSR_DATA: u8 = 0xA8;
const E2P_CMD: u8 = 0xB0;

// The MAC's own registers, reached through MAC_CSR_CMD.
const MAC_CR: u32 = 1;
const ADDRH: u32 = 2;
const ADDRL: u32 = 3;

const BUSY: u32 = 1 << 31;
const MAC_CSR_READ: u32 = 1 << 30;
const HW_CFG_RESET: u32 = 1 << 0;
/// The chip needs this bit set, and a reset clears it. QEMU ignores it.
const HW_CFG_MUST_BE_ONE: u32 = 1 << 20;
/// 5 KiB of the chip's memory are for sending, which leaves `RX_FIFO_WORDS` for received data.
const HW_CFG_TX_FIFO_SIZE: u32 = 5 << 16;
const PMT_CTRL_READY: u32 = 1 << 0;
const IRQ_CFG_ON_HIGH_PUSH_PULL: u32 = 1 << 8 | 1 << 4 | 1 << 0;
const INT_RX_STATUS: u32 = 1 << 3;
const TX_CFG_ON: u32 = 1 << 1;
/// Sending goes on when the statuses of sent frames, which nothing reads, have filled their FIFO.
const TX_CFG_STATUS_OVERRUN: u32 = 1 << 2;
const TX_FIRST_AND_LAST: u32 = 1 << 13 | 1 << 12;
const RX_STATUS_ERROR: u32 = 1 << 15;
const MAC_CR_RX_TX: u32 = 1 << 2 | 1 << 3;
const MAC_CR_FULL_DUPLEX: u32 = 1 << 20;

const MAX_FRAME_LEN: usize = 1514;
const FCS_LEN: usize = 4;
/// A full frame, with the FCS that follows it in, or the two commands that lead it out.
const RX_WORDS: usize = (MAX_FRAME_LEN + FCS_LEN).div_ceil(4);
const TX_WORDS: usize = MAX_FRAME_LEN.div_ceil(4) + 2;
const RX_FIFO_WORDS: usize = 2640;

/// Reads a control or status register. These lag behind a write, or a read of a FIFO, by the time
/// of up to seven reads. PMT_CTRL fills that time, since it may be read before the chip is ready.
fn read_settled(registers: &mut Registers, offset: u8) -> u32 {
    for _ in 0..7 {
        registers.read(PMT_CTRL);
    }
    registers.read(offset)
}

/// Waits until the bits under the mask have this value.
fn await_bits(registers: &mut Registers, offset: u8, mask: u32, value: u32) {
    // A read takes at least 45 ns, so these last over a third of a second. A reset may take 100 ms.
    const POLLS: u32 = 1 << 20;
    let came = (0..POLLS).any(|_| read_settled(registers, offset) & mask == value);
    defmt::assert!(came, "the LAN9118 is absent or stuck, at register {=u8:#x}", offset);
}

/// Frames that came and were not delivered.
#[derive(Clone, Copy, Debug)]
pub struct Losses {
    /// They were oversize, or the controller found them faulty.
    pub errors: u32,
    /// There was no room for them. QEMU does not count these.
    pub overflows: u32,
}

/// The Ethernet controller. It hears its own address and broadcasts.
#[derive(Debug)]
pub struct Nic {
    registers: Registers,
    received: [[u8; 4]; RX_WORDS],
    errors: u32,
}

impl Nic {
    /// Full frames that can wait to be received.
    pub const BUFFER_FRAMES: u16 = (RX_FIFO_WORDS / RX_WORDS) as u16;

    pub(super) fn start(mut registers: Registers) -> Self {
        await_bits(&mut registers, PMT_CTRL, PMT_CTRL_READY, PMT_CTRL_READY);
        defmt::assert!(registers.read(BYTE_TEST) == 0x8765_4321, "no LAN9118 answers");
        let configuration = HW_CFG_MUST_BE_ONE | HW_CFG_TX_FIFO_SIZE;
        registers.write(HW_CFG, configuration | HW_CFG_RESET);
        await_bits(&mut registers, HW_CFG, HW_CFG_RESET, 0);
        await_bits(&mut registers, PMT_CTRL, PMT_CTRL_READY, PMT_CTRL_READY);
        registers.write(HW_CFG, configuration);
        // The address comes from an EEPROM.
        await_bits(&mut registers, E2P_CMD, BUSY, 0);

        registers.write(INT_EN, INT_RX_STATUS);
        registers.write(IRQ_CFG, IRQ_CFG_ON_HIGH_PUSH_PULL);
        registers.write(TX_CFG, TX_CFG_ON | TX_CFG_STATUS_OVERRUN);
        registers.write(MAC_CSR_DATA, MAC_CR_RX_TX | MAC_CR_FULL_DUPLEX);
        let mut nic = Self { registers, received: [[0; 4]; RX_WORDS], errors: 0 };
        nic.command_mac(MAC_CR);
        nic
    }

    /// Its MAC address.
    pub fn address(&mut self) -> EthernetAddress {
        let [[a, b, c, d], [e, f, ..]] = [ADDRL, ADDRH].map(|register| {
            self.command_mac(MAC_CSR_READ | register);
            read_settled(&mut self.registers, MAC_CSR_DATA).to_le_bytes()
        });
        EthernetAddress([a, b, c, d, e, f])
    }

    /// The losses since the last call.
    pub fn take_losses(&mut self) -> Losses {
        let errors = core::mem::take(&mut self.errors);
        Losses { errors, overflows: read_settled(&mut self.registers, RX_DROP) }
    }

    /// Asks for an interrupt at the next frame. Returns false if one is waiting already.
    pub(super) fn arm(&mut self) -> bool {
        self.registers.write(INT_STS, INT_RX_STATUS);
        !self.has_frame()
    }

    fn command_mac(&mut self, command: u32) {
        self.registers.write(MAC_CSR_CMD, BUSY | command);
        await_bits(&mut self.registers, MAC_CSR_CMD, BUSY, 0);
    }

    fn has_frame(&mut self) -> bool {
        read_settled(&mut self.registers, RX_FIFO_INF) >> 16 & 0xFF != 0
    }

    fn has_room(&mut self) -> bool {
        (read_settled(&mut self.registers, TX_FIFO_INF) & 0xFFFF) as usize >= 4 * TX_WORDS
    }

    /// Moves the next sound frame to `received`, and returns its length.
    fn fetch(&mut self) -> Option<usize> {
        while self.has_frame() {
            let status = self.registers.read(RX_STATUS);
            let with_fcs = (status >> 16 & 0x3FFF) as usize;
            // Even a frame that does not fit has to leave the FIFO.
            for index in 0..with_fcs.div_ceil(4) {
                self.received[index.min(RX_WORDS - 1)] = self.registers.read(RX_DATA).to_le_bytes();
            }
            match with_fcs.checked_sub(FCS_LEN) {
                Some(len @ ..=MAX_FRAME_LEN) if status & RX_STATUS_ERROR == 0 => return Some(len),
                _ => self.errors = self.errors.wrapping_add(1),
            }
        }
        None
    }
}

impl phy::Device for Nic {
    type RxToken<'a> = RxToken<'a>;
    type TxToken<'a> = TxToken<'a>;

    fn receive(&mut self, _: Instant) -> Option<(RxToken<'_>, TxToken<'_>)> {
        let len = self.has_room().then(|| self.fetch())??;
        Some((RxToken(&self.received.as_flattened()[..len]), TxToken(&mut self.registers)))
    }

    fn transmit(&mut self, _: Instant) -> Option<TxToken<'_>> {
        self.has_room().then_some(TxToken(&mut self.registers))
    }

    fn capabilities(&self) -> DeviceCapabilities {
        let mut capabilities = DeviceCapabilities::default();
        capabilities.max_transmission_unit = MAX_FRAME_LEN;
        capabilities.max_burst_size = Some(Self::BUFFER_FRAMES.into());
        capabilities
    }
}

#[derive(Debug)]
pub struct RxToken<'a>(&'a [u8]);

impl phy::RxToken for RxToken<'_> {
    fn consume<R, F: FnOnce(&[u8]) -> R>(self, read: F) -> R {
        read(self.0)
    }
}

/// Exists only while the transmit FIFO has room for a full frame.
#[derive(Debug)]
pub struct TxToken<'a>(&'a mut Registers);

impl phy::TxToken for TxToken<'_> {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, len: usize, fill: F) -> R {
        let mut words = [[0; 4]; MAX_FRAME_LEN.div_ceil(4)];
        let result = fill(&mut words.as_flattened_mut()[..len]);
        self.0.write(TX_DATA, TX_FIRST_AND_LAST | len as u32);
        self.0.write(TX_DATA, len as u32);
        for &word in &words[..len.div_ceil(4)] {
            self.0.write(TX_DATA, u32::from_le_bytes(word));
        }
        result
    }
}
