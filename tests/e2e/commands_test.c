/* The commands that capture, with no agent and with the one of their data folder. */
#include "tests/support/command.h"
#include "tests/support/e2e.h"
#include "tests/support/shell.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static bool has_no_agent(const struct console *console)
{
    return access(textf("%s/agent.socket", console->data_dir), F_OK) != 0;
}

/* The agent that a command starts has no exit status that a test could see. */
static void expect_clean_log(const struct console *console)
{
    const char *log = fixture_read_file(textf("%s/command.log", console->data_dir));
    assert_lacks(log, "Sanitizer");
    assert_lacks(log, "runtime error");
}

TEST(a_command_needs_no_agent_and_opens_no_port)
{
    struct app *app = app_start("idle");
    struct console *console = console_open(app->tmpdir, NULL);
    struct child *command =
        console_start(console, "arguments Twice --when 'value > 5' --max-events 1 --format json");
    wait_until(app_has_profiler(app));
    const char *id = doc_text(console_await_running(console, 1), "id");
    const char *agent = shell_in("/", 0, "pgrep --parent %d | tr -d '\\n'", command->pid);
    assert_contains(shell_in("/", 0, "ss -Hlxp"), textf("pid=%s,", agent));
    assert_lacks(shell_in("/", 0, "ss -Hltup"), textf("pid=%s,", agent));

    app_expect(app, "Twice 2", "4");
    app_expect(app, "Twice 21", "42");
    const char *event = child_read_line(command);
    assert_json_has(doc_parse(event), "", "{'arguments':{'value':21},'return':42}");
    assert_int_equal(child_wait(command), 0);
    assert_string_equal(child_log(command), "");
    assert_string_equal(shell_in(console->data_dir, 0, "ls"), "captures\ncommand.log\n");
    expect_clean_log(console);

    assert_string_equal(console_run(console, 0, "show %s --format json", id), textf("%s\n", event));
    assert_contains(console_run(console, 0, "show %s", id), "    value = 21\n => 42\n");
    assert_json(console_json(console, "show %s --report", id), "methods[0].stats.calls", "2");
    assert_json_has(doc_parse(console_run(console, 0, "show %s --format export", id)), "",
                    "{'format':'clrprobe-export','events':[{'return':42}]}");
    assert_contains(console_run(console, 0, "captures"), "done, max_events  Twice\n");
    assert_contains(console_run(console, 0, "ps"), textf("  %d  ", app->child->pid));
    assert_contains(console_run(console, 0, "methods twi"), "idle!Program.Twice(int)\n");
}

static void end_by_closing_the_pipe(struct child *command)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    assert_int_equal(dup3(nothing, command->output, O_CLOEXEC), command->output);
    close(nothing);
}

TEST(no_probe_is_left_however_a_command_ends)
{
    static const struct {
        int signal_number, status; /* with no signal, its reader leaves */
    } endings[] = {
        {SIGINT, 0}, {SIGTERM, 0}, {SIGHUP, 128 + SIGHUP}, {SIGKILL, 128 + SIGKILL}, {0, 0}};
    struct app *app = app_start("idle");
    struct console *console = console_open(app->tmpdir, NULL);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct child *command = console_start(console, "arguments Twice --duration 1h");
        wait_until(!has_no_agent(console));
        console_await_running(console, 1);
        if (endings[i].signal_number)
            child_signal(command, endings[i].signal_number);
        else
            end_by_closing_the_pipe(command);
        assert_int_equal(child_wait(command), endings[i].status);
        wait_until(has_no_agent(console));
        expect_clean_log(console);
        assert_json(console_json(console, "captures"), "captures[0].end_reason", "'stopped'");
    }
    json_t *masks = sidecar_get(sidecar_start(app), "/v1/processes/default/masks");
    assert_json_has(masks, "rejit", "{'enabled':false,'used_by':[]}");
}

TEST(commands_share_the_agent_that_the_first_one_started)
{
    struct app *app = app_start("idle");
    struct console *console = console_open(app->tmpdir, NULL);
    struct child *first = console_start(console, "cpu --duration 1h");
    struct child *second = console_start(console, "arguments Twice --max-events 1");
    struct child *third = console_start(console, "exceptions --duration 1h");
    console_await_running(console, 3);
    child_signal(first, SIGKILL);
    child_signal(third, SIGINT);
    assert_contains(child_read_line(third), "exceptions capture ");
    assert_int_equal(child_wait(third), 0);
    console_await_running(console, 1);

    app_expect(app, "Twice 21", "42");
    assert_contains(child_read_line(second), "Program.Twice");
    assert_int_equal(child_wait(second), 0);
    wait_until(has_no_agent(console));
}

