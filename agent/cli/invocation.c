#include "agent/cli/invocation.h"

#include "agent/cli/field_flags.h"
#include "agent/support/nearest.h"

const struct field *invocation_field_at(const struct command *command, size_t index)
{
    for (const struct field *const *table = command->tables; *table; table++)
        for (const struct field *field = *table; field->name; field++)
            if (index-- == 0)
                return field;
    return NULL;
}

const struct field *invocation_field_named(const struct command *command, const char *name)
{
    const struct field *field;
    for (size_t i = 0; name && (field = invocation_field_at(command, i)); i++)
        if (strcmp(field->name, name) == 0)
            return field;
    return NULL;
}

static bool refuse_unknown_flag(const struct command *command, const char *typed, struct error *err)
{
    struct flag_name best;
    struct nearest search = {.typed = typed};
    const struct field *field;
    for (size_t i = 0; (field = invocation_field_at(command, i)); i++) {
        struct flag_name name = field_flags_name(field);
        if (nearest_consider(&search, name.text)) {
            best = name;
            search.best = best.text;
        }
    }
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        nearest_consider(&search, flags_name(flag));
    error_set(err, ERR_INVALID, "unknown flag \"%s\"; ", typed);
    return search.best ? error_append(err, "did you mean \"%s\"?", search.best)
                       : error_append(err, "`clrprobe %s --help` lists them", command->name);
}

/* Moves `*arguments` to the value, if that is the next argument. `placeholder` is NULL for a
 * switch. */
static const char *take_value(char ***arguments, const char *name, const char *placeholder,
                              struct error *err)
{
    const char *equals = strchr(**arguments, '=');
    const char *value = equals ? equals + 1 : placeholder ? *++*arguments : "true";
    if (!placeholder || (value && *value && (equals || !starts_with(value, "--"))))
        return value;
    error_set(err, ERR_INVALID, "%s needs a value: %s %s", name, name, placeholder);
    return NULL;
}

static bool parse_flag(struct invocation *invocation, char ***arguments, struct error *err)
{
    char typed[NEAREST_MAX_BYTES];
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(**arguments, "="), **arguments);
    const struct field *field;
    for (size_t i = 0; (field = invocation_field_at(&invocation->command, i)); i++) {
        struct flag_name name = field_flags_name(field);
        if (field->type == FIELD_FLAG && starts_with(**arguments, "--no-") &&
            strcmp(**arguments + strlen("--no-"), name.text + strlen("--")) == 0)
            return field_flags_set(invocation->given, field, "false", err);
        if (strcmp(typed, name.text) != 0)
            continue;
        const char *value = take_value(arguments, typed, field_flags_placeholder(field), err);
        return value && field_flags_set(invocation->given, field, value, err);
    }
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (strcmp(typed, flags_name(flag)) != 0)
            continue;
        const char *value = take_value(arguments, typed, flags_placeholder(flag), err);
        return value && flags_add(&invocation->flags, flag, value, err);
    }
    return refuse_unknown_flag(&invocation->command, typed, err);
}

static bool parse_word(struct invocation *invocation, const char *word, struct error *err)
{
    const struct command *command = &invocation->command;
    const struct field *field = invocation_field_named(command, command->operand);
    if (field && (field->type == FIELD_TEXTS || !json_object_get(invocation->given, field->name)))
        return field_flags_set(invocation->given, field, word, err);
    return error_set(err, ERR_INVALID,
                     "unexpected word \"%.100s\"; put a value with blanks in quotes, and see "
                     "`clrprobe %s --help`",
                     word, command->name);
}

static bool check_operand(const struct invocation *invocation, struct error *err)
{
    const struct command *command = &invocation->command;
    const struct field *field = invocation_field_named(command, command->operand);
    const json_t *given = field ? json_object_get(invocation->given, field->name) : NULL;
    if (!field || !field->required ||
        (given && (!json_is_string(given) || json_string_length(given) > 0)))
        return true;
    error_set(err, ERR_INVALID, "usage: clrprobe %s %s", command->name,
              field_flags_operand(field).text);
    return field->example &&
           error_append(err, ", as in `clrprobe %s %s`", command->name, field->example);
}

bool invocation_parse(struct invocation *invocation, char **arguments, struct error *err)
{
    invocation->given = json_object();
    bool parsed = invocation->given || error_out_of_memory(err), takes_flags = true;
    for (; parsed && *arguments; arguments++) {
        if (takes_flags && strcmp(*arguments, "--") == 0)
            takes_flags = false;
        else if (takes_flags && **arguments == '-')
            parsed = parse_flag(invocation, &arguments, err);
        else
            parsed = parse_word(invocation, *arguments, err);
    }
    if (parsed && check_operand(invocation, err) && flags_add_defaults(&invocation->flags, err))
        invocation->values = fields_check(invocation->given, invocation->command.tables, err);
    return invocation->values != NULL;
}

void invocation_free(struct invocation *invocation)
{
    flags_free(&invocation->flags);
    json_decref(invocation->given);
    json_decref(invocation->values);
}
