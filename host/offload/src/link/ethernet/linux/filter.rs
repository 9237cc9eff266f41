//! The XDP filter, which sends this protocol's frames to our sockets and passes all others.
//!
//! It is assembled here, so that building needs no BPF compiler.

use std::error::Error;
use std::os::fd::AsRawFd;

use aya::Ebpf;
use aya::maps::XskMap;
use aya::programs::links::FdLink;
use aya::programs::{Xdp, XdpMode};
use aya::util::KernelVersion;
use exacta_core::offload::wire::ETHERTYPE;
use object::write::{Object, Relocation, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, elf,
};
use rustix::io::Errno;

use super::{Interface, OpenError, errno, failed, privilege, retry_while_busy, shell_word};

/// More receive queues than any adapter has.
pub const MAX_QUEUES: u32 = 1024;

const PROGRAM: &str = "exacta";
const SOCKETS: &str = "sockets";

/// The filter on an interface. The kernel removes it when this process closes it, or dies.
pub struct Filter {
    _attachment: FdLink,
    loaded: Ebpf,
    /// Whether the driver runs the filter. If not, the kernel runs it later in the receive path.
    pub native: bool,
}

impl Filter {
    /// The filter is generic unless `try_native` is set and the driver takes it.
    pub fn attach(interface: &Interface, try_native: bool) -> Result<Self, OpenError> {
        // On an older kernel aya attaches by netlink, which replaces other filters and outlives the
        // process.
        if !KernelVersion::current().is_ok_and(|version| version >= KernelVersion::new(5, 9, 0)) {
            return Err(OpenError::new("the XDP filter needs Linux 5.9 or later", []));
        }
        let attach = || -> Result<Self, Box<dyn Error>> {
            let mut loaded = Ebpf::load(&object_file()?)?;
            let program: &mut Xdp = loaded.program_mut(PROGRAM).ok_or("no program")?.try_into()?;
            program.load()?;
            let mut attach_in = |mode| program.attach_to_if_index(interface.index, mode);
            let (id, native) =
                retry_while_busy(|| match try_native.then(|| attach_in(XdpMode::Driver)) {
                    Some(Ok(id)) => Ok((id, true)),
                    Some(Err(error)) if errno(&error) == Some(Errno::BUSY) => Err(error),
                    Some(Err(_)) | None => attach_in(XdpMode::Skb).map(|id| (id, false)),
                })?;
            Ok(Self { _attachment: program.take_link(id)?.try_into()?, loaded, native })
        };
        attach().map_err(|error| explain(interface, &*error))
    }

    /// From now on, the protocol's frames on this receive queue go to the socket.
    pub fn redirect(&mut self, queue: u32, socket: impl AsRawFd) -> Result<(), Box<dyn Error>> {
        let mut sockets = XskMap::try_from(self.loaded.map_mut(SOCKETS).ok_or("no map")?)?;
        Ok(sockets.set(queue, socket, 0)?)
    }
}

