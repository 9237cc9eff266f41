! The MPI reduction with integer handles, for every type. It stops if a check fails on any rank.
program ranks_test
    use mpi
    use exacta
    use exacta_mpi
    implicit none
    type(exacta_sum_f32) :: sum32
    type(exacta_dot_f32) :: dot32(3)
    type(exacta_sum_f64) :: sum64(5), forgotten
    type(exacta_dot_f64) :: dot64
    integer :: rank, ranks, others, error, stat, i

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)

    call exacta_init(sum32)
    call exacta_add(sum32, [1e30, 1.0, -1e30])
    call exacta_allreduce(sum32, MPI_COMM_WORLD)
    if (nint(exacta_round(sum32)) /= ranks) error stop 'one total'

    call exacta_init(dot32)
    call exacta_add(dot32(2), 2.0, 3.0)
    call exacta_allreduce(dot32, MPI_COMM_WORLD)
    if (any(nint(exacta_round(dot32)) /= [0, 6 * ranks, 0])) error stop 'an array'

    call exacta_init(sum64)
    do i = 1, size(sum64)
        call exacta_add(sum64(i), dble(i))
    end do
    call exacta_allreduce(sum64(1:5:2), MPI_COMM_WORLD)
    call exacta_allreduce(sum64(3:1), MPI_COMM_WORLD)
    if (any(nint(exacta_round(sum64)) /= [ranks, 2, 3 * ranks, 4, 5 * ranks])) error stop 'sections'

    call MPI_Comm_split(MPI_COMM_WORLD, min(rank, 1), rank, others, error)
    call exacta_init(dot64)
    call exacta_add(dot64, 1d0, 1d0)
    call exacta_allreduce(dot64, others, stat)
    if (stat /= EXACTA_OK) error stop 'stat'
    if (nint(exacta_round(dot64)) /= merge(1, ranks - 1, rank == 0)) error stop 'a communicator'

    if (rank /= 1) call exacta_init(forgotten)
    call exacta_allreduce(forgotten, MPI_COMM_WORLD, stat)
    if (stat /= EXACTA_UNINITIALIZED) error stop 'a failure on one rank'

    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, error)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN, error)
    call exacta_allreduce(sum32, MPI_COMM_NULL, stat)
    if (stat /= EXACTA_EXCHANGE_FAILED) error stop 'a failure of MPI'

    if (rank == 0) print '(a)', 'done'
    call MPI_Finalize(error)
end program
