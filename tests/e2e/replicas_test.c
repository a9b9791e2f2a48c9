/* Commands that ask other agents, over TLS: one, or all that a name stands for. */
#include "tests/support/command.h"
#include "tests/support/e2e.h"
#include "tests/support/shell.h"

#include <signal.h>

#define NAME "replicas.test"

enum {
    REPLICAS = 3
};

/* As behind a headless Service: one token, certificate and port, on 127.0.0.1 and the next two. */
struct replicas {
    struct app *apps[REPLICAS];
    struct child *agents[REPLICAS];
    struct console *consoles[REPLICAS];
    const char *names[REPLICAS];
    const char *folder, *flags;
};

static struct replicas start_replicas(const char *app)
{
    struct replicas all = {.folder = fixture_folder("client")};
    for (size_t i = 0; i < REPLICAS; i++)
        all.apps[i] = app_start(app);
    struct sidecar *first = sidecar_start(all.apps[0], .flags = LIST("--tls-name", NAME));
    const char *port = strrchr(first->url, ':') + 1, *data = first->data_dir;
    for (size_t i = 0; i < REPLICAS; i++) {
        all.names[i] = textf("127.0.0.%zu:%s", i + 1, port);
        all.consoles[i] = console_open(all.apps[i]->tmpdir, i == 0 ? data : NULL);
        all.agents[i] = i == 0 ? first->child
                               : console_start(all.consoles[i],
                                               "serve --listen %s --token-file %s/token --tls-cert "
                                               "%s/cert.pem --tls-key %s/key.pem >&2",
                                               all.names[i], data, data, data);
        child_await_log(all.agents[i], "is listening");
        shell_in(all.folder, 0, "echo 127.0.0.%zu " NAME " >>hosts; echo multi on >host.conf",
                 i + 1);
    }
    all.flags = textf("--agent https://" NAME ":%s --token-file %s/token --ca-file %s/cert.pem",
                      port, data, data);
    return all;
}

/* With a hosts file of its own. */
static struct child *start_command(const struct replicas *all, const char *words)
{
    const char *script =
        textf("mount --bind hosts /etc/hosts && exec \"$0\" %s %s", words, all->flags);
    return child_start(.command = LIST("unshare", "--map-root-user", "--mount", "bash", "-c",
                                       script, CLRPROBE_PROGRAM),
                       .environment = LIST("RESOLV_HOST_CONF=host.conf"), .folder = all->folder);
}

static const char *finish(const struct replicas *all, struct child *command, int status)
{
    assert_int_equal(child_wait(command), status);
    return fixture_read_file(textf("%s/out", all->folder));
}

TEST(events_are_merged_while_one_agent_is_down_and_one_stalls)
{
    struct replicas all = start_replicas("idle");
    struct child *command = start_command(&all, "arguments Twice --max-events 1 --format json");
    for (size_t i = 0; i < REPLICAS; i++) {
        console_await_running(all.consoles[i], 1);
        app_ask(all.apps[i], "Twice %zu", i);
        assert_json_has(doc_parse(child_read_line(command)), "", "{'agent':'%s','return':%zu}",
                        all.names[i], 2 * i);
    }
    assert_int_equal(child_wait(command), 0);

    child_signal(all.agents[1], SIGTERM);
    assert_int_equal(child_wait(all.agents[1]), 0);
    command = start_command(&all, "arguments Twice --max-events 2");
    child_await_log(command, textf("%s: cannot connect", all.names[1]));
    console_await_running(all.consoles[0], 1);
    console_await_running(all.consoles[2], 1);
    child_signal(all.agents[2], SIGSTOP);
    app_expect(all.apps[0], "Twice 21", "42");
    assert_contains(child_read_line(command), textf("[%s] ", all.names[0]));

    /* One that has stalled before the command is found out too. */
    struct child *listing = start_command(&all, "ps --format json >out");
    json_t *listed = doc_parse(finish(&all, listing, 1));
    assert_json_has(listed, "processes", "[{'agent':'%s','name':'idle'}]", all.names[0]);
    assert_json_has(listed, "failures", "[{'agent':'%s'},{'agent':'%s'}]", all.names[1],
                    all.names[2]);

    child_await_log(command, textf("%s: the agent did not answer", all.names[2]));
    app_expect(all.apps[0], "Twice 22", "44");
    assert_int_equal(child_wait(command), 1);
    assert_contains(child_log(command), "2 of 3 agents failed");
    child_signal(all.agents[2], SIGCONT);
    assert_json(console_await_running(all.consoles[2], 0), "end_reason", "'stopped'");
}

