/* From accesses to lines. Most accesses go to the line that their set saw last, which changes
 * nothing; a sieve drops those, and hands the rest on in batches. A line is a word: its address,
 * with an enum access_kind in the top byte. */
#ifndef PAPILLON_ENGINE_SIEVE_H
#define PAPILLON_ENGINE_SIEVE_H

#include "stamps.h"

enum { SIEVE_CLASSES = 64 };

typedef void line_taker(void *taker, const uint64_t *lines, size_t count);

struct sieve {
    unsigned shift;        /* from an address to its line or page */
    unsigned classes;      /* lines in different ones are in different sets */
    uint64_t class_mask;   /* keeps the address bits that give the class */
    uint64_t line_mask;    /* makes a line of a plain record */
    uint64_t key_mask;     /* the same, but without telling writes from reads */
    struct stamps *stamps; /* while there are any, they get every line instead */
    line_taker *take;
    void *taker;
    uint64_t accesses[ACCESS_KINDS];    /* those that instructions' weights do not hold */
    uint64_t latest[2 * SIEVE_CLASSES]; /* records, by class: of data, then of code */
    uint64_t handed_on;                 /* lines, in all */
    size_t count;
    uint64_t kept[BATCH_ROOM]; /* flushed once there is a batch */
};

/* `classes` is a power of two that divides the first level's numbers of sets. */
void sieve_init(struct sieve *sieve, unsigned shift, unsigned classes, line_taker *take,
                void *taker);
/* Forgets what each class of data saw last, when the levels get lines from elsewhere. */
void sieve_forget(struct sieve *sieve);
void sieve_forget_code(struct sieve *sieve);
void sieve_flush(struct sieve *sieve);

/* Takes plain records up to the first other, which it returns. It may read OVERRUN words more. */
const uint64_t *sieve_take_plain(struct sieve *sieve, const uint64_t *records);
/* Each line is an access, of which `counted` are in the weights. */
void sieve_take_bytes(struct sieve *sieve, uint64_t address, uint64_t bytes, uint64_t kind,
                      unsigned counted);

/* Of 64 bytes, or a part of a longer line. True of any record that is not plain. */
static inline bool sieve_straddles(uint64_t record)
{
    return record % PLAIN_MAX_BYTES + (record >> (TAG_SHIFT + TAG_KIND_BITS)) >= PLAIN_MAX_BYTES;
}

/* Notes a record that lies within a line, and returns whether that line has to be kept. */
static inline bool sieve_changes(struct sieve *sieve, uint64_t record)
{
    uint64_t *latest = &sieve->latest[(record & sieve->class_mask) >> sieve->shift |
                                      (record & RECORD_CODE_BIT ? sieve->classes : 0)];
    uint64_t before = *latest;
    *latest = record;
    return (before ^ record) & sieve->key_mask;
}

static inline void sieve_take_line(struct sieve *sieve, uint64_t record)
{
    sieve->kept[sieve->count] = record & sieve->line_mask;
    sieve->count += sieve_changes(sieve, record);
}

#endif
