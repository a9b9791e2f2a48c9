#include "agent/cli/completion.h"

#include "agent/cli/commands.h"
#include "agent/cli/field_flags.h"
#include "agent/cli/terminal.h"
#include "agent/support/embed.h"

struct reader bash_script(void), zsh_script(void);
EMBED_FILE(bash_script, SCRIPT_FOLDER "/completion.bash")
EMBED_FILE(zsh_script, SCRIPT_FOLDER "/completion.zsh")

static const char *const shells[] = {"bash", "zsh", NULL};

const struct field completion_fields[] = {
    {"shell", FIELD_CHOICE, .required = true, .choices = shells, .example = "bash"}, {0}};

bool completion_print_script(const struct invocation *invocation, struct error *err)
{
    (void)err;
    terminal_print(TO_DATA,
                   fields_number(invocation->values, "shell") == 0 ? bash_script() : zsh_script());
    return true;
}

static void offer(const char *typed, const char *candidate)
{
    if (starts_with(candidate, typed))
        puts(candidate);
}

static void offer_flags(const struct command *command, const char *typed)
{
    const struct field *field;
    for (size_t i = 0; (field = invocation_field_at(command, i)); i++)
        if (field != invocation_field_named(command, command->operand))
            offer(typed, field_flags_name(field).text);
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        offer(typed, flags_name(flag));
    offer(typed, "--help");
}

/* For any other value it offers nothing, and the shell then offers files. */
static void offer_choices(const struct command *command, const char *before, const char *typed)
{
    const struct field *field;
    for (size_t i = 0; (field = invocation_field_at(command, i)); i++) {
        bool is_meant = field == invocation_field_named(command, command->operand)
                            ? strcmp(before, command->name) == 0
                            : strcmp(before, field_flags_name(field).text) == 0;
        for (size_t c = 0; is_meant && field->choices && field->choices[c]; c++)
            offer(typed, field->choices[c]);
    }
}

void completion_print_candidates(char **words)
{
    size_t count = 0;
    while (words[count])
        count++;
    struct command command;
    struct error unknown;
    for (size_t i = 0; count == 1 && commands_at(i, &command); i++)
        offer(words[0], command.name);
    if (count < 2 || !commands_find(words[0], &command, &unknown))
        return;
    /* bash makes a word of the sign in --format=json. */
    const char *typed = words[count - 1], *before = words[count - 2];
    if (count > 2 && strcmp(before, "=") == 0)
        before = words[count - 3];
    if (*typed == '-')
        offer_flags(&command, typed);
    else
        offer_choices(&command, before, strcmp(typed, "=") == 0 ? "" : typed);
}
