/* Fortran's strings, in blocks of their exact size, so that a sanitizer sees any stray access. */
#include <stdlib.h>
#include <sys/resource.h>

#include "support/expect.h"

void papif_event_name_to_code_(const char *name, int *event, int *check, size_t length);
void papif_event_code_to_name_(const int *event, char *name, int *check, size_t length);
void papif_get_clockrate_(int *mhz);
void papif_get_hardware_info_(int *cpus_per_node, int *nodes, int *cpus, int *vendor,
                              char *vendor_name, int *model, char *model_name, float *revision,
                              float *mhz, size_t vendor_length, size_t model_length);

static int look_up(const char *text, size_t used, size_t length, int *event)
{
    char *string = memset(malloc(length + !length), ' ', length);
    int check;
    papif_event_name_to_code_(memcpy(string, text, used), event, &check, length);
    free(string);
    return check;
}

START_TEST(input_ends_at_its_padding_or_a_nul)
{
    int bare, padded, terminated;
    initialise();
    EXPECT_OK(look_up("PAPI_TOT_INS", 12, 12, &bare));
    EXPECT_OK(look_up("PAPI_TOT_INS", 12, 5000, &padded));
    EXPECT_OK(look_up("PAPI_TOT_INS\0junk", 17, 20, &terminated));
    ck_assert(bare == PAPI_TOT_INS && padded == bare && terminated == bare);
    ck_assert_int_lt(look_up("", 0, 0, &bare), 0);
}
END_TEST

START_TEST(an_overlong_name_is_not_cut_down_to_another)
{
    char text[2001] = "PAPI_TOT_INS";
    int event;
    memset(text + 12, ' ', 1987);
    text[1999] = 'x';
    initialise();
    EXPECT_FAILURE(look_up(text, 2000, 2000, &event), PAPI_EINVAL, "more than 1023");
}
END_TEST

START_TEST(output_is_cut_or_padded)
{
    initialise();
    for (size_t length = 1; length <= 16; length++) {
        char *name = malloc(length);
        int check;
        papif_event_code_to_name_(&(int){PAPI_TOT_INS}, name, &check, length);
        EXPECT_OK(check);
        ck_assert_mem_eq(name, "PAPI_TOT_INS    ", length);
        free(name);
    }
}
END_TEST

START_TEST(a_machine_that_cannot_be_described_gives_zeros)
{
    struct rlimit usual;
    int numbers[5] = {1, 1, 1, 1, 1}, rate = 1;
    float revision, mhz;
    char vendor[4] = "x", model[4];
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max});
    papif_get_clockrate_(&rate);
    papif_get_hardware_info_(numbers, numbers + 1, numbers + 2, numbers + 3, vendor, numbers + 4,
                             model, &revision, &mhz, sizeof vendor, sizeof model);
    setrlimit(RLIMIT_NOFILE, &usual);
    EXPECT_FAILURE(rate, 0, "descriptors");
    ck_assert(numbers[2] == 0 && *vendor == ' ');
    papif_get_clockrate_(&rate);
    ck_assert_int_gt(rate, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, input_ends_at_its_padding_or_a_nul);
    tcase_add_test(tests, an_overlong_name_is_not_cut_down_to_another);
    tcase_add_test(tests, output_is_cut_or_padded);
    tcase_add_test(tests, a_machine_that_cannot_be_described_gives_zeros);
}
