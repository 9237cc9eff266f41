! The reduction for the including module's type of accumulator, with both kinds of MPI handle.

use, intrinsic :: iso_c_binding, only: c_funloc, c_funptr, c_loc
use mpi_f08, only: MPI_Comm
use exacta_mpi_transport, only: exchange
implicit none
private
public :: exacta_allreduce

interface exacta_allreduce
    module procedure reduce_array, reduce_one, reduce_array_by_integer, reduce_one_by_integer
end interface

contains

subroutine reduce_array(totals, comm, stat)
    type(accumulator), intent(inout) :: totals(:)
    type(MPI_Comm), intent(in), target :: comm
    integer, intent(out), optional :: stat
    type(c_funptr) :: transport

    ! Without this variable, gfortran puts the address in read-only data, and the linker warns.
    transport = c_funloc(exchange)
    call merge_across(totals, transport, c_loc(comm), stat)
end subroutine

subroutine reduce_one(totals, comm, stat)
    type(accumulator), intent(inout) :: totals
    type(MPI_Comm), intent(in) :: comm
    integer, intent(out), optional :: stat
    type(accumulator) :: array(1)

    array(1) = totals
    call reduce_array(array, comm, stat)
    totals = array(1)
end subroutine

subroutine reduce_array_by_integer(totals, comm, stat)
    type(accumulator), intent(inout) :: totals(:)
    integer, intent(in) :: comm
    integer, intent(out), optional :: stat

    call reduce_array(totals, MPI_Comm(comm), stat)
end subroutine

subroutine reduce_one_by_integer(totals, comm, stat)
    type(accumulator), intent(inout) :: totals
    integer, intent(in) :: comm
    integer, intent(out), optional :: stat

    call reduce_one(totals, MPI_Comm(comm), stat)
end subroutine
