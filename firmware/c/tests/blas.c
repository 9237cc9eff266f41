// The functions with CBLAS's arguments, against integer arithmetic. It exits with 0 if all holds.

#include <math.h>
#include <stdio.h>

#include "exacta.h"

static int failures;

#define EXPECT(holds) ((holds) ? 0 : (printf("line %d: %s\n", __LINE__, #holds), failures++))
#define OK(call) EXPECT((call) == EXACTA_OK)
#define BAD(call) EXPECT((call) == EXACTA_BAD_ARGUMENT)

enum { M = 7, N = 9, K = 11, LD = 13, ROW = EXACTA_ROW_MAJOR, PLAIN = EXACTA_NO_TRANS };

// The place of entry (i, j) of a matrix after any transposition.
static int at(int layout, int trans, int i, int j) {
    return (layout == ROW) == (trans == PLAIN) ? i * LD + j : j * LD + i;
}

// The first and last terms of each entry are huge and cancel, so a plain loop would lose the rest.
#define EXERCISE(T, gemm, gemv)                                                                    \
    static void exercise_##T(int layout, int transa, int transb, T alpha, T beta) {                \
        T a[LD * LD] = {0}, b[LD * LD] = {0}, c[LD * LD], x[2 * K], y[3 * M];                      \
        for (int i = 0; i < LD * LD; i++) c[i] = beta == 0 ? NAN : (T)i;                           \
        for (int i = 0; i < 3 * M; i++) y[i] = beta == 0 ? NAN : 5;                                \
        for (int k = 0; k < K; k++) {                                                              \
            T huge = k == 0 ? 0x1p80 : k == K - 1 ? -0x1p80 : 0;                                   \
            for (int i = 0; i < M; i++) a[at(layout, transa, i, k)] = huge ? huge : (T)(i - k);    \
            for (int j = 0; j < N; j++) b[at(layout, transb, k, j)] = huge ? 1 : (T)(j * k + 1);   \
            x[2 * (K - 1 - k)] = huge ? 1 : (T)(k + 1);                                            \
        }                                                                                          \
        OK(gemm(layout, transa, transb, M, N, K, alpha, a, LD, b, LD, beta, c, LD));               \
        int m = transa == PLAIN ? M : K, n = transa == PLAIN ? K : M;                              \
        OK(gemv(layout, transa, m, n, alpha, a, LD, x, -2, beta, y, 3));                           \
        for (int i = 0; i < M; i++) {                                                              \
            for (int j = 0; j < N; j++) {                                                          \
                int total = 0, place = at(layout, PLAIN, i, j);                                    \
                for (int k = 1; k < K - 1; k++) total += (i - k) * (j * k + 1);                    \
                EXPECT(c[place] == alpha * (T)total + beta * (T)place);                            \
                EXPECT(j != 1 || y[3 * i] == alpha * (T)total + beta * 5);                         \
            }                                                                                      \
        }                                                                                          \
        EXPECT(beta == 0 ? isnan(c[LD - 1]) && isnan(y[1]) : c[LD - 1] == LD - 1 && y[1] == 5);    \
    }

EXERCISE(float, exacta_sgemm, exacta_sgemv)
EXERCISE(double, exacta_dgemm, exacta_dgemv)

static double scaled(double alpha, double a, double b, double beta, double c) {
    OK(exacta_dgemm(ROW, PLAIN, PLAIN, 1, 1, 1, alpha, &a, 1, &b, 1, beta, &c, 1));
    return c;
}

static void the_factors_are_inside_the_one_rounding(void) {
    // (1 + e)³ − (1 + 3e) is 3e² + e³.
    double e = 0x1p-30;
    EXPECT(scaled(1 + e, 1 + e, 1 + e, -1, 1 + 3 * e) == 3 * e * e + e * e * e);
    EXPECT(scaled(1, 1, 1 + 2 * e, -1 - e, 1 + e) == -e * e);
    EXPECT(scaled(0x1p-900, 0x1p800, 0x1p800, 0, NAN) == 0x1p700);
    EXPECT(scaled(-3, INFINITY, 2, 1, 1) == -INFINITY && isnan(scaled(INFINITY, 0, 2, 1, 1)));
    EXPECT(signbit(scaled(-3, 0, 2, 0, 0)) && !signbit(scaled(-3, 1, 2, 2, 3)));
    EXPECT(scaled(0, NAN, 1, 2, 3) == 6);
}

