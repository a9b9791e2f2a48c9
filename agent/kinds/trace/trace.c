/* `trace`: an `arguments` capture of root methods, in which each call has the tree of its callees.
 */
#include "profiler/shared/wire/trace.h"
#include "agent/kinds/arguments/arguments.h"
#include "agent/kinds/arguments/call_event.h"
#include "agent/kinds/arguments/method_report.h"
#include "agent/kinds/trace/summed_tree.h"
#include "agent/kinds/trace/traced_methods.h"
#include "agent/kinds/trace/tree_text.h"
#include "agent/recording/kind.h"
#include "agent/render/call_parts.h"
#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/stacks/frame_forms.h"
#include "agent/stacks/tree_report.h"
#include "agent/stacks/weight.h"
#include "agent/support/document.h"
#include "profiler/shared/base/spell.h"

#include <stdlib.h>

static const struct weight trace_weights[] = {
    {"total_ns", "self_ns", "wall", UNIT_NANOSECONDS},
    {"calls", "calls", "calls", UNIT_COUNT},
    {0},
};

/* The nodes of the PART_TREE among these. It has failed if there is none. */
static struct reader trace_find_tree(struct reader parts)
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

static bool trace_write_event(struct writer *out, const struct stored_event *event,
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

/* The roots, and how many callees are followed. */
static void trace_write_details(struct writer *out, const json_t *capture)
{
    method_report_write_states(out, capture);
    write_callee_count(out, capture);
}

static void trace_write_text(struct writer *out, const json_t *capture, const json_t *report)
{
    const json_t *all = json_object_get(report, "tree");
    write_callee_count(out, capture);
    method_report_write_text(out, capture, report);
    if (member_count(all, "calls") > 0) {
        writer_u8(out, '\n');
        tree_text_write(out, all);
    }
}

struct trace {
    struct arguments roots; /* first, so that the functions of `arguments` take a trace's state */
    struct traced_methods methods;
    struct summed_tree tree;
    uint64_t *left_out_counts; /* by method; NULL until there are any */
};

static bool add_callees(void *state, struct catalog *catalog, const struct selected_methods *roots,
                        struct reader *all, struct error *err)
{
    struct trace *self = state;
    const struct callees *found = &self->methods.found;
    bool added = traced_methods_find(&self->methods, self->roots.values, roots, catalog,
                                     self->roots.recording, err);
    *all = reader_of(found->methods, found->count * sizeof *found->methods);
    return added;
}

static bool add_to_report(struct trace *self, struct reader nodes)
{
    bool had_cut_calls = self->tree.has_cut_calls;
    bool added = summed_tree_add(&self->tree, nodes, (uint32_t)self->methods.found.count);
    if (self->tree.has_cut_calls && !had_cut_calls)
        recording_warn(self->roots.recording,
                       "Some calls had no room in a tree, and are counted under \"" FRAME_CUT_METHOD
                       "\". A tree holds %d paths of up to %d calls; lower `callees`.",
                       TREE_MAX_NODES, TREE_MAX_DEPTH);
    return added;
}

static bool take_tree(void *state, const struct call_outcome *outcome)
{
    struct trace *self = state;
    struct reader nodes = trace_find_tree(outcome->parts);
    if (nodes.failed && outcome->ending != CALL_UNTIMED)
        recording_warn(
            self->roots.recording,
            "Some calls have no tree: there was no room for it, or the app ended first.");
    if (nodes.failed)
        return true;
    if (nodes.left == 0 || !add_to_report(self, nodes))
        return false;
    while (nodes.left > 0) {
        struct tree_node node;
        reader_copy(&nodes, &node, sizeof node);
        recording_define(self->roots.recording, DEFINITION_TRACED_METHOD, node.method_index,
                         traced_methods_frame(&self->methods, node.method_index));
    }
    return true;
}

/* A callee that is not timed is no node, and what a timed one cannot show is of no concern. */
static void set_callee_status(void *state, uint32_t index, struct method_status status)
{
    struct trace *self = state;
    if (status.state == METHOD_ARMED)
        status.reason = "";
    else if (status.state != METHOD_PARTIAL)
        status.state = METHOD_REFUSED;
    probed_methods_set_status(&self->methods.callees, index, &status);
    if (status.state == METHOD_PARTIAL)
        recording_warn(self->roots.recording,
                       "Some calls of callees cannot be seen, so their time counts as their "
                       "callers' own, and their nodes are marked incomplete; `callees` says why.");
    if (status.state == METHOD_REFUSED)
        recording_warn(self->roots.recording,
                       "Some callees cannot be timed, so their time counts as their callers' own; "
                       "`callees` says why.");
}

static bool prepare(void *state, const json_t *values, struct recording *recording,
                    struct writer *request, struct error *err)
{
    struct trace *self = state;
    self->roots.add_methods = add_callees;
    self->roots.set_added_status = set_callee_status;
    self->roots.accept_outcome = take_tree;
    if (!arguments_prepare(state, values, recording, request, err))
        return false;
    trace_request_write(request,
                        &(struct trace_request){self->methods.root_count,
                                                writer_contents(&self->methods.found.edges)});
    arguments_end_request(&self->roots, request);
    return true;
}

static void release(void *state)
{
    struct trace *self = state;
    arguments_kind.release(state);
    traced_methods_free(&self->methods);
    summed_tree_free(&self->tree);
    free(self->left_out_counts);
}

static bool take_tree_so_far(struct trace *self, struct reader payload)
{
    uint64_t call_id = reader_u64(&payload);
    struct reader nodes = trace_find_tree(payload);
    struct tree_node root;
    reader_copy(&nodes, &root, sizeof root);
    return !nodes.failed &&
           arguments_end_call(
               &self->roots, call_id,
               &(struct call_outcome){CALL_UNFINISHED, (int64_t)root.total_ns, payload});
}

static bool take_left_out(struct trace *self, struct reader payload)
{
    struct left_out_calls left_out;
    reader_copy(&payload, &left_out, sizeof left_out);
    if (payload.failed || left_out.method_index >= self->methods.found.count)
        return false;
    if (!self->left_out_counts)
        self->left_out_counts = calloc(self->methods.found.count, sizeof *self->left_out_counts);
    if (!self->left_out_counts)
        return false;
    self->left_out_counts[left_out.method_index] += left_out.calls;
    self->roots.recording->details_changed = true;
    recording_warn(self->roots.recording,
                   "Some calls are in no tree, as nothing showed "
                   "whose they were; `callees` counts them as `left_out`. Any that a traced call "
                   "waited for are in the own time of the method that waited.");
    return true;
}

static bool record(void *state, uint8_t type, struct reader payload)
{
    switch (type) {
    case RECORD_TREE_SUMS:
        return add_to_report(state, payload);
    case RECORD_TREE_SO_FAR:
        return take_tree_so_far(state, payload);
    case RECORD_CALLS_LEFT_OUT:
        return take_left_out(state, payload);
    default:
        return arguments_kind.record(state, type, payload);
    }
}

static json_t *details(void *state)
{
    const struct trace *self = state;
    json_t *callees = probed_methods_to_json(&self->methods.callees);
    for (size_t i = 0; self->left_out_counts && i < json_array_size(callees); i++) {
        uint64_t count = self->left_out_counts[self->methods.root_count + i];
        if (count > 0)
            json_object_set_new(json_array_get(callees, i), "left_out",
                                json_integer((json_int_t)MIN_OF(count, (uint64_t)INT64_MAX)));
    }
    return document_set(arguments_kind.details(state), "callees", callees);
}

static struct frame frame_of(const void *methods, uint32_t method_index)
{
    return frame_decode(traced_methods_frame(methods, method_index));
}

static json_t *report(void *state)
{
    const struct trace *self = state;
    const struct tree_view view = {frame_of, &self->methods, .heaviest_first = true};
    return document_set(arguments_kind.report(state), "tree", summed_tree_json(&self->tree, &view));
}

static const struct pending_form pending_form = {
    "methods",
    ARGUMENTS_EMPTY_STATS,
    "{\"methods\": [], \"callees\": []}",
    "{\"methods\": [], \"tree\": {\"method\": \"all\", \"calls\": 0, \"total_ns\": 0, \"self_ns\": "
    "0, \"children\": []}}",
    arguments_note_late,
    .warning_of_load = "More of the app's code loaded after methods were armed. Their trees do not "
                       "follow into it, so "
                       "its time counts as its callers' own."};

const struct kind trace_kind = {
    .name = "trace",
    .about = "Records each call of a method, with the tree of its callees.",
    .example = "{\"kind\": \"trace\", \"methods\": \"OrderHistory.ListAsync\", \"when\": "
               "\"$duration > 500ms\"}",
    .source = &profiler_source,
    .wire_kind = CAPTURE_TRACE,
    .default_duration_s = 60,
    .leads_with_events = true,
    .fields = {call_method_fields, call_event_fields, call_request_fields, traced_methods_fields},
    .check = call_request_check,
    .pending = &pending_form,
    .state_bytes = sizeof(struct trace),
    .prepare = prepare,
    .release = release,
    .armed = arguments_armed,
    .record = record,
    .progress = arguments_progress,
    .finish = arguments_finish,
    .stats = arguments_stats,
    .details = details,
    .report = report,
    .write_event = trace_write_event,
    .write_report = trace_write_text,
    .weights = trace_weights,
    .list_stacks = tree_report_list_stacks,
    .write_details = trace_write_details,
};
