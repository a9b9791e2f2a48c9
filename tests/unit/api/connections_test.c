#include "api/http/connections.h"
#include "profiler/shared/base/clock.h"
#include "tests/support/test.h"

#include <sys/socket.h>
#include <unistd.h>

static struct connections all;

static bool was_closed(int peer)
{
    char byte;
    return recv(peer, &byte, 1, MSG_DONTWAIT) == 0;
}

TEST(a_connection_without_a_request_expires_and_a_busy_one_stays)
{
    all = CONNECTIONS_EMPTY;
    int slow[2], following[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, slow), 0);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, following), 0);
    int64_t before_ns = clock_monotonic_ns();
    struct error err;
    connections_add(&all, slow[0]);
    assert_true(connections_begin_request(&all, connections_add(&all, following[0]), SCOPE_READ,
                                          true, &err));

    connections_expire(&all, before_ns + CONNECTIONS_IDLE_S * NS_PER_S - 1);
    assert_false(was_closed(slow[1]));
    connections_expire(&all, clock_deadline_ns(CONNECTIONS_IDLE_S * 1000));
    assert_true(was_closed(slow[1]));
    assert_false(was_closed(following[1]));
}

/* Returns how many were admitted. */
static size_t fill(enum scope scope, bool waits)
{
    for (size_t count = 0;; count++) {
        struct connection *connection = connections_add(&all, -1);
        assert_non_null(connection);
        struct error err;
        if (!connections_begin_request(&all, connection, scope, waits, &err)) {
            assert_int_equal(err.kind, ERR_BUSY);
            connections_end_request(&all, connection);
            return count;
        }
    }
}

TEST(followers_leave_room_for_other_requests_other_scopes_and_strangers)
{
    all = CONNECTIONS_EMPTY;
    assert_int_equal(fill(SCOPE_READ, true), 100);
    assert_int_equal(fill(SCOPE_READ, false), 28);
    assert_int_equal(fill(SCOPE_METRICS, false), 16);
    assert_int_equal(fill(SCOPE_FULL, true), 200);
    assert_int_equal(fill(SCOPE_FULL, false), 56);
    for (size_t i = 0; i < CONNECTIONS_MAX_IDLE; i++)
        assert_non_null(connections_add(&all, -1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_connection_without_a_request_expires_and_a_busy_one_stays),
        cmocka_unit_test(followers_leave_room_for_other_requests_other_scopes_and_strangers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