static void a_dot_product_takes_any_steps(void) {
    double x[] = {1e100, 9, 1, 9, -1e100}, y[] = {2, 3, 2}, d = 0;
    float small[] = {0x1p25f, 1, -0x1p25f}, one = 1, f = 0;
    OK(exacta_ddot(3, x, -2, y, 1, &d));
    OK(exacta_sdot(3, small, 1, &one, 0, &f));
    EXPECT(d == 3 && f == 1);
    OK(exacta_ddot(0, NULL, 1, NULL, 1, &d));
    EXPECT(d == 0);
}

static void a_sparse_matrix_has_three_storages(void) {
    // The rows are (1e100, 1, −1e100) and (0, 3, 0). The infinity meets no entry of the second.
    int rows[] = {0, 0, 1, 0}, columns[] = {0, 1, 1, 2}, starts[] = {0, 1, 3, 4};
    int row_starts[] = {0, 3, 4}, by_rows[] = {0, 1, 2, 1};
    double values[] = {1e100, 1, 3, -1e100}, row_values[] = {1e100, 1, -1e100, 3};
    double b[] = {1, INFINITY, 2, 5, 1, 0}, c[4];
    for (int storage = EXACTA_CSR; storage <= EXACTA_COO; storage++) {
        int *i = storage == EXACTA_CSR ? row_starts : rows;
        int *j = storage == EXACTA_CSR ? by_rows : storage == EXACTA_CSC ? starts : columns;
        double *a = storage == EXACTA_CSR ? row_values : values;
        OK(exacta_dspmm(ROW, storage, 2, 2, 3, 1, 4, i, j, a, b, 2, 0, c, 2));
        EXPECT(c[0] == 2 && c[1] == INFINITY && c[2] == 6 && c[3] == 15);
        OK(exacta_dspmm(ROW, storage, 2, 1, 3, -1, 4, i, j, a, b, 2, 0.5, c, 2));
        BAD(exacta_dspmm(ROW, storage, 2, 1, 2, 1, 4, i, j, a, b, 2, 0, c, 2));
        BAD(exacta_dspmm(ROW, storage, 2, 1, 3, 2, 4, i, j, a, b, 2, 0, c, 2));
        EXPECT(c[0] == -1 && c[2] == -3 && c[3] == 15);
    }
    float narrow[] = {0x1p25f, 1, 3, -0x1p25f}, ones[] = {1, 1, 1}, y[2];
    OK(exacta_sspmm(ROW, EXACTA_COO, 2, 1, 3, 1, 4, rows, columns, narrow, ones, 1, 0, y, 1));
    BAD(exacta_sspmm(ROW, 3, 2, 1, 3, 1, 4, rows, columns, narrow, ones, 1, 0, y, 1));
    EXPECT(y[0] == 1 && y[1] == 3);
}

static void bad_arguments_change_nothing(void) {
    double a[4] = {1, 2, 3, 4}, c[4] = {7, 7, 7, 7};
    BAD(exacta_ddot(-1, a, 1, a, 1, c));
    BAD(exacta_ddot(2, NULL, 1, a, 1, c));
    BAD(exacta_ddot(2, a, 1, a, 1, NULL));
    BAD(exacta_dgemm(0, PLAIN, PLAIN, 2, 2, 2, 1, a, 2, a, 2, 0, c, 2));
    BAD(exacta_dgemm(ROW, 0, PLAIN, 2, 2, 2, 1, a, 2, a, 2, 0, c, 2));
    BAD(exacta_dgemm(ROW, PLAIN, PLAIN, 2, 2, 2, 1, a, 1, a, 2, 0, c, 2));
    BAD(exacta_dgemm(ROW, PLAIN, PLAIN, 2, 2, 2, 1, a, 2, a, 2, 0, NULL, 2));
    BAD(exacta_dgemv(ROW, PLAIN, 2, 2, 1, a, 2, a, 1, 0, c, 0));
    EXPECT(c[0] == 7 && c[3] == 7);
    OK(exacta_dgemm(ROW, PLAIN, PLAIN, 2, 2, 2, 1, a, 2, a, 2, 0, a, 2));
    EXPECT(a[0] == 7 && a[3] == 22);
}

int main(void) {
    const float factors[][2] = {{1, 0}, {-1, 1}, {1, 0.5f}, {3, -2}, {0.25f, 0}};
    for (int form = 0; form < 8 * 5; form++) {
        int layout = ROW + form % 2, transa = PLAIN + form / 2 % 2, transb = PLAIN + form / 4 % 2;
        exercise_float(layout, transa, transb, factors[form / 8][0], factors[form / 8][1]);
        exercise_double(layout, transa, transb, factors[form / 8][0], factors[form / 8][1]);
    }
    the_factors_are_inside_the_one_rounding();
    a_dot_product_takes_any_steps();
    a_sparse_matrix_has_three_storages();
    bad_arguments_change_nothing();
    printf("%d failures\n", failures);
    return failures != 0;
}
