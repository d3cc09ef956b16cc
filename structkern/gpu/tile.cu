/* Deals the pairs of a tile to threads. Neighbouring threads share the row's string, and have
   columns of about one length, so a warp stays in step. */

typedef struct {
    const int *values; /* WORDS per entry */
    int length;
} Text;

/* What a thread passes from one strip of columns to the next. Threads are interleaved. */
typedef struct {
    double *first;
    long long stride;
} Carries;

#define CARRY(carries, at) (carries).first[(at) * (carries).stride]
#define PADDING (-1) /* a column past the end, which matches nothing */

static __device__ __forceinline__ double pair_value(
    Text s, Text t, const double *__restrict__ parameters, Carries carries);

static __device__ __forceinline__ Text text_of(
    const int *values, const long long *offsets, long long item)
{
    Text text = {values + offsets[item] * WORDS, (int)(offsets[item + 1] - offsets[item])};
    return text;
}

#ifdef __cplusplus
extern "C"
#endif
__global__ void __launch_bounds__(THREADS, 3) tile(
    const int *__restrict__ row_values, const long long *__restrict__ row_offsets,
    const int *__restrict__ column_values, const long long *__restrict__ column_offsets,
    const long long *__restrict__ rows, const long long *__restrict__ columns,
    const long long *__restrict__ order, /* of the columns, by length */
    const double *__restrict__ parameters, double *__restrict__ scratch, double *__restrict__ out,
    int height, int width, int triangle)
{
    int thread = blockIdx.x * THREADS + threadIdx.x, threads = gridDim.x * THREADS;
    Carries carries = {scratch + thread, threads};
    for (int pair = thread; pair < height * width; pair += threads) {
        int row = pair / width, column = (int)order[pair % width];
        Text s = text_of(row_values, row_offsets, rows[row]);
        Text t = text_of(column_values, column_offsets, columns[column]);
        double value = 0;
        if (!triangle || column <= row)
            value = s.length > LONGEST || t.length > LONGEST
                ? __longlong_as_double(0x7ff8000000000000LL)
                : pair_value(s, t, parameters, carries);
        out[row * width + column] = value;
    }
}
