/* What unit tests share: cmocka, a check of closeness, and a dataset made from text. */
#ifndef TESTS_UNIT_SUPPORT_H
#define TESTS_UNIT_SUPPORT_H

#include "base/data/dataset.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

/* cmocka has a `fail` of its own. */
#undef fail
#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN_TESTS(...)                                    \
    int main(void)                                        \
    {                                                     \
        const struct CMUnitTest tests[] = {__VA_ARGS__};  \
        return cmocka_run_group_tests(tests, NULL, NULL); \
    }
#define CASE cmocka_unit_test

#define assert_near(got, wanted, tolerance)                                    \
    do {                                                                       \
        double got_value = (got), wanted_value = (wanted);                     \
        if (!(fabs(got_value - wanted_value) <= (tolerance)))                  \
            fail_msg("%s is %.12g, not %.12g", #got, got_value, wanted_value); \
    } while (0)

/* A dataset in UTC, on two threads, with every default. It must not move. */
struct fixture {
    struct context context;
    struct dataset data;
};

/* Each of the null-ended `texts` is the content of one source. */
void fixture_load(struct fixture *fixture, const char *const *texts);
void fixture_release(struct fixture *fixture);

#endif
