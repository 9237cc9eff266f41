! Prints results for test_fortran.py to check, or makes the mistake that its argument names.
! The compiler's options define KIND, SUM_TYPE and DOT_TYPE.
program arrays_test
    use, intrinsic :: iso_fortran_env, only: real32, real64
    use exacta
    implicit none
    integer, parameter :: wp = KIND
    real(wp), target :: a(12, 40)
    real(wp), pointer :: row(:)
    real(wp) :: c(12, 12), y(12), cube(12, 2, 20)
    type(SUM_TYPE) :: parts(2), forgotten
    type(DOT_TYPE) :: products
    character(20) :: mistake
    integer :: i, stat(8)

    a = reshape([(scale(real(mod(i * 7919, 2003) - 1001, wp), mod(i * 13, 61) - 30), &
        i = 1, size(a))], shape(a))
    c = a(:, :12)
    y = a(:, 1)
    cube = reshape(a, shape(cube))
    row => a(3, 40:1:-1)

    call get_command_argument(1, mistake)
    if (mistake == 'dot') print *, exacta_dot(a(:2, :3), a(:3, :2))
    if (mistake == 'gemv') call exacta_gemv(a, row, y, trans='T')
    if (mistake == 'gemm') call exacta_gemm(a, a, c)
    if (mistake == 'init') call exacta_add(forgotten, a)

    call show('sum', [exacta_sum(a), exacta_sum(a(2:12:3, ::2)), exacta_sum(row), &
        exacta_sum(transpose(a)), exacta_sum(cube(:, 2:, :))])
    call show('dot', [exacta_dot(a(1, :), row), exacta_dot(a(:6, :), a(7:, :)), &
        exacta_dot(transpose(a(:, :12)), c), exacta_dot(cube(:6, :, :), cube(7:, :, :))])
    associate (first => a(1, :))
        call show('associated', [exacta_sum(first), exacta_dot(first, row)])
    end associate
    call show('empty', [exacta_sum(a(5:2, :)), exacta_sum(a(5:2, 9:3)), exacta_dot(y(9:1), y(:0)), &
        exacta_sum(pack(y, y > huge(y)))])

    call exacta_init(parts)
    call exacta_add(parts(1), a(1, 1))
    call exacta_add(parts(1), a(1, 2:))
    call exacta_add(parts(1), a(2:5, :))
    call exacta_add(parts(2), cube(6:, :, :), stat(1))
    call exacta_merge(parts(1), parts(2), stat(2))
    call show('directed', exacta_round(parts(1), [EXACTA_DOWN, EXACTA_UP]))

    call exacta_init(products)
    call exacta_add(products, a(1, 1), row(1))
    call exacta_add(products, a(1, 2:), row(2:))
    call exacta_add(products, a(:6, :), a(7:, :))
    call exacta_add(products, -cube(:6, :, :), cube(7:, :, :))
    call exacta_add(products, y, row, stat(3))
    call exacta_add(products, a, transpose(a), stat(4))
    call exacta_merge(parts(1), forgotten, stat(5))
    call exacta_gemv(a, a(:, 1), y, stat=stat(6))
    call exacta_gemm(a, a, c(:, :11), transb='T', stat=stat(7))
    call exacta_gemm(a(:, :12), a(:, :12), c, transa='X', stat=stat(8))
    call show('stat', real(stat, wp))
    call show('unchanged', [exacta_round(products), y, c])

    call exacta_gemv(a, row, y)
    call show('gemv', y)
    y = a(:, 1)
    call exacta_gemv(a(:, 3:8), a(:, 2), y(::2), alpha=3.0_wp, beta=-0.5_wp, trans='t')
    call show('gemv_transposed', y)

    call exacta_gemm(a(::4, :), a(8:, :), c(2:4, 1:9:2), transb='T')
    call show('gemm', [c])
    c = a(:, :12)
    call exacta_gemm(a(:, :2), a(:, 5:7), c(:2, :3), transa='C', alpha=3.0_wp, beta=-0.5_wp)
    call show('gemm_scaled', [c(:2, :3)])

    c = a(:, :12)
    y = 1
    call exacta_gemm(a(:0, :), a, c(:0, :), transb='T')
    call exacta_gemm(a(:, :0), a(:0, :12), c, beta=2.0_wp)
    call exacta_gemv(a(:, :0), row(:0), y)
    call show('no_terms', [c, y])

contains

    subroutine show(name, values)
        character(*), intent(in) :: name
        real(wp), intent(in) :: values(:)

        print '(a, *(1x, es25.17e3))', name, real(values, real64)
    end subroutine
end program
