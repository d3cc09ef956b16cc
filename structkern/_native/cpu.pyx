"""Which instruction sets this processor and its operating system can run."""

cdef extern from *:
    """
    #if defined(__x86_64__)
    #define IS_X86 1
    #define HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    #define HAS_AVX512 (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") \\
        && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    #else
    #define IS_X86 0
    #define HAS_AVX2 0
    #define HAS_AVX512 0
    #endif
    """
    bint IS_X86, HAS_AVX2, HAS_AVX512


def supported():
    """Their names, from the narrowest to the widest."""
    present = {"neon": not IS_X86, "sse2": IS_X86, "avx2": HAS_AVX2, "avx512": HAS_AVX512}
    return tuple([name for name in present if present[name]])
