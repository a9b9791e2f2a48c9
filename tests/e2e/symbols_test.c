/* Lines must come from the PDB of the loaded build, wherever that is, or not at all. */
#include "tests/support/e2e.h"

#define APP_FOLDER APPS_DIR "/names"
#define EMBEDDED APPS_DIR "/names_embedded/names_embedded.dll"

static int triple_line(void)
{
    const char *source = fixture_read_file(SOURCE_DIR "/tests/apps/names_library/Contracts.cs");
    int line = 1;
    for (const char *mark = strstr(source, "// mark:triple"); source < mark; source++)
        line += *source == '\n';
    return line;
}

static json_t *module_named(struct sidecar *sidecar, const char *name)
{
    return doc_select(sidecar_get(sidecar, "/v1/processes/default/modules"), "modules",
                      "{'name':'%s'}", name);
}

static json_t *find_triple(struct sidecar *sidecar, const char *module)
{
    json_t *found =
        sidecar_get(sidecar, "/v1/processes/default/methods?q=%s!Library.Triple", module);
    return doc_select(found, "methods", "{'method':'Contracts.Library.Triple'}");
}

static void expect_lines(struct sidecar *sidecar, const char *module)
{
    assert_json(module_named(sidecar, module), "",
                "{'name':'%s', 'version':'0.0.0.0', 'framework':false, 'symbols':true}", module);
    json_t *method = find_triple(sidecar, module);
    assert_contains(doc_text(method, "file"), "/tests/apps/names_library/Contracts.cs");
    assert_json(method, "line", "%d", triple_line());
}

static void expect_no_lines(struct sidecar *sidecar, const char *reason)
{
    json_t *module = module_named(sidecar, "names_library");
    assert_json(module, "symbols", "false");
    assert_contains(doc_text(module, "reason"), reason);
    json_t *method = find_triple(sidecar, "names_library");
    assert_json_absent(method, "file");
    assert_json_absent(method, "line");
    assert_contains(capture_refused(sidecar, 404, "{'methods':'Contracts.cs:%d'}", triple_line()),
                    reason);
}

static void shell(const char *folder, const char *script)
{
    child_run(.command = LIST("sh", "-ec", script), .folder = folder);
}

/* The app has the library loaded from a folder of its own, which starts without the PDB. */
static struct app *start_with_library_in(const char *folder)
{
    shell(folder, "cp " APP_FOLDER "/names_library.dll .");
    struct app *app = app_start("names");
    app_expect(app, textf("FromFile %s/names_library.dll", folder), "ok");
    return app;
}

TEST(a_pdb_beside_the_assembly_is_used_only_if_it_is_the_right_one)
{
    const char *folder = fixture_folder("library");
    struct app *app = start_with_library_in(folder);
    struct sidecar *sidecar = sidecar_start(app);
    expect_no_lines(sidecar, "names_library.pdb is missing");
    shell(folder, "cp " APP_FOLDER "/names.pdb names_library.pdb");
    expect_no_lines(sidecar, "names_library.pdb is stale");
    shell(folder, "head -c 500 " APP_FOLDER "/names_library.pdb >names_library.pdb");
    expect_no_lines(sidecar, "names_library.pdb is truncated");
    shell(folder, "cp " APP_FOLDER "/names_library.pdb .; sed -i s/Contracts/Contrasts/ *.pdb");
    expect_no_lines(sidecar, "names_library.pdb is damaged");
    shell(folder, "printf 'Microsoft C/C++ MSF 7.00\\r\\n\\032DS\\0\\0\\0' >names_library.pdb");
    expect_no_lines(sidecar, "names_library.pdb is in the Windows format");
    shell(folder, "rm names_library.pdb; mkfifo names_library.pdb");
    expect_no_lines(sidecar, "names_library.pdb is not a regular file");
    assert_lacks(child_log(sidecar->child), "names_library");
    assert_string_equal(child_log(app->child), "");

    shell(folder, "rm names_library.pdb; cp " APP_FOLDER "/names_library.pdb .");
    expect_lines(sidecar, "names_library");
    assert_json_has(module_named(sidecar, "System.Private.CoreLib"), "",
                    "{'version':'%d.0.0.0', 'framework':true}", fixture_runtime);

    struct capture *capture =
        capture_start(sidecar, "{'methods':'Contracts.cs:%d'}", triple_line());
    app_expect(app, "Triple 14", "42");
    assert_json_has(capture_finish(capture), "[0]",
                    "{'method':'Contracts.Library.Triple', 'return':42}");
}

TEST(the_operator_can_supply_pdbs_or_forbid_them)
{
    const char *folder = fixture_folder("library");
    struct app *app = start_with_library_in(folder);
    shell(folder, "cp " APP_FOLDER "/names.pdb names_library.pdb");
    const char *with_pdb = APP_FOLDER;
    const char *const *flags = LIST("--symbols", fixture_folder("empty"), "--symbols", with_pdb);
    struct sidecar *sidecar = sidecar_start(app, .flags = flags);
    expect_lines(sidecar, "names_library");
    sidecar_stop(sidecar);
    expect_no_lines(sidecar_start(app, .flags = list_join(LIST("--no-symbols"), flags)),
                    "--no-symbols");
}

TEST(the_properties_of_csharp_14_are_found_and_read)
{
    struct app *app = app_start("properties_14", .runtime = 10);
    struct sidecar *sidecar = sidecar_start(app);
    json_t *found = sidecar_get(sidecar, "/v1/processes/default/methods?q=IsHeavy");
    assert_int_equal(doc_length(found, "methods"), 1);
    const char *patterns[] = {"IsHeavy", "Extras.IsHeavy", doc_text(found, "methods[0].pattern")};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        struct capture *capture = capture_start(
            sidecar, "{'methods':'%s','when':'crate.Label == \\\"none\\\"'}", patterns[i]);
        app_expect(app, "Weigh", "True");
        assert_json(capture_finish(capture), "[0].arguments.crate",
                    "{'$type':'Crate','Weight':12,'_Label':null,'Count':1}");
    }
}

