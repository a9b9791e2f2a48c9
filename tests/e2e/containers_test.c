/* The app and the agent in containers of their own, and what is said when that is set up wrongly.
 */
#include "tests/support/e2e.h"
#include "tests/support/sandbox.h"
#include "tests/support/shell.h"

static void expect_capture(struct sidecar *sidecar, const char *process, struct app *app)
{
    struct capture *capture = capture_start(sidecar, "{'methods':'Twice','process':'%s'}", process);
    app_expect(app, "Twice 21", "42");
    assert_json_has(capture_finish(capture), "", "[{'arguments':{'value':21},'return':42}]");
}

/* `doctor` and the API must say the same. */
static void expect_diagnosis(struct sandbox agent, int status, const char *const *words)
{
    const char *printed = sandbox_doctor(agent, 1);
    const char *detail = capture_refused(sandbox_sidecar(agent), status, "{'methods':'Twice'}");
    for (; *words; words++) {
        assert_contains(printed, *words);
        assert_contains(detail, *words);
    }
}

TEST(a_sidecar_that_sees_only_a_volume_captures_an_app_that_starts_after_it)
{
    const char *volume = sandbox_volume();
    struct sandbox agent = {SANDBOX_UID, volume, .volume_at = "/diag"};
    struct sidecar *sidecar = sandbox_sidecar(agent);
    assert_contains(doc_text(sidecar_get(sidecar, "/v1/processes"), "hint"), "emptyDir");

    struct app *app =
        sandbox_app("idle", (struct sandbox){SANDBOX_UID, volume, .volume_at = "/x/y"});
    assert_contains(sandbox_doctor(agent, 0), "idle (pid 1, .NET 10");
    assert_json_has(sidecar_get(sidecar, "/v1/processes"), "processes",
                    "[{'pid':1,'mode':'none'}]");
    assert_lacks(shell_in(volume, 0, "ls"), "clrprobe");

    expect_capture(sidecar, "1", app);
    json_t *method =
        doc_find(sidecar_get(sidecar, "/v1/processes/1/methods?q=Twice"), "methods[0]");
    assert_contains(shell_in(SOURCE_DIR, 0, "sed -n %dp tests/apps/idle/Program.cs",
                             (int)doc_integer(method, "line")),
                    "int Twice(");
    assert_contains(sandbox_doctor(agent, 0), "has the profiler loaded");
}

static size_t count_processes(struct sidecar *sidecar)
{
    return doc_length(sidecar_get(sidecar, "/v1/processes"), "processes");
}

static const char *id_other_than(struct sidecar *sidecar, const char *known)
{
    json_t *list = sidecar_get(sidecar, "/v1/processes");
    assert_json_has(list, "processes", "[{'pid':1},{'pid':1}]");
    const char *first = doc_text(list, "processes[0].id");
    return strcmp(first, known) != 0 ? first : doc_text(list, "processes[1].id");
}

TEST(several_apps_that_are_all_pid_1_are_told_apart_and_found_again)
{
    struct sandbox pod = {SANDBOX_UID, sandbox_volume(), .volume_at = "/shared"};
    struct sidecar *sidecar = sandbox_sidecar(pod);
    struct app *killed = sandbox_app("idle", pod);
    const char *killed_id = doc_text(sidecar_get(sidecar, "/v1/processes/1"), "id");
    struct app *stays = sandbox_app("idle", pod);
    const char *stays_id = id_other_than(sidecar, killed_id);
    assert_contains(capture_refused(sidecar, 409, "{'methods':'Twice','process':1}"), stays_id);
    expect_capture(sidecar, killed_id, killed);

    sandbox_kill_app(killed);
    wait_until(count_processes(sidecar) == 1);
    struct app *restarted = sandbox_app("idle", pod);
    const char *restarted_id = id_other_than(sidecar, stays_id);
    assert_string_not_equal(restarted_id, killed_id);
    assert_string_equal(shell_in(pod.volume, 0, "ls dotnet-diagnostic-1-* | wc -l"), "3\n");
    expect_capture(sidecar, restarted_id, restarted);
    expect_capture(sidecar, stays_id, stays);
}

