#include "regions/literal.h"

#include <link.h>
#include <stdint.h>
#include <sys/auxv.h>

static bool holds(const ElfW(Phdr) * segment, uintptr_t address, size_t bytes)
{
    uintptr_t offset = address - segment->p_vaddr;
    return offset < segment->p_memsz && bytes <= segment->p_memsz - offset;
}

/* Without dl_iterate_phdr, whose lock the program may take before the library's. */
bool is_literal(const char *text, size_t length)
{
    const ElfW(Phdr) *first = (const void *)getauxval(AT_PHDR), *end = first + getauxval(AT_PHNUM);
    if (first == end || first->p_type != PT_PHDR)
        return false;
    uintptr_t address = (uintptr_t)text - ((uintptr_t)first - first->p_vaddr);
    for (const ElfW(Phdr) *segment = first; segment < end; segment++)
        if (segment->p_type == PT_LOAD && holds(segment, address, length + 1))
            return !(segment->p_flags & PF_W) && !text[length];
    return false;
}
