#include "agent/kinds/requests/steps.h"

#include "agent/kinds/requests/log_message.h"
#include "agent/kinds/requests/plain_values.h"
#include "agent/kinds/requests/sql_text.h"
#include "profiler/shared/base/hash.h"
#include "profiler/shared/secrets/secret_text.h"

#include <stdlib.h>

/* The commands of a call: itself, or those of its batch. */
struct commands {
    const struct type_table *types;
    struct reader batch, text, parameters;
    uint32_t left, given, cut;
};

static struct commands commands_of(const struct call_data *data, const struct type_table *types)
{
    struct commands commands = {types, data->values[DATUM_BATCH], data->values[DATUM_TEXT],
                                data->values[DATUM_PARAMETERS], .left = 1};
    struct value text = {0}, batch = {0};
    struct reader in = commands.text;
    bool has_text = in.left > 0 && value_read(&in, types, &text) &&
                    (text.tag != VALUE_STRING || text.length > 0);
    if (!has_text && commands.batch.left > 0 && value_read(&commands.batch, types, &batch) &&
        batch.tag == VALUE_LIST)
        commands.left = batch.length;
    else
        commands.batch = (struct reader){0};
    return commands;
}

static bool next_command(struct commands *commands)
{
    if (commands->left == 0)
        return false;
    if (commands->batch.next) {
        struct reader command = plain_values_next(&commands->batch, commands->types);
        if (command.left == 0)
            return false;
        commands->text = plain_values_member(command, "CommandText", commands->types);
        commands->parameters = plain_values_member(command, "Parameters", commands->types);
    }
    commands->left--;
    commands->given++;
    return true;
}

void step_write_normal_sql(struct writer *out, const struct library_probe *probe,
                           const struct call_data *data, const struct type_table *types)
{
    struct writer text = {0};
    struct commands commands = commands_of(data, types);
    while (next_command(&commands)) {
        writer_rewind(&text, 0);
        plain_values_write(&text, commands.text, types);
        writer_text(out, commands.given > 1 ? "; " : "");
        sql_text_normalize(out,
                           (struct sql){writer_as_text(&text), probe->row->has_backslash_escapes});
    }
    writer_text(out, commands.left > 0 ? "; " PLAIN_CUT_MARK : "");
    out->failed |= text.failed;
    writer_free(&text);
}

/* Scratch, for one step at a time. */
struct spelling {
    struct recording *recording;
    const struct secret_names *rules;
    struct writer texts[STEP_TEXT_COUNT], causes, details, scratch;
};

static void add_parameter(struct spelling *s, const struct commands *commands,
                          const struct sql_secrets *secrets, struct reader parameter,
                          uint32_t place)
{
    static const uint8_t null[] = {VALUE_NULL}, redacted[] = {VALUE_CUT, CUT_REDACTED, 0};
    const struct type_table *types = commands->types;
    struct reader value = plain_values_member(parameter, "Value", types);
    writer_rewind(&s->scratch, 0);
    plain_values_write(&s->scratch, plain_values_member(parameter, "ParameterName", types), types);
    const char *name = writer_as_text(&s->scratch);
    if (parameter.next[0] != VALUE_OBJECT)
        value = parameter;
    else if (value.left == 0)
        value = reader_of(null, sizeof null);
    else if (value.next[0] != VALUE_BOOL && sql_secrets_cover(secrets, name, place))
        value = reader_of(redacted, sizeof redacted);
    writer_text(&s->details, name);
    if (!*name)
        writer_format(&s->details, "$%u", place);
    if (commands->given > 1)
        writer_format(&s->details, " of statement %u", commands->given);
    writer_u8(&s->details, 0);
    writer_block(&s->details, value);

    writer_rewind(&s->scratch, 0);
    value_skip(&value, types, &s->scratch);
    recording_define_types(s->recording, writer_contents(&s->scratch));
}

/* What cannot be listed is shown as one more parameter, which says so. */
static void add_parameters(struct spelling *s, const struct commands *commands,
                           const struct sql_secrets *secrets)
{
    static const uint8_t more[] = {VALUE_CUT, CUT_SIZE, 0},
                         unreadable[] = {VALUE_CUT, CUT_UNREADABLE, 0};
    struct reader items = commands->parameters, parameter;
    struct value list = {0};
    if (items.left == 0)
        return;
    bool is_list = value_read(&items, commands->types, &list) && list.tag == VALUE_LIST;
    uint32_t count = 0;
    while (is_list && (parameter = plain_values_next(&items, commands->types)).left > 0)
        add_parameter(s, commands, secrets, parameter, ++count);
    if (!is_list || count < list.length) {
        writer_string(&s->details, PLAIN_CUT_MARK);
        writer_block(&s->details, reader_of(is_list ? more : unreadable, sizeof more));
    }
}

