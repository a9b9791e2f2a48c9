#include "agent/kinds/requests/request_condition.h"
#include "profiler/shared/base/clock.h"
#include "tests/support/test.h"

#include <stdio.h>

static const char causes[] = "System.TimeoutException\0too slow";

static const struct request_event failed = {
    .figures = {.duration_ns = 600 * NS_PER_MS, .status = 503},
    .verb = "POST",
    .path = "/orders/7",
    .query = "",
    .route = "/orders/{id}",
    .handler = "",
    .causes = {.next = (const uint8_t *)causes, .left = sizeof causes}};

static enum request_verdict judge(const char *text, const struct request_event *request)
{
    struct request_condition condition;
    struct error err;
    if (!request_condition_parse(&condition, text, &err))
        fail_msg("%s: %s", text, err.detail);
    enum request_verdict verdict = request_condition_judge(&condition, request);
    request_condition_free(&condition);
    return verdict;
}

TEST(each_fact_can_be_tested)
{
    static const char *const truths[] = {
        "$duration > 500ms && $duration < 1s",
        "status >= 500 && status != 500",
        "verb == \"POST\" && !aborted",
        "path.StartsWith(\"/orders/\") && path.EndsWith(\"7\") && route.Contains(\"{id}\")",
        "handler == null && query == \"\"",
        "$exception != null && $exception.Type == TimeoutException",
        "$exception.Type == System.TimeoutException && $exception.Message.Contains(\"slow\")",
        "status == 200 || $exception.Type != OutException",
    };
    for (size_t i = 0; i < COUNT_OF(truths); i++) {
        char opposite[256];
        snprintf(opposite, sizeof opposite, "!(%s)", truths[i]);
        assert_int_equal(judge(truths[i], &failed), REQUEST_MEETS);
        assert_int_equal(judge(opposite, &failed), REQUEST_FAILS);
    }
}

TEST(a_request_with_no_status_is_in_no_range)
{
    struct request_event running = failed;
    running.figures.status = 0;
    assert_int_equal(judge("status < 400 || status >= 400", &running), REQUEST_FAILS);
    assert_int_equal(judge("status == null", &running), REQUEST_MEETS);
}

TEST(a_duration_in_doubt_decides_only_where_both_bounds_agree)
{
    struct request_event delayed = failed;
    delayed.figures.least_ns = 400 * NS_PER_MS;
    delayed.figures.most_ns = 700 * NS_PER_MS;
    assert_int_equal(judge("$duration > 500ms", &delayed), REQUEST_UNDECIDED);
    assert_int_equal(judge("$duration > 300ms", &delayed), REQUEST_MEETS);
    assert_int_equal(judge("$duration > 800ms", &delayed), REQUEST_FAILS);
}

TEST(what_came_before_the_capture_decides_nothing)
{
    struct request_event early = failed;
    early.figures.flags = REQUEST_BEGAN_EARLIER;
    early.causes = (struct reader){0};
    assert_int_equal(judge("$duration > 500ms", &early), REQUEST_MEETS);
    assert_int_equal(judge("$duration > 1s", &early), REQUEST_UNDECIDED);
    assert_int_equal(judge("$duration < 500ms", &early), REQUEST_FAILS);
    assert_int_equal(judge("$exception != null", &early), REQUEST_UNDECIDED);
    assert_int_equal(judge("status >= 500 || $exception != null", &early), REQUEST_MEETS);
}

TEST(a_mistake_is_named)
{
    static const char *const rows[][2] = {
        {"statsu >= 500", "\"status\""},           {"verb == POST", "text needs quotes"},
        {"$duration > 500", "cannot be compared"}, {"status", "neither true nor false"},
        {"$return != null", "a request has no"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct request_condition condition;
        struct error err;
        assert_false(request_condition_parse(&condition, rows[i][0], &err));
        assert_int_equal(err.kind, ERR_INVALID);
        if (!strstr(err.detail, rows[i][1]))
            fail_msg("%s: %s", rows[i][0], err.detail);
        request_condition_free(&condition);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fact_can_be_tested),
        cmocka_unit_test(a_request_with_no_status_is_in_no_range),
        cmocka_unit_test(a_duration_in_doubt_decides_only_where_both_bounds_agree),
        cmocka_unit_test(what_came_before_the_capture_decides_nothing),
        cmocka_unit_test(a_mistake_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
