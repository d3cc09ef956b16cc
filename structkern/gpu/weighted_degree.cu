/* The weighted degree kernel. The one parameter is the degree d. */

static __device__ __forceinline__ double pair_value(
    Text s, Text t, const double *__restrict__ parameters, Carries carries)
{
    int degree = (int)parameters[0], run = 0;
    long long total = 0;
    /* A run of r matches that ends here adds the sum over k <= r of 2 (d - k + 1). */
    for (int i = 0; i < s.length && i < t.length; i++) {
        run = s.values[i] != t.values[i] ? 0 : run < degree ? run + 1 : degree;
        total += (long long)run * (2 * degree - run + 1);
    }
    return total / (parameters[0] * (parameters[0] + 1));
}
