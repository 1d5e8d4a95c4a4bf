#include "base/text/hostlist.h"
#include "base/text/text.h"
#include "base/util/keyed_hash.h"
#include "base/util/random.h"

#include "tests/unit/support.h"

#include <stdio.h>
#include <time.h>

TEST(the_calendar_agrees_with_the_c_library)
{
    for (time_t at = 0; (double)at < LAST_INSTANT; at += 86400 * 3 + 3671) {
        struct tm wanted;
        struct civil got = civil_from((double)at);
        gmtime_r(&at, &wanted);
        assert_int_equal(got.year * 10000 + got.month * 100 + got.day,
                         (wanted.tm_year + 1900) * 10000 + (wanted.tm_mon + 1) * 100 +
                             wanted.tm_mday);
        assert_int_equal(got.weekday, (wanted.tm_wday + 6) % 7);
        assert_near(civil_seconds(got), (double)at, 0);
    }
}

TEST(days_of_a_clock_change_have_23_and_25_hours)
{
    struct zone berlin;
    struct error error;
    double again, spring = 1743330000, autumn = 1761480000; /* 30 March and 26 October 2025 */
    assert_int_equal(zone_init(&berlin, "Europe/Berlin", &error), 0);
    assert_near(period_end(&berlin, PERIOD_DAY, spring) - period_start(&berlin, PERIOD_DAY, spring),
                23 * HOUR_S, 0);
    assert_near(period_end(&berlin, PERIOD_DAY, autumn) - period_start(&berlin, PERIOD_DAY, autumn),
                25 * HOUR_S, 0);
    double repeated = civil_seconds((struct civil){2025, 10, 26, 2, 30, 0, 0});
    assert_near(zone_instant(&berlin, repeated, &again), repeated - 2 * HOUR_S, 0);
    assert_near(again, repeated - HOUR_S, 0);
    assert_near(period_end(&zone_utc, PERIOD_MONTH, 1765000000), 1767225600, 0); /* 2026-01-01 */
    zone_release(&berlin);
}

TEST(percentiles_interpolate_and_missing_values_sort_last)
{
    double values[] = {40, NAN, 15, 50, -20, 35};
    assert_int_equal(sort_values(values, 6), 5);
    assert_near(percentile(values, 5, 0.4), 27, 1e-12);
    assert_near(percentile(values, 5, 1), 50, 0);
    assert_false(known(percentile(values, 0, 0.5)));
}

TEST(a_long_order_is_stable_and_rising)
{
    enum { COUNT = 5000 };
    static double keys[COUNT];
    struct random random = random_stream(1, 0);
    for (size_t i = 0; i < COUNT; i++)
        keys[i] = ((double)random_below(&random, 400) - 200) / 7;
    uint32_t *order = order_by(keys, COUNT);
    for (size_t i = 1; i < COUNT; i++)
        assert_true(keys[order[i - 1]] < keys[order[i]] ||
                    (keys[order[i - 1]] == keys[order[i]] && order[i - 1] < order[i]));
    free(order);
}

TEST(numbers_are_written_as_printf_rounds_them)
{
    struct random random = random_stream(2, 0);
    for (int i = 0; i < 20000; i++) {
        char wanted[40];
        struct strbuf got = {0};
        double value = (random_unit(&random) - 0.5) * pow(10, (int)random_below(&random, 15) - 6);
        snprintf(wanted, sizeof(wanted), "%.9g", value);
        strbuf_add_number(&got, value, 9);
        assert_near(strtod(got.data, NULL), strtod(wanted, NULL), 0);
        strbuf_release(&got);
    }
}

TEST(people_read_rounded_units)
{
    assert_string_equal(say_seconds(11520).text, "3 h 12 min");
    assert_string_equal(say_seconds(3599.7).text, "1 h");
    assert_string_equal(say_share(0.41).text, "41%");
    assert_string_equal(say_share(0.9996).text, ">99.9%");
    assert_string_equal(say_count(-1234567).text, "-1,234,567");
    assert_string_equal(say_bytes(1.5 * BYTES_PER_GB).text, "1.50 GB");
    assert_string_equal(say_seconds(NAN).text, "–");
}

static void join_host(void *list, struct span host)
{
    strbuf_addf(list, "%.*s ", (int)host.length, host.at);
}

TEST(host_lists_expand_with_their_padding)
{
    struct strbuf list = {0};
    assert_true(hostlist_each(span_of("c01,r[1-2]n[09-10]x,g[7,9]"), join_host, &list));
    assert_string_equal(list.data, "c01 r1n09x r1n10x r2n09x r2n10x g7 g9 ");
    assert_int_equal(hostlist_count(span_of("n[1-999999999]")), HOSTLIST_LIMIT + 1);
    assert_int_equal(hostlist_count(span_of("n[5-1]")), -1);
    strbuf_release(&list);
}

/* The example in the appendix of the SipHash paper. */
TEST(the_keyed_hash_is_siphash)
{
    const uint64_t key[] = {0x0706050403020100u, 0x0f0e0d0c0b0a0908u};
    assert_true(keyed_hash(key, (struct span){"\0\1\2\3\4\5\6\7\10\11\12\13\14\15\16", 15}) ==
                0xa129ca6149be45e5u);
}

TEST(foreign_bytes_become_valid_visible_text)
{
    struct strbuf text = {0};
    text_clean(&text, span_of("caf\xe9 模\x1b"));
    assert_string_equal(text.data, "café 模␛");
    strbuf_cut(&text, 0);
    /* A four-byte character, DEL, a C1 control, an overlong '/', and a character cut short. */
    text_clean(&text, span_of("\xf0\x9f\x98\x80\x7f\xc2\x9b\xc0\xaf\t\xe6\xa8"));
    assert_string_equal(text.data, "😀␡\xef\xbf\xbdÀ¯\tæ¨");
    strbuf_cut(&text, 0);
    text_base64(&text, span_of("fooba")); /* RFC 4648 */
    assert_string_equal(text.data, "Zm9vYmE=");
    strbuf_release(&text);
}

RUN_TESTS(CASE(the_calendar_agrees_with_the_c_library),
          CASE(days_of_a_clock_change_have_23_and_25_hours),
          CASE(percentiles_interpolate_and_missing_values_sort_last),
          CASE(a_long_order_is_stable_and_rising), CASE(numbers_are_written_as_printf_rounds_them),
          CASE(people_read_rounded_units), CASE(host_lists_expand_with_their_padding),
          CASE(the_keyed_hash_is_siphash), CASE(foreign_bytes_become_valid_visible_text))
