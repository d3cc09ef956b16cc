/* The sum over pairs of windows of a weight per Hamming distance. The parameters are the weights
   of the distances 0 to 32. An entry is a window, as WORDS bit planes: bit p of plane b is bit b of
   its p-th symbol. Two windows differ where any of their planes do. */

static __device__ __forceinline__ double pair_value(
    Text s, Text t, const double *__restrict__ parameters, Carries carries)
{
    double total = 0;
    for (int left = 0; left < t.length; left += STRIP) {
        unsigned planes[STRIP][WORDS], beyond[STRIP];
#pragma unroll
        for (int j = 0; j < STRIP; j++) {
            beyond[j] = left + j < t.length ? 0 : ~0u; /* at a distance of 32, which has no weight */
#pragma unroll
            for (int b = 0; b < WORDS; b++)
                planes[j][b] = beyond[j] ? 0 : t.values[(left + j) * WORDS + b];
        }
        for (int i = 0; i < s.length; i++) {
            unsigned window[WORDS];
#pragma unroll
            for (int b = 0; b < WORDS; b++)
                window[b] = s.values[i * WORDS + b];
#pragma unroll
            for (int j = 0; j < STRIP; j++) {
                unsigned differing = beyond[j];
#pragma unroll
                for (int b = 0; b < WORDS; b++)
                    differing |= window[b] ^ planes[j][b];
                total += parameters[__popc(differing)];
            }
        }
    }
    return total;
}
