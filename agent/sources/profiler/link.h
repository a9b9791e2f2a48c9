/* The thread that owns a connection to a profiler: its socket, its ring and its slots.
 * It has one request under way at a time and never waits for the reply, so the ring is drained
 * however slow that is, and a reply that comes after its caller has given up does no harm.
 * Any thread but the link's own may call. */
#pragma once

#include "agent/sources/feed.h"
#include "agent/sources/profiler/connection.h"
#include "profiler/shared/wire/channel.h"

struct link;

/* Takes the connection over, also when it fails. `options` must outlive the link, which breaks
 * when their cancel_fd becomes readable. */
MUST_USE struct link *link_open(struct connection connection,
                                const struct connection_options *options, struct error *err);
/* Accepts NULL. Abandons any captures. No other call may be under way. */
void link_close(struct link *link);

/* True for good once the process has exited, or has broken the protocol. */
bool link_is_broken(struct link *link);

/* Sends *message and replaces it with the MESSAGE_OK that answers it. The caller clears it either
 * way. */
MUST_USE bool link_call(struct link *link, struct message *message, struct error *err);
MUST_USE bool link_call_within(struct link *link, struct message *message, int timeout_ms,
                               struct error *err);

/* Waits as long as for a reply. False if the link still works then. */
bool link_await_break(struct link *link);

/* True once the capture has a slot: the feed then hears the rest, a failure to arm included. */
MUST_USE bool link_start_capture(struct link *link, const struct source_start *capture,
                                 struct error *err);
