/* What gets installed: one program that needs no other file, and a library that loads anywhere. */
#include "tests/support/e2e.h"

#include <stdlib.h>

static const char library[] = BUILD_DIR "/profiler/libclrprobe.so";

TEST(the_installed_program_needs_neither_sources_nor_build)
{
    SKIP_IF_EMULATED("way to be started by the kernel for an installed program");
    const char *prefix = fixture_folder("prefix"), *program = textf("%s/bin/clrprobe", prefix);
    child_run(.command = LIST("cmake", "--install", BUILD_DIR, "--prefix", prefix));

    /* The agent gets a view of the files in which both trees are empty. */
    const char *hide =
        "mount -t tmpfs none \"$1\" && mount -t tmpfs none \"$2\" && shift 2 && exec \"$@\"";
    struct app *app = app_start("idle");
    struct sidecar *sidecar =
        sidecar_start(app, .program = program,
                      .wrapper = LIST("unshare", "--map-root-user", "--mount", "sh", "-c", hide,
                                      "sh", BUILD_DIR, SOURCE_DIR));
    const char *view = textf("/proc/%d/root%s", sidecar->child->pid, SOURCE_DIR);
    assert_string_equal(child_run(.command = LIST("ls", "-A", view)), "");

    struct capture *capture = capture_start(sidecar, "{'methods':'Twice'}");
    app_expect(app, "Twice 21", "42");
    assert_json_has(capture_finish(capture), "", "[{'arguments':{'value':21},'return':42}]");
}

static const char *list_symbols(const char *which)
{
    return child_run(.command = LIST("nm", "--dynamic", "--format=just-symbols", which, library));
}

TEST(the_library_exports_only_its_entry_point)
{
    assert_string_equal(list_symbols("--defined-only"), "DllGetClassObject\n");
}

TEST(the_library_imports_only_what_glibc_2_17_has)
{
    static const char *const banned[] = {"abort",   "exit", "_exit",  "__assert_fail", "printf",
                                         "fprintf", "puts", "perror", "__tls_get_addr"};
    const char *imports = textf("\n%s", list_symbols("--undefined-only"));
    assert_contains(imports, "\npthread_create@");
    for (size_t i = 0; i < COUNT_OF(banned); i++)
        assert_lacks(imports, textf("\n%s@", banned[i]));

    char *rest = textf("%s", imports);
    for (const char *symbol; (symbol = strtok_r(rest, "\n", &rest));) {
        if (strcmp(symbol, "__stack_chk_guard") == 0) /* see profiler/link/libc_stubs.cmake */
            continue;
        assert_contains(symbol, "@GLIBC_2.");
        if (strverscmp(strchr(symbol, '@'), "@GLIBC_2.17") > 0)
            failf("%s is too new", symbol);
    }
}

TEST(the_library_needs_only_libc_and_no_thread_local_storage)
{
    const char *headers = child_run(.command = LIST("objdump", "--private-headers", library));
    assert_lacks(headers, " TLS off");
    assert_lacks(headers, "RUNPATH");
    assert_lacks(headers, "flags rwx");
    const char *list_needed = "objdump -p \"$0\" | awk '/NEEDED/ { print $2 }' | sort";
    assert_string_equal(child_run(.command = LIST("sh", "-c", list_needed, library)),
                        "libc.so.6\nlibdl.so.2\nlibpthread.so.0\n");
}

TEST(musl_resolves_every_import)
{
    /* It fails, and names them, if any is missing. */
#ifdef EMULATED
    const char *const *loader = LIST("qemu-aarch64", SYSROOT "/lib/" MUSL_NAME);
#else
    const char *const *loader = LIST("/lib/" MUSL_NAME);
#endif
    const char *listed = child_run(.command = list_join(loader, LIST("--list", library)));
    assert_contains(listed, "libc.so.6 => ");
    assert_contains(strstr(listed, "libc.so.6 => "), "/lib/ld-musl");
}

E2E_MAIN(e2e_test(the_installed_program_needs_neither_sources_nor_build),
         e2e_test(the_library_exports_only_its_entry_point),
         e2e_test(the_library_imports_only_what_glibc_2_17_has),
         e2e_test(the_library_needs_only_libc_and_no_thread_local_storage),
         e2e_test(musl_resolves_every_import))
