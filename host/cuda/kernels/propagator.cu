// The default form of exp(x + iθ): the core's operations in the core's order, with the constants
// that the core derives. `exacta device check --on cuda` compares the bits.

#include "formats.cuh"

// Horner's rule in z², over pairs of terms.
template <int N>
__device__ double polynomial(const double (&c)[N], double z) {
    double total = N % 2 ? c[N - 1] : fma(z, c[N - 1], c[N - 2]);
#pragma unroll
    for (int i = (N - 1) / 2 - 1; i >= 0; i--) total = fma(total, z * z, fma(z, c[2 * i + 1], c[2 * i]));
    return total;
}

// Adding this rounds the fraction away, and leaves the integer in the low bits.
constexpr double SHIFTER = 0x1.8p52;

__device__ double2 phasor(double theta) {
    constexpr double COS[] = {0x1.ffffffff97a53p-1, -0x1.ffffffbde1ed1p-2, 0x1.55553a8426120p-5,
                              -0x1.6c07851aac4eap-10, 0x1.9906c9e37f862p-16};
    constexpr double SIN[] = {0x1.ffffffffcbc30p-1, -0x1.5555553adb4c5p-3, 0x1.11110208840a2p-7,
                              -0x1.a00c10490bf34p-13, 0x1.6c343d275469fp-19};
    double shifted = fma(theta, 0x1.45f306dc9c883p-1, SHIFTER), q = shifted - SHIFTER;
    double rho = fma(q, -0x1.8469898cc5170p-48, fma(q, -0x1.4442dp-24, fma(q, -0x1.921fb4p+0, theta)));
    double c = polynomial(COS, rho * rho), s = rho * polynomial(SIN, rho * rho);
    unsigned quarters = __double2loint(shifted);
    double re = quarters & 1 ? s : c, im = quarters & 1 ? c : s;
    return {(quarters + 1) & 2 ? -re : re, quarters & 2 ? -im : im};
}

__device__ double growth(double x) {
    constexpr double EXP[] = {0x1.ffffffffa70bcp-1, 0x1.ffffffffd389ap-1,  0x1.0000005c8e571p-1,
                              0x1.555555a270716p-3, 0x1.5554649ac50c5p-5,  0x1.111080ab681e6p-7,
                              0x1.6da757602fe00p-10, 0x1.a1aa823106078p-13};
    x = fmin(fmax(x, -700.0), 700.0);
    double shifted = fma(x, 0x1.71547652b82fep+0, SHIFTER), m = shifted - SHIFTER;
    double r = fma(m, -0x1.3de6af278ece6p-42, fma(m, -0x1.62e42fefa3p-1, x));
    return polynomial(EXP, r) * __hiloint2double((__double2loint(shifted) + 1023) << 20, 0);
}

// Sets `*unfinished` if an angle is too large for this reduction.
extern "C" __global__ void exp_narrowed(const double *x, const double *theta, float *out, u64 len,
                                        u64 *unfinished) {
    for (u64 i = u64(blockIdx.x) * THREADS + threadIdx.x; i < len; i += u64(gridDim.x) * THREADS) {
        double exponent = x[i], angle = theta[i];
        float re = __int_as_float(0x7FC00000), im = re;
        if (exponent == exponent && isfinite(angle)) {
            if (fabs(angle) > 0x1p30) *unfinished = 1;
            double2 z = phasor(angle);
            double modulus = growth(exponent);
            re = z.x * modulus;
            im = z.y * modulus;
        }
        out[2 * i] = re;
        out[2 * i + 1] = im;
    }
}
