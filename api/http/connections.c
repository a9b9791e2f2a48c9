#include "api/http/connections.h"

#include "profiler/shared/base/clock.h"

#include <sys/socket.h>

/* With the idle ones, these stay below CONNECTIONS_MAX. */
static const struct allowance {
    unsigned requests, waiting;
} allowances[SCOPE_COUNT] = {
    [SCOPE_METRICS] = {16, 16},
    [SCOPE_READ] = {128, 100},
    [SCOPE_FULL] = {256, 200},
};

static void evict(struct connection *connection)
{
    shutdown(connection->fd, SHUT_RDWR); /* its own thread wakes, and closes it */
    connection->state = CONNECTION_EVICTED;
}

struct connection *connections_add(struct connections *all, int fd)
{
    monitor_enter(&all->monitor);
    struct connection *added = NULL, *oldest = NULL;
    size_t idle = 0;
    for (struct connection *slot = all->slots; slot < all->slots + CONNECTIONS_MAX; slot++) {
        if (slot->state == CONNECTION_FREE)
            added = slot;
        if (slot->state != CONNECTION_IDLE)
            continue;
        idle++;
        if (!oldest || slot->idle_since_ns < oldest->idle_since_ns)
            oldest = slot;
    }
    if (idle >= CONNECTIONS_MAX_IDLE)
        evict(oldest);
    if (added)
        *added = (struct connection){fd, CONNECTION_IDLE, clock_monotonic_ns(), SCOPE_NONE};
    monitor_leave(&all->monitor);
    return added;
}

void connections_remove(struct connections *all, struct connection *connection)
{
    monitor_enter(&all->monitor);
    connection->state = CONNECTION_FREE;
    monitor_leave(&all->monitor);
}

bool connections_begin_request(struct connections *all, struct connection *connection,
                               enum scope scope, bool waits, struct error *err)
{
    unsigned limit = waits ? allowances[scope].waiting : allowances[scope].requests;
    monitor_enter(&all->monitor);
    bool ok = all->busy[scope] < limit && connection->state == CONNECTION_IDLE;
    if (ok) {
        connection->state = CONNECTION_BUSY;
        connection->scope = scope;
        all->busy[scope]++;
    }
    monitor_leave(&all->monitor);
    return ok || error_set(err, ERR_BUSY,
                           "%u requests with the %s token are open already; close some that "
                           "follow or wait for a capture",
                           limit, bearer_tokens_scope_name(scope));
}

void connections_end_request(struct connections *all, struct connection *connection)
{
    monitor_enter(&all->monitor);
    if (connection->state == CONNECTION_BUSY) {
        connection->state = CONNECTION_IDLE;
        all->busy[connection->scope]--;
        monitor_notify(&all->monitor);
    }
    connection->idle_since_ns = clock_monotonic_ns();
    monitor_leave(&all->monitor);
}

/* libmicrohttpd's own timeout starts again with each byte, so it never ends a dripped header. */
void connections_expire(struct connections *all, int64_t now_ns)
{
    monitor_enter(&all->monitor);
    for (struct connection *slot = all->slots; slot < all->slots + CONNECTIONS_MAX; slot++) {
        if (slot->state == CONNECTION_IDLE &&
            now_ns - slot->idle_since_ns >= CONNECTIONS_IDLE_S * NS_PER_S)
            evict(slot);
    }
    monitor_leave(&all->monitor);
}

static bool any_busy(const struct connections *all)
{
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
        if (all->busy[scope] > 0)
            return true;
    return false;
}

void connections_wait_idle(struct connections *all, int64_t deadline_ns)
{
    monitor_enter(&all->monitor);
    while (any_busy(all) && monitor_wait_until(&all->monitor, deadline_ns))
        continue;
    monitor_leave(&all->monitor);
}
