/* The plain methods that structkern is measured against: one pair at a time, no SIMD by hand.
   Each fills the lower triangle of a count x count matrix. */
#include <stdint.h>
#include <stdlib.h>

/* P += decay [s_i = t_j] K[i-1][j-1];  K[i][j] = K[i-1][j] + P. One row of memory, no branch. */
static double all_subsequence(const uint8_t *s, int64_t n, const uint8_t *t, int64_t m,
                              double decay, double *restrict row) {
    const double weights[2] = {0, decay};
    for (int64_t j = 0; j <= m; j++) row[j] = 1;
    for (int64_t i = 0; i < n; i++) {
        const uint8_t symbol = s[i];
        double sum = 0, diagonal = 1;
        for (int64_t j = 1; j <= m; j++) {
            sum += weights[symbol == t[j - 1]] * diagonal;
            diagonal = row[j];
            row[j] = diagonal + sum;
        }
    }
    return row[m];
}

void scalar_dp(const uint8_t *text, const int64_t *offsets, int64_t count, double decay,
               double *out) {
    double *row = malloc((offsets[count] + 1) * sizeof *row);
    for (int64_t a = 0; a < count; a++)
        for (int64_t b = 0; b <= a; b++)
            out[a * count + b] = all_subsequence(text + offsets[a], offsets[a + 1] - offsets[a],
                                                 text + offsets[b], offsets[b + 1] - offsets[b],
                                                 decay, row);
    free(row);
}

/* A tree is its inner nodes, sorted by production. A child is a place in it, or -1 for a leaf. */
typedef struct { int32_t production, arity, first_child; } Node;
typedef struct { double value; int64_t pair; } Memo;
typedef struct {
    const Node *first, *second;
    const int32_t *children;
    Memo *memo;
    int64_t width, pair;
    double decay;
} Pair;

static double delta(const Pair *p, int32_t u, int32_t v) {
    Memo *memo = p->memo + u * p->width + v;
    if (memo->pair == p->pair) return memo->value;
    const int32_t *below_u = p->children + p->first[u].first_child;
    const int32_t *below_v = p->children + p->second[v].first_child;
    double value = p->decay;
    for (int32_t i = 0; i < p->first[u].arity; i++) {
        int32_t a = below_u[i], b = below_v[i];
        if (a >= 0 && b >= 0 && p->first[a].production == p->second[b].production)
            value *= 1 + delta(p, a, b);
    }
    *memo = (Memo){value, p->pair};
    return value;
}

void merge(const Node *nodes, const int32_t *children, const int64_t *offsets, int64_t count,
           int64_t largest, double decay, double *out) {
    Pair p = {.children = children, .memo = calloc(largest * largest, sizeof(Memo)), .decay = decay};
    for (int64_t a = 0; a < count; a++)
        for (int64_t b = 0; b <= a; b++) {
            int32_t n = offsets[a + 1] - offsets[a], m = offsets[b + 1] - offsets[b];
            p.first = nodes + offsets[a], p.second = nodes + offsets[b], p.width = m, p.pair++;
            double sum = 0;
            for (int32_t u = 0, v = 0; u < n && v < m;) {
                int32_t production = p.first[u].production;
                if (production < p.second[v].production) u++;
                else if (production > p.second[v].production) v++;
                else {
                    for (int32_t w = v; w < m && p.second[w].production == production; w++)
                        sum += delta(&p, u, w);
                    u++;
                }
            }
            out[a * count + b] = sum;
        }
    free(p.memo);
}

/* Trees in post-order. A label is a row of `sigma`, or negative if it matches only itself. */
typedef struct { int32_t label, arity, first_child, depth; } SoftNode;

void smoothed(const SoftNode *nodes, const int32_t *children, const int64_t *offsets, int64_t count,
              int64_t largest, const double *sigma, int64_t words, double decay, double depth_decay,
              const double *nearness, double *out) {
    double *delta = malloc(largest * largest * sizeof *delta), *above = malloc(largest * sizeof *above);
    for (int64_t a = 0; a < count; a++)
        for (int64_t b = 0; b <= a; b++) {
            const SoftNode *x = nodes + offsets[a], *z = nodes + offsets[b];
            int32_t n = offsets[a + 1] - offsets[a], m = offsets[b + 1] - offsets[b];
            double sum = 0;
            for (int32_t u = 0; u < n; u++)
                for (int32_t v = 0; v < m; v++) {
                    int32_t p = x[u].label, q = z[v].label;
                    double like = (p | q) < 0 ? p == q : sigma[p * words + q], total = decay * decay;
                    delta[u * m + v] = 0;
                    if (like == 0) continue;
                    for (int32_t j = 0; j < z[v].arity; j++) above[j] = 0;
                    for (int32_t i = 0; i < x[u].arity; i++) {
                        const double *row = delta + children[x[u].first_child + i] * m;
                        double along = 0;
                        for (int32_t j = 0; j < z[v].arity; j++) {
                            double ending = row[children[z[v].first_child + j]] * (1 + above[j]);
                            above[j] = decay * above[j] + along;
                            along = decay * along + ending;
                            total += ending;
                        }
                    }
                    delta[u * m + v] = depth_decay * like * total;
                    sum += delta[u * m + v] * nearness[x[u].depth + z[v].depth];
                }
            out[a * count + b] = sum;
        }
    free(delta), free(above);
}

/* The arithmetic limit of the all-subsequence kernel: an addition and a multiply-add for each cell,
   all independent and all in registers. Returns the number of cells. */
#ifdef __AVX512F__
enum { WIDTH = 8, ABREAST = 12 };
#elif defined(__AVX__)
enum { WIDTH = 4, ABREAST = 7 };
#else
enum { WIDTH = 2, ABREAST = 7 };
#endif
typedef double doubles __attribute__((vector_size(8 * WIDTH)));

__attribute__((optimize("fp-contract=fast"))) int64_t bare_cells(int64_t rounds, double x) {
    doubles sums[ABREAST], products[ABREAST], step = x + (doubles){0};
    static volatile doubles kept;
    for (int i = 0; i < ABREAST; i++) sums[i] = products[i] = step * (double)i;
    for (int64_t round = 0; round < rounds; round++)
        for (int i = 0; i < ABREAST; i++) sums[i] += step, products[i] = products[i] * step + step;
    for (int i = 0; i < ABREAST; i++) kept = sums[i] + products[i];
    return rounds * ABREAST * WIDTH;
}
