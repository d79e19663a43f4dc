/* The tests also build this file on SIMDe, which emulates the intrinsics. */
#include <immintrin.h>

#define VECTOR_BYTES 64
#include "kernels_common.h"

INLINE vector with_lane(vector others, unsigned lane, const uint64_t *word)
{
    return (vector)(lane ? _mm512_mask_set1_epi64((__m512i)others, 1 << lane, (int64_t)*word)
                         : _mm512_set1_epi64((int64_t)*word));
}

INLINE unsigned zero_lanes(const vector *block)
{
    return _mm512_testn_epi64_mask((__m512i)block[0], (__m512i)block[0]) |
           _mm512_testn_epi64_mask((__m512i)block[1], (__m512i)block[1]) << VECTOR_WORDS;
}

INLINE bool has_any(vector words, uint64_t bits)
{
    return _mm512_test_epi64_mask((__m512i)words, _mm512_set1_epi64((int64_t)bits));
}

/* Into a register: compressing to memory is microcode on Zen 4. */
INLINE vector pack(vector words, unsigned marks)
{
    return (vector)_mm512_mask_compress_epi64((__m512i)words, marks, (__m512i)words);
}

INLINE unsigned zeros_in_block(const uint32_t *numbers)
{
    return _mm512_cmpeq_epi32_mask(_mm512_loadu_si512(numbers), _mm512_setzero_si512());
}

INLINE unsigned way_bits(unsigned ways, bool is_wide)
{
    (void)is_wide;
    return (1U << ways) - 1;
}

/* The ways up to the match, or all in a miss. */
INLINE unsigned moving(unsigned matches)
{
    return matches ^ (matches - 1);
}

INLINE unsigned touch_narrow(__m256i *set, __m256i wanted, unsigned ways)
{
    const __m256i one_on = _mm256_setr_epi32(NARROW_SET, 0, 1, 2, 3, 4, 5, 6);
    unsigned matches = ways & _mm256_movemask_ps((__m256)_mm256_cmpeq_epi32(*set, wanted));
    *set = _mm256_mask_permutex2var_epi32(*set, moving(matches), one_on, wanted);
    return matches;
}

INLINE unsigned touch_wide(__m512i *set, __m512i wanted, unsigned ways)
{
    const __m512i one_on =
        _mm512_set_epi32(14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, WIDE_SET);
    unsigned matches = ways & _mm512_cmpeq_epi32_mask(*set, wanted);
    *set = _mm512_mask_permutex2var_epi32(*set, moving(matches), one_on, wanted);
    return matches;
}

INLINE unsigned touch(uint32_t *set, const uint64_t *lookup, unsigned ways, bool is_wide)
{
    int32_t wanted = *(const int32_t *)lookup;
    return is_wide ? touch_wide((__m512i *)set, _mm512_set1_epi32(wanted), ways)
                   : touch_narrow((__m256i *)set, _mm256_set1_epi32(wanted), ways);
}

#include "kernels_marking.h"

const struct kernels avx512_kernels = ALL_KERNELS;
