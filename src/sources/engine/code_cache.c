#include "code_cache.h"

#include <sys/mman.h>

#include "assembler.h"
#include "system.h"

enum {
    KIB = 1024,
    /* The most that one translation takes. */
    ROOM_FOR_CODE = 60 * KIB,
    ROOM_FOR_STUBS = 16 * KIB,
    ROOM_FOR_VALUES = 8 * KIB,
    ROOM_FOR_NOTES = 192 * KIB,
    ROOM_FOR_PIECES = 256,

    CODE_BYTES_PER_PIECE = 96, /* in a full cache; it is emptied sooner if they are smaller */
    LINE_BYTES = 64,
    NOTE_LINES = 12, /* of a typical block */
    FILTER_SHIFT = 48,
    ADVICE_POPULATE_READ = 22,
    ADVICE_POPULATE_WRITE = 23,
    CODE_BYTES_PER_BUCKET = 512,
    NOTES_PER_CODE_BYTE = 4,
    PAD_TABLE_BYTES = PAD_COUNT * sizeof(uintptr_t),
    RECORD_BYTES = 48 * KIB,
    RECORD_OVERRUN_BYTES = 8 * KIB, /* the limit is tested once in a pass */
    /* A fragment stays active for twice as many idle harvests each time that it is woken, up to
     * the 15 that cost as much as waking it. So code that runs once is visited once. */
    MOST_WAKINGS = 5,
};

static const unsigned area_quarters[AREA_COUNT] = {
    [AREA_STUBS] = 1, [AREA_BLOCKS] = 2, [AREA_TRACES] = 1};

static struct arena arena_of(char *start, size_t bytes)
{
    return (struct arena){start, start, start + bytes, 0};
}

/* The kernel puts new mappings near the libraries by itself. Near a position-independent
 * executable there is room only below it, since its heap grows above. */
static uintptr_t place_near(uintptr_t code, size_t bytes)
{
    enum { CLEARANCE = 256 << 20, REACH = 1 << 30 };
    static atomic_size_t used;
    bool among_libraries = code >> 40 == (uintptr_t)&used >> 40;
    if (among_libraries || code < (uintptr_t)4 * REACH)
        return 0;
    return (code - CLEARANCE - bytes - atomic_fetch_add(&used, bytes) % REACH) &
           -(uintptr_t)PAGE_BYTES;
}

/* Two views of the same pages, so that none is both writable and executable. The executable one
 * comes first, because a policy such as PR_SET_MDWE lets memory lose that right but not gain it. */
static bool map_code(struct code_cache *cache, char *code)
{
    size_t bytes = cache->code_bytes;
    if (sys_failed(SYS(SYS_mmap, code, bytes, PROT_READ | PROT_EXEC,
                       MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0)))
        return false;
    SYS(SYS_madvise, cache->reservation, cache->reserved_bytes, MADV_DONTFORK);
    SYS(SYS_madvise, cache->reservation, cache->reserved_bytes, MADV_DONTDUMP);
    long writable = SYS(SYS_mremap, code, 0, bytes, MREMAP_MAYMOVE);
    if (sys_failed(writable))
        return false;
    cache->to_writable = writable - (intptr_t)code;

    uintptr_t start = (uintptr_t)code;
    for (int i = 0; i < AREA_COUNT; i++) {
        struct area *area = &cache->areas[i];
        area->start = area->at = start;
        area->end = start += bytes / 4 * area_quarters[i];
    }
    return SYS(SYS_mprotect, writable, bytes, PROT_READ | PROT_WRITE) == 0;
}

