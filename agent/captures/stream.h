/* A capture's results, a piece at a time and in constant memory. One thread at a time uses a
 * stream, which agent/agent.h opens. */
#pragma once

#include "agent/render/output_format.h"
#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"

struct registry;
struct stream;

struct event_query {
    uint64_t after_seq;
    uint64_t limit; /* UINT64_MAX for all */
    bool follow;
    enum output_format format;
    bool bare; /* with nothing before or after the events, and a zero byte after each */
    bool with_types;
};

struct stream *stream_open_events(struct registry *registry, const char *id,
                                  const struct event_query *query, struct error *err);
/* With `wait`, the stream gives nothing until the capture has ended. */
struct stream *stream_open_report(struct registry *registry, const char *id,
                                  enum output_format format, bool wait, struct error *err);
struct stream *stream_open_export(struct registry *registry, const char *id, bool with_types,
                                  struct error *err);

enum stream_status {
    STREAM_MORE,   /* call again */
    STREAM_WAIT,   /* nothing was added: call again when stream_wake_fd is readable */
    STREAM_END,    /* what was added, if anything, is the last */
    STREAM_FAILED, /* err is filled */
};

/* Appends the next piece: some tens of kilobytes, one large event, or a report. Never waits. */
enum stream_status stream_read(struct stream *stream, struct writer *out, struct error *err);
/* After STREAM_WAIT, appends bytes that mean nothing, to keep a connection alive. */
void stream_write_filler(const struct stream *stream, struct writer *out);
int stream_wake_fd(const struct stream *stream);
void stream_close(struct stream *stream); /* accepts NULL */
