#include "profiler/shared/wire/stacks.h"

void frame_definition_write(struct writer *out, const struct frame_definition *frame)
{
    writer_u32(out, frame->id);
    writer_u8(out, frame->kind);
    writer_u32(out, frame->module_id);
    writer_u32(out, frame->token);
    writer_u32(out, frame->offset);
    writer_string(out, frame->module_name);
    writer_string(out, frame->method_name);
}

bool frame_definition_read(struct reader *in, struct frame_definition *frame)
{
    frame->id = reader_u32(in);
    frame->kind = reader_u8(in);
    frame->module_id = reader_u32(in);
    frame->token = reader_u32(in);
    frame->offset = reader_u32(in);
    frame->module_name = reader_string(in);
    frame->method_name = reader_string(in);
    return !in->failed && frame->id >= FRAME_ID_FIRST_DEFINED;
}
