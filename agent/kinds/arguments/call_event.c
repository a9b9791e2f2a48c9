#include "agent/kinds/arguments/call_event.h"

#include "agent/render/call_parts.h"
#include "agent/stacks/stored_stack.h"
#include "profiler/shared/wire/trace.h"

void call_event_encode(struct writer *out, const struct open_call *call,
                       const struct call_outcome *outcome)
{
    writer_u32(out, call->entry.method_index);
    writer_u32(out, call->entry.thread_id);
    writer_u64(out, (uint64_t)call->entry.start_ns);
    writer_u8(out, (uint8_t)outcome->ending);
    writer_u64(out, (uint64_t)outcome->duration_ns);
    writer_bytes(out, call->parts.next, call->parts.left);
    writer_bytes(out, outcome->parts.next, outcome->parts.left);
}

struct reader call_event_parts(struct reader body)
{
    reader_bytes(&body, 2 * sizeof(uint32_t) + 2 * sizeof(int64_t) + sizeof(uint8_t));
    return body;
}

void call_event_shift_rows(struct writer *event, uint32_t first_row)
{
    if (first_row == 0 || event->failed)
        return;
    struct reader body = writer_contents(event), head = body;
    writer_patch_u32(event, 0, reader_u32(&head) + first_row);
    struct part tree;
    if (!call_parts_find(call_event_parts(body), PART_TREE, &tree))
        return;
    for (struct tree_node node; tree.value.left >= sizeof node;) {
        uint8_t *place = event->data + (tree.value.next - body.next);
        reader_copy(&tree.value, &node, sizeof node);
        node.method_index += first_row;
        memcpy(place, &node, sizeof node);
    }
}

/* Appends a pointer to each string, and returns how many. */
static size_t list_strings(struct writer *pointers, struct reader strings)
{
    size_t count = 0;
    for (; strings.left > 0 && !strings.failed; count++) {
        const char *text = reader_string(&strings);
        writer_bytes(pointers, &text, sizeof text);
    }
    return count;
}

bool call_event_write(struct writer *out, const struct stored_event *event,
                      enum output_format format)
{
    return call_event_write_with_tree(out, event, (struct reader){0}, format);
}

bool call_event_write_with_tree(struct writer *out, const struct stored_event *event,
                                struct reader tree, enum output_format format)
{
    const struct definitions *definitions = event->definitions;
    struct reader body = event->body;
    struct call_method method;
    struct call call = {
        .seq = event->seq, .method = &method, .tree = tree, .with_types = event->with_types};
    struct reader names = definitions_find(definitions, DEFINITION_METHOD, reader_u32(&body));
    call.thread_id = reader_u32(&body);
    call.wall_ns = definitions_wall_ns(definitions, (int64_t)reader_u64(&body));
    uint8_t ending = reader_u8(&body);
    call.ending = ending;
    call.duration_ns = (int64_t)reader_u64(&body);
    call.parts = body;
    method.name = reader_string(&names);
    method.signature = reader_string(&names);
    if (body.failed || names.failed || ending > CALL_UNFINISHED)
        return false;

    method.parameter_count = list_strings(event->scratch, names);
    call.select_path_count =
        list_strings(event->scratch, definitions_find(definitions, DEFINITION_SELECTION, 0));
    method.parameters = (const char *const *)(void *)event->scratch->data;
    if (call.select_path_count > 0)
        call.select_paths = method.parameters + method.parameter_count;

    struct writer stack = {0};
    struct part stored;
    if (call_parts_find(body, PART_STORED_STACK, &stored))
        stored_stack_write(&stack, reader_block(&stored.value), definitions, format);
    call.stack = writer_contents(&stack);
    if (event->scratch->failed || stack.failed)
        out->failed = true;
    else if (format == FORMAT_TEXT)
        call_write_text(out, &call, definitions->types);
    else
        call_write_json(out, &call, definitions->types);
    writer_free(&stack);
    return true;
}