TEST(a_command_uses_the_running_agent_and_keeps_to_its_settings)
{
    struct app *app = app_start("idle");
    const char *long_folder = textf("%s/%0120d", fixture_folder("data"), 0);
    struct sidecar *sidecar = sidecar_start(app, .data_dir = long_folder);
    struct console *console = console_open(app->tmpdir, long_folder);
    struct child *command = console_start(console, "gc --duration 1h --label mine");
    const char *id = doc_text(console_await_running(console, 1), "id");
    assert_json(sidecar_get(sidecar, "/v1/captures/%s", id), "request.label", "'mine'");
    assert_contains(child_log(sidecar->child), textf("\"client\":\"local uid %u\"", geteuid()));
    console_run(console, 0, "stop %s", id);
    assert_int_equal(child_wait(command), 0);

    assert_contains(console_run(console, 1, "arguments Twice --redact value"),
                    "--redact is a setting of the agent, and the one that is running has none");
    assert_contains(console_run(console, 1, "ps --socket-dir /"), app->tmpdir);
    assert_int_equal(doc_length(sidecar_get(sidecar, "/v1/captures"), "captures"), 1);

    command = console_start(console, "arguments Twice --duration 1h");
    console_await_running(console, 1);
    sidecar_kill(sidecar);
    assert_int_equal(child_wait(command), 1);
    assert_contains(child_log(command), "the connection to the agent was lost");
    assert_json(console_json(console, "captures"), "captures[0].end_reason", "'agent_restarted'");
}

TEST(a_user_with_no_home_gets_a_private_folder)
{
    struct app *app = app_start("idle");
    const char *tmp = fixture_folder("tmp");
    const char *run = textf("unset XDG_STATE_HOME; HOME=/dev/null TMPDIR=$PWD clrprobe stacks "
                            "--socket-dir %s",
                            app->tmpdir);
    assert_contains(shell_in(tmp, 0, "%s", run), "Harness.Commands.Serve");
    assert_string_equal(shell_in(tmp, 0, "stat -c %%a clrprobe-uid-$UID"), "700\n");
    assert_contains(shell_in(tmp, 1, "chmod 777 clrprobe-uid-$UID; %s", run), "--data-dir");
}

TEST(a_mistake_is_told_in_the_words_of_flags)
{
    static const struct {
        const char *words;
        int status;
        const char *message;
    } mistakes[] = {
        {"argumnets Twice", 2, "unknown command \"argumnets\"; did you mean \"arguments\"?\n"},
        {"arguments", 2, "usage: clrprobe arguments METHODS..."},
        {"arguments Twice --max_events 3", 2, "did you mean \"--max-events\"?\n"},
        {"arguments Twice --max-events 0", 2, ": --max-events is 0, but must be a whole number"},
        {"arguments Twice --max-overhead lots", 2, ", as in --max-overhead 0.25\n"},
        {"arguments Twice --engine rejitt", 2, "did you mean \"rejit\"?\n"},
        {"arguments Twice --this=maybe", 2, "--this: write true or false"},
        {"arguments Twice --when", 2, "--when needs a value"},
        {"arguments Twice --when $'\\xff'", 2, "the value of --when is not in UTF-8"},
        {"arguments Twice --when '1 < valeu'", 2, "\n    1 < valeu\n        ^^^^^\n"},
        {"arguments Twice --select value --select 'value +'", 2, "--select[1], column "},
        {"arguments '*' --max-methods 1", 2, "narrow the pattern or raise --max-methods"},
        {"arguments Twise", 1, "did you mean Program.Twice"},
        {"arguments Twice --format pprof", 2, "has no format pprof"},
        {"cpu --events", 2, "has a report, and no events"},
        {"cpu 10s", 2, "unexpected word \"10s\""},
        {"cpu --duration 10x", 2, ": --duration is \"10x\""},
        {"cpu --process idel", 1, "did you mean \"idle\"?"},
        {"show nothing", 1, "`clrprobe captures` lists"},
        {"ps --agent http://127.0.0.1:1", 2, "write https://"},
        {"ps >/dev/full", 1, "cannot print the results: No space left"},
    };
    struct console *console = console_open(app_start("idle")->tmpdir, NULL);
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        assert_contains(console_run(console, mistakes[i].status, "%s", mistakes[i].words),
                        mistakes[i].message);
}

