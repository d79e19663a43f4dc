/* Pushing and popping a recorder's frames. It is all inline, so that a begin or an end that has
 * been seen before is one function. */
#ifndef PAPILLON_REGIONS_FRAMES_H
#define PAPILLON_REGIONS_FRAMES_H

#include "host/stopwatch.h"
#include "regions/recorder.h"

ALWAYS_INLINE uint32_t bytes_used(const struct recorder *recorder)
{
    return atomic_load_explicit(&recorder->block->used, memory_order_relaxed);
}

ALWAYS_INLINE bool has_room(const struct recorder *recorder, size_t bytes)
{
    return bytes_used(recorder) + bytes <=
           atomic_load_explicit(&recorder->block->bytes, memory_order_relaxed);
}

/* It is all zeros, and is not part of the journal until it is published. */
ALWAYS_INLINE void *next_entry(const struct recorder *recorder)
{
    return (char *)recorder->block + bytes_used(recorder);
}

ALWAYS_INLINE void publish(const struct recorder *recorder, size_t bytes)
{
    atomic_store_explicit(&recorder->block->used, bytes_used(recorder) + (uint32_t)bytes,
                          memory_order_release);
}

ALWAYS_INLINE struct region_entry *add_entry(struct recorder *recorder, enum entry_kind kind,
                                             const struct path *path, int32_t parent)
{
    struct region_entry *entry = next_entry(recorder);
    entry->kind = kind;
    entry->name = path->name_id;
    entry->id = (int32_t)recorder->region_count++;
    entry->parent = parent;
    publish(recorder, region_entry_bytes(kind, recorder->row_length));
    return entry;
}

/* NULL if it would be a new one, and the block is full. A path has a second sum if its first lies
 * in a call that was kept singly. */
ALWAYS_INLINE struct region_entry *frames_entry_for(struct recorder *recorder, struct path *path)
{
    int32_t parent = recorder_top(recorder)->entry->id;
    if (path->sum && path->sum->parent == parent)
        return path->sum;
    if (UNLIKELY(!has_room(recorder, region_entry_bytes(ENTRY_SUM, recorder->row_length))))
        return NULL;
    if (UNLIKELY(!recorder->calls_left))
        return path->sum = add_entry(recorder, ENTRY_SUM, path, parent);
    recorder->calls_left--;
    return add_entry(recorder, ENTRY_CALL, path, parent);
}

/* Programs repeat themselves. NULL if there is no guess, or no frame to spare. */
ALWAYS_INLINE struct path *frames_expect(const struct recorder *recorder)
{
    if (UNLIKELY(recorder->top == recorder->last))
        return NULL;
    const struct path *latest = recorder_top(recorder)->path->latest_child;
    return latest ? latest->successor : NULL;
}

ALWAYS_INLINE int frames_push(struct recorder *recorder, struct path *path,
                              struct region_entry *entry)
{
    struct frame *frame = (struct frame *)(recorder->top + recorder->frame_bytes);
    path->parent->latest_child = frame->path = path;
    frame->entry = entry;
    recorder->top = (char *)frame;
    frame->began = recorder->clock_is_inside ? 0 : stopwatch_now();
    int status = frame->status = recorder->open_count++
                                     ? meter_mark(&recorder->meter, frame->mark)
                                     : meter_start(&recorder->meter, frame->mark);
    if (UNLIKELY(!frame->began))
        frame->began = stopwatch_now();
    return status;
}

/* Around the reading of the counters. The second takes what the first gave. */
ALWAYS_INLINE uint64_t time_before(const struct recorder *recorder)
{
    return UNLIKELY(recorder->clock_is_inside) ? stopwatch_now() : 0;
}

ALWAYS_INLINE long long ns_after(const struct frame *frame, uint64_t before)
{
    return (long long)stopwatch_ns((before ? before : stopwatch_now()) - frame->began);
}

/* An entry's next row, which is made from its current one. Before any call they are the same. */
struct update {
    long long *next;
    const long long *current;
    uint64_t calls;
};

ALWAYS_INLINE struct update update_begin(struct region_entry *entry, size_t length, long long ns)
{
    uint64_t calls = atomic_load_explicit(&entry->calls, memory_order_relaxed);
    struct update update = {entry->rows + (calls % 2 ? length : 0),
                            entry->rows + (calls % 2 || !calls ? 0 : length), calls};
    update.next[0] = update.current[0] + ns;
    return update;
}

/* A total that lacks a call would be a wrong number. */
ALWAYS_INLINE void update_add(struct update update, size_t index, long long value)
{
    long long total = update.current[index];
    update.next[index] = total == LOST ? LOST : wrapping_sum(total, value);
}

ALWAYS_INLINE void update_end(struct region_entry *entry, struct update update)
{
    atomic_store_explicit(&entry->calls, update.calls + 1, memory_order_release);
}

ALWAYS_INLINE int frames_pop(struct recorder *recorder)
{
    const struct frame *frame = recorder_top(recorder);
    recorder->top -= recorder->frame_bytes;
    if (UNLIKELY(frame->status || !meter_runs_plain(&recorder->meter)))
        return recorder_end(recorder, frame);

    struct eventset *set = recorder->meter.plain;
    uint64_t before = time_before(recorder);
    int status = --recorder->open_count ? counting_read(set, set->saved) : counting_stop(set, NULL);
    if (UNLIKELY(status))
        return recorder_end_lost(recorder, frame, status);
    size_t count = set->member_count, i = 0;
    struct update update = update_begin(frame->entry, 1 + count, ns_after(frame, before));
    do
        update_add(update, 1 + i, set->saved[i] - (long long)frame->mark[i].count);
    while (++i < count);
    update_end(frame->entry, update);
    return PAPI_OK;
}

#endif