TEST(a_read_only_or_noexec_volume_is_named_on_either_side)
{
    const char *volume = sandbox_volume();
    sandbox_app("idle", (struct sandbox){SANDBOX_UID, volume, .volume_at = "/x", .noexec = true});
    expect_diagnosis((struct sandbox){SANDBOX_UID, volume, .volume_at = "/diag", .read_only = true},
                     409, LIST("Read-only file system", "remove `readOnly: true`"));
    expect_diagnosis((struct sandbox){SANDBOX_UID, volume, .volume_at = "/diag", .noexec = true},
                     409, LIST("/diag, which is mounted noexec", "o: exec"));
    expect_diagnosis((struct sandbox){SANDBOX_UID, volume, .volume_at = "/diag"}, 409,
                     LIST("as its /x, or its mount there is noexec"));
}

TEST(sharing_the_socket_alone_is_not_enough)
{
    const char *volume = sandbox_volume();
    sandbox_app("idle", (struct sandbox){SANDBOX_UID, volume, .volume_at = "/x"});
    const char *other = sandbox_volume();
    shell_in(other, 0, "ln %s/dotnet-diagnostic-* .", volume);
    expect_diagnosis((struct sandbox){SANDBOX_UID, other, .volume_at = "/diag"}, 409,
                     LIST("does not see that folder as its /x", "share the whole folder"));
}

TEST(another_uid_is_told_the_owner_the_mode_and_the_fix_and_root_needs_its_capabilities)
{
    sandbox_require_users();
    const char *volume = sandbox_volume(), *roots_volume = sandbox_volume();
    struct app *app = sandbox_app("idle", (struct sandbox){SANDBOX_UID, volume, .volume_at = "/x"});
    expect_diagnosis((struct sandbox){2000, volume, .volume_at = "/diag"}, 404,
                     LIST("owner uid 1654, gid 1654 and mode 0600, and clrprobe runs as uid 2000",
                          "runAsUser: 1654"));
    assert_contains(sandbox_doctor((struct sandbox){0, volume, .volume_at = "/diag"}, 1),
                    "CAP_DAC_OVERRIDE");
    expect_capture(sandbox_sidecar((struct sandbox){0, volume, .volume_at = "/diag",
                                                    .keeps_capabilities = true}),
                   "idle", app);

    sandbox_app("idle", (struct sandbox){0, roots_volume, .volume_at = "/x"});
    assert_contains(
        sandbox_doctor((struct sandbox){SANDBOX_UID, roots_volume, .volume_at = "/diag"}, 1),
        "owner uid 0, gid 0 and mode 0600, and clrprobe runs as uid 1654");
}

/* Runs `script` as pid 1 of a machine of its own, where `app [WRAPPER...]` starts one in the
 * background, and then runs the arguments. /mnt is writable. */
static const char *const *machine(const char *script, const char *const *options)
{
    const char *app = "";
    for (const char *const *word = app_command("idle", fixture_runtime); *word; word++)
        app = textf("%s '%s'", app, *word);
    struct sandbox sandbox = {0, sandbox_volume(), .volume_at = "/mnt", .keeps_capabilities = true,
                              .options = options};
    return list_join(sandbox_machine(sandbox),
                     LIST("bash", "-c",
                          textf("set -e; mkfifo /mnt/input; exec 3<>/mnt/input\n"
                                "app() { read -r < <(exec \"$@\" %s <&3); }\n%s\nexec \"$@\"",
                                app, script),
                          "bash"));
}

TEST(by_default_apps_are_found_through_proc_wherever_their_folders_are)
{
    const char *data = fixture_folder("data");
    struct sidecar *sidecar = sandbox_stop_at_end(sidecar_start(
        NULL, .data_dir = data, .program = "/clrprobe",
        .wrapper =
            machine("mkdir /mnt/private /mnt/relative; long=/mnt/$(printf %088d 0); mkdir $long\n"
                    "app env TMPDIR=$long\n"
                    "app env -C /mnt TMPDIR=relative\n"
                    "app unshare --mount --pid --fork sh -c "
                    "'mount -t tmpfs none /mnt/private; TMPDIR=/mnt/private exec \"$@\"' sh",
                    LIST("--bind", data, data))));
    json_t *list = sidecar_get(sidecar, "/v1/processes");
    assert_int_equal(doc_length(list, "processes"), 3);
    assert_json(list, "processes[0].pid", "1");
    for (int i = 0; i < 3; i++) {
        const char *id = doc_text(list, textf("processes[%d].id", i));
        assert_json(sidecar_get(sidecar, "/v1/processes/%s/methods?q=Program.Twice", id),
                    "methods[0].method", "'Program.Twice'");
    }
}

