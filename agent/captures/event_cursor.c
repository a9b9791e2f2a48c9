#include "agent/captures/event_cursor.h"

enum {
    KEPT_BUFFER_BYTES = 64 << 10 /* a follower that has stalled should hold little */
};

static bool load_definitions(struct event_cursor *cursor, struct stored_capture *stored,
                             struct error *err)
{
    do {
        if (!store_reader_definitions(stored->reader, &cursor->scratch, err))
            return false;
        struct reader blocks = writer_contents(&cursor->scratch);
        while (blocks.left > 0) {
            if (!definitions_add(&cursor->definitions, reader_block(&blocks), err))
                return false;
        }
    } while (cursor->scratch.size > 0);
    return true;
}

static bool write_event(struct event_cursor *cursor, const struct kind *kind, struct reader body,
                        struct writer *out, struct error *err)
{
    struct stored_event event = {cursor->after_seq + 1, body, &cursor->definitions,
                                 &cursor->scratch};
    size_t start = out->size;
    writer_rewind(&cursor->scratch, 0);
    if (cursor->as_array_items)
        writer_text(out, cursor->written > 0 ? ",\n" : "\n");
    if (!kind->write_event || !kind->write_event(out, &event, cursor->format)) {
        writer_rewind(out, start);
        return error_set(err, ERR_DAMAGED, "event %llu is damaged", (unsigned long long)event.seq);
    }
    if (!cursor->as_array_items && cursor->format == FORMAT_JSON)
        writer_u8(out, '\n');
    cursor->after_seq++;
    cursor->left--;
    cursor->written++;
    return !out->failed || error_out_of_memory(err);
}

static void shrink(struct writer *buffer)
{
    if (buffer->capacity > KEPT_BUFFER_BYTES)
        writer_free(buffer);
}

bool event_cursor_write(struct event_cursor *cursor, struct stored_capture *stored,
                        struct writer *out, struct error *err)
{
    if (cursor->left == 0)
        return true;
    /* In this order, as only then are the definitions at least as new as the events. */
    if (!store_reader_events(stored->reader, cursor->after_seq, &cursor->row, err) ||
        (cursor->row.size > 0 && !load_definitions(cursor, stored, err)))
        return false;
    struct reader events = writer_contents(&cursor->row);
    while (events.left > 0 && cursor->left > 0) {
        if (!write_event(cursor, stored->kind, reader_block(&events), out, err))
            return false;
    }
    shrink(&cursor->row);
    shrink(&cursor->scratch);
    return true;
}

void event_cursor_free(struct event_cursor *cursor)
{
    definitions_free(&cursor->definitions);
    writer_free(&cursor->row);
    writer_free(&cursor->scratch);
}
