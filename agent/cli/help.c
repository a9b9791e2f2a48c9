#include "agent/cli/help.h"

#include "agent/cli/commands.h"
#include "agent/cli/field_flags.h"
#include "agent/cli/wording.h"

enum {
    COLUMNS = 80,
    FLAG_INDENT = 6,
    COMMAND_INDENT = 24,
};

/* The line has `indent` columns in it already. */
static void print_wrapped(FILE *out, const struct command *command, const char *text, int indent)
{
    struct writer reworded = {0};
    wording_rewrite(&reworded, command, text);
    int column = indent;
    for (const char *word = writer_as_text(&reworded); *word; word += strspn(word, " ")) {
        int size = (int)strcspn(word, " ");
        if (column > indent && column + 1 + size > COLUMNS)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        column += fprintf(out, "%s%.*s", column > indent ? " " : "", size, word);
        word += size;
    }
    fputc('\n', out);
    writer_free(&reworded);
}

static struct flag_name operand_of(const struct command *command)
{
    const struct field *field = invocation_field_named(command, command->operand);
    return field ? field_flags_operand(field) : (struct flag_name){""};
}

void help_print(FILE *out)
{
    fputs("clrprobe shows what a running .NET process is doing, and with which values.\n\n"
          "Usage: clrprobe COMMAND [FLAGS]\n"
          "       clrprobe COMMAND --help\n"
          "       clrprobe --help | --version\n\n"
          "For example: clrprobe arguments Checkout.Total --when 'order.Tenant == \"acme\"'\n\n"
          "Commands that capture:\n",
          out);
    struct command command;
    bool was_kind = true;
    for (size_t i = 0; commands_at(i, &command); i++) {
        if (was_kind && !command.kind)
            fputs("\nOther commands:\n", out);
        was_kind = command.kind != NULL;
        int used = fprintf(out, "  %s %s", command.name, operand_of(&command).text);
        fprintf(out, "%*s", COMMAND_INDENT - used, "");
        print_wrapped(out, &command, command.about, COMMAND_INDENT);
    }
    fputs("\nAll commands also take these flags. A flag wins over its variable, which has\n"
          "commas between repeated values.\n",
          out);
    flags_print_help(out);
}

static void print_field(FILE *out, const struct command *command, const struct field *field)
{
    const char *placeholder = field_flags_placeholder(field);
    if (field == invocation_field_named(command, command->operand))
        fprintf(out, "  %s\n", field_flags_operand(field).text);
    else
        fprintf(out, "  %s%s%s%s\n", field_flags_name(field).text, placeholder ? " " : "",
                placeholder ? placeholder : "", field->type == FIELD_TEXTS ? "  (repeats)" : "");
    struct writer fallback = {0};
    field_flags_write_default(&fallback, field);
    const char *paragraphs[] = {field->about, field->hint, writer_as_text(&fallback)};
    for (size_t i = 0; i < COUNT_OF(paragraphs); i++) {
        /* A form's hint on lines does not hold for flags. */
        if (!paragraphs[i] || !*paragraphs[i] ||
            (paragraphs[i] == field->hint && field->type == FIELD_TEXTS))
            continue;
        fprintf(out, "%*s", FLAG_INDENT, "");
        print_wrapped(out, command, paragraphs[i], FLAG_INDENT);
    }
    writer_free(&fallback);
}

void help_print_command(FILE *out, const struct command *command)
{
    fprintf(out, "Usage: clrprobe %s %s%s[FLAGS]\n\n", command->name, operand_of(command).text,
            command->operand ? " " : "");
    print_wrapped(out, command, command->about, 0);
    if (command->kind)
        fprintf(out, "It prints %s. Ctrl-C stops it early.\n",
                command->kind->leads_with_events ? "the events as they come"
                                                 : "the report at the end");
    fputc('\n', out);
    const struct field *field;
    for (size_t i = 0; (field = invocation_field_at(command, i)); i++)
        print_field(out, command, field);
    if (command->asks_agents)
        fputs("\n`clrprobe --help` has the flags that all commands take, such as --agent.\n", out);
    else
        flags_print_help(out);
}
