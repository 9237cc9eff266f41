//! Products in one call, with CBLAS's arguments. They use the host's engine, so a library for bare
//! metal lacks them.

use std::ffi::c_int;

use exacta_array::Output;
use exacta_core::Format;
use exacta_core::format::Floating;
use exacta_engine::{Operation, Product, Request, Sparse};

use crate::codes::Status::{self, EXACTA_BAD_ARGUMENT as BAD};
use crate::matrix::{EXACTA_NO_TRANS, Matrix, exacta_layout, exacta_transpose};
use crate::pointers::{array, store};

/// How a sparse matrix is stored: in compressed rows, in compressed columns, or by coordinates.
pub type exacta_storage = c_int;
pub const EXACTA_CSR: exacta_storage = 0;
pub const EXACTA_CSC: exacta_storage = 1;
pub const EXACTA_COO: exacta_storage = 2;

macro_rules! blas {
    ($F:ty, $dot:ident, $gemv:ident, $gemm:ident, $spmm:ident) => {
        /// The dot product of `n` elements, rounded once to nearest. A negative step starts at the end.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $dot(
            n: c_int,
            x: *const $F,
            incx: c_int,
            y: *const $F,
            incy: c_int,
            result: *mut $F,
        ) -> Status {
            Status::of(|| {
                let (x, y) =
                    (Matrix::column(x, n, incx)?.transposed(), Matrix::column(y, n, incy)?);
                let mut total: $F = 0.0;
                // SAFETY: the caller's promise, and the total is a local.
                unsafe {
                    dense(1.0, x, y, 0.0, Matrix::column(&raw mut total, 1, 1)?)?;
                    store(result, total)
                }
            })
        }

        /// y = alpha·A·x + beta·y, with each element rounded once to nearest. A is m × n before any
        /// transposition.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $gemv(
            layout: exacta_layout,
            trans: exacta_transpose,
            m: c_int,
            n: c_int,
            alpha: $F,
            a: *const $F,
            lda: c_int,
            x: *const $F,
            incx: c_int,
            beta: $F,
            y: *mut $F,
            incy: c_int,
        ) -> Status {
            Status::of(|| {
                let (rows, columns) = if trans == EXACTA_NO_TRANS { (m, n) } else { (n, m) };
                let a = Matrix::new(a, layout, trans, [rows, columns], lda)?;
                let (x, y) = (Matrix::column(x, columns, incx)?, Matrix::column(y, rows, incy)?);
                if incx == 0 || incy == 0 {
                    return Err(BAD);
                }
                // SAFETY: the caller's promise.
                unsafe { dense(alpha, a, x, beta, y) }
            })
        }

        /// C = alpha·A·B + beta·C, with each entry rounded once to nearest. After any transposition,
        /// A is m × k and B is k × n.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $gemm(
            layout: exacta_layout,
            transa: exacta_transpose,
            transb: exacta_transpose,
            m: c_int,
            n: c_int,
            k: c_int,
            alpha: $F,
            a: *const $F,
            lda: c_int,
            b: *const $F,
            ldb: c_int,
            beta: $F,
            c: *mut $F,
            ldc: c_int,
        ) -> Status {
            Status::of(|| {
                let a = Matrix::new(a, layout, transa, [m, k], lda)?;
                let b = Matrix::new(b, layout, transb, [k, n], ldb)?;
                let c = Matrix::new(c, layout, EXACTA_NO_TRANS, [m, n], ldc)?;
                // SAFETY: the caller's promise.
                unsafe { dense(alpha, a, b, beta, c) }
            })
        }

        /// As gemm, for a sparse A with this many entries, and an alpha of 1 or -1. `rows` and
        /// `columns` hold each entry's indices, from 0. For EXACTA_CSR, `rows` holds m + 1 offsets
        /// instead, and for EXACTA_CSC, `columns` holds k + 1.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $spmm(
            layout: exacta_layout,
            storage: exacta_storage,
            m: c_int,
            n: c_int,
            k: c_int,
            alpha: $F,
            entries: c_int,
            rows: *const c_int,
            columns: *const c_int,
            values: *const $F,
            b: *const $F,
            ldb: c_int,
            beta: $F,
            c: *mut $F,
            ldc: c_int,
        ) -> Status {
            Status::of(|| {
                let b = Matrix::new(b, layout, EXACTA_NO_TRANS, [k, n], ldb)?;
                let c = Matrix::new(c, layout, EXACTA_NO_TRANS, [m, n], ldc)?;
                let shape = [c.axes[0].0, b.axes[0].0];
                if alpha.abs() != 1.0 {
                    return Err(BAD);
                }
                // SAFETY: the caller's promise.
                unsafe {
                    let a = || sparse(storage, shape, entries, [rows, columns], values);
                    multiply(alpha, || Product::sparse(a()?, b.view()?).or(Err(BAD)), beta, c)
                }
            })
        }
    };
}