TEST(each_field_of_each_kind_is_a_flag_in_the_help)
{
    json_t *openapi =
        sidecar_get(sidecar_start(NULL, .socket_dir = fixture_folder("empty")), "/v1/openapi.json");
    json_t *schemas = doc_find(openapi, "components.schemas"), *choice, *schema;
    size_t index, checked = 0;
    json_array_foreach (doc_find(schemas, "CaptureRequest.oneOf"), index, choice) {
        json_t *request = doc_find(schemas, strrchr(doc_text(choice, "$ref"), '/') + 1);
        const char *help = shell_in("/", 0, "clrprobe %s --help | tr A-Z- a-z_",
                                    doc_text(request, "properties.kind.const"));
        const char *name;
        json_object_foreach (doc_find(request, "properties"), name, schema) {
            bool is_required = strstr(doc_dump(doc_find(request, "required")), name);
            if (strcmp(name, "kind") != 0)
                assert_contains(help, textf("\n  %s%s", is_required ? "" : "__", name));
            checked++;
        }
    }
    assert_true(checked > 50);
}

/* `script` gives the shell a terminal. */
static struct child *start_on_terminal(const struct console *console, const char *command)
{
    const char *folder =
        textf("%.*s", (int)(strrchr(CLRPROBE_PROGRAM, '/') - CLRPROBE_PROGRAM), CLRPROBE_PROGRAM);
    return child_start(.command = LIST("script", "--quiet", "--return", "--flush", "--command",
                                       command, "/dev/null"),
                       .log_output = true,
                       .environment = list_join(console->environment,
                                                LIST("TERM=xterm", "NO_COLOR=", "SHELL=/bin/bash",
                                                     textf("HOME=%s", fixture_folder("home")),
                                                     textf("PATH=%s:%s", folder, getenv("PATH")))));
}

static const char *watch_on_terminal(struct app *app, const struct console *console,
                                     const char *before)
{
    struct child *terminal = start_on_terminal(
        console, textf("%s exec clrprobe arguments Twice --when 'value > 5'", before));
    child_await_log(terminal, "probing");
    app_expect(app, "Twice 2", "4");
    app_expect(app, "Twice 21", "42");
    wait_until(strstr(child_log(terminal), " left, 2 calls, 1 recorded"));
    assert_int_equal(write(terminal->input, "\x03", 1), 1);
    assert_int_equal(child_wait(terminal), 0);
    assert_contains(child_log(terminal), "end_reason  stopped");
    return child_log(terminal);
}

TEST(a_terminal_gets_colour_and_progress)
{
    struct app *app = app_start("idle");
    struct console *console = console_open(app->tmpdir, NULL);
    assert_contains(watch_on_terminal(app, console, ""), "\033[32m => 42\033[0m");
    const char *plain = watch_on_terminal(app, console, "NO_COLOR=1");
    assert_contains(plain, "\n => 42\r\n");
    assert_lacks(plain, "\033[0m");

    struct child *piped = start_on_terminal(console, "clrprobe stacks --format folded | cat");
    assert_int_equal(child_wait(piped), 0);
    assert_contains(child_log(piped), "Program.Main;");
    assert_lacks(child_log(piped), "\033");
    assert_lacks(child_log(piped), "capture");
    assert_int_equal(child_wait(start_on_terminal(console, "clrprobe cpu --format pprof")), 2);
}

TEST(bash_and_zsh_complete_commands_flags_and_choices)
{
    static const char *const shells[][2] = {
        {"bash --norc", "source <(clrprobe completion bash)"},
        {"zsh -f", "autoload -U compinit; compinit -u -D; source <(clrprobe completion zsh)"}};
    struct console *console = console_open(fixture_folder("empty"), NULL);
    for (size_t i = 0; i < COUNT_OF(shells); i++) {
        struct child *terminal = start_on_terminal(console, shells[i][0]);
        child_write_line(terminal, textf("%s; echo ready$((1))", shells[i][1]));
        child_await_log(terminal, "ready1");
        child_write_line(terminal, "clrprobe argu\tX --eng\te\t--format=fol\t");
        child_await_log(terminal, "has no format folded");
        child_write_line(terminal, "exit 0");
        assert_int_equal(child_wait(terminal), 0);
    }
}

E2E_MAIN(e2e_test(a_command_needs_no_agent_and_opens_no_port),
         e2e_test(no_probe_is_left_however_a_command_ends),
         e2e_test(commands_share_the_agent_that_the_first_one_started),
         e2e_test(a_command_uses_the_running_agent_and_keeps_to_its_settings),
         e2e_test(a_user_with_no_home_gets_a_private_folder),
         e2e_test(a_mistake_is_told_in_the_words_of_flags),
         e2e_test(each_field_of_each_kind_is_a_flag_in_the_help),
         e2e_test(a_terminal_gets_colour_and_progress),
         e2e_test(bash_and_zsh_complete_commands_flags_and_choices))
