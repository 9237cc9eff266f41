/* Exacta's reduction over MPI. docs/reference/c.md is the manual.
 *
 * MPIs differ in their binary interfaces, so these functions are compiled with the caller's.
 */

#ifndef EXACTA_MPI_H
#define EXACTA_MPI_H

#include <mpi.h>

#include "exacta.h"

// The transport that the functions below use. It is not part of the interface.
static inline int exacta_mpi_exchange(void *packets, int count, int size, exacta_packet_merge merge,
                                      void *comm) {
    MPI_Datatype packet;
    MPI_Op op;
    int error = MPI_Type_contiguous(size, MPI_BYTE, &packet);
    if (error != MPI_SUCCESS) return error;
    error = MPI_Type_commit(&packet);
    if (error == MPI_SUCCESS) {
        error = MPI_Op_create((MPI_User_function *)merge, /* commutative */ 1, &op);
    }
    if (error == MPI_SUCCESS) {
        error = MPI_Allreduce(MPI_IN_PLACE, packets, count, packet, op, *(MPI_Comm *)comm);
        MPI_Op_free(&op);
    }
    MPI_Type_free(&packet);
    return error;
}

// T_allreduce replaces each of `count` accumulators by its merge over all ranks of `comm`. If one
// rank's accumulators are at fault, every rank gets an error and keeps its own.
#define EXACTA_ALLREDUCE(T)                                                                        \
    static inline exacta_status T##_allreduce(T *totals, size_t count, MPI_Comm comm) {            \
        return T##_merge_across(totals, count, exacta_mpi_exchange, &comm);                        \
    }

EXACTA_ALLREDUCE(exacta_sum_f32)
EXACTA_ALLREDUCE(exacta_dot_f32)
EXACTA_ALLREDUCE(exacta_sum_f64)
EXACTA_ALLREDUCE(exacta_dot_f64)

#undef EXACTA_ALLREDUCE

#endif /* EXACTA_MPI_H */