TEST(a_folder_too_long_for_a_socket_is_named_as_the_cause)
{
    const char *parent = fixture_folder("long");
    for (int length = 100; length <= 130; length += 30) {
        const char *folder = textf("%s/%0*d", parent, length - (int)strlen(parent) - 1, 0);
        shell(parent, textf("mkdir %s", folder));
        struct app *app = app_start("idle", .tmpdir = folder);
        assert_contains(capture_refused(sidecar_start(app), 404, "{'kind':'stacks'}"),
                        "too long for a socket");
    }
}

TEST(an_assembly_loaded_from_bytes_has_lines)
{
    struct app *app = app_start("names");
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "FromBytes " EMBEDDED, "ok");
    expect_lines(sidecar, "names_embedded");
    assert_json(find_triple(sidecar, "names_embedded"), "file",
                "'/_/tests/apps/names_library/Contracts.cs'");
    app_expect(app, "FromBytes " APP_FOLDER "/names_library.dll", "ok");
    expect_lines(sidecar, "names_library");
}

TEST(an_assembly_replaced_on_disk_keeps_its_own_names_and_lines)
{
    const char *folder = fixture_folder("library");
    shell(folder, "cp " EMBEDDED " .");
    struct app *app = app_start("names");
    app_expect(app, textf("FromFile %s/names_embedded.dll", folder), "ok");
    shell(folder, "rm names_embedded.dll; cp " APP_FOLDER "/names.dll names_embedded.dll");
    expect_lines(sidecar_start(app), "names_embedded");
}

TEST(the_agent_needs_no_view_of_the_apps_files)
{
    struct app *app = app_start("names");
    app_expect(app, "Price 1", "ok");
    const char *hide = "mount -t tmpfs none " APPS_DIR "; test ! -e " APP_FOLDER "; exec \"$@\"";
    expect_lines(sidecar_start(app, .wrapper = LIST("unshare", "--map-root-user", "--mount", "sh",
                                                    "-ec", hide, "sh")),
                 "names_library");
}

/* The app waits for input in Commands.Serve. */
static struct capture *dump_stacks(struct sidecar *sidecar)
{
    struct capture *capture =
        capture_start(sidecar, "{'kind':'stacks', 'samples':2, 'interval':'10ms'}");
    capture_await_end(capture);
    return capture;
}

static const char *events_text(struct capture *capture)
{
    return doc_dump(capture_events(capture, ""));
}

TEST(a_single_file_app_has_lines)
{
    SKIP_IF_EMULATED("SDK for arm64 to build it with");
    const char *folder = fixture_folder("bundle");
    /* The tests have no SDK for .NET 11, and the host of .NET 10 starts later runtimes too. */
    const char *sdk = fixture_runtime == 8 ? DOTNET_8_COMPILER : DOTNET_10_COMPILER;
    sdk = textf("%.*s", (int)(strstr(sdk, "/Roslyn/") - sdk), sdk);
    const char *root = child_run(.command = list_join(app_command("names", fixture_runtime),
                                                      LIST("bundle", folder, sdk)),
                                 .environment = LIST("DOTNET_EnableDiagnostics=0"));
    struct app *app =
        app_start("names", .wrapper = LIST("sh", "-c", "exec \"$0\"", textf("%s/names", folder)),
                  .environment = LIST(textf("DOTNET_ROOT=%s", root)));
    app_expect(app, "Price 1", "ok");
    struct sidecar *sidecar = sidecar_start(app);
    expect_no_lines(sidecar, "names_library.pdb is missing");
    struct capture *dump = dump_stacks(sidecar);
    assert_contains(events_text(dump), "Harness.Commands.Serve");
    assert_lacks(events_text(dump), "Commands.cs");
    assert_int_equal(doc_length(dump->doc, "warnings"), 1);
    assert_contains(doc_text(dump->doc, "warnings[0]"), "names.pdb is missing");

    shell(folder, "cp " APP_FOLDER "/*.pdb .");
    expect_lines(sidecar, "names_library");
    dump = dump_stacks(sidecar);
    assert_contains(events_text(dump), "Commands.cs");
    assert_json(dump->doc, "warnings", "[]");

    struct capture *capture = capture_start(sidecar, "{'methods':'IPricer.Price(int)'}");
    app_expect(app, "Price 10", "ok");
    assert_json_has(capture_finish(capture), "",
                    "[{'method':'Contracts.FlatPricer.Price', 'return':10},"
                    " {'method':'Shop.SalePricer.Price', 'return':5},"
                    " {'method':'Shop.ExplicitPricer.Price', 'return':4}]");
}

E2E_MAIN(e2e_test(the_properties_of_csharp_14_are_found_and_read),
         e2e_test(a_folder_too_long_for_a_socket_is_named_as_the_cause),
         e2e_test(a_pdb_beside_the_assembly_is_used_only_if_it_is_the_right_one),
         e2e_test(the_operator_can_supply_pdbs_or_forbid_them),
         e2e_test(an_assembly_loaded_from_bytes_has_lines),
         e2e_test(an_assembly_replaced_on_disk_keeps_its_own_names_and_lines),
         e2e_test(the_agent_needs_no_view_of_the_apps_files), e2e_test(a_single_file_app_has_lines))
