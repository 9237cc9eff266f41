//! The moduli of a matrix product, and the constants of the Chinese remainder theorem for them.

/// `matrix.cu` has the same numbers.
pub const MOST_MODULI: usize = 31;
const MOST_DIGITS: usize = 6;
const DIGIT_BITS: u32 = 40;

/// Each is the greatest number up to 256 that shares no factor with those before it.
pub const MODULI: [u32; MOST_MODULI] = [
    256, 255, 253, 251, 247, 241, 239, 233, 229, 227, 223, 217, 211, 199, 197, 193, 191, 181, 179,
    173, 167, 163, 157, 151, 149, 139, 137, 131, 127, 113, 109,
];

/// As in `matrix.cu`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Modulus {
    value: u32,
    reciprocal: u32,
    weights: [[u8; 4]; 4],
    offset: u32,
    padding: u32,
}

/// As in `matrix.cu`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Cofactor {
    reciprocal: f64,
    digits: [f64; MOST_DIGITS],
}

/// The first few of the moduli.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Basis(pub usize);

impl Basis {
    /// The fewest moduli that tell apart the integers of this many bits and a sign, or else all.
    pub fn holding(bits: u32) -> Self {
        (1..MOST_MODULI).map(Self).find(|basis| basis.bits() >= bits).unwrap_or(Self(MOST_MODULI))
    }

    /// Sizes up to 2^bits are far enough below half the product for a double to find the nearest
    /// multiple of that.
    pub fn bits(self) -> u32 {
        (self.moduli().map(f64::from).product::<f64>().log2() - 1.01) as u32
    }

    /// The digits of the kernel that puts the residues together.
    pub fn digits(self) -> usize {
        match self.0 {
            ..=15 => 3,
            16..=20 => 4,
            _ => MOST_DIGITS,
        }
    }

    /// The digits of the moduli's product.
    pub fn whole(self) -> [f64; MOST_DIGITS] {
        product(self.moduli())
    }

    pub fn cofactors(self) -> [Cofactor; MOST_MODULI] {
        self.each(|modulus| Cofactor {
            reciprocal: 1.0 / f64::from(modulus),
            digits: product(self.others(modulus)),
        })
    }

    /// What takes the residues of integers of this many words, which have a bias of half their range.
    /// With `inverts`, each residue is also divided by the product of the other moduli.
    pub fn for_packing(self, words: u32, inverts: bool) -> [Modulus; MOST_MODULI] {
        self.each(|value| {
            let cofactor = self.others(value).fold(1, |all, other| all * other % value);
            let inverse =
                (1..value).find(|it| it * cofactor % value == 1).expect("they are coprime");
            let mut weight = if inverts { inverse } else { 1 };
            let weights = [[(); 4]; 4].map(|word| {
                word.map(|()| {
                    let own = weight;
                    weight = weight * 256 % value;
                    own as u8
                })
            });
            let bias = 128 * u32::from(weights[words as usize - 1][3]) % value;
            let reciprocal = (1u64 << 32).div_ceil(value.into()) as u32;
            Modulus { value, reciprocal, weights, offset: value - bias, padding: 0 }
        })
    }

    fn moduli(self) -> impl Iterator<Item = u32> {
        MODULI.into_iter().take(self.0)
    }

    fn others(self, own: u32) -> impl Iterator<Item = u32> {
        self.moduli().filter(move |&other| other != own)
    }

    fn each<T: Default>(self, make: impl Fn(u32) -> T) -> [T; MOST_MODULI] {
        std::array::from_fn(|at| if at < self.0 { make(MODULI[at]) } else { T::default() })
    }
}

/// The digits of a product, from the lowest.
fn product(factors: impl Iterator<Item = u32>) -> [f64; MOST_DIGITS] {
    let mut digits = [0; MOST_DIGITS];
    digits[0] = 1;
    for factor in factors {
        let mut carry = 0;
        for digit in &mut digits {
            carry = (carry >> DIGIT_BITS) + *digit * u64::from(factor);
            *digit = carry % (1 << DIGIT_BITS);
        }
    }
    digits.map(|digit| digit as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_moduli_are_coprime() {
        for divisor in 2..=256 {
            assert!(MODULI.iter().filter(|&modulus| modulus % divisor == 0).count() <= 1);
        }
    }

    #[test]
    fn each_product_fits_the_digits_of_its_kernel() {
        for basis in (1..=MOST_MODULI).map(Basis) {
            let bits: f64 = basis.moduli().map(|modulus| f64::from(modulus).log2()).sum();
            assert!(bits < f64::from(basis.digits() as u32 * DIGIT_BITS), "{basis:?}");
        }
    }
}
