//! Numbers of any floating format to and from text.

use std::cmp::Ordering;

use exacta_core::format::Value;
use exacta_core::{FormatId, Rounding};
pub use exacta_engine::notation::to_f64;

/// A little-endian encoding of up to 8 bytes, zero-extended.
#[inline]
pub(crate) fn raw_from_le(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |raw, &byte| raw << 8 | u64::from(byte))
}

/// The encoding that some little-endian bytes hold.
pub fn encoding(cell: &[u8]) -> u64 {
    cell.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte))
}

/// The values of packed little-endian encodings.
pub fn widen(format: FormatId, bytes: &[u8]) -> impl Iterator<Item = f64> {
    bytes.chunks_exact(format.size()).map(move |bytes| match format {
        FormatId::F64 => bytemuck::pod_read_unaligned(bytes),
        FormatId::F32 => bytemuck::pod_read_unaligned::<f32>(bytes).into(),
        _ => to_f64(format, raw_from_le(bytes)),
    })
}

/// Whether the text is of a number other than zero, and its encoding is that of a zero.
#[inline(always)]
pub fn underflowed(text: &[u8], format: FormatId, raw: u64) -> bool {
    #[inline(never)]
    fn is_nonzero(text: &[u8]) -> bool {
        let Some(value) = parse_hex(text) else {
            let mut mantissa = text.iter().take_while(|byte| !byte.eq_ignore_ascii_case(&b'e'));
            return mantissa.any(|byte| (b'1'..=b'9').contains(byte));
        };
        !matches!(value, Value::Finite { significand: 0, .. })
    }
    // Shifting drops the sign. Texts as short as `0.0` are common and cannot underflow, so they
    // skip the slow test.
    (raw << (65 - 8 * format.size()) == 0) & (text.len() > 3) && is_nonzero(text)
}

fn nearest(format: FormatId, value: Value) -> u64 {
    format.round(value, Rounding::Nearest).expect("a floating format has a nearest value").value
}

/// The largest finite value.
pub fn largest(format: FormatId) -> f64 {
    // Its encoding is the one before infinity, or before NaR.
    let beyond = nearest(format, FormatId::F64.decode(f64::INFINITY.to_bits()));
    to_f64(format, beyond - 1)
}

/// The text is finite, and its nearest value is not.
#[derive(Debug, PartialEq, Eq)]
pub struct Overflow;

/// Reads a decimal number, a hex float, `inf` or `nan`, and gives its nearest f64 and its encoding.
/// An IEEE format takes one rounding from the text, and a posit goes by way of the f64.
pub fn parse(text: &[u8], format: FormatId) -> Option<Result<(f64, u64), Overflow>> {
    let (wide, raw) = match fast_float2::parse::<f64, _>(text) {
        Ok(wide) => (wide, narrow(wide, text, format)),
        Err(_) => {
            let value = parse_hex(text)?;
            let wide = nearest(FormatId::F64, value);
            let value = if format.is_ieee() { value } else { FormatId::F64.decode(wide) };
            (f64::from_bits(wide), nearest(format, value))
        }
    };
    let infinite = wide.is_infinite() || matches!(format.decode(raw), Value::Infinite { .. });
    Some(if infinite && text.iter().any(u8::is_ascii_digit) {
        Err(Overflow)
    } else {
        Ok((wide, raw))
    })
}

/// The encoding of decimal `text`, given its nearest f64.
#[inline(always)]
pub fn narrow(wide: f64, text: &[u8], format: FormatId) -> u64 {
    // Rounding twice errs only if the f64 is a tie, and no narrower format's ties exceed 25 bits.
    let may_tie = wide.to_bits().trailing_zeros() >= 53 - 25;
    match format {
        FormatId::F64 => wide.to_bits(),
        _ if may_tie && format.is_ieee() => narrow_near_tie(wide, text, format),
        FormatId::F32 => (wide as f32).to_bits().into(),
        _ => nearest(format, FormatId::F64.decode(wide.to_bits())),
    }
}

#[inline(never)]
fn narrow_near_tie(wide: f64, text: &[u8], format: FormatId) -> u64 {
    let round = |bits| nearest(format, FormatId::F64.decode(bits));
    let bits = wide.to_bits();
    if wide == 0.0 || !wide.is_finite() || round(bits - 1) == round(bits + 1) {
        return round(bits);
    }
    // The longest tie, among the subnormals of f32, has 113 digits.
    match compare_digits(text, format!("{wide:.120e}").as_bytes()) {
        Ordering::Less => round(bits - 1),
        Ordering::Equal => round(bits),
        Ordering::Greater => round(bits + 1),
    }
}

/// Compares the magnitude of a decimal with a tie that is its nearest f64. The significant digits
/// decide, since the two cannot lie on different sides of a power of ten.
fn compare_digits(text: &[u8], tie: &[u8]) -> Ordering {
    let digits = |text: &[u8]| {
        let mantissa = text.iter().take_while(|byte| !byte.eq_ignore_ascii_case(&b'e'));
        let digits: String =
            mantissa.filter(|byte| byte.is_ascii_digit()).map(|&b| b as char).collect();
        digits.trim_matches('0').to_owned()
    };
    digits(text).cmp(&digits(tie))
}

pub fn parse_hex(text: &[u8]) -> Option<Value> {
    let unsigned = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
    let [b'0', b'x' | b'X', body @ ..] = unsigned else { return None };
    let body = str::from_utf8(body).ok()?;
    let (digits, scale) = body.split_once(['p', 'P']).unwrap_or((body, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = scale.parse::<i64>().ok()?.saturating_sub(4 * fraction.len() as i64);
    let mut significand = 0u128;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u128::from(digit.to_digit(16)?);
        if significand >> 120 == 0 {
            significand = significand << 4 | digit;
        } else {
            significand |= u128::from(digit != 0);
            exponent = exponent.saturating_add(4);
        }
    }
    let (negative, exponent) = (text[0] == b'-', exponent.clamp(-9999, 9999) as i32);
    (whole.len() + fraction.len() > 0).then_some(Value::Finite { negative, significand, exponent })
}

/// The fewest digits that [`parse`] reads back as the same value.
pub fn shortest(format: FormatId, raw: u64) -> String {
    let wide = to_f64(format, raw);
    if wide.is_nan() {
        return "nan".into();
    }
    let reads_back = |text: String| {
        let (short, read) = parse(text.as_bytes(), format)?.ok()?;
        (read == raw).then_some(short)
    };
    let short = (0..17).filter(|_| format != FormatId::F64).find_map(|places| {
        let text = format!("{wide:.places$e}");
        let (digits, exponent) = text.split_once('e')?;
        let digits: i64 = digits.replace('.', "").parse().ok()?;
        let exponent = exponent.parse::<i64>().ok()? - places as i64;
        // A value need not lie in the middle of what rounds to it, so the nearest decimal can miss.
        [0, 1, -1].into_iter().find_map(|step| reads_back(format!("{}e{exponent}", digits + step)))
    });
    format!("{:?}", short.unwrap_or(wide))
}

/// The exact value as a hex float, such as `0x1.8p+1`.
pub fn hex(format: FormatId, raw: u64) -> String {
    let Value::Finite { negative, significand, exponent } = format.decode(raw) else {
        return shortest(format, raw);
    };
    let sign = if negative { "-" } else { "" };
    let Some(top) = significand.checked_ilog2() else { return format!("{sign}0x0p+0") };
    let fraction = format!(".{:016x}", (significand << (64 - top)) as u64);
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    format!("{sign}0x1{fraction}p{:+}", exponent + top as i32)
}