fn explain(interface: &Interface, error: &(dyn Error + 'static)) -> OpenError {
    let name = shell_word(&interface.name);
    match errno(error) {
        Some(Errno::PERM) => privilege::missing("AF_XDP", privilege::XDP),
        // On some kernels the verifier lets a filter compare a frame's pointers only if the process
        // has CAP_PERFMON.
        Some(Errno::ACCESS) => {
            privilege::missing("AF_XDP", &format!("{},cap_perfmon", privilege::XDP))
        }
        Some(Errno::BUSY | Errno::EXIST) => OpenError::new(
            format!(
                "another program's XDP filter is on {name}, and stays there. If its name is \
                 {PROGRAM}, it takes this protocol's frames until that program ends. To see it:"
            ),
            [format!("ip -details link show dev {name}")],
        ),
        _ => failed("the XDP filter", interface, error),
    }
}

// The instruction set is RFC 9669's.
const LOAD_U16: u8 = 0x69;
const LOAD_U32: u8 = 0x61;
const LOAD_WIDE: u8 = 0x18;
const SET: u8 = 0xB7;
const COPY: u8 = 0xBF;
const ADD: u8 = 0x07;
const SKIP_IF_ABOVE: u8 = 0x2D;
const SKIP_UNLESS_EQUAL: u8 = 0x55;
const CALL: u8 = 0x85;
const EXIT: u8 = 0x95;

// These are from `linux/bpf.h`.
const XDP_PASS: i32 = 2;
const REDIRECT_MAP: i32 = 51;
const MAP_TYPE_XSKMAP: u32 = 17;

/// Operation, destination register, source register, offset and constant. r1 is the `xdp_md`.
const INSTRUCTIONS: [(u8, u8, u8, i16, i32); 14] = [
    (SET, 0, 0, 0, XDP_PASS),
    (LOAD_U32, 2, 1, 0, 0), // r2 = data
    (LOAD_U32, 3, 1, 4, 0), // r3 = data_end
    (COPY, 4, 2, 0, 0),
    (ADD, 4, 0, 0, 14),
    (SKIP_IF_ABOVE, 4, 3, 7, 0), // shorter than Ethernet's header: pass
    (LOAD_U16, 4, 2, 12, 0),
    (SKIP_UNLESS_EQUAL, 4, 0, 5, ETHERTYPE.to_be() as i32), // another protocol: pass
    (LOAD_U32, 2, 1, 16, 0),                                // r2 = rx_queue_index
    (LOAD_WIDE, 1, 0, 0, 0),                                // r1 = the sockets; aya fills it in
    (0, 0, 0, 0, 0),
    (SET, 3, 0, 0, XDP_PASS), // the verdict for a queue with no socket
    (CALL, 0, 0, 0, REDIRECT_MAP),
    (EXIT, 0, 0, 0, 0),
];

fn encode((operation, to, from, offset, constant): (u8, u8, u8, i16, i32)) -> Vec<u8> {
    let registers = if cfg!(target_endian = "little") { from << 4 | to } else { to << 4 | from };
    [&[operation, registers][..], &offset.to_ne_bytes(), &constant.to_ne_bytes()].concat()
}

/// The program and its map of sockets, in the ELF file that aya loads.
fn object_file() -> object::write::Result<Vec<u8>> {
    let mut file = Object::new(BinaryFormat::Elf, Architecture::Bpf, Endianness::default());
    let mut define = |section: &str, name: &str, kind, bytes: &[u8]| {
        let contents = if kind == SymbolKind::Text { SectionKind::Text } else { SectionKind::Data };
        let section = file.add_section(Vec::new(), section.into(), contents);
        let value = file.append_section_data(section, bytes, 8);
        let symbol = file.add_symbol(Symbol {
            name: name.into(),
            value,
            size: bytes.len() as u64,
            kind,
            scope: SymbolScope::Dynamic,
            weak: false,
            section: SymbolSection::Section(section),
            flags: SymbolFlags::None,
        });
        (section, symbol)
    };
    let code: Vec<u8> = INSTRUCTIONS.into_iter().flat_map(encode).collect();
    // Type, size of a key, size of a value, entries and flags.
    let map = [MAP_TYPE_XSKMAP, 4, 4, MAX_QUEUES, 0];
    let (text, _) = define("xdp", PROGRAM, SymbolKind::Text, &code);
    let (_, symbol) = define("maps", SOCKETS, SymbolKind::Data, bytemuck::bytes_of(&map));
    define(
        "license",
        "license",
        SymbolKind::Data,
        concat!(env!("CARGO_PKG_LICENSE"), "\0").as_bytes(),
    );

    let offset = 8 * INSTRUCTIONS.iter().take_while(|it| it.0 != LOAD_WIDE).count() as u64;
    let flags = RelocationFlags::Elf { r_type: elf::R_BPF_64_64 };
    file.add_relocation(text, Relocation { offset, symbol, addend: 0, flags })?;
    file.write()
}
