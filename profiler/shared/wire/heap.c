#include "profiler/shared/wire/heap.h"

void heap_request_write(struct writer *out, const struct heap_request *request)
{
    writer_u32(out, request->max_pause_ms);
    writer_u8(out, request->copies_under_seccomp);
    writer_u32(out, request->max_events);
    writer_bytes(out, &request->limits, sizeof request->limits);
    writer_block(out, request->condition);
    writer_block(out, request->selection);
    writer_block(out, request->targets);
}

bool heap_request_read(struct reader *in, struct heap_request *request)
{
    request->max_pause_ms = reader_u32(in);
    request->copies_under_seccomp = reader_u8(in) != 0;
    request->max_events = reader_u32(in);
    reader_copy(in, &request->limits, sizeof request->limits);
    request->condition = reader_block(in);
    request->selection = reader_block(in);
    request->targets = reader_block(in);
    return !in->failed;
}

void heap_target_write(struct writer *out, const struct heap_target *target)
{
    writer_u32(out, target->module_id);
    writer_u32(out, target->token);
    writer_u8(out, target->flags);
    writer_string(out, target->name ? target->name : "");
}

bool heap_target_read(struct reader *in, struct heap_target *target)
{
    target->module_id = reader_u32(in);
    target->token = reader_u32(in);
    target->flags = reader_u8(in);
    target->name = reader_string(in);
    return !in->failed;
}
