#include "agent/stacks/own_lines.h"

#include "agent/render/members.h"
#include "agent/stacks/frame_forms.h"
#include "agent/support/document.h"

#include <stdlib.h>

enum {
    LINES_IN_TEXT = 10
};

size_t own_lines_nearest(const struct frame_table *frames, struct stack stack)
{
    for (size_t i = 0; i < stack.count; i++) {
        struct frame frame = frame_table_get(frames, stack.frames[i]);
        if (frame.module && !frame.framework)
            return i;
    }
    return stack.count;
}

struct own_lines own_lines_of(struct frame_table *frames, const struct weight *weights)
{
    return (struct own_lines){frames, weights, {.value_bytes = MAX_WEIGHTS * sizeof(uint64_t)}};
}

void own_lines_free(struct own_lines *lines)
{
    numbering_free(&lines->sums);
}

void own_lines_add(struct own_lines *lines, struct stack stack, const uint64_t *amounts)
{
    size_t nearest = own_lines_nearest(lines->frames, stack);
    uint32_t frame =
        stack.count > 0 ? stack.frames[nearest < stack.count ? nearest : 0] : FRAME_NUMBER_UNKNOWN;
    uint32_t line = frame_table_line_of(lines->frames, frame);
    uint32_t number = numbering_add(&lines->sums, reader_of(&line, sizeof line));
    for (unsigned i = 0; number != NUMBERING_NONE && i < weights_count(lines->weights); i++)
        ((uint64_t *)numbering_value(&lines->sums, number))[i] += amounts[i];
}

json_t *own_lines_json(const struct own_lines *lines)
{
    uint32_t *order = lines->sums.failed ? NULL : numbering_by_weight(&lines->sums);
    json_t *list = order ? json_array() : NULL;
    for (uint32_t place = 0; list && place < lines->sums.count; place++) {
        struct reader key = numbering_key(&lines->sums, order[place]);
        const uint64_t *sums = numbering_value(&lines->sums, order[place]);
        const struct frame frame = frame_table_get(lines->frames, reader_u32(&key));
        json_t *line = frame_json(&frame);
        for (unsigned i = 0; i < weights_count(lines->weights); i++)
            line = document_set(line, lines->weights[i].name, json_integer((json_int_t)sums[i]));
        list = document_append(list, line);
    }
    free(order);
    return list;
}

void own_lines_write_text(struct writer *out, const struct weight *weights, const json_t *lines,
                          uint64_t total)
{
    writer_text(out, "By the nearest line of the app's own code:\n");
    for (size_t i = 0; i < MIN_OF(json_array_size(lines), LINES_IN_TEXT); i++) {
        const json_t *line = json_array_get(lines, i);
        const struct frame frame = frame_from_json(line);
        weight_write_share(out, weights->unit, member_count(line, weights->name), total);
        frame_write_text(out, &frame);
        writer_u8(out, '\n');
    }
    writer_u8(out, '\n');
}
