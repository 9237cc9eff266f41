! Exacta's reduction over MPI. docs/reference/c.md is the manual.
!
! MPIs differ in their binary interfaces, so this file is compiled with the caller's, after
! exacta.F90. Only the last module, `exacta_mpi`, is for users.

module exacta_mpi_transport
    use, intrinsic :: iso_c_binding
    use mpi_f08
    implicit none
    private
    public :: exchange

contains

    ! This is an exacta_exchange, as exacta.h describes it. Its context is the communicator.
    integer(c_int) function exchange(packets, count, size, merge, comm) bind(c, name='')
        integer(c_int), value :: count, size
        integer(c_int8_t), intent(inout) :: packets(size, count)
        type(c_funptr), value :: merge
        type(MPI_Comm), intent(in) :: comm
        procedure(MPI_User_function), pointer :: user_function
        type(MPI_Datatype) :: packet
        type(MPI_Op) :: op
        integer :: error

        call c_f_procpointer(merge, user_function)
        call MPI_Type_contiguous(int(size), MPI_BYTE, packet, error)
        if (error == MPI_SUCCESS) then
            call MPI_Type_commit(packet, error)
            if (error == MPI_SUCCESS) call MPI_Op_create(user_function, .true., op, error)
            if (error == MPI_SUCCESS) then
                call MPI_Allreduce(MPI_IN_PLACE, packets, int(count), packet, op, comm, error)
                call MPI_Op_free(op)
            end if
            call MPI_Type_free(packet)
        end if
        exchange = int(error, c_int)
    end function
end module

module exacta_allreduce_sum_f32
    use exacta_types, only: accumulator => exacta_sum_f32
    use exacta_accumulator_sum_f32, only: merge_across
#include "allreduce.inc"
end module

module exacta_allreduce_dot_f32
    use exacta_types, only: accumulator => exacta_dot_f32
    use exacta_accumulator_dot_f32, only: merge_across
#include "allreduce.inc"
end module

module exacta_allreduce_sum_f64
    use exacta_types, only: accumulator => exacta_sum_f64
    use exacta_accumulator_sum_f64, only: merge_across
#include "allreduce.inc"
end module

module exacta_allreduce_dot_f64
    use exacta_types, only: accumulator => exacta_dot_f64
    use exacta_accumulator_dot_f64, only: merge_across
#include "allreduce.inc"
end module

module exacta_mpi
    use exacta_allreduce_sum_f32
    use exacta_allreduce_dot_f32
    use exacta_allreduce_sum_f64
    use exacta_allreduce_dot_f64
    implicit none
end module
