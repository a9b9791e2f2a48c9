#include "agent/kinds/requests/steps.h"

#include "agent/kinds/requests/log_message.h"
#include "agent/kinds/requests/plain_values.h"
#include "agent/kinds/requests/sql_text.h"
#include "profiler/shared/base/hash.h"
#include "profiler/shared/secrets/secret_text.h"

#include <stdlib.h>

/* The commands of a call: itself, or those of its batch. */
struct commands {
    const struct library_row *row;
    const struct type_table *types;
    struct reader batch, text, parameters;
    uint32_t left, given;
};

static struct commands commands_of(const struct library_row *row, const struct call_data *data,
                                   const struct type_table *types)
{
    struct commands commands = {row,
                                types,
                                data->values[DATUM_BATCH],
                                data->values[DATUM_TEXT],
                                data->values[DATUM_PARAMETERS],
                                .left = 1};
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

/* Of the current command. It lives in `scratch`. */
static struct sql sql_of(const struct commands *commands, struct writer *scratch)
{
    writer_rewind(scratch, 0);
    plain_values_write(scratch, commands->text, commands->types);
    return (struct sql){commands->row->statement ?: writer_as_text(scratch),
                        commands->row->has_backslash_escapes};
}

void step_write_normal_sql(struct writer *out, const struct library_probe *probe,
                           const struct call_data *data, const struct type_table *types)
{
    struct writer text = {0};
    struct commands commands = commands_of(probe->row, data, types);
    while (next_command(&commands)) {
        writer_text(out, commands.given > 1 ? "; " : "");
        sql_text_normalize(out, sql_of(&commands, &text));
    }
    writer_text(out, commands.left > 0 ? "; " PLAIN_CUT_MARK : "");
    out->failed |= text.failed;
    writer_free(&text);
}

/* Scratch, for one step at a time. */
struct spelling {
    struct recording *recording;
    const struct secret_names *rules;
    struct log_templates *templates;
    const struct echoes *known; /* while they are being hidden */
    struct echoes *found;       /* while they are being collected */
    struct writer texts[STEP_TEXT_COUNT], causes, details, scratch;
};

static void free_spelling(struct spelling *s)
{
    for (size_t i = 0; i < STEP_TEXT_COUNT; i++)
        writer_free(&s->texts[i]);
    writer_free(&s->causes);
    writer_free(&s->details);
    writer_free(&s->scratch);
}

/* Notes a secret's value, or finds an echo in another. */
static bool must_hide(struct spelling *s, struct reader value, bool is_secret)
{
    struct writer text = {0}, hidden = {0};
    if (value.next[0] != VALUE_CUT)
        plain_values_write(&text, value, s->recording->types);
    if (is_secret && s->found)
        echoes_add(s->found, writer_contents(&text));
    is_secret = is_secret || (s->known && echoes_hide(s->known, &hidden, writer_as_text(&text)));
    s->recording->out_of_memory |= text.failed;
    writer_free(&text);
    writer_free(&hidden);
    return is_secret;
}

static bool is_db_null(struct reader bytes, const struct type_table *types)
{
    struct value value;
    return value_read(&bytes, types, &value) && value.tag == VALUE_OBJECT &&
           strcmp(value.type->name, "System.DBNull") == 0;
}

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
    else if (value.left == 0 || is_db_null(value, types))
        value = reader_of(null, sizeof null);
    else if (value.next[0] != VALUE_BOOL &&
             must_hide(s, value, sql_secrets_cover(secrets, name, place)))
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
    struct commands commands = commands_of(probe->row, data, s->recording->types);
    while (next_command(&commands)) {
        struct sql_secrets secrets;
        writer_text(&s->texts[0], commands.given > 1 ? "; " : "");
        sql_text_redact(&s->texts[0], sql_of(&commands, &s->scratch), s->rules, &secrets);
        for (size_t i = 0; s->found && i < secrets.literals.count; i++)
            echoes_add(s->found, secrets.literals.at[i]);
        add_parameters(s, &commands, &secrets);
        sql_secrets_free(&secrets);
    }
    writer_text(&s->texts[0], commands.left > 0 ? "; " PLAIN_CUT_MARK : "");
    step_write_normal_sql(&s->texts[1], probe, data, commands.types);
    return hash_text(HASH_START, writer_as_text(&s->texts[1]));
}

