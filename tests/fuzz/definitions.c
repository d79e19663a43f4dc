/* The syntax of a file of event definitions. */
#include <stdlib.h>
#include <string.h>

#include <papi.h>

#include "events/definitions.h"
#include "input.h"

static bool has_pmu(const char *name)
{
    return strlen(name) % 2;
}

/* Whatever was accepted must be safe to evaluate. */
static int check(const struct definition *definition, void *context)
{
    (void)context;
    if (definition->status)
        return PAPI_OK;
    REQUIRE(definition->operand_count && definition->operand_count <= DEFINITION_MAX_OPERANDS);
    long long *operands = malloc(definition->operand_count * sizeof *operands), value;
    for (size_t i = 0; i < definition->operand_count; i++)
        operands[i] = (long long)strlen(definition->operands[i]) - 1;
    formula_evaluate(&definition->formula, operands, &value);
    free(operands);
    return PAPI_OK;
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    char *text = strndup(data, size);
    definitions_read(text, &(struct definition_reader){has_pmu, check, NULL});
    free(text);
    return 0;
}
