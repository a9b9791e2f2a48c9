/* The expected times are those that GNU `date -d TEXT +%s.%N` prints. */
#include "agent/history/moment.h"
#include "profiler/shared/base/clock.h"
#include "tests/support/test.h"

#define NOW_NS (INT64_C(1714532400) * NS_PER_S)

TEST(each_spelling_gives_its_time)
{
    static const struct {
        const char *text;
        int64_t from_now_ms;
    } cases[] = {
        {"now", 0},
        {"-5m", -300000},
        {"-1h30m", -5400000},
        {"-0.5", -500},
        {"2024-05-01T03:00:00Z", 0},
        {"2024-05-01t03:00:00.25z", 250},
        {"2024-05-01 05:00:01+02:00", 1000},
        {"2024-05-01T08:30:00 05:30", 0},
        {"2024-04-30T20:00:00.0010000000001-07:00", 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        int64_t wall_ns;
        assert_true(moment_parse("from", cases[i].text, NOW_NS, &wall_ns, &err));
        assert_int_equal(wall_ns, NOW_NS + cases[i].from_now_ms * NS_PER_MS);
    }
}

TEST(what_could_mean_another_time_is_refused)
{
    static const char *const texts[] = {"",
                                        "5m",
                                        "-",
                                        "-5 parsecs",
                                        "--5m",
                                        "-99999999h",
                                        "03:00",
                                        "2024-05-01",
                                        "2024-05-01T03:00:00",
                                        "2024-02-30T03:00:00Z",
                                        "9999-05-01T03:00:00Z",
                                        "2024-05-01T03:00:00+2"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct error err;
        int64_t wall_ns;
        assert_false(moment_parse("from", texts[i], NOW_NS, &wall_ns, &err));
        assert_int_equal(err.kind, ERR_INVALID);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_spelling_gives_its_time),
                                       cmocka_unit_test(what_could_mean_another_time_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
