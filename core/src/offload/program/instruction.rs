//! Instructions and their encoding, which `docs/reference/programs.md` specifies.

/// The index registers X, Y and Z, or a step for each.
pub(crate) type Indices = [u32; 3];

/// An instruction as it travels: three words, each of two 16-bit fields.
pub(crate) type Encoded = [u32; 3];

/// Every address, and every value of an index register, is below this.
pub(crate) const ADDRESSES: u32 = 1 << 13;

/// An address, to which an index register may be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reference {
    pub address: u16,
    /// 0 for none, or 1 to 3 for X to Z.
    pub index: u16,
    /// A factor is in the input, or a result goes to the output, and not in a lane's memory.
    pub shared: bool,
}

impl Reference {
    const fn decode(field: u16) -> Self {
        Self { address: field % ADDRESSES as u16, index: field >> 13 & 3, shared: field >> 15 == 1 }
    }

    const fn encode(self) -> u16 {
        self.address | self.index << 13 | (self.shared as u16) << 15
    }

    /// The address, given the index registers.
    pub fn resolve(self, [x, y, z]: Indices) -> usize {
        (u32::from(self.address) + [0, x, y, z][usize::from(self.index)]) as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Instruction {
    Products { subtract: bool, count: u16, a: Reference, b: Reference, strides: [u16; 2] },
    Round { to: Reference, total: Option<Reference> },
    Divide { to: Reference, a: Reference, b: Reference },
    Root { to: Reference, a: Reference },
    Repeat { count: u16, steps: [u16; 3] },
    End,
}

impl Instruction {
    /// `None` for an unknown code, or if a field that the instruction does not use is not zero.
    pub fn decode(words: Encoded) -> Option<Self> {
        let [[code, n], [p, q], [r, s]] = words.map(|word| [word as u16, (word >> 16) as u16]);
        let [to, a, b] = [n, p, q].map(Reference::decode);
        let instruction = match code {
            1 | 2 => Self::Products { subtract: code == 2, count: n, a, b, strides: [r, s] },
            3 => Self::Round { to, total: None },
            4 => Self::Round { to, total: Some(a) },
            5 => Self::Divide { to, a, b },
            6 => Self::Root { to, a },
            7 => Self::Repeat { count: n, steps: [p, q, r] },
            8 => Self::End,
            _ => return None,
        };
        (instruction.encode() == words).then_some(instruction)
    }

    pub fn encode(self) -> Encoded {
        let [code, n, p, q, r, s] = match self {
            Self::Products { subtract, count, a, b, strides: [r, s] } => {
                [1 + u16::from(subtract), count, a.encode(), b.encode(), r, s]
            }
            Self::Round { to, total: None } => [3, to.encode(), 0, 0, 0, 0],
            Self::Round { to, total: Some(total) } => [4, to.encode(), total.encode(), 0, 0, 0],
            Self::Divide { to, a, b } => [5, to.encode(), a.encode(), b.encode(), 0, 0],
            Self::Root { to, a } => [6, to.encode(), a.encode(), 0, 0, 0],
            Self::Repeat { count, steps: [x, y, z] } => [7, count, x, y, z, 0],
            Self::End => [8, 0, 0, 0, 0, 0],
        };
        [[code, n], [p, q], [r, s]].map(|[low, high]| u32::from(low) | u32::from(high) << 16)
    }
}
