//! C's pointers as Rust's references, after every check that can be made.

use core::ops::Range;
use core::slice;

use crate::codes::Status;

#[inline(always)]
pub fn check<T>(pointer: *const T) -> Result<(), Status> {
    if pointer.is_null() || !pointer.is_aligned() {
        Err(Status::EXACTA_BAD_ARGUMENT)
    } else {
        Ok(())
    }
}

/// The addresses of an array. An empty one may be null.
pub fn span<T>(start: *const T, len: usize) -> Result<Range<usize>, Status> {
    if len > 0 {
        check(start)?;
    }
    // This also refuses a negative length that C converted to `size_t`.
    let bytes = len.checked_mul(size_of::<T>()).filter(|&bytes| bytes <= isize::MAX as usize);
    let end = bytes.and_then(|bytes| start.addr().checked_add(bytes));
    Ok(start.addr()..end.ok_or(Status::EXACTA_BAD_ARGUMENT)?)
}

/// Refuses two arrays that share a byte.
pub fn apart<A, B>(a: *const A, b: *const B, len: usize) -> Result<(), Status> {
    let (a, b) = (span(a, len)?, span(b, len)?);
    if a.start < b.end && b.start < a.end { Err(Status::EXACTA_BAD_ARGUMENT) } else { Ok(()) }
}

/// # Safety
/// Unless it is null, `start` points to `len` values that nothing changes during `'a`.
pub unsafe fn array<'a, T>(start: *const T, len: usize) -> Result<&'a [T], Status> {
    if span(start, len)?.is_empty() {
        return Ok(&[]);
    }
    // SAFETY: `span` checked the address and the length, and the caller promises the rest.
    Ok(unsafe { slice::from_raw_parts(start, len) })
}

/// # Safety
/// Unless it is null, `start` points to `len` values that nothing else uses during `'a`.
pub unsafe fn array_mut<'a, T>(start: *mut T, len: usize) -> Result<&'a mut [T], Status> {
    if span(start, len)?.is_empty() {
        return Ok(&mut []);
    }
    // SAFETY: `span` checked the address and the length, and the caller promises sole use. C may
    // pass memory that it never wrote, and our callers read none of it before writing it.
    Ok(unsafe { slice::from_raw_parts_mut(start, len) })
}

/// # Safety
/// Unless it is null, `out` may be written.
#[inline(always)]
pub unsafe fn store<T>(out: *mut T, value: T) -> Result<(), Status> {
    check(out)?;
    // SAFETY: it is aligned and not null, and the caller promises the rest.
    unsafe { out.write(value) };
    Ok(())
}
