#include "agent/cli/wording.h"

#include "agent/cli/field_flags.h"
#include "agent/cli/terminal.h"
#include "agent/render/text.h"
#include "agent/support/log.h"
#include "profiler/shared/base/unicode.h"

#include <ctype.h>

static const struct phrase {
    const char *in_api, *in_command;
} phrases[] = {
    {"/v1/processes/default/methods?q=TEXT", "`clrprobe methods TEXT`"},
    {"GET /v1/captures", "`clrprobe captures`"},
    {"GET /v1/history", "`clrprobe history`"},
    {"GET /v1/rules", "`clrprobe rules`"},
    {"choose one by its name", "choose one with --process, by its name"},
    {"Leave that field out", "Leave that flag out"},
    {"`methods` says", "`clrprobe show ID --report` says"},
    {"unknown query parameter \"bare\"", "the agent is older than this command, so upgrade it"},
};

static bool follows(const char *text, const char *at, const char *before)
{
    return (size_t)(at - text) >= strlen(before) && starts_with(at - strlen(before), before);
}

/* How many bytes at `at` name the field, or 0. The app's own names appear in messages too, so a
 * field with an everyday name counts only where the agent marks it as one. */
static size_t measure_mention(const char *text, const char *at, const struct field *field)
{
    size_t size = strlen(field->name);
    if (starts_with(at + 1, field->name) && at[size + 1] == *at) {
        const char *after = at + size + 2;
        if (*at == '"' && (at == text || follows(text, at, "as in ")))
            return size + 2 + (*after == ':');
        if (*at == '`' && !starts_with(after, " says") && !starts_with(after, " counts") &&
            strcmp(field->name, "this") != 0)
            return size + 2;
    }
    if (!starts_with(at, field->name) || isalnum((unsigned char)at[size]) || at[size] == '_')
        return 0;
    bool is_in_prose = at - text >= 2 && at[-1] == ' ' && isalpha((unsigned char)at[-2]);
    bool names_place = at == text && at[size] && strchr(",[:", at[size]);
    return names_place || (is_in_prose && strchr(field->name, '_')) ? size : 0;
}

/* Returns how many bytes it has replaced. */
static size_t replace(struct writer *out, const struct command *command, const char *text,
                      const char *at)
{
    for (const struct phrase *phrase = phrases; phrase < phrases + COUNT_OF(phrases); phrase++) {
        if (starts_with(at, phrase->in_api)) {
            writer_text(out, phrase->in_command);
            return strlen(phrase->in_api);
        }
    }
    const struct field *field;
    for (size_t i = 0; (field = invocation_field_at(command, i)); i++) {
        size_t size = measure_mention(text, at, field);
        if (size > 0) {
            bool is_operand = field == invocation_field_named(command, command->operand);
            writer_text(out, (is_operand ? field_flags_operand : field_flags_name)(field).text);
            return size;
        }
    }
    return 0;
}

void wording_rewrite(struct writer *out, const struct command *command, const char *text)
{
    for (const char *at = text; *at;) {
        size_t size = replace(out, command, text, at);
        if (size == 0)
            writer_u8(out, (uint8_t)*at++);
        at += size;
    }
}

static void write_place(struct writer *out, const char *value, const struct error_place *place)
{
    struct writer line = {0};
    size_t margin = 0, end = 0;
    struct reader rest = reader_of(value, strlen(value));
    for (unsigned column = 1; rest.left > 0; column++) {
        text_write_code_point(&line, utf8_next(&rest));
        size_t width = text_width(writer_contents(&line));
        margin = column < place->column ? width : margin;
        end = column < place->column + place->length ? width : end;
    }
    writer_format(out, "    %s\n    %*s^", writer_as_text(&line), (int)margin, "");
    for (size_t i = margin + 1; i < end; i++)
        writer_u8(out, '^');
    writer_u8(out, '\n');
    writer_free(&line);
}

void wording_print_error(const struct invocation *invocation, const char *agent,
                         const struct error *err)
{
    struct writer message = {0}, out = {0};
    wording_rewrite(&message, &invocation->command, err->detail);
    writer_format(&out, "clrprobe: %s%s", agent ? agent : "", agent ? ": " : "");
    log_escape(&out, writer_as_text(&message));
    writer_u8(&out, '\n');

    const json_t *value =
        err->place.field ? json_object_get(invocation->given, err->place.field) : NULL;
    if (json_is_array(value))
        value = json_array_get(value, (size_t)MAX_OF(err->place.item, 0));
    if (json_is_string(value))
        write_place(&out, json_string_value(value), &err->place);
    terminal_print(TO_ERRORS, writer_contents(&out));
    writer_free(&message);
    writer_free(&out);
}
