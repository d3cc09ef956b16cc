/* The all-subsequence kernel. A strip of STRIP columns stays in registers while the rows go by.
   The one parameter is the decay. */

static __device__ __forceinline__ double pair_value(
    Text s, Text t, const double *__restrict__ parameters, Carries carries)
{
    double decay = parameters[0], total = 0;
    for (int left = 0; left < t.length; left += STRIP) {
        double corners[STRIP]; /* K[i-1][j-1] */
        int symbols[STRIP];
#pragma unroll
        for (int j = 0; j < STRIP; j++) {
            corners[j] = 1;
            symbols[j] = left + j < t.length ? t.values[left + j] : PADDING;
        }
        /* P[i][j] = P[i][j-1] + [s_i = t_j] K[i-1][j-1]
           K[i][j] = K[i-1][j] + decay P[i][j], so the result is 1 + decay sum_i P[i][last] */
        for (int i = 0; i < s.length; i++) {
            int symbol = s.values[i];
            double sum = left ? CARRY(carries, i) : 0;
#pragma unroll
            for (int j = 0; j < STRIP; j++) {
                double corner = corners[j];
                corners[j] = corner + decay * sum;
                sum += (symbol == symbols[j] ? 1.0 : 0.0) * corner;
            }
            if (left + STRIP < t.length)
                CARRY(carries, i) = sum;
            else
                total += sum;
        }
    }
    return 1 + decay * total;
}
