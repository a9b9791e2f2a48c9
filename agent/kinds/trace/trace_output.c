#include "agent/kinds/trace/trace_output.h"

#include "agent/kinds/arguments/call_event.h"
#include "agent/kinds/arguments/method_report.h"
#include "agent/kinds/trace/summed_tree.h"
#include "agent/kinds/trace/tree_text.h"
#include "agent/render/call_parts.h"
#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/stacks/frame_forms.h"
#include "profiler/shared/base/spell.h"

const struct weight trace_weights[] = {
    {"total_ns", "self_ns", "wall", UNIT_NANOSECONDS},
    {"calls", "calls", "calls", UNIT_COUNT},
    {0},
};

struct reader trace_find_tree(struct reader parts)
{
    struct part part;
    return call_parts_find(parts, PART_TREE, &part) ? part.value : (struct reader){.failed = true};
}

static struct frame stored_frame(const void *definitions, uint32_t method_index)
{
    return frame_decode(definitions_find(definitions, DEFINITION_TRACED_METHOD, method_index));
}

/* Not by jansson, which leaves in some of what a terminal would act on. */
static void write_node_json(struct writer *out, const json_t *node)
{
    static const char *const counts[] = {"calls", "total_ns", "self_ns", "running"};
    struct frame frame = frame_from_json(node);
    frame_write_json(out, &frame);
    if (out->failed)
        return;
    writer_rewind(out, out->size - strlen("}"));
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        if (json_object_get(node, counts[i])) {
            writer_format(out, ",\"%s\":", counts[i]);
            spell_unsigned(out, member_count(node, counts[i]), 1);
        }
    }
    if (json_object_get(node, "incomplete"))
        writer_text(out, ",\"incomplete\":true");
    const json_t *children = json_object_get(node, "children");
    writer_text(out, ",\"children\":[");
    for (size_t i = 0; i < json_array_size(children); i++) {
        writer_text(out, i == 0 ? "" : ",");
        write_node_json(out, json_array_get(children, i));
    }
    writer_text(out, "]}");
}

static bool render_tree(struct writer *out, struct reader nodes,
                        const struct definitions *definitions, enum output_format format)
{
    struct summed_tree tree = {0};
    const struct tree_view view = {.frame_of = stored_frame, .context = definitions};
    json_t *all = summed_tree_add(&tree, nodes, UINT32_MAX) ? summed_tree_json(&tree, &view) : NULL;
    const json_t *root = json_array_get(json_object_get(all, "children"), 0);
    if (root && format == FORMAT_TEXT)
        tree_text_write(out, all);
    else if (root)
        write_node_json(out, root);
    json_decref(all);
    summed_tree_free(&tree);
    return out->size > 0 && !out->failed;
}

bool trace_write_event(struct writer *out, const struct stored_event *event,
                       enum output_format format)
{
    struct reader nodes = trace_find_tree(call_event_parts(event->body));
    struct writer tree = {0};
    bool written = (nodes.failed || render_tree(&tree, nodes, event->definitions, format)) &&
                   call_event_write_with_tree(out, event, writer_contents(&tree), format);
    writer_free(&tree);
    return written;
}

static void write_callee_count(struct writer *out, const json_t *capture)
{
    const json_t *callees = json_object_get(capture, "callees");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(callees); i++)
        count += strcmp(member_text(json_array_get(callees, i), "state"), "refused") != 0;
    text_write_label(out, "following");
    writer_format(out, "%zu %s\n", count, count == 1 ? "callee" : "callees");
}

void trace_write_details(struct writer *out, const json_t *capture)
{
    method_report_write_states(out, capture);
    write_callee_count(out, capture);
}

void trace_write_text(struct writer *out, const json_t *capture, const json_t *report)
{
    const json_t *all = json_object_get(report, "tree");
    write_callee_count(out, capture);
    method_report_write_text(out, capture, report);
    if (member_count(all, "calls") > 0) {
        writer_u8(out, '\n');
        tree_text_write(out, all);
    }
}