TEST(doctor_sees_another_users_app_on_the_port_but_only_as_the_agents_user)
{
    sandbox_require_users();
    struct sandbox agent = {SANDBOX_UID, sandbox_volume(), .volume_at = "/diag",
                            .options = LIST("--setenv", "CLRPROBE_DIAGNOSTIC_PORT", "/diag/port")};
    struct sidecar *sidecar = sandbox_sidecar(agent);
    sandbox_app("idle", (struct sandbox){2000, sandbox_volume(), .volume_at = "/own",
                                         .options = LIST("--bind", agent.volume, "/diag",
                                                         "--setenv", "DOTNET_DiagnosticPorts",
                                                         "/diag/port,nosuspend")});
    wait_until(doc_length(sidecar_get(sidecar, "/v1/processes"), "processes") == 1);

    struct sandbox doctor = agent;
    doctor.options = list_join(agent.options, LIST("--bind", sidecar->data_dir, "/data", "--setenv",
                                                   "CLRPROBE_DATA_DIR", "/data"));
    assert_contains(sandbox_doctor(doctor, 0), "on /diag/port) can load the profiler");

    shell_in(sidecar->data_dir, 0, "chmod 777 . doctor.socket");
    doctor.uid = 2000;
    assert_contains(sandbox_doctor(doctor, 1), "none answers in /data (the connection was closed)");
}

static const char *doctor_on(const char *script, const char *const *command)
{
    struct child *doctor =
        child_start(.command = list_join(machine(script, NULL), command), .log_output = true);
    assert_int_equal(child_wait(doctor), 1);
    return child_log(doctor);
}

TEST(a_visible_app_without_a_socket_gets_the_reason)
{
    /* The Native AOT compiler is not at hand, so a program with its section stands in. */
    const char *printed =
        doctor_on("export SECRET=hunter2; app env DOTNET_EnableDiagnostics=0 TMPDIR=/mnt\n"
                  "app; long=/mnt/$(printf %089d 0); mkdir $long; app env TMPDIR=$long\n"
                  "objcopy --add-section __managedcode=/etc/passwd /usr/bin/bash /mnt/native\n"
                  "read -r < <(exec /mnt/native -c 'echo; read' <&3)",
                  LIST("env", "TMPDIR=/missing", "/clrprobe", "doctor"));
    assert_contains(printed, "has diagnostics off, by `DOTNET_EnableDiagnostics=0`");
    assert_contains(printed, "has no diagnostics socket in /tmp, which is read-only");
    assert_contains(printed, "has a TMPDIR of 94 bytes");
    assert_contains(strstr(printed, "native (pid"), "Native AOT");
    assert_contains(printed, "found 4 problems");
    assert_lacks(printed, "hunter2");
}

TEST(a_visible_app_of_another_group_is_told_the_ids_to_use)
{
    sandbox_require_users();
    const char *printed =
        doctor_on("app env TMPDIR=/mnt setpriv --reuid 1654 --regid 1654 --clear-groups",
                  LIST("setpriv", "--reuid", "1654", "--regid", "7", "--clear-groups", "/clrprobe",
                       "doctor"));
    assert_contains(printed, "runs as uid 1654, gid 1654");
    assert_contains(printed, "which runs as uid 1654, gid 7");
    assert_contains(printed, "runAsGroup: 1654");
}

E2E_MAIN(
    e2e_test(a_sidecar_that_sees_only_a_volume_captures_an_app_that_starts_after_it),
    e2e_test(several_apps_that_are_all_pid_1_are_told_apart_and_found_again),
    e2e_test(a_read_only_or_noexec_volume_is_named_on_either_side),
    e2e_test(sharing_the_socket_alone_is_not_enough),
    e2e_test(another_uid_is_told_the_owner_the_mode_and_the_fix_and_root_needs_its_capabilities),
    e2e_test(by_default_apps_are_found_through_proc_wherever_their_folders_are),
    e2e_test(doctor_sees_another_users_app_on_the_port_but_only_as_the_agents_user),
    e2e_test(a_visible_app_without_a_socket_gets_the_reason),
    e2e_test(a_visible_app_of_another_group_is_told_the_ids_to_use))
