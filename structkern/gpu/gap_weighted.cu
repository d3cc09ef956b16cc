/* The gap-weighted kernel, in strips as in subsequence.cu. The parameters are the decay, then the
   weight of each of the LEVELS lengths. */

#define INNER (LEVELS > 1 ? LEVELS - 1 : 1)

static __device__ __forceinline__ double pair_value(
    Text s, Text t, const double *__restrict__ parameters, Carries carries)
{
    double decay = parameters[0], sums[LEVELS] = {0}, value = 0;
    for (int left = 0; left < t.length; left += STRIP) {
        double above[STRIP][INNER] = {{0}}; /* A[i-1][j-1] */
        int symbols[STRIP];
#pragma unroll
        for (int j = 0; j < STRIP; j++)
            symbols[j] = left + j < t.length ? t.values[left + j] : PADDING;
        /* S_1[i][j] = [s_i = t_j]            S_(l+1)[i][j] = [s_i = t_j] A_l[i-1][j-1]
           R_l[i][j] = decay R_l[i][j-1] + S_l[i][j]
           A_l[i][j] = decay A_l[i-1][j] + R_l[i][j] */
        for (int i = 0; i < s.length; i++) {
            int symbol = s.values[i];
            double along[INNER]; /* R */
#pragma unroll
            for (int level = 0; level < LEVELS - 1; level++)
                along[level] = left ? CARRY(carries, i * INNER + level) : 0;
#pragma unroll
            for (int j = 0; j < STRIP; j++) {
                double match = symbol == symbols[j] ? 1.0 : 0.0, before = 1;
#pragma unroll
                for (int level = 0; level < LEVELS - 1; level++) {
                    double ending = match * before;
                    before = above[j][level];
                    above[j][level] = decay * before + along[level];
                    along[level] = decay * along[level] + ending;
                    if (CUMULATIVE)
                        sums[level] += ending;
                }
                sums[LEVELS - 1] += match * before;
            }
            if (left + STRIP < t.length) {
#pragma unroll
                for (int level = 0; level < LEVELS - 1; level++)
                    CARRY(carries, i * INNER + level) = along[level];
            }
        }
    }
#pragma unroll
    for (int level = CUMULATIVE ? 0 : LEVELS - 1; level < LEVELS; level++)
        value += parameters[1 + level] * sums[level];
    return value;
}
