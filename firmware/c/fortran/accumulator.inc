! What every type of accumulator can do. The including module names the type and its C functions.

private
public :: exacta_init, exacta_merge, exacta_round, merge_across

interface exacta_init
    module procedure init_total
end interface
interface exacta_merge
    module procedure merge_totals
end interface
interface exacta_round
    module procedure round_total
end interface

interface
    function c_init(total) result(status) bind(c, name=C_TYPE // '_init')
        import
        integer(c_int32_t) :: status
        type(accumulator), intent(out) :: total
    end function

    function c_merge(total, other) result(status) bind(c, name=C_TYPE // '_merge')
        import
        integer(c_int32_t) :: status
        type(accumulator), intent(inout) :: total
        type(accumulator), intent(in) :: other
    end function

    function c_round(total, rounding, rounded, exact) &
        result(status) bind(c, name=C_TYPE // '_round_' // C_FORMAT)
        import
        integer(c_int32_t) :: status
        type(accumulator), intent(in) :: total
        integer(c_int32_t), value :: rounding
        real(wp), intent(out) :: rounded
        type(c_ptr), value :: exact
    end function

    function c_merge_across(totals, count, exchange, context) &
        result(status) bind(c, name=C_TYPE // '_merge_across')
        import
        integer(c_int32_t) :: status
        type(accumulator), intent(inout) :: totals(*)
        integer(c_size_t), value :: count
        type(c_funptr), value :: exchange
        type(c_ptr), value :: context
    end function
end interface

contains

impure elemental subroutine init_total(total)
    type(accumulator), intent(out) :: total

    call report('exacta_init', c_init(total))
end subroutine

subroutine merge_totals(total, other, stat)
    type(accumulator), intent(inout) :: total
    type(accumulator), intent(in) :: other
    integer, intent(out), optional :: stat

    call report('exacta_merge', c_merge(total, other), stat)
end subroutine

impure elemental real(wp) function round_total(total, rounding) result(rounded)
    use exacta_types, only: EXACTA_NEAREST
    type(accumulator), intent(in) :: total
    integer, intent(in), optional :: rounding
    integer(c_int32_t) :: direction

    direction = EXACTA_NEAREST
    if (present(rounding)) direction = int(rounding, c_int32_t)
    call report('exacta_round', c_round(total, direction, rounded, c_null_ptr))
end function

subroutine merge_across(totals, exchange, context, stat)
    type(accumulator), intent(inout) :: totals(:)
    type(c_funptr), intent(in) :: exchange
    type(c_ptr), intent(in) :: context
    integer, intent(out), optional :: stat

    call report('exacta_allreduce', &
        c_merge_across(totals, size(totals, kind=c_size_t), exchange, context), stat)
end subroutine
