#include "sources/kernel/hardware/texts.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct text {
    struct text *next;
    char letters[];
};

const char *text_keep(const char *text)
{
    static struct text *_Atomic texts;
    for (const struct text *kept = texts; kept; kept = kept->next)
        if (strcmp(kept->letters, text) == 0)
            return kept->letters;
    struct text *copy = malloc(sizeof *copy + strlen(text) + 1);
    if (!copy)
        return NULL;
    memcpy(copy->letters, text, strlen(text) + 1);
    copy->next = texts;
    while (!atomic_compare_exchange_weak(&texts, &copy->next, copy))
        continue;
    return copy->letters;
}
