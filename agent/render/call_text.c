/* A call reads:
 *
 *     12:00:00.123456Z  Shop.Checkout.Total  1.20 ms  thread 41 (Worker)  #7
 *         order = Order { Id = 42, Tenant = "acme" }
 *      => 19.90
 */
#include "agent/render/call.h"

#include "agent/render/call_parts.h"
#include "agent/render/text.h"
#include "agent/render/times.h"
#include "agent/render/value_text.h"
#include "profiler/shared/base/spell.h"

enum {
    BODY_INDENT = 4,
    MARKER_INDENT = 1,
};

static void write_ending(struct writer *out, const struct call *call)
{
    if (call->ending == CALL_UNTIMED)
        return;
    struct call_timing timing = call_parts_timing(call);
    writer_text(out, timing.end_is_unseen ? "  END NOT SEEN (its task cannot be followed)" : "  ");
    if (call->ending == CALL_UNFINISHED)
        writer_text(out, call->duration_ns < 0 ? "UNFINISHED" : "UNFINISHED after ");
    if (call->duration_ns >= 0)
        text_write_duration(out, call->duration_ns);
    if (timing.is_until_awaited)
        writer_text(out, " until awaited");
    if (timing.least_ns > 0) {
        writer_text(out, " (");
        text_write_duration(out, timing.least_ns);
        writer_text(out, " to ");
        text_write_duration(out, timing.most_ns);
        writer_text(out, ", given clrprobe's delays)");
    }
}

static void write_place(struct writer *out, struct source_place place)
{
    const char *name = place.file;
    for (const char *at = name; *at; at++)
        name = *at == '/' || *at == '\\' ? at + 1 : name;
    text_write_escaped(out, name);
    writer_format(out, ":%u", place.line);
}

static void write_headline(const struct value_text *text, const struct call *call)
{
    struct writer *out = text->out;
    struct part part;
    times_write_time_of_day(out, call->wall_ns);
    writer_text(out, "  ");
    text_write_escaped(out, call->method->name);
    struct source_place place;
    if (call->ending == CALL_UNTIMED && call_parts_place(call->parts, &place)) {
        writer_text(out, "  ");
        write_place(out, place);
    }
    write_ending(out, call);
    if (call_parts_find(call->parts, PART_EXCEPTION, &part))
        writer_text(out, "  THREW");

    writer_text(out, "  thread ");
    spell_unsigned(out, call->thread_id, 1);
    if (call_parts_find(call->parts, PART_THREAD_NAME, &part)) {
        writer_text(out, " (");
        value_text_write_bare(text, part.value, BODY_INDENT);
        writer_u8(out, ')');
    }
    writer_text(out, "  #");
    spell_unsigned(out, call->seq, 1);
}

static void write_named(const struct value_text *text, const struct call *call, enum part_role role)
{
    struct part part;
    for (struct reader parts = call->parts; call_parts_next(&parts, role, &part);) {
        struct part_name made;
        value_text_new_line(text->out, BODY_INDENT);
        writer_text(text->out, role == PART_OUT ? "out " : role == PART_STORED_LOCAL ? "var " : "");
        text_write_escaped(text->out,
                           role == PART_THIS ? "this" : call_parts_name(call, &part, &made));
        writer_text(text->out, " = ");
        value_text_write(text, part.value, BODY_INDENT);
    }
}

static void write_outcome(const struct value_text *text, const struct call *call,
                          enum part_role role, const char *marker)
{
    struct part part;
    if (!call_parts_find(call->parts, role, &part))
        return;
    value_text_new_line(text->out, MARKER_INDENT);
    writer_text(text->out, marker);
    value_text_write(text, part.value, BODY_INDENT);
}

void call_write_variables_text(struct writer *out, struct reader parts,
                               const struct type_table *types)
{
    const struct value_text text = {.out = out, .start = out->size, .types = types};
    const struct call call = {.parts = parts};
    write_named(&text, &call, PART_THIS);
    write_named(&text, &call, PART_STORED_ARGUMENT);
    write_named(&text, &call, PART_STORED_LOCAL);
}

static void write_locals(const struct value_text *text, const struct call *call)
{
    struct source_place place;
    if (call->ending != CALL_UNTIMED && call_parts_place(call->parts, &place) && place.line > 0) {
        value_text_new_line(text->out, MARKER_INDENT);
        writer_text(text->out, "at ");
        write_place(text->out, place);
    }
    write_named(text, call, PART_STORED_LOCAL);
}

void call_write_text(struct writer *out, const struct call *call, const struct type_table *types)
{
    struct value_text text = {.out = out, .start = out->size, .types = types};
    struct part trace_id;
    write_headline(&text, call);
    if (call_parts_find(call->parts, PART_TRACE_ID, &trace_id)) {
        value_text_new_line(out, BODY_INDENT);
        writer_text(out, "trace ");
        value_text_write_bare(&text, trace_id.value, BODY_INDENT);
    }
    write_named(&text, call, PART_THIS);
    write_named(&text, call, PART_ARGUMENT);
    write_named(&text, call, PART_STORED_ARGUMENT);
    write_named(&text, call, PART_SELECTED);
    write_locals(&text, call);
    write_outcome(&text, call, PART_RETURN, "=> ");
    write_named(&text, call, PART_OUT);
    write_outcome(&text, call, PART_EXCEPTION, "!! ");
    writer_text(out, call->stack.left > 0 ? "\n  called from\n" : "\n");
    writer_bytes(out, call->stack.next, call->stack.left);
    writer_text(out, call->tree.left > 0 ? "\n" : "");
    writer_bytes(out, call->tree.next, call->tree.left);
    writer_u8(out, '\n');
}
