/* One thread's caches, TLBs and branch predictor. */
#ifndef PAPILLON_ENGINE_MODEL_H
#define PAPILLON_ENGINE_MODEL_H

#include <stdbool.h>
#include <stdint.h>

struct model;

/* With the geometry in engine_settings. NULL without memory. */
struct model *model_create(void);
void model_destroy(struct model *model);

/* Lines whose numbers differ modulo this are never in the same set of a level 1 cache. */
unsigned model_line_classes(void);

/* Whether it has taken records since it last settled. */
bool model_lags(const struct model *model);

/* The rest use vector registers, which the caller has saved. */

/* So many threads are counted together, and divide the levels that their CPUs share. */
void model_share(struct model *model, unsigned threads);

/* Gives records (records.h) to the parts that `mode` asks for. Writes at `end`. */
void model_take(struct model *model, unsigned mode, const uint64_t *records, uint64_t *end);
/* Adds all that it has counted since the last time. */
void model_settle(struct model *model, uint64_t *tally);

static inline void model_replay(struct model *model, unsigned mode, const uint64_t *records,
                                uint64_t *end, uint64_t *tally)
{
    model_take(model, mode, records, end);
    model_settle(model, tally);
}

#endif
