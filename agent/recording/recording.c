#include "agent/recording/recording.h"

#include "profiler/shared/base/unicode.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_WARNINGS = 50,
    WARNING_MAX_BYTES = 1200,
};

bool recording_open(struct recording *recording, struct target *target, struct error *err)
{
    *recording = (struct recording){.target = target_hold(target),
                                    .types = type_table_create(),
                                    .warnings = json_array(),
                                    .details_changed = true};
    return (recording->types && recording->warnings) || error_out_of_memory(err);
}

void recording_open_part(struct recording *recording, struct recording_part part)
{
    *recording = (struct recording){.part = part,
                                    .target = target_hold(part.whole->target),
                                    .types = part.whole->types,
                                    .warnings = json_incref(part.whole->warnings),
                                    .label = part.whole->label};
}

static struct recording *whole_of(struct recording *recording)
{
    return recording->part.whole ? recording->part.whole : recording;
}

void recording_free(struct recording *recording)
{
    store_writer_close(recording->writer);
    tally_free(&recording->tally);
    if (!recording->part.whole)
        type_table_destroy(recording->types);
    definitions_free(&recording->stored);
    writer_free(&recording->scratch);
    writer_free(&recording->amounts);
    json_decref(recording->warnings);
    target_release(recording->target);
    *recording = (struct recording){0};
}

void recording_add_event(struct recording *recording, uint32_t row, struct reader event)
{
    struct recording *whole = whole_of(recording);
    uint64_t *events_left = recording->part.events_left;
    if (whole->refuses_events || event.failed) {
        tally_count_lost(&recording->tally, row);
        return;
    }
    if (events_left && *events_left == 0) {
        recording->tally.surplus[row]++;
        return;
    }
    if (events_left)
        --*events_left;
    store_writer_add_event(whole->writer, event);
    tally_count_recorded(&recording->tally, row);
    whole->has_new_events = true;
}

void recording_define(struct recording *recording, enum definition_type type, uint32_t id,
                      struct reader body)
{
    if (type == DEFINITION_METHOD || type == DEFINITION_TRACED_METHOD)
        id += recording->part.first_row;
    if (type == DEFINITION_FRAME)
        id += recording->part.first_frame;
    recording = whole_of(recording);
    if (recording->refuses_events || definitions_has(&recording->stored, type, id))
        return;
    struct error ignored;
    writer_rewind(&recording->scratch, 0);
    definition_write(&recording->scratch, type, id, body);
    struct reader stored = writer_contents(&recording->scratch);
    if (!body.failed && definitions_add(&recording->stored, stored, &ignored))
        store_writer_add_definition(recording->writer, stored);
    else
        recording->out_of_memory = true;
}

void recording_define_once(struct recording *recording, enum definition_type type, uint32_t id,
                           struct reader body)
{
    writer_rewind(&recording->scratch, 0);
    definition_write(&recording->scratch, type, id, body);
    if (body.failed || recording->scratch.failed)
        recording->out_of_memory = true;
    else if (!recording->refuses_events)
        store_writer_add_definition(recording->writer, writer_contents(&recording->scratch));
}

void recording_add_amount(struct recording *recording, struct timed_amount amount)
{
    if (recording->is_history && !recording->refuses_events)
        timed_amounts_add(&recording->amounts, amount);
}

void recording_store_amounts(struct recording *recording)
{
    if (recording->amounts.size > 0 || recording->amounts.failed)
        recording_define_once(recording, DEFINITION_AMOUNTS, recording->amount_blocks++,
                              writer_contents(&recording->amounts));
    writer_rewind(&recording->amounts, 0);
}

void recording_define_types(struct recording *recording, struct reader type_ids)
{
    recording->out_of_memory |= type_ids.failed;
    while (type_ids.left > 0 && !type_ids.failed) {
        uint32_t id = reader_u32(&type_ids);
        const struct type_definition *type = type_table_find(recording->types, id);
        if (type)
            recording_define(recording, DEFINITION_TYPE, id, type->payload);
    }
}

void recording_warn(struct recording *recording, const char *format, ...)
{
    char sentence[WARNING_MAX_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    utf8_repair(sentence);

    size_t count = json_array_size(recording->warnings);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(json_string_value(json_array_get(recording->warnings, i)), sentence) == 0)
            return;
    }
    if (count <= MAX_WARNINGS)
        json_array_append_new(
            recording->warnings,
            json_string(count < MAX_WARNINGS ? sentence : "Further warnings are not shown."));
}

void recording_warn_all(struct recording *recording, struct reader sentences)
{
    while (sentences.left > 0 && !sentences.failed)
        recording_warn(recording, "%s", reader_string(&sentences));
}

bool recording_check_locals(const struct recording *recording, struct secret_names *rules,
                            struct error *err)
{
    const struct target *target = recording->target;
    if (!(target->capabilities & CAPABILITY_OF_KIND(CAPTURE_LOCALS)))
        return error_set(err, ERR_VERSION,
                         "the profiler in %s is from an older clrprobe, which cannot read locals; "
                         "restart the app to replace it",
                         target->process.info.name);
    return secret_names_load(rules, target->redaction->redact, target->redaction->unredact) ||
           error_out_of_memory(err);
}

void recording_warn_of_old_redaction(struct recording *recording)
{
    if (!(recording->target->capabilities & CAPABILITY_SHAPES))
        recording_warn(recording,
                       "The profiler in this process redacts by names alone, and reads a property "
                       "that is more than a field as null; restart the app to replace it.");
}
