#include "agent/cli/commands.h"

#include "agent/cli/capture_commands.h"
#include "agent/cli/completion.h"
#include "agent/cli/doctor.h"
#include "agent/cli/history_command.h"
#include "agent/cli/listings.h"
#include "agent/cli/local_agent.h"
#include "agent/cli/prepare.h"
#include "agent/cli/rule_commands.h"
#include "agent/cli/serve.h"
#include "agent/kinds/kinds.h"
#include "agent/support/nearest.h"

#include <limits.h>

static const struct field id_fields[] = {
    {"id", FIELD_TEXT, .required = true, .most = 63, .about = "As `clrprobe captures` lists it."},
    {0}};
static const struct field prepare_fields[] = {
    {"dir", FIELD_TEXT, .required = true, .most = PATH_MAX,
     .about = "A folder that the app can read."},
    {"chain", FIELD_TEXT, .most = CHAINED_TEXT_BYTES - 1,
     .about = "The library of another profiler, such as an APM agent, which is to run too. Give "
              "the path that the app has in CORECLR_PROFILER_PATH."},
    {0}};

static const struct command others[] = {
    {"ps", "Lists the .NET processes.", .tables = {listings_format_fields},
     .run = listings_print_processes, .asks_agents = true},
    {"methods", "Searches the methods of a process.", "text",
     .tables = {listings_method_fields, listings_format_fields}, .run = listings_print_methods,
     .asks_agents = true},
    {"captures", "Lists the captures that are stored.",
     .tables = {listings_capture_fields, listings_format_fields}, .run = listings_print_captures,
     .asks_agents = true},
    {"show", "Prints what a capture has stored.", "id",
     .tables = {id_fields, capture_commands_output_fields}, .run = capture_commands_show,
     .asks_agents = true},
    {"stop", "Stops a capture, whoever started it.", "id", .tables = {id_fields},
     .run = capture_commands_stop, .asks_agents = true},
    {"history", "Prints a report of a stretch of the past, which `serve --history` keeps.", "kind",
     .tables = {history_command_fields}, .run = history_command_run, .asks_agents = true},
    {"rules", "Lists, adds and deletes the rules that start captures by themselves.",
     .tables = {rule_commands_fields, listings_format_fields}, .run = rule_commands_run,
     .asks_agents = true},
    {"serve", "Runs the agent, with its HTTPS API and web page.", .run = serve_run},
    {"doctor", "Says why no process is found or attaching fails, and what to change.",
     .run = doctor_run},
    {"prepare", "Copies the profiler into DIR, and prints the variables for start-up mode.", "dir",
     .tables = {prepare_fields}, .run = prepare_run},
    {"token", "Prints the token for full access.", .run = local_agent_print_token},
    {"cert", "Prints the server's certificate.", .run = local_agent_print_certificate},
    {"health", "Exits with 0 if the agent at --listen answers.", .run = local_agent_check_health},
    {"completion", "Prints the script that completes commands in bash or zsh.", "shell",
     .tables = {completion_fields}, .run = completion_print_script},
};

static void make_for_kind(const struct kind *kind, struct command *command)
{
    *command = (struct command){kind->name, kind->about, .run = capture_commands_start,
                                .asks_agents = true, .kind = kind};
    capture_request_fields(kind, &command->request);
    size_t count = 0;
    for (; count < KIND_MAX_TABLES && kind->fields[count]; count++)
        command->tables[count] = kind->fields[count];
    command->tables[count++] = command->request.common + 1; /* the command's name is the `kind` */
    command->tables[count] = capture_commands_output_fields;
    const struct field *field;
    for (size_t i = 0; !command->operand && (field = invocation_field_at(command, i)); i++)
        command->operand = field->required ? field->name : NULL;
}

bool commands_at(size_t index, struct command *command)
{
    for (const struct kind *const *kind = all_kinds; *kind; kind++) {
        if (index-- == 0) {
            make_for_kind(*kind, command);
            return true;
        }
    }
    if (index < COUNT_OF(others))
        *command = others[index];
    return index < COUNT_OF(others);
}

bool commands_find(const char *name, struct command *command, struct error *err)
{
    struct nearest search = {.typed = name};
    for (size_t i = 0; commands_at(i, command); i++) {
        if (strcmp(name, command->name) == 0)
            return true;
        nearest_consider(&search, command->name);
    }
    nearest_consider(&search, "--help");
    nearest_consider(&search, "--version");
    *command = (struct command){0};
    error_set(err, ERR_INVALID, "unknown command \"%.100s\"; ", name);
    return search.best
               ? error_append(err, "did you mean \"%s\"?", search.best)
               : error_append(err, "the command comes first, and `clrprobe --help` lists them");
}