static json_t *own_report(const struct replicas *all, size_t replica)
{
    const struct console *console = all->consoles[replica];
    return console_json(console, "show %s",
                        doc_text(console_json(console, "captures"), "captures[0].id"));
}

static int64_t time_in_loop(json_t *report)
{
    return doc_integer(doc_select(report, "methods", "{'method':'Cpu.Work.Timed'}"), "total_ns");
}

static const char *profile(struct replicas *all, const char *format)
{
    struct child *command = start_command(all, textf("cpu --duration 1h --format %s >out", format));
    for (size_t i = 0; i < REPLICAS; i++) {
        console_await_running(all->consoles[i], 1);
        app_ask(all->apps[i], "Spin %zu", 100 * (i + 1));
    }
    child_signal(command, SIGINT);
    return finish(all, command, 0);
}

TEST(reports_of_stacks_are_summed)
{
    SKIP_IF_EMULATED(STEADY_SAMPLING);
    struct replicas all = start_replicas("cpu");
    json_t *sum = doc_parse(profile(&all, "json"));
    int64_t total_ns = 0, loop_ns = 0;
    for (size_t i = 0; i < REPLICAS; i++) {
        total_ns += doc_integer(own_report(&all, i), "total_ns");
        loop_ns += time_in_loop(own_report(&all, i));
        doc_select(sum, "threads", "{'agent':'%s'}", all.names[i]);
        doc_select(sum, "captures", "{'agent':'%s','end_reason':'stopped'}", all.names[i]);
    }
    assert_int_equal(doc_integer(sum, "total_ns"), total_ns);
    assert_int_equal(doc_integer(sum, "tree.total_ns"), total_ns);
    assert_int_equal(time_in_loop(sum), loop_ns);

    profile(&all, "folded");
    total_ns = 0;
    for (size_t i = 0; i < REPLICAS; i++)
        total_ns += doc_integer(own_report(&all, i), "total_ns");
    assert_string_equal(
        shell_in(all.folder, 0, "awk '{ n += $NF } END { printf \"%%.0f\", n }' out"),
        textf("%lld", (long long)total_ns));

    child_signal(all.agents[1], SIGKILL);
    child_wait(all.agents[1]);
    const char *text = finish(&all, start_command(&all, "stacks >out"), 1);
    assert_contains(text, textf("The sum of 2 processes\n  left out    %s,", all.names[1]));
    assert_contains(text, textf("\n2 threads: %d ", all.apps[0]->child->pid));
    assert_contains(text, textf(" at %s, %d ", all.names[0], all.apps[2]->child->pid));
}

TEST(the_certificate_is_verified_and_the_token_goes_nowhere_else)
{
    const char *empty = fixture_folder("empty");
    struct sidecar *agent = sidecar_start(NULL, .socket_dir = empty);
    struct sidecar *other = sidecar_start(NULL, .socket_dir = empty);
    struct console *console = console_open(empty, agent->data_dir);
    const char *ask_other = textf("captures --agent %s", other->url);
    const char *other_token = textf("--token-file %s/token", other->data_dir);
    const char *other_ca = textf("--ca-file %s/cert.pem", other->data_dir);
    console_run(console, 0, "captures --agent localhost:%s", strrchr(agent->url, ':') + 1);
    console_run(console, 0, "%s/ %s %s", ask_other, other_token, other_ca);
    assert_contains(console_run(console, 1, "%s", ask_other), "give --ca-file");
    assert_contains(console_run(console, 1, "%s %s", ask_other, other_token), "give --ca-file");
    assert_contains(console_run(console, 2, "%s %s", ask_other, other_ca), "needs --token-file");
    assert_lacks(child_log(other->child), "wrong token");
    assert_contains(console_run(console, 1, "%s %s --token-file %s/token", ask_other, other_ca,
                                agent->data_dir),
                    "the token is wrong");

    const char *folder = fixture_folder("clients");
    shell_in(folder, 0,
             "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
             "-subj /CN=ada -keyout key.pem -out cert.pem");
    struct sidecar *strict = sidecar_start(
        NULL, .socket_dir = empty, .flags = LIST("--client-ca", textf("%s/cert.pem", folder)));
    console = console_open(empty, strict->data_dir);
    console_run(console, 0, "captures");
    assert_contains(console_run(console, 1, "captures --agent %s", strict->url), "certificate");
    console_run(console, 0, "captures --agent %s --client-cert %s/cert.pem --client-key %s/key.pem",
                strict->url, folder, folder);
}

E2E_MAIN(e2e_test(events_are_merged_while_one_agent_is_down_and_one_stalls),
         e2e_test(reports_of_stacks_are_summed),
         e2e_test(the_certificate_is_verified_and_the_token_goes_nowhere_else))
