/* Where the function around an address starts, by the sorted table in .eh_frame_hdr (Linux Standard
 * Base, "Exception Frames"). Stripped files have it too. */
#ifndef PAPILLON_ENGINE_UNWIND_TABLE_H
#define PAPILLON_ENGINE_UNWIND_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef bool unwind_reader(void *to, const void *from, size_t bytes);

/* Version 1, with the encodings that all linkers write: 32 bits each. */
enum { UNWIND_TABLE_SIGNATURE = 0x3b031b01 };

/* 0 if the table has no function there. */
static inline uintptr_t unwind_function_start(uintptr_t table, uintptr_t address,
                                              unwind_reader *copy)
{
    struct {
        uint32_t signature, frames, count;
    } head;
    struct {
        int32_t start, description; /* from the table */
    } row, found = {0};
    struct {
        uint32_t length, common_part, start, bytes;
    } description;
    if (!copy(&head, (const void *)table, sizeof head) || head.signature != UNWIND_TABLE_SIGNATURE)
        return 0;
    for (size_t low = 0, high = head.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (!copy(&row, (const void *)(table + sizeof head + middle * sizeof row), sizeof row))
            return 0;
        if (table + row.start > address) {
            high = middle;
        } else {
            low = middle + 1;
            found = row;
        }
    }
    uintptr_t start = table + found.start;
    bool is_there =
        found.description &&
        copy(&description, (const void *)(table + found.description), sizeof description);
    return is_there && address - start < description.bytes ? start : 0;
}

#endif
