/* For the compiler to work on: most of the code that it runs for this, it runs only a few times. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct word {
    struct word *next;
    unsigned count;
    char text[32];
};

static struct word *find(struct word **table, size_t size, const char *text)
{
    size_t hash = 0;
    for (const char *at = text; *at; at++)
        hash = hash * 31 + (unsigned char)*at;
    struct word **place = &table[hash % size];
    while (*place && strcmp((*place)->text, text) != 0)
        place = &(*place)->next;
    if (!*place && (*place = calloc(1, sizeof **place)))
        snprintf((*place)->text, sizeof(*place)->text, "%s", text);
    return *place;
}

int main(void)
{
    static struct word *table[1024];
    char text[32];
    for (struct word *word; scanf("%31s", text) == 1 && (word = find(table, 1024, text));)
        word->count++;
    for (size_t i = 0; i < 1024; i++)
        for (const struct word *word = table[i]; word; word = word->next)
            printf("%u %s\n", word->count, word->text);
    return 0;
}
