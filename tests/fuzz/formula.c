/* Both notations of a formula. What is accepted must mean the same once written out. */
#include <stdlib.h>
#include <string.h>

#include <papi.h>

#include "events/formula.h"
#include "input.h"

static const long long operands[] = {0, 1, -1, 7, LLONG_MAX, LLONG_MIN};

enum { OPERAND_COUNT = sizeof operands / sizeof *operands };

static void check(const struct formula *formula)
{
    char postfix[FORMULA_MAX_STEPS * 24];
    struct formula copy;
    long long first = 0, second = 0;
    double ratio;
    REQUIRE(formula_write_postfix(formula, postfix, sizeof postfix));
    REQUIRE(!formula_parse_postfix(&copy, postfix, OPERAND_COUNT));
    REQUIRE(formula_evaluate(formula, operands, &first) ==
            formula_evaluate(&copy, operands, &second));
    REQUIRE(first == second && !strcmp(formula_kind(formula), formula_kind(&copy)));
    REQUIRE(!formula_evaluate_real(formula, operands, &ratio) || __builtin_isfinite(ratio));
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    char *text = strndup(data, size);
    struct formula formula;
    if (!formula_parse_infix(&formula, text, OPERAND_COUNT))
        check(&formula);
    if (!formula_parse_postfix(&formula, text, OPERAND_COUNT))
        check(&formula);
    free(text);
    return 0;
}
