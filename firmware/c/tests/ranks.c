// The MPI reduction of arrays, and its failures. Each rank prints the checks that fail on it.

#include <exacta_mpi.h>
#include <stdio.h>
#include <string.h>

#define EXPECT(holds) ((holds) ? 0 : printf("rank %d, line %d: %s\n", rank, __LINE__, #holds))

// So many totals make MPI split the array between the ranks.
enum { COUNT = 1000 };
static exacta_dot_f32 totals[COUNT], before[COUNT];
static int rank, ranks;

static void expect_failure(exacta_status expected, exacta_dot_f32 *start, size_t count,
                           MPI_Comm comm) {
    memcpy(before, totals, sizeof totals);
    EXPECT(exacta_dot_f32_allreduce(start, count, comm) == expected);
    EXPECT(memcmp(before, totals, sizeof totals) == 0);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &ranks);
    bool is_last = rank == ranks - 1;

    // The first and the last rank hold huge terms that cancel.
    for (int i = 0; i < COUNT; i++) {
        exacta_dot_f32_init(&totals[i]);
        exacta_dot_f32_add(&totals[i], (float)i, (float)(rank + 1));
        exacta_dot_f32_add(&totals[i], 0x1p100f, 0x1p100f * (float)((rank == 0) - is_last));
    }
    EXPECT(exacta_dot_f32_allreduce(totals, COUNT, world) == EXACTA_OK);
    for (int i = 0; i < COUNT; i++) {
        int64_t total = -1;
        exacta_dot_f32_round_i64(&totals[i], EXACTA_NEAREST, &total, NULL);
        EXPECT(total == i * ranks * (ranks + 1) / 2);
    }
    EXPECT(exacta_dot_f32_allreduce(NULL, 0, world) == EXACTA_OK);

    expect_failure(EXACTA_BAD_ARGUMENT, is_last ? NULL : totals, 1, world);
    expect_failure(EXACTA_BAD_ARGUMENT, totals, is_last ? (size_t)-1 : 1, world);
    expect_failure(EXACTA_MISMATCH, totals, is_last ? 0 : 2, world);

    exacta_sum_f64 other;
    exacta_sum_f64_init(&other);
    if (is_last) EXPECT(exacta_sum_f64_allreduce(&other, 1, world) == EXACTA_MISMATCH);
    if (!is_last) expect_failure(EXACTA_MISMATCH, totals, 1, world);

    // One total has over 2^62 terms on each rank, so this failure arises inside MPI's merge.
    while (exacta_dot_f32_merge(&totals[7], &totals[7]) == EXACTA_OK) continue;
    expect_failure(EXACTA_CAPACITY, totals, COUNT, world);

    if (is_last) memset(&totals[1], 0, sizeof totals[1]);
    expect_failure(EXACTA_UNINITIALIZED, totals, 2, world);

    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    expect_failure(EXACTA_EXCHANGE_FAILED, totals, 1, MPI_COMM_NULL);

    if (rank == 0) puts("done");
    MPI_Finalize();
}