static uint32_t spell_sql(struct spelling *s, const struct library_probe *probe,
                          const struct call_data *data)
{
    struct commands commands = commands_of(data, s->recording->types);
    while (next_command(&commands)) {
        struct sql_secrets secrets;
        writer_rewind(&s->scratch, 0);
        plain_values_write(&s->scratch, commands.text, commands.types);
        writer_text(&s->texts[0], commands.given > 1 ? "; " : "");
        sql_text_redact(
            &s->texts[0],
            (struct sql){writer_as_text(&s->scratch), probe->row->has_backslash_escapes}, s->rules,
            &secrets);
        add_parameters(s, &commands, &secrets);
        sql_secrets_free(&secrets);
    }
    writer_text(&s->texts[0], commands.left > 0 ? "; " PLAIN_CUT_MARK : "");
    step_write_normal_sql(&s->texts[1], probe, data, commands.types);
    return hash_text(HASH_START, writer_as_text(&s->texts[1]));
}

/* A secret's shape can arise between a template and a value, as in "password={0}". */
static uint32_t spell_log(struct spelling *s, const struct call_data *data)
{
    const struct type_table *types = s->recording->types;
    plain_values_write(&s->texts[0], data->values[DATUM_LEVEL], types);
    plain_values_write(&s->texts[1], data->values[DATUM_CATEGORY], types);
    uint32_t likeness = log_message_write(&s->texts[2], data->values[DATUM_STATE], types);
    secret_text_redact_written(s->rules, &s->texts[2], 0, false, false);
    return likeness;
}

static struct request_step spell(struct spelling *s, const struct step *step)
{
    struct request_step spelled = {.figures = step->figures};
    struct reader parts = writer_contents(&step->parts);
    if (!step->probe) {
        spelled.causes = reader_block(&parts);
        spelled.details = reader_block(&parts);
        return spelled;
    }
    for (size_t i = 0; i < STEP_TEXT_COUNT; i++)
        writer_rewind(&s->texts[i], 0);
    writer_rewind(&s->causes, 0);
    writer_rewind(&s->details, 0);
    const struct type_table *types = s->recording->types;
    struct call_data data = {0};
    library_probes_read(step->probe, parts, &data);
    if (step->figures.type == STEP_SQL) {
        spelled.figures.likeness = spell_sql(s, step->probe, &data);
    } else if (step->figures.type == STEP_LOG) {
        spelled.figures.likeness = spell_log(s, &data);
    } else {
        plain_values_write(&s->texts[0], data.values[DATUM_VERB], types);
        plain_values_write(&s->texts[1], data.values[DATUM_URL], types);
        spelled.figures.status = (uint16_t)plain_values_number(data.values[DATUM_STATUS], types);
    }
    plain_values_write_causes(&s->causes, data.values[DATUM_ERROR], types);
    for (size_t i = 0; i < STEP_TEXT_COUNT; i++) {
        spelled.texts[i] = writer_as_text(&s->texts[i]);
        s->recording->out_of_memory |= s->texts[i].failed;
    }
    s->recording->out_of_memory |= s->causes.failed || s->details.failed;
    spelled.causes = writer_contents(&s->causes);
    spelled.details = writer_contents(&s->details);
    return spelled;
}

static int compare_starts(const void *a, const void *b)
{
    int64_t left = ((const struct step *)a)->figures.start_ns,
            right = ((const struct step *)b)->figures.start_ns;
    return (left > right) - (left < right);
}

/* Where Serilog is one provider among others, both rows for logs see one message. */
static bool is_seen_twice(const struct step *step, uint32_t likeness, struct step *last_log)
{
    bool is_repeat = last_log->probe && last_log->probe != step->probe &&
                     last_log->thread_id == step->thread_id &&
                     last_log->figures.likeness == likeness;
    *last_log = is_repeat ? (struct step){0} : *step;
    last_log->figures.likeness = likeness;
    return is_repeat;
}

void steps_encode(struct writer *out, struct step *steps, size_t count, struct recording *recording,
                  const struct secret_names *rules)
{
    struct spelling s = {recording, .rules = rules};
    struct step last_log = {0};
    if (count > 0)
        qsort(steps, count, sizeof *steps, compare_starts);
    for (size_t i = 0; i < count; i++) {
        struct request_step spelled = spell(&s, &steps[i]);
        if (spelled.figures.type != STEP_LOG ||
            !is_seen_twice(&steps[i], spelled.figures.likeness, &last_log))
            request_step_encode(out, &spelled);
    }
    for (size_t i = 0; i < STEP_TEXT_COUNT; i++)
        writer_free(&s.texts[i]);
    writer_free(&s.causes);
    writer_free(&s.details);
    writer_free(&s.scratch);
}
