#include "trail.h"

#include "model/model.h"
#include "system.h"
#include "team.h"

enum { TRAIL_BYTES = TRAIL_LENGTH * sizeof(struct footprint) };

struct trail {
    struct footprint *start;
    pid_t tid;            /* whose callers these are */
    uintptr_t syscall_sp; /* at its latest system call */
    struct callers callers;
    char room[TRAIL_BYTES + TRAIL_END_ALIGNMENT + sizeof(struct footprint)];
};

struct footprint *trail_start(struct thread *thread)
{
    if (!thread->trail && (thread->trail = memory_map(sizeof *thread->trail))) {
        uintptr_t end = round_up((uintptr_t)thread->trail->room + TRAIL_BYTES, TRAIL_END_ALIGNMENT);
        thread->trail->start = (struct footprint *)end - TRAIL_LENGTH;
    }
    return thread->trail ? thread->trail->start : NULL;
}

uint64_t trail_weigh(const struct fragment *fragment, unsigned done)
{
    uint64_t tally[TALLY_COUNT] = {0};
    for (unsigned i = 0; i < done; i++)
        effects_add(tally, &fragment->steps[i], 1);
    return sum_of(atlas->event, tally);
}

static uint64_t new_lanes(struct trail_block *block)
{
    const struct fragment *fragment = block->fragment;
    uint64_t tally[TALLY_COUNT] = {0};
    uint64_t before = block->lanes_seen;
    for (const struct counter *counter = fragment->counters;
         counter < fragment->counters + fragment->counter_count; counter++)
        for (unsigned i = 0; counter->counts_lanes && i < counter->weight_count; i++)
            tally[counter->weights[i].tally] += counter_total(counter) * counter->weights[i].amount;
    block->lanes_seen = sum_of(atlas->event, tally);
    return block->lanes_seen - before;
}

/* Returns what the models make of one block's records, which end where the next block's begin. */
static uint64_t replay_records(struct thread *thread, const struct footprint *print)
{
    uint64_t *end = print[1].records;
    if (end == print->records)
        return 0;
    uint64_t before = sum_of(atlas->event, thread->tally);
    uint64_t next = *end;
    model_replay(thread->model, thread->mode, print->records, end, thread->tally);
    *end = next;
    uint64_t count = sum_of(atlas->event, thread->tally) - before;
    if (count)
        atlas_add_count(print->block->last_place, count);
    return count;
}

/* A forked child goes on with its parent's callers, and a new thread has none. */
static void check_owner(struct trail *trail, const struct thread *thread)
{
    if (trail->tid != thread->tid && trail->start->sp != trail->syscall_sp)
        callers_clear(&trail->callers);
    trail->tid = thread->tid;
}

static void replay_whole(struct thread *thread, const struct footprint *print, uintptr_t next_pc)
{
    struct callers *callers = &thread->trail->callers;
    struct trail_block *block = print->block;
    if (atlas->has_stacks)
        callers_arrive(callers, &block->waypoint, print->sp)->departure = block->departure;
    callers->total += block->weight + (next_pc == block->next ? 0 : block->if_taken);
    if (atlas->is_modelled)
        callers->total += replay_records(thread, print);
}

static void replay_part(struct thread *thread, const struct footprint *print, unsigned done)
{
    struct trail_block part = *print->block;
    struct footprint prints[2] = {{&part, print->sp, print->records}, print[1]};
    part.weight = trail_weigh(part.fragment, done);
    part.departure = part.is_library ? DEPARTS_BY_RETURN : DEPARTS_DIRECTLY;
    replay_whole(thread, prints, part.next);
}

static bool was_cut_short(const struct fragment *fragment, struct point point)
{
    return fragment && fragment->trail && point.done < fragment->step_count &&
           (point.done || point.offset >= fragment->trail->printed_at);
}

static void replay_all(struct thread *thread, const struct footprint *last, int done_in_last)
{
    for (const struct footprint *print = thread->trail->start; print <= last; print++) {
        if (print == last && done_in_last >= 0)
            replay_part(thread, print, done_in_last);
        else
            replay_whole(thread, print,
                         print < last ? print[1].block->pc : thread->machine.guest.pc);
        if (print->block->counts_lanes)
            thread->trail->callers.total += new_lanes(print->block);
    }
}

void trail_replay(struct thread *thread, const struct fragment *fragment, struct point point)
{
    struct slots *slots = thread->cache->slots;
    struct footprint *end = slots->trail;
    if (!end || end == thread->trail->start)
        return;
    uint64_t began = sys_ticks();
    check_owner(thread->trail, thread);
    end->records = slots->cursor;
    if (atlas->is_modelled) {
        vectors_save(&thread->machine);
        model_share(thread->model, team_largest(thread));
    }
    replay_all(thread, end - 1, was_cut_short(fragment, point) ? point.done : -1);
    if (atlas->is_modelled) {
        vectors_restore(&thread->machine);
        slots->cursor = thread->cache->records;
    }
    slots->trail = thread->trail->start;
    cost_add_since(thread, began);
}

void trail_complete(struct thread *thread, const struct effects *effects)
{
    uint64_t tally[TALLY_COUNT] = {0};
    if (!thread->trail)
        return;
    effects_add(tally, effects, 1);
    thread->trail->callers.total += sum_of(atlas->event, tally);
    thread->trail->syscall_sp = thread->machine.guest.gpr[RSP];
    trail_publish(thread); /* It may be a fork, after which two would charge the same. */
}

void trail_enter_handler(struct thread *thread)
{
    if (thread->trail)
        thread->trail->callers.due_handlers++;
}

void trail_leave_handler(struct thread *thread)
{
    if (thread->trail)
        callers_leave_handler(&thread->trail->callers);
}

void trail_publish(struct thread *thread)
{
    if (thread->trail)
        callers_publish(&thread->trail->callers);
}
