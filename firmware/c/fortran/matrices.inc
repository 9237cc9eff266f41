! Matrix products for the including module's kind, with the arguments of BLAS's Fortran 95
! interface. The C functions take assumed-size arrays, so the compiler copies a section with gaps.

private
public :: exacta_gemv, exacta_gemm

integer(c_int), parameter :: EXACTA_COL_MAJOR = 102, EXACTA_NO_TRANS = 111, EXACTA_TRANS = 112

interface exacta_gemv
    module procedure gemv
end interface
interface exacta_gemm
    module procedure gemm
end interface

interface
    function c_gemv(layout, trans, m, n, alpha, a, lda, x, incx, beta, y, incy) &
        result(status) bind(c, name=C_PREFIX // 'gemv')
        import
        integer(c_int32_t) :: status
        integer(c_int), value :: layout, trans, m, n, lda, incx, incy
        real(wp), value :: alpha, beta
        real(wp), intent(in) :: a(*), x(*)
        real(wp), intent(inout) :: y(*)
    end function

    function c_gemm(layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, &
        beta, c, ldc) result(status) bind(c, name=C_PREFIX // 'gemm')
        import
        integer(c_int32_t) :: status
        integer(c_int), value :: layout, transa, transb, m, n, k, lda, ldb, ldc
        real(wp), value :: alpha, beta
        real(wp), intent(in) :: a(*), b(*)
        real(wp), intent(inout) :: c(*)
    end function
end interface

contains

subroutine gemv(a, x, y, alpha, beta, trans, stat)
    real(wp), intent(in) :: a(:, :), x(:)
    real(wp), intent(inout) :: y(:)
    real(wp), intent(in), optional :: alpha, beta
    character, intent(in), optional :: trans
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: mn(2), m(1), n(1)

    mn = used_shape(a, trans)
    m = shape(y, c_int64_t)
    n = shape(x, c_int64_t)
    if (.not. are_valid('exacta_gemv', [transposition(trans)], mn, stat)) return
    if (any(mn /= [m, n])) then
        call refuse('exacta_gemv', 'the shapes do not match: op(a)' // shape_text(mn) // &
            ', x' // shape_text(n) // ', y' // shape_text(m), stat)
        return
    end if
    call report('exacta_gemv', c_gemv(EXACTA_COL_MAJOR, transposition(trans), &
        size(a, 1, c_int), size(a, 2, c_int), given(alpha, 1.0_wp), a, leading(a), &
        x, 1_c_int, given(beta, 0.0_wp), y, 1_c_int), stat)
end subroutine

subroutine gemm(a, b, c, transa, transb, alpha, beta, stat)
    real(wp), intent(in) :: a(:, :), b(:, :)
    real(wp), intent(inout) :: c(:, :)
    character, intent(in), optional :: transa, transb
    real(wp), intent(in), optional :: alpha, beta
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: mk(2), kn(2), mn(2)
    integer(c_int) :: codes(2)

    mk = used_shape(a, transa)
    kn = used_shape(b, transb)
    mn = shape(c, c_int64_t)
    codes = [transposition(transa), transposition(transb)]
    if (.not. are_valid('exacta_gemm', codes, [mk, kn], stat)) return
    if (mk(2) /= kn(1) .or. any(mn /= [mk(1), kn(2)])) then
        call refuse('exacta_gemm', 'the shapes do not match: op(a)' // shape_text(mk) // &
            ', op(b)' // shape_text(kn) // ', c' // shape_text(mn), stat)
        return
    end if
    call report('exacta_gemm', c_gemm(EXACTA_COL_MAJOR, codes(1), codes(2), &
        int(mn(1), c_int), int(mn(2), c_int), int(mk(2), c_int), given(alpha, 1.0_wp), &
        a, leading(a), b, leading(b), given(beta, 0.0_wp), c, leading(c)), stat)
end subroutine

logical function are_valid(routine, transpositions, extents, stat)
    character(*), intent(in) :: routine
    integer(c_int), intent(in) :: transpositions(:)
    integer(c_int64_t), intent(in) :: extents(:)
    integer, intent(out), optional :: stat

    are_valid = .false.
    if (any(transpositions == 0)) then
        call refuse(routine, "a transposition must be 'N', 'T' or 'C'", stat)
    else if (any(extents > huge(0_c_int))) then
        call refuse(routine, 'an extent is too large for a C int', stat)
    else
        are_valid = .true.
    end if
end function

! Returns CBLAS's code for a letter of BLAS, or 0 for any other letter.
pure integer(c_int) function transposition(trans)
    character, intent(in), optional :: trans

    transposition = EXACTA_NO_TRANS
    if (.not. present(trans)) return
    if (index('Nn', trans) == 0) transposition = 0
    if (index('TtCc', trans) > 0) transposition = EXACTA_TRANS
end function

! Returns the shape after any transposition.
pure function used_shape(a, trans) result(extents)
    real(wp), intent(in) :: a(:, :)
    character, intent(in), optional :: trans
    integer(c_int64_t) :: extents(2)

    extents = shape(a, c_int64_t)
    if (transposition(trans) == EXACTA_TRANS) extents = extents(2:1:-1)
end function

! BLAS wants a leading dimension of at least 1, even for an empty matrix.
pure integer(c_int) function leading(a)
    real(wp), intent(in) :: a(:, :)

    leading = max(1_c_int, size(a, 1, c_int))
end function

pure real(wp) function given(factor, default)
    real(wp), intent(in), optional :: factor
    real(wp), intent(in) :: default

    given = default
    if (present(factor)) given = factor
end function
