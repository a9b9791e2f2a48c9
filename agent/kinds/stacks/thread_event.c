#include "agent/kinds/stacks/thread_event.h"

#include "agent/render/event_head.h"
#include "agent/render/times.h"
#include "agent/stacks/stored_stack.h"

struct thread_event {
    uint64_t seq;
    int64_t wall_ns;
    struct thread_stack thread;
    struct reader name;
};

void thread_event_append(struct writer *event, const struct thread_stack *thread, const char *name)
{
    writer_bytes(event, thread, sizeof *thread);
    writer_string(event, name);
}

static void write_json_head(struct writer *out, const struct thread_event *event)
{
    event_head_write_json(out, event->seq, event->wall_ns);
    writer_format(out, ",\"sample\":%u", event->thread.sample);
    event_head_write_thread_json(out, event->thread.thread_id, event->name);
    writer_text(out, ",\"stack\":");
}

static void write_text_head(struct writer *out, const struct thread_event *event)
{
    times_write_time_of_day(out, event->wall_ns);
    writer_format(out, "  sample %u", event->thread.sample);
    event_head_write_thread_text(out, event->thread.thread_id, event->name, event->seq);
}

bool thread_event_write(struct writer *out, const struct stored_event *stored,
                        enum output_format format)
{
    struct reader body = stored->body, stack = reader_block(&body);
    struct thread_event event = {.seq = stored->seq};
    reader_copy(&body, &event.thread, sizeof event.thread);
    const char *name = reader_string(&body);
    event.name = reader_of(name, strlen(name));
    event.wall_ns = definitions_wall_ns(stored->definitions, event.thread.time_ns);
    if (body.failed)
        return false;
    if (format == FORMAT_TEXT)
        write_text_head(out, &event);
    else
        write_json_head(out, &event);
    stored_stack_write(out, stack, stored->definitions, format);
    writer_u8(out, format == FORMAT_TEXT ? '\n' : '}');
    return true;
}
