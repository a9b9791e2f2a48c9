#include "agent/kinds/exceptions/frame_values.h"

#include "agent/locals/null_cause.h"
#include "agent/render/call.h"

struct matching {
    struct frame_table *frames;
    const uint32_t *stack;
    size_t count;
    bool is_complete;
    const struct passed_frame **matches; /* by frame */
};

static bool is_of(const struct matching *m, size_t index, const struct passed_frame *passed)
{
    struct method_ref method = frame_table_method(m->frames, m->stack[index]);
    return method.module_id == passed->watch->method.module_id &&
           method.token == passed->watch->method.token &&
           !frame_table_get(m->frames, m->stack[index]).inlined;
}

/* A method's frames pass in order. Where one may be missing, the others could be mistaken for it.
 * After a rethrow, as by an `await`, a frame counts only if it is still at its line. */
static void match(struct matching *m, const struct passed_frame *passed)
{
    size_t free_index = m->count, namesakes = 0;
    for (size_t i = m->count; i-- > 0;) {
        if (!is_of(m, i, passed))
            continue;
        if (m->matches[i] && m->matches[i]->throw.frame == passed->throw.frame)
            return;
        free_index = m->matches[i] ? free_index : i;
        namesakes++;
    }
    if (free_index == m->count || (namesakes > 1 && !m->is_complete) ||
        passed->throw.site >= passed->watch->watch->site_count)
        return;
    if (!passed->throw.is_rethrown || frame_table_get(m->frames, m->stack[free_index]).line ==
                                          passed->watch->sites[passed->throw.site].line)
        m->matches[free_index] = passed;
}

static const char *null_of(const struct exception_details *details, const struct passed_frame *top,
                           const struct type_table *types)
{
    if (!top || top->throw.is_rethrown ||
        strcmp(details->outermost.type, "System.NullReferenceException") != 0)
        return "";
    return null_cause_of(top->watch->sites[top->throw.site].dereferences, top->watch->watch,
                         top->parts, types);
}

static uint32_t with_line(struct frame_table *frames, uint32_t number,
                          const struct passed_frame *passed)
{
    struct frame frame = frame_table_get(frames, number);
    const struct site_notes *site = &passed->watch->sites[passed->throw.site];
    if (site->line == 0 || site->line == frame.line)
        return number;
    frame.file = site->file;
    frame.line = site->line;
    frame.il_offset = passed->watch->watch->sites[passed->throw.site].il_offset;
    return frame_table_add(frames, &frame);
}

static bool write_frame(struct writer *out, struct recording *recording, uint32_t index,
                        const struct passed_frame *passed)
{
    struct writer parts = {0}, type_ids = {0};
    bool is_whole =
        watches_store_parts(&parts, passed->watch, passed->throw.site, passed->parts, true) &&
        call_check_parts(writer_contents(&parts), recording->types, &type_ids);
    if (is_whole) {
        recording_define_types(recording, writer_contents(&type_ids));
        writer_u32(out, index);
        writer_block(out, writer_contents(&parts));
    }
    writer_free(&parts);
    writer_free(&type_ids);
    return is_whole;
}

void frame_values_write(struct writer *out, struct recording *recording,
                        struct throw_watches *watches, const struct exception_details *details,
                        struct frame_table *frames, uint32_t *stack, size_t frame_count)
{
    struct passed_frames passed = {0};
    struct matching m = {frames, stack, frame_count,
                         throw_watches_find(watches, &details->head, &passed),
                         .matches = calloc(frame_count + 1, sizeof(void *))};
    size_t start = out->size;
    bool has_any = false;
    for (size_t i = 0; m.matches && i < passed.count; i++)
        match(&m, &passed.at[i]);
    writer_string(out, m.matches ? null_of(details, m.matches[0], recording->types) : "");
    for (uint32_t i = 0; m.matches && i < frame_count; i++) {
        if (m.matches[i] && write_frame(out, recording, i, m.matches[i])) {
            stack[i] = with_line(frames, stack[i], m.matches[i]);
            has_any = true;
        }
    }
    if (!has_any)
        writer_rewind(out, start);
    free(m.matches);
    vector_free(&passed);
}
