/* The kernels that the compiler can vectorise for any VECTOR_BYTES. Included by each version. */
#include "kernels.h"
#include "sieve.h"

#define INLINE static inline __attribute__((always_inline))

typedef uint64_t vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(uint64_t))));
enum { VECTOR_WORDS = VECTOR_BYTES / sizeof(uint64_t), SEARCH_WORDS = 32 };

static void number(uint64_t *restrict lookups, const uint64_t *lines, size_t count,
                   const struct zones *zoning, unsigned shift)
{
    const struct zones layout = *zoning;
    for (size_t i = 0; i < count; i++)
        lookups[i] = zones_number(&layout, (int64_t)(lines[i] & RECORD_ADDRESS_MASK), shift) |
                     (lines[i] & ~(uint64_t)UINT32_MAX);
}

static void count_kinds(const uint64_t *lookups, size_t count, uint64_t *by_kind)
{
    uint64_t kinds = 0;
    uint64_t fetches = 0;
    _Static_assert(ACCESS_READ == 0 && ACCESS_WRITE == 1 && ACCESS_FETCH == 2, "kinds are summed");
    for (size_t i = 0; i < count; i++) {
        kinds += lookups[i] >> TAG_SHIFT;
        fetches += lookups[i] >> (TAG_SHIFT + 1);
    }
    by_kind[ACCESS_READ] += count - kinds + fetches;
    by_kind[ACCESS_WRITE] += kinds - 2 * fetches;
    by_kind[ACCESS_FETCH] += fetches;
}

/* A column at a time. The last goes first, as it may reach into the next round's place. */
static void unroll(uint64_t *to, const struct round *round, uint64_t first, size_t rounds)
{
    const size_t count = round->count;
    for (size_t column = (count + VECTOR_WORDS - 1) / VECTOR_WORDS; column-- > 0;) {
        vector advance = ((const vector *)round->advances)[column];
        vector words = ((const vector *)round->words)[column] + first * advance;
        uint64_t *at = to + column * VECTOR_WORDS;
#pragma GCC unroll 2
        for (size_t i = 0; i < rounds; i++, at += count, words += advance)
            *(vector *)at = words;
    }
}

/* The vectors look only at the low halves, where lines differ most. */
static size_t find(const uint64_t *words, size_t count, uint64_t wanted)
{
    for (size_t start = 0; start < count; start += SEARCH_WORDS) {
        const uint32_t *halves = (const uint32_t *)(words + start);
        uint32_t found = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < (size_t)2 * SEARCH_WORDS; i++)
            found |= -(uint32_t)(halves[i] == (uint32_t)wanted);
        for (size_t i = start; found && i < count && i < start + SEARCH_WORDS; i++)
            if (words[i] == wanted)
                return i;
    }
    return count;
}

static size_t find_difference(const uint64_t *words, const uint64_t *others, size_t count)
{
    uint64_t differences = 0;
    for (size_t i = 0; i < count; i++)
        differences |= words[i] ^ others[i];
    size_t same = differences ? 0 : count;
    while (same < count && words[same] == others[same])
        same++;
    return same;
}

#define ALL_KERNELS                                                                                \
    {                                                                                              \
        sift, number, filter, count_kinds, unroll, find, find_difference                           \
    }