blas!(f32, exacta_sdot, exacta_sgemv, exacta_sgemm, exacta_sspmm);
blas!(f64, exacta_ddot, exacta_dgemv, exacta_dgemm, exacta_dspmm);

/// This reads the bits, since another floating-point mode may flush a subnormal to zero.
fn is_zero<F: Floating>(x: F) -> bool {
    x.to_raw() << (65 - 8 * size_of::<F>()) == 0
}

/// # Safety
/// Each array is null or has the length that the storage implies, and nothing writes it during `'a`.
unsafe fn sparse<'a, F: Floating>(
    storage: exacta_storage,
    shape @ [m, k]: [usize; 2],
    entries: c_int,
    [rows, columns]: [*const c_int; 2],
    values: *const F,
) -> Result<Sparse<'a>, Status> {
    let len = usize::try_from(entries).or(Err(BAD))?;
    // SAFETY: the caller's promise.
    let matrix = unsafe {
        let values = array(values, len)?;
        match storage {
            EXACTA_CSR => Sparse::csr(shape, array(rows, m + 1)?, array(columns, len)?, values),
            EXACTA_CSC => Sparse::csc(shape, array(columns, k + 1)?, array(rows, len)?, values),
            EXACTA_COO => Sparse::coo(shape, array(rows, len)?, array(columns, len)?, values),
            _ => return Err(BAD),
        }
    };
    matrix.or(Err(BAD))
}

/// As in BLAS, `a` and `b` are not read if `alpha` is zero.
///
/// # Safety
/// Each matrix is null or has its elements, and nothing else writes them. `c` may be written.
unsafe fn dense<F: Floating>(
    alpha: F,
    mut a: Matrix<F>,
    mut b: Matrix<F>,
    beta: F,
    c: Matrix<F>,
) -> Result<(), Status> {
    if is_zero(alpha) {
        (a.axes[1].0, b.axes[0].0) = (0, 0);
    }
    // With no terms there is nothing to scale, even by a NaN.
    let alpha = if a.axes[1].0 == 0 { F::nearest(1f64.to_value()) } else { alpha };
    // SAFETY: the caller's promise.
    unsafe { multiply(alpha, || Product::matmul(a.view()?, b.view()?).or(Err(BAD)), beta, c) }
}

/// As in BLAS, `c` is not read if `beta` is zero. The entries go to a buffer first, and the product
/// is gone before they are copied. So `c` may overlap an operand, and an error leaves it as it was.
///
/// # Safety
/// `c` is null or has its elements, which may be written, and nothing else uses them.
unsafe fn multiply<'a, F: Floating>(
    alpha: F,
    product: impl FnOnce() -> Result<Product<'a>, Status>,
    beta: F,
    c: Matrix<F>,
) -> Result<(), Status> {
    let wide = |x: F| f64::nearest(x.to_value());
    let (origin, len) = (-c.extent()?.start, c.axes[0].0 * c.axes[1].0);
    let mut entries = Vec::new();
    entries.try_reserve_exact(len).or(Err(Status::EXACTA_NO_MEMORY))?;
    entries.resize(len, F::NAN);

    let mut product = product()?;
    let (request, out, alpha) =
        (Request::new(Operation::Dot), Output::new(&mut entries), wide(alpha));
    let written = if alpha.abs() == 1.0 {
        if alpha == -1.0 {
            product = product.negated();
        }
        if !is_zero(beta) {
            // SAFETY: the caller's promise.
            product = product.plus_multiple(unsafe { c.view() }?, beta.to_raw()).or(Err(BAD))?;
        }
        request.write_product(&product, out).map(drop)
    } else {
        let addend = |index| {
            // SAFETY: each index is that of an entry of `c`, whose address has been checked.
            (!is_zero(beta)).then(|| (wide(unsafe { c.entry(origin, index).read() }), wide(beta)))
        };
        request.write_scaled(&product, alpha, &addend, out)
    };
    // The shapes suit each other, so only a copy of an operand can fail.
    written.or(Err(Status::EXACTA_NO_MEMORY))?;
    for (index, entry) in entries.into_iter().enumerate() {
        // SAFETY: as for reading it, and the caller promises that it may be written.
        unsafe { c.entry(origin, index).cast_mut().write(entry) };
    }
    Ok(())
}
