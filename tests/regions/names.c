/* A name is known by its address only if it cannot change there. */
#include <string.h>

#include "regions/literal.h"
#include "support/expect.h"

START_TEST(only_the_programs_constants_are_literals)
{
    static char writable[] = "name";
    char on_stack[] = "name";
    const char *in_a_library = strerror(1);
    ck_assert(is_literal("name", 4));
    ck_assert(!is_literal("name", 2));
    ck_assert(!is_literal(writable, 4));
    ck_assert(!is_literal(on_stack, 4));
    ck_assert(!is_literal(in_a_library, strlen(in_a_library)));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, only_the_programs_constants_are_literals);
}
