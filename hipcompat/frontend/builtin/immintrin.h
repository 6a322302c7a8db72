// The x86 vector types, and the result types of the common intrinsics. Their arguments are not checked.
#pragma once

#define __X86_TYPES(bits)                                                   \
    typedef float __m##bits __attribute__((vector_size(bits / 8)));         \
    typedef double __m##bits##d __attribute__((vector_size(bits / 8)));     \
    typedef long long __m##bits##i __attribute__((vector_size(bits / 8)));
__X86_TYPES(128)
__X86_TYPES(256)
__X86_TYPES(512)
typedef long long __m64 __attribute__((vector_size(8)));
typedef unsigned char __mmask8;
typedef unsigned short __mmask16;
typedef unsigned __mmask32;
typedef unsigned long long __mmask64;

#define _MM_SHUFFLE(d, c, b, a) ((d) << 6 | (c) << 4 | (b) << 2 | (a))
enum { _MM_FROUND_TO_NEAREST_INT, _MM_FROUND_TO_NEG_INF, _MM_FROUND_TO_POS_INF, _MM_FROUND_TO_ZERO };
enum { _MM_FROUND_CUR_DIRECTION = 4, _MM_FROUND_NO_EXC = 8 };
enum { _MM_HINT_NTA, _MM_HINT_T2, _MM_HINT_T1, _MM_HINT_T0 };
enum { _CMP_EQ_OQ = 0, _CMP_NEQ_OQ = 12, _CMP_LT_OQ = 17, _CMP_LE_OQ = 18, _CMP_GE_OQ = 29, _CMP_GT_OQ = 30 };

#ifdef __cplusplus
#define __X86_ANY (...)
#else
#define __X86_ANY ()
#endif

#define __X86_REAL(result, p, s)                                                                                     \
    result p##add_##s __X86_ANY, p##sub_##s __X86_ANY, p##mul_##s __X86_ANY, p##div_##s __X86_ANY,                   \
        p##min_##s __X86_ANY, p##max_##s __X86_ANY, p##sqrt_##s __X86_ANY, p##fmadd_##s __X86_ANY,                   \
        p##and_##s __X86_ANY, p##andnot_##s __X86_ANY, p##or_##s __X86_ANY, p##xor_##s __X86_ANY,                    \
        p##set_##s __X86_ANY, p##set1_##s __X86_ANY, p##setr_##s __X86_ANY, p##setzero_##s __X86_ANY,                \
        p##load_##s __X86_ANY, p##loadu_##s __X86_ANY, p##floor_##s __X86_ANY, p##ceil_##s __X86_ANY,                \
        p##round_##s __X86_ANY, p##cmp_##s __X86_ANY, p##blend_##s __X86_ANY, p##blendv_##s __X86_ANY,               \
        p##shuffle_##s __X86_ANY, p##unpacklo_##s __X86_ANY, p##unpackhi_##s __X86_ANY, p##cvtepi32_##s __X86_ANY;   \
    void p##store_##s __X86_ANY, p##storeu_##s __X86_ANY;

#define __X86_LANES(result, p, n)                                                                                    \
    result p##add_epi##n __X86_ANY, p##sub_epi##n __X86_ANY, p##adds_epu##n __X86_ANY, p##subs_epu##n __X86_ANY,     \
        p##mullo_epi##n __X86_ANY, p##min_epi##n __X86_ANY, p##max_epi##n __X86_ANY, p##min_epu##n __X86_ANY,        \
        p##max_epu##n __X86_ANY, p##set_epi##n __X86_ANY, p##set1_epi##n __X86_ANY, p##setr_epi##n __X86_ANY,        \
        p##slli_epi##n __X86_ANY, p##srli_epi##n __X86_ANY, p##srai_epi##n __X86_ANY, p##cmpeq_epi##n __X86_ANY,     \
        p##cmpgt_epi##n __X86_ANY, p##shuffle_epi##n __X86_ANY, p##unpacklo_epi##n __X86_ANY,                        \
        p##unpackhi_epi##n __X86_ANY, p##packs_epi##n __X86_ANY, p##packus_epi##n __X86_ANY,                         \
        p##cvtepu8_epi##n __X86_ANY, p##cvtps_epi##n __X86_ANY, p##cvttps_epi##n __X86_ANY;

#define __X86_WIDTH(p, bits)                                                                                         \
    __X86_REAL(__m##bits, p, ps)                                                                                     \
    __X86_REAL(__m##bits##d, p, pd)                                                                                  \
    __X86_LANES(__m##bits##i, p, 8)                                                                                  \
    __X86_LANES(__m##bits##i, p, 16)                                                                                 \
    __X86_LANES(__m##bits##i, p, 32)                                                                                 \
    __X86_LANES(__m##bits##i, p, 64)                                                                                 \
    __m##bits##i p##load_si##bits __X86_ANY, p##loadu_si##bits __X86_ANY, p##setzero_si##bits __X86_ANY,             \
        p##and_si##bits __X86_ANY, p##andnot_si##bits __X86_ANY, p##or_si##bits __X86_ANY,                           \
        p##xor_si##bits __X86_ANY, p##slli_si##bits __X86_ANY, p##srli_si##bits __X86_ANY,                           \
        p##castps_si##bits __X86_ANY;                                                                                \
    __m##bits p##castsi##bits##_ps __X86_ANY;                                                                        \
    void p##store_si##bits __X86_ANY, p##storeu_si##bits __X86_ANY;

__X86_WIDTH(_mm_, 128)
__X86_WIDTH(_mm256_, 256)
__X86_WIDTH(_mm512_, 512)
