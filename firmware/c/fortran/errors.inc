! As in Fortran's own statements, an error goes to `stat`, and without one it stops the program.

use, intrinsic :: iso_c_binding, only: c_int32_t, c_int64_t
use exacta_types
implicit none
private
public :: report, refuse, shape_text

contains

subroutine report(routine, status, stat)
    character(*), intent(in) :: routine
    integer(c_int32_t), intent(in) :: status
    integer, intent(out), optional :: stat

    if (present(stat)) then
        stat = status
    else if (status /= EXACTA_OK) then
        call halt(routine // ': ' // meaning(status))
    end if
end subroutine

! Reports arguments that the library cannot check, since it never sees their shapes.
subroutine refuse(routine, reason, stat)
    character(*), intent(in) :: routine, reason
    integer, intent(out), optional :: stat

    if (.not. present(stat)) call halt(routine // ': ' // reason)
    stat = EXACTA_BAD_ARGUMENT
end subroutine

subroutine halt(message)
    character(*), intent(in) :: message

    error stop message
end subroutine

function meaning(status) result(text)
    integer(c_int32_t), intent(in) :: status
    character(:), allocatable :: text

    select case (status)
    case (EXACTA_BAD_ARGUMENT)
        text = 'a rounding or a size is not valid'
    case (EXACTA_UNINITIALIZED)
        text = 'an accumulator has not been through exacta_init'
    case (EXACTA_CAPACITY)
        text = 'there are more than 2^63 terms'
    case (EXACTA_MISMATCH)
        text = 'the ranks differ in the type or the number of their accumulators'
    case (EXACTA_NO_MEMORY)
        text = 'there is not enough memory'
    case (EXACTA_EXCHANGE_FAILED)
        text = 'MPI reported an error'
    case default
        text = 'a state from another rank is damaged, or of a later release'
    end select
end function

function shape_text(extents) result(text)
    integer(c_int64_t), intent(in) :: extents(:)
    character(:), allocatable :: text
    character(21 * size(extents) + 1) :: list

    write (list, '(*(i0, :, ","))') extents
    text = '(' // trim(list) // ')'
end function