/* The code, and all that it addresses: the pad table, the slots, the records, the counters. */
static bool map_reservation(struct code_cache *cache, uintptr_t near)
{
    size_t value_bytes = cache->code_bytes / 4;
    size_t bytes = 2 * PAD_TABLE_BYTES + RECORD_LIMIT_ALIGNMENT + RECORD_OVERRUN_BYTES +
                   value_bytes + cache->code_bytes;
    long start = SYS(SYS_mmap, place_near(near, bytes), bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (sys_failed(start))
        return false;
    SYS(SYS_madvise, start, bytes, MADV_NOHUGEPAGE);
    cache->reservation = (void *)start;
    cache->reserved_bytes = bytes;

    char *pads = (char *)round_up(start, PAD_TABLE_BYTES);
    char *limit = pads + PAD_TABLE_BYTES + RECORD_LIMIT_ALIGNMENT;
    cache->pads = (uintptr_t *)pads;
    /* All of it shares the page of zeros, and then no lookup faults on the program's time. */
    SYS(SYS_madvise, pads, PAD_TABLE_BYTES, ADVICE_POPULATE_READ);
    cache->records = (uint64_t *)(limit - RECORD_BYTES);
    cache->slots = (struct slots *)(pads + PAD_TABLE_BYTES);
    cache->slots->cursor = cache->records;
    cache->slots->limit = (uint64_t *)limit;
    char *values = limit + RECORD_OVERRUN_BYTES;
    cache->areas[AREA_TRACES].values = arena_of(values, value_bytes / 2);
    cache->areas[AREA_BLOCKS].values = arena_of(values + value_bytes / 2, value_bytes / 2);
    return map_code(cache, values + value_bytes);
}

static size_t bucket_count(size_t code_bytes)
{
    return code_bytes / CODE_BYTES_PER_BUCKET;
}

/* The structure itself, the tables and the notes on fragments. */
static struct code_cache *map_tables(size_t code_bytes)
{
    size_t index_bytes = code_bytes / CODE_BYTES_PER_PIECE * sizeof(struct piece);
    size_t bucket_bytes = bucket_count(code_bytes) * sizeof(uintptr_t);
    size_t bytes = bucket_bytes + 2 * index_bytes + NOTES_PER_CODE_BYTE * code_bytes;
    char *memory = memory_map(bytes);
    if (!memory)
        return NULL;
    SYS(SYS_madvise, memory, bytes, MADV_DONTFORK);
    SYS(SYS_madvise, memory, bytes, MADV_DONTDUMP);

    struct arena arena = arena_of(memory, bytes);
    struct code_cache *cache = arena_take(&arena, sizeof *cache);
    cache->own_bytes = bytes;
    cache->code_bytes = code_bytes;
    cache->buckets = arena_take(&arena, bucket_bytes);
    cache->areas[AREA_BLOCKS].pieces = arena_take(&arena, index_bytes);
    cache->areas[AREA_TRACES].pieces = arena_take(&arena, index_bytes);
    cache->notes = arena_of(arena.at, arena.end - arena.at);
    return cache;
}

struct code_cache *code_cache_create(void *thread, unsigned mode, size_t code_bytes, uintptr_t near)
{
    struct code_cache *cache = map_tables(code_bytes);
    if (!cache)
        return NULL;
    if (!map_reservation(cache, near)) {
        code_cache_destroy(cache);
        return NULL;
    }
    cache->mode = mode;
    cache->epoch = 1;
    cache->slots->thread = thread;
    shared_stubs_write(cache);
    return cache;
}

void code_cache_destroy(struct code_cache *cache)
{
    if (!cache)
        return;
    if (cache->to_writable)
        memory_unmap((void *)(code_cache_start(cache) + cache->to_writable), cache->code_bytes);
    memory_unmap(cache->reservation, cache->reserved_bytes);
    memory_unmap(cache, cache->own_bytes);
}

void code_cache_touch_code(struct code_cache *cache)
{
    for (struct area *area = cache->areas; area < cache->areas + AREA_COUNT; area++)
        for (; area->start + area->touched < area->at; area->touched += PAGE_BYTES)
            (void)*(volatile char *)(area->start + area->touched);
}

void code_cache_touch(struct code_cache *cache)
{
    if (!cache->tables_are_touched)
        for (volatile char *page = (char *)cache->pads;
             page < cache->areas[AREA_TRACES].values.start; page += PAGE_BYTES)
            *page = *page;
    cache->tables_are_touched = true;
    code_cache_touch_code(cache);
}

/* Small programs are left to fault, so that they take no more than they use. */
static void back(uintptr_t start, size_t used, uintptr_t *backed, size_t size)
{
    enum { LEAST_USED = 64 * KIB, MOST_AT_ONCE = 256 * KIB };
    if (used < LEAST_USED || used + PAGE_BYTES < *backed)
        return;
    size_t end = used + (used < 4 * MOST_AT_ONCE ? used / 4 : MOST_AT_ONCE);
    uintptr_t from = (start + used) & -(uintptr_t)PAGE_BYTES;
    *backed = end < size ? end : size;
    SYS(SYS_madvise, from, start + *backed - from, ADVICE_POPULATE_WRITE);
}

static void back_arena(struct arena *arena)
{
    back((uintptr_t)arena->start, arena->at - arena->start, &arena->backed,
         arena->end - arena->start);
}

void code_cache_back(struct code_cache *cache)
{
    back_arena(&cache->notes);
    for (size_t line = 0; line < NOTE_LINES; line++)
        __builtin_prefetch(cache->notes.at + (NOTE_LINES + line) * LINE_BYTES, 1);
    back_arena(&cache->areas[AREA_BLOCKS].values);
    for (struct area *area = cache->areas; area < cache->areas + AREA_COUNT; area++)
        back(area->start + cache->to_writable, area->at - area->start, &area->backed,
             area->end - area->start);
}

static size_t room_in(const struct code_cache *cache, enum area_id area)
{
    return cache->areas[area].end - cache->areas[area].at;
}

static bool has_room_in(const struct code_cache *cache, enum area_id area)
{
    const struct arena *values = &cache->areas[area].values;
    return room_in(cache, area) >= ROOM_FOR_CODE && values->end - values->at >= ROOM_FOR_VALUES &&
           (cache->areas[area].piece_count + ROOM_FOR_PIECES) * CODE_BYTES_PER_PIECE <=
               cache->code_bytes;
}

bool code_cache_has_room(const struct code_cache *cache)
{
    return has_room_in(cache, AREA_BLOCKS) && has_room_in(cache, AREA_TRACES) &&
           room_in(cache, AREA_STUBS) >= ROOM_FOR_STUBS &&
           cache->notes.end - cache->notes.at >= ROOM_FOR_NOTES;
}

/* Neighbours in the program stay neighbours here, so a small program touches few pages. */
static uintptr_t *bucket_of(const struct code_cache *cache, uintptr_t pc)
{
    return &cache->buckets[pc / 8 & (bucket_count(cache->code_bytes) - 1)];
}

/* Most searches are for code that is not there yet, and this spares them the list. */
static uintptr_t filter_bit(uintptr_t pc)
{
    return (uintptr_t)1 << (FILTER_SHIFT + (pc * 0x9e3779b97f4a7c15 >> 60));
}

static struct fragment *first_in(uintptr_t bucket)
{
    return (struct fragment *)(bucket & (((uintptr_t)1 << FILTER_SHIFT) - 1));
}

static void put_first(uintptr_t *bucket, struct fragment *fragment)
{
    *bucket = *bucket >> FILTER_SHIFT << FILTER_SHIFT | (uintptr_t)fragment;
}

void code_cache_expect(const struct code_cache *cache, uintptr_t pc)
{
    __builtin_prefetch(bucket_of(cache, pc));
}

struct fragment *code_cache_find(const struct code_cache *cache, uintptr_t pc)
{
    uintptr_t bucket = *bucket_of(cache, pc);
    struct fragment *fragment = bucket & filter_bit(pc) ? first_in(bucket) : NULL;
    while (fragment && fragment->pc != pc)
        fragment = fragment->next_in_bucket;
    return fragment;
}

struct fragment *code_cache_fragment_at(const struct code_cache *cache, uintptr_t address,
                                        struct point *point)
{
    const struct area *area =
        &cache->areas[address < cache->areas[AREA_TRACES].start ? AREA_BLOCKS : AREA_TRACES];
    uint32_t offset = address - code_cache_start(cache);
    size_t low = 0;
    for (size_t high = area->piece_count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(area->pieces[middle].code <= offset ? &low : &high) = middle;
    }
    *point = piece_point_at(&area->pieces[low], offset);
    return area->pieces[low].fragment;
}

static void aim(const struct code_cache *cache, uint32_t jump, uintptr_t target)
{
    asm_retarget(cache->to_writable, code_cache_start(cache) + jump, target);
}

void code_cache_link(struct code_cache *cache, struct exit *exit, struct fragment *target)
{
    aim(cache, exit->bridge_jump ? exit->bridge_jump : exit->jump, target->entry);
    exit->next_incoming = target->incoming;
    target->incoming = exit;
}

void code_cache_chain_pad(struct code_cache *cache, const struct fragment *fragment)
{
    uintptr_t *head = &cache->pads[fragment->pc % PAD_COUNT];
    asm_retarget(cache->to_writable, fragment->pad.mismatch_jump,
                 *head ? *head : cache->stubs.missed);
    *head = fragment->pad.entry;
}

static void unlist(struct code_cache *cache, const struct fragment *old)
{
    uintptr_t *bucket = bucket_of(cache, old->pc);
    struct fragment *first = first_in(*bucket);
    struct fragment **place = &first;
    while (*place != old)
        place = &(*place)->next_in_bucket;
    *place = old->next_in_bucket;
    put_first(bucket, first);
}

/* Sends the jumps that reach a fragment to its successor, or back to the runtime. A bridge is then
 * given up, as it may rely on what the old code did with the flags. */
static void take_out(struct code_cache *cache, struct fragment *old, struct fragment *successor)
{
    unlist(cache, old);
    if (old->pad.entry) /* The others in its chain come back as they are missed. */
        cache->pads[old->pc % PAD_COUNT] = 0;
    while (old->incoming) {
        struct exit *exit = old->incoming;
        old->incoming = exit->next_incoming;
        if (successor && successor->ignores_flags >= old->ignores_flags) {
            code_cache_link(cache, exit, successor);
        } else {
            aim(cache, exit->jump, code_cache_start(cache) + exit->stub);
            exit->bridge_jump = 0;
        }
    }
}

void code_cache_insert(struct code_cache *cache, struct fragment *fragment)
{
    struct fragment *old = code_cache_find(cache, fragment->pc);
    uintptr_t *bucket = bucket_of(cache, fragment->pc);
    if (old)
        take_out(cache, old, fragment);
    fragment->next_in_bucket = first_in(*bucket);
    put_first(bucket, fragment);
    *bucket |= filter_bit(fragment->pc);
    if (fragment->pad.entry)
        code_cache_chain_pad(cache, fragment);
}

void code_cache_retire(struct code_cache *cache, struct fragment *fragment)
{
    if (code_cache_find(cache, fragment->pc) == fragment)
        take_out(cache, fragment, NULL);
}

void code_cache_activate(struct code_cache *cache, struct fragment *fragment, uint64_t budget)
{
    fragment_set_budget(fragment, budget);
    fragment->idle_harvests = 0;
    if (fragment->active)
        return;
    fragment->active = true;
    fragment->wakings += fragment->wakings < MOST_WAKINGS;
    fragment->next_active = cache->active;
    cache->active = fragment;
}

/* A long list is mostly in the order of translation, backwards, and so are its notes.
 * Unless this is inlined, gcc finds it to have no effect. */
static inline __attribute__((always_inline)) void fetch_ahead(const struct fragment *fragment)
{
    enum { AHEAD = 6 * NOTE_LINES * LINE_BYTES };
    for (size_t line = 0; fragment->wakings == 1 && line < NOTE_LINES; line++)
        __builtin_prefetch((const void *)((uintptr_t)fragment - AHEAD - line * LINE_BYTES));
}

static void harvest_active(struct code_cache *cache, uint64_t *tally, bool withdraws)
{
    for (struct fragment **place = &cache->active; *place;) {
        struct fragment *fragment = *place;
        fetch_ahead(fragment);
        uint64_t entries = fragment_harvest(fragment, tally);
        cache->entries[code_cache_band(entries)] += entries;
        fragment->idle_harvests = entries ? 0 : fragment->idle_harvests + 1;
        if (!withdraws && fragment->idle_harvests + 1 < 1 << (fragment->wakings - 1)) {
            place = &fragment->next_active;
            continue;
        }
        fragment_set_budget(fragment, 0);
        fragment->active = false;
        *place = fragment->next_active;
    }
}

void code_cache_harvest(struct code_cache *cache, uint64_t *tally)
{
    if (cache->may_have_run)
        harvest_active(cache, tally, false);
    cache->may_have_run = false;
}

void code_cache_withdraw_budgets(struct code_cache *cache, uint64_t *tally)
{
    harvest_active(cache, tally, true);
}
