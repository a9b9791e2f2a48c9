#include "profiler/shared/wire/arguments.h"

void arguments_request_write(struct writer *out, const struct arguments_request *request)
{
    writer_u32(out, request->max_events);
    writer_u32(out, request->max_per_second);
    writer_u32(out, request->limits.depth);
    writer_u32(out, request->limits.items);
    writer_u32(out, request->limits.chars);
    writer_u8(out, request->with_this);
    writer_u8(out, request->with_stack);
    writer_u8(out, request->keep_counting);
    writer_u8(out, request->engine);
    writer_block(out, request->condition);
    writer_block(out, request->selection);
    writer_block(out, request->methods);
}

bool arguments_request_read(struct reader *in, struct arguments_request *request)
{
    request->max_events = reader_u32(in);
    request->max_per_second = reader_u32(in);
    request->limits.depth = reader_u32(in);
    request->limits.items = reader_u32(in);
    request->limits.chars = reader_u32(in);
    request->with_this = reader_u8(in) != 0;
    request->with_stack = reader_u8(in) != 0;
    request->keep_counting = reader_u8(in) != 0;
    request->engine = reader_u8(in);
    request->condition = reader_block(in);
    request->selection = reader_block(in);
    request->methods = reader_block(in);
    return !in->failed && request->max_per_second > 0 && request->engine <= ENGINE_ELT &&
           request->methods.left % sizeof(struct method_ref) == 0;
}

void method_status_write(struct writer *out, const struct method_status *status)
{
    writer_u8(out, status->state);
    writer_string(out, status->reason);
}

bool method_status_read(struct reader *in, struct method_status *status)
{
    status->state = reader_u8(in);
    status->reason = reader_string(in);
    return !in->failed && status->state <= METHOD_PARTIAL;
}
