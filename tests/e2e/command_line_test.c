/* Starting the agent, and the commands beside `serve`. */
#include "tests/support/e2e.h"
#include "tests/support/shell.h"

#define SERVE "clrprobe serve --socket-dir . --listen 127.0.0.1:0 "

static void expect_one_line(const char *output, const char *words)
{
    assert_contains(output, words);
    assert_string_equal(strchr(output, '\n'), "\n");
}

TEST(the_first_start_makes_private_files_that_the_next_one_reuses)
{
    const char *empty = fixture_folder("empty");
    const char *data = textf("%s/it's new/below", fixture_folder("data"));
    struct sidecar *first = sidecar_start(NULL, .socket_dir = empty, .data_dir = data);
    assert_string_equal(shell_with(first, "stat -c %%a . token cert.pem key.pem"),
                        "700\n600\n600\n600\n");
    const char *printed = child_await_log(first->child, "curl ");
    assert_contains(shell_in("/", 0, "%s", printed), "\"processes\": []");
    assert_lacks(child_log(first->child), first->token);
    const char *before = shell_with(first, "cat token cert.pem key.pem");
    sidecar_stop(first);

    struct sidecar *second = sidecar_start(NULL, .socket_dir = empty, .data_dir = data);
    assert_string_equal(shell_with(second, "cat token cert.pem key.pem"), before);
    sidecar_stop(second);

    struct sidecar *named =
        sidecar_start(NULL, .socket_dir = empty, .data_dir = data,
                      .flags = LIST("--tls-name", "probe.test", "--tls-name=192.0.2.7"));
    assert_contains(child_log(named->child), "lacks the name probe.test");
    const char *names = shell_with(named, "openssl x509 -in cert.pem -noout -ext subjectAltName");
    assert_contains(names, "DNS:localhost, IP Address:127.0.0.1, IP Address:0:0:0:0:0:0:0:1");
    assert_contains(names, "DNS:probe.test, IP Address:192.0.2.7");
}

TEST(variables_stand_in_for_flags_and_flags_win)
{
    const char *state_home = fixture_folder("state"), *a = fixture_folder("a"),
               *b = fixture_folder("b");
    struct child *child =
        child_start(.command = LIST(CLRPROBE_PROGRAM, "serve", "--listen", "127.0.0.1:0"),
                    .log_output = true,
                    .environment = LIST("CLRPROBE_LISTEN=nonsense",
                                        textf("CLRPROBE_SOCKET_DIR=%s, %s\r", a, b),
                                        textf("XDG_STATE_HOME=%s", state_home)));
    struct sidecar *sidecar = sidecar_find(child, textf("%s/clrprobe", state_home));
    assert_contains(doc_text(sidecar_get(sidecar, "/v1/processes"), "hint"),
                    textf("in %s, %s.", a, b));
    sidecar_stop(sidecar);
}

TEST(a_start_that_cannot_work_ends_with_one_clear_line)
{
    const char *folder = fixture_folder("start");
    struct sidecar *running = sidecar_start(NULL, .socket_dir = folder);
    expect_one_line(
        shell_in(folder, 1, SERVE "--data-dir d --listen %s", strrchr(running->url, '/') + 1),
        "the port is already in use; choose another with --listen");
    expect_one_line(shell_in(folder, 1, SERVE "--data-dir %s", running->data_dir),
                    running->data_dir);
    expect_one_line(shell_in(folder, 1, "touch file; " SERVE "--data-dir file/d"), "--data-dir");
    expect_one_line(
        shell_in(
            folder, 1,
            "mkdir locked; bwrap --dev-bind / / --ro-bind locked $PWD/locked '" CLRPROBE_PROGRAM
            "' serve --socket-dir . --listen 127.0.0.1:0 --data-dir locked"),
        "Read-only file system; choose a data folder");
    expect_one_line(shell_in(folder, 1, SERVE "--data-dir d --listen 52380"), "HOST:PORT");
    expect_one_line(shell_in(folder, 1, SERVE "--data-dir d --token-file file"), "file is empty");
    expect_one_line(shell_in(folder, 1, SERVE "--data-dir d --read-token-file d/token"),
                    "the same as the full token");
    expect_one_line(shell_in(folder, 2, SERVE "--tls-name https://a"), "neither a host name");
    expect_one_line(shell_in(folder, 2, SERVE "--datadir d"), "did you mean \"--data-dir\"?");
    expect_one_line(shell_in(folder, 2, SERVE "--data-dir"), "needs a value");
    expect_one_line(shell_in(folder, 2, "clrprobe docter"), "did you mean \"doctor\"?");
}

TEST(help_version_token_cert_and_health_agree_with_the_running_agent)
{
    struct sidecar *sidecar = sidecar_start(NULL, .socket_dir = fixture_folder("empty"));
    assert_contains(shell_with(sidecar, "clrprobe --help"), "--tls-name NAME  (CLRPROBE_TLS_NAME");
    assert_string_equal(
        shell_with(sidecar, "clrprobe --version"),
        textf("clrprobe %s\n", doc_text(sidecar_get(sidecar, "/v1/info"), "version")));

    shell_with(sidecar,
               "export CLRPROBE_DATA_DIR=$PWD; clrprobe token | cmp - token\n"
               "clrprobe cert | cmp - cert.pem\n"
               "cat key.pem cert.pem >both; clrprobe cert --tls-cert both | cmp - cert.pem\n"
               "clrprobe health --listen ${url#https://}");
    expect_one_line(shell_in(sidecar->data_dir, 1, "clrprobe token --data-dir elsewhere"),
                    "start `clrprobe serve` first");

    /* In a network namespace of its own, where nobody listens. */
    expect_one_line(
        shell_in("/", 1, "bwrap --dev-bind / / --unshare-net '" CLRPROBE_PROGRAM "' health"),
        "no agent answers at 127.0.0.1:52380");
}

TEST(the_program_is_hardened)
{
    const char *headers =
        shell_in("/", 0, "readelf -W --program-headers --dynamic --dyn-syms '" PROGRAM_FILE "'");
    assert_contains(headers, "Flags: NOW PIE");
    assert_contains(headers, "GNU_RELRO");
    assert_contains(headers, "__stack_chk_fail");
    assert_lacks(headers, " RWE ");
}

/* Each has a paragraph tagged with its name, and nothing else has one in those sections. */
TEST(the_man_page_describes_every_command_and_flag_of_the_help)
{
    const char *in_help =
        shell_in("/", 0, "clrprobe --help | grep -oE '^  [-a-z]+' | tr -d ' ' | sort");
    assert_contains(in_help, "serve\n");
    assert_contains(in_help, "--listen\n");
    assert_string_equal(shell_in(SOURCE_DIR, 0,
                                 "sed '/^.SH EXIT/q; s/\\\\-/-/g' docs/clrprobe.1 | "
                                 "awk 'tagged { print $2 } { tagged = /^.TP/ }' | sort"),
                        in_help);
}

E2E_MAIN(e2e_test(the_program_is_hardened),
         e2e_test(the_man_page_describes_every_command_and_flag_of_the_help),
         e2e_test(the_first_start_makes_private_files_that_the_next_one_reuses),
         e2e_test(variables_stand_in_for_flags_and_flags_win),
         e2e_test(a_start_that_cannot_work_ends_with_one_clear_line),
         e2e_test(help_version_token_cert_and_health_agree_with_the_running_agent))