/* Serilog has other names for two of the levels that the app gave to ILogger. */
static void write_level(struct writer *out, struct reader level, const struct type_table *types)
{
    static const char *const synonyms[][2] = {{"Verbose", "Trace"}, {"Fatal", "Critical"}};
    plain_values_write(out, level, types);
    for (size_t i = 0; i < COUNT_OF(synonyms); i++) {
        if (strcmp(writer_as_text(out), synonyms[i][0]) == 0) {
            writer_rewind(out, 0);
            writer_text(out, synonyms[i][1]);
        }
    }
}

/* A secret's shape can arise between a template and a value, as in "password={0}". */
static uint32_t spell_log(struct spelling *s, const struct call_data *data)
{
    const struct type_table *types = s->recording->types;
    write_level(&s->texts[0], data->values[DATUM_LEVEL], types);
    plain_values_write(&s->texts[1], data->values[DATUM_CATEGORY], types);
    struct reader state = data->values[DATUM_STATE];
    const struct type_definition *type = log_message_state_type(state, types);
    const char *template =
        type ? log_templates_find(s->templates, s->recording->target, type) : NULL;
    uint32_t likeness = log_message_write(&s->texts[2], state, template, types, s->found);
    writer_rewind(&s->scratch, 0);
    secret_text_redact_written(s->rules, &s->texts[2], 0, false, false, &s->scratch);
    if (s->found)
        echoes_add_fingerprints(s->found, writer_contents(&s->scratch));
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

/* Of all that is shown, only the text of a query, a URL and a message can hold a value. */
static void hide_echoes(struct spelling *s, struct request_step *step, struct writer *text,
                        struct writer *causes)
{
    static const size_t places[] = {[STEP_SQL] = 0, [STEP_HTTP] = 1, [STEP_LOG] = 2};
    writer_rewind(causes, 0);
    echoes_hide_in_causes(s->known, causes, step->causes);
    step->causes = writer_contents(causes);
    if (step->figures.type == STEP_EXCEPTION)
        return;
    const char **shown = &step->texts[places[step->figures.type]];
    writer_rewind(text, 0);
    echoes_hide(s->known, text, *shown);
    *shown = writer_as_text(text);
}

void steps_find_secrets(struct echoes *found, const struct step *steps, size_t count,
                        struct recording *recording, const struct secret_names *rules,
                        struct log_templates *templates)
{
    struct spelling s = {recording, rules, templates, .found = found};
    for (size_t i = 0; i < count; i++)
        if (steps[i].figures.type == STEP_SQL || steps[i].figures.type == STEP_LOG)
            spell(&s, &steps[i]);
    free_spelling(&s);
}

static int compare_starts(const void *a, const void *b)
{
    int64_t left = ((const struct step *)a)->time_ns, right = ((const struct step *)b)->time_ns;
    return (left > right) - (left < right);
}

/* An exception is told long after its throw, and without our delays up to then. So it is placed by
 * the step before it, and no later than the step after it. */
void steps_arrange(struct step *steps, size_t count, const struct request_figures *request)
{
    if (count > 0)
        qsort(steps, count, sizeof *steps, compare_starts);
    int64_t origin_ns = request->start_ns, latest_ns = request->duration_ns;
    for (size_t i = 0; i < count; i++) {
        struct step *step = &steps[i];
        if (step->figures.type == STEP_EXCEPTION)
            step->figures.start_ns = MAX_OF(step->time_ns - origin_ns, 0);
        else
            origin_ns = step->time_ns - step->figures.start_ns;
    }
    for (size_t i = count; i-- > 0;)
        latest_ns = steps[i].figures.start_ns = MIN_OF(steps[i].figures.start_ns, latest_ns);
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

void steps_encode(struct writer *out, const struct step *steps, size_t count,
                  struct recording *recording, const struct secret_names *rules,
                  struct log_templates *templates, const struct echoes *echoes)
{
    struct spelling s = {recording, rules, templates, .known = echoes};
    struct step last_log = {0};
    struct writer text = {0}, causes = {0};
    for (size_t i = 0; i < count; i++) {
        struct request_step spelled = spell(&s, &steps[i]);
        hide_echoes(&s, &spelled, &text, &causes);
        out->failed |= text.failed || causes.failed;
        if (spelled.figures.type != STEP_LOG ||
            !is_seen_twice(&steps[i], spelled.figures.likeness, &last_log))
            request_step_encode(out, &spelled);
    }
    writer_free(&text);
    writer_free(&causes);
    free_spelling(&s);
}
