! Sums and dot products for the including module's kind. The arrays end in assumed-size arguments,
! so the compiler copies a section with gaps.
!
! Each rank has its own procedures. With assumed rank, gfortran 12 gives an empty expression the
! size -1, and does not copy an associated section for a `contiguous` argument.

private
public :: exacta_add, exacta_sum, exacta_dot

interface exacta_add
    module procedure add_terms_0, add_terms_1, add_terms_2, add_terms_3
    module procedure add_products_0, add_products_1, add_products_2, add_products_3
end interface
interface exacta_sum
    module procedure sum_1, sum_2, sum_3
end interface
interface exacta_dot
    module procedure dot_1, dot_2, dot_3
end interface

interface
    function c_add_terms(total, x, count) &
        result(status) bind(c, name='exacta_sum_' // C_FORMAT // '_add_array')
        import
        integer(c_int32_t) :: status
        type(sum_accumulator), intent(inout) :: total
        real(wp), intent(in) :: x(*)
        integer(c_size_t), value :: count
    end function

    function c_add_products(total, x, y, count) &
        result(status) bind(c, name='exacta_dot_' // C_FORMAT // '_add_array')
        import
        integer(c_int32_t) :: status
        type(dot_accumulator), intent(inout) :: total
        real(wp), intent(in) :: x(*), y(*)
        integer(c_size_t), value :: count
    end function
end interface

contains

subroutine add_products(routine, total, x, y, x_shape, y_shape, stat)
    character(*), intent(in) :: routine
    type(dot_accumulator), intent(inout) :: total
    real(wp), intent(in) :: x(*), y(*)
    integer(c_int64_t), intent(in) :: x_shape(:), y_shape(:)
    integer, intent(out), optional :: stat

    if (all(x_shape == y_shape)) then
        call report(routine, c_add_products(total, x, y, int(product(x_shape), c_size_t)), stat)
    else
        call refuse(routine, &
            'the shapes differ: x' // shape_text(x_shape) // ', y' // shape_text(y_shape), stat)
    end if
end subroutine

real(wp) function sum_of(x, count)
    real(wp), intent(in) :: x(*)
    integer(c_size_t), intent(in) :: count
    type(sum_accumulator) :: total

    call exacta_init(total)
    call report('exacta_sum', c_add_terms(total, x, count))
    sum_of = exacta_round(total)
end function

real(wp) function dot_of(x, y, x_shape, y_shape)
    real(wp), intent(in) :: x(*), y(*)
    integer(c_int64_t), intent(in) :: x_shape(:), y_shape(:)
    type(dot_accumulator) :: total

    call exacta_init(total)
    call add_products('exacta_dot', total, x, y, x_shape, y_shape)
    dot_of = exacta_round(total)
end function

subroutine add_terms_0(total, x, stat)
    type(sum_accumulator), intent(inout) :: total
    real(wp), intent(in) :: x
    integer, intent(out), optional :: stat
    call report('exacta_add', c_add_terms(total, [x], 1_c_size_t), stat)
end subroutine

subroutine add_terms_1(total, x, stat)
    type(sum_accumulator), intent(inout) :: total
    real(wp), intent(in) :: x(:)
    integer, intent(out), optional :: stat
    call report('exacta_add', c_add_terms(total, x, size(x, kind=c_size_t)), stat)
end subroutine

subroutine add_terms_2(total, x, stat)
    type(sum_accumulator), intent(inout) :: total
    real(wp), intent(in) :: x(:, :)
    integer, intent(out), optional :: stat
    call report('exacta_add', c_add_terms(total, x, size(x, kind=c_size_t)), stat)
end subroutine

subroutine add_terms_3(total, x, stat)
    type(sum_accumulator), intent(inout) :: total
    real(wp), intent(in) :: x(:, :, :)
    integer, intent(out), optional :: stat
    call report('exacta_add', c_add_terms(total, x, size(x, kind=c_size_t)), stat)
end subroutine

subroutine add_products_0(total, x, y, stat)
    type(dot_accumulator), intent(inout) :: total
    real(wp), intent(in) :: x, y
    integer, intent(out), optional :: stat
    call report('exacta_add', c_add_products(total, [x], [y], 1_c_size_t), stat)
end subroutine

subroutine add_products_1(total, x, y, stat)
    type(dot_accumulator), intent(inout) :: total
    real(wp), intent(in) :: x(:), y(:)
    integer, intent(out), optional :: stat
    call add_products('exacta_add', total, x, y, shape(x, c_int64_t), shape(y, c_int64_t), stat)
end subroutine

subroutine add_products_2(total, x, y, stat)
    type(dot_accumulator), intent(inout) :: total
    real(wp), intent(in) :: x(:, :), y(:, :)
    integer, intent(out), optional :: stat
    call add_products('exacta_add', total, x, y, shape(x, c_int64_t), shape(y, c_int64_t), stat)
end subroutine

subroutine add_products_3(total, x, y, stat)
    type(dot_accumulator), intent(inout) :: total
    real(wp), intent(in) :: x(:, :, :), y(:, :, :)
    integer, intent(out), optional :: stat
    call add_products('exacta_add', total, x, y, shape(x, c_int64_t), shape(y, c_int64_t), stat)
end subroutine

real(wp) function sum_1(x)
    real(wp), intent(in) :: x(:)
    sum_1 = sum_of(x, size(x, kind=c_size_t))
end function

real(wp) function sum_2(x)
    real(wp), intent(in) :: x(:, :)
    sum_2 = sum_of(x, size(x, kind=c_size_t))
end function

real(wp) function sum_3(x)
    real(wp), intent(in) :: x(:, :, :)
    sum_3 = sum_of(x, size(x, kind=c_size_t))
end function

real(wp) function dot_1(x, y)
    real(wp), intent(in) :: x(:), y(:)
    dot_1 = dot_of(x, y, shape(x, c_int64_t), shape(y, c_int64_t))
end function

real(wp) function dot_2(x, y)
    real(wp), intent(in) :: x(:, :), y(:, :)
    dot_2 = dot_of(x, y, shape(x, c_int64_t), shape(y, c_int64_t))
end function

real(wp) function dot_3(x, y)
    real(wp), intent(in) :: x(:, :, :), y(:, :, :)
    dot_3 = dot_of(x, y, shape(x, c_int64_t), shape(y, c_int64_t))
end function
