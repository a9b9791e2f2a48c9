#include "agent/cli/commands.h"
#include "agent/cli/completion.h"
#include "agent/cli/help.h"
#include "agent/cli/wording.h"

#include <signal.h>
#include <stdlib.h>

enum {
    EXIT_USAGE = 2
};

static bool has_argument(char **arguments, const char *wanted)
{
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++)
        if (strcmp(*arguments, wanted) == 0)
            return true;
    return false;
}

static void print_help(const char *name)
{
    struct command command;
    struct error unknown;
    if (commands_find(name, &command, &unknown))
        help_print_command(stdout, &command);
    else
        help_print(stdout);
}

static int run_command(char **arguments)
{
    struct error err;
    struct invocation invocation = {0};
    const struct command *command = &invocation.command;
    int status = EXIT_USAGE;
    signal(SIGPIPE, SIG_IGN);
    if (commands_find(arguments[0], &invocation.command, &err) &&
        invocation_parse(&invocation, arguments + 1, &err)) {
        if (command->run(&invocation, &err))
            status = EXIT_SUCCESS;
        else if (!command->asks_agents || err.kind != ERR_INVALID)
            status = EXIT_FAILURE;
    }
    if (status != EXIT_SUCCESS && *err.detail)
        wording_print_error(&invocation, NULL, &err);
    invocation_free(&invocation);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        help_print(stderr);
        return EXIT_USAGE;
    }
    char **arguments = argv + 1;
    if (strcmp(arguments[0], COMPLETION_COMMAND) == 0)
        completion_print_candidates(arguments + 1);
    else if (has_argument(arguments, "--help") || has_argument(arguments, "-h"))
        print_help(arguments[0]);
    else if (has_argument(arguments, "--version"))
        puts("clrprobe " CLRPROBE_VERSION);
    else
        return run_command(arguments);
    return EXIT_SUCCESS;
}
