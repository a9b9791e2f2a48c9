/* A version of .NET that no test has seen. It is the newest that we have, with another number in
 * its library for the agent, and with a rig that gives the profiler that number and some changes.
 */
#include "tests/support/e2e.h"

#include "profiler/shared/base/dotnet_versions.h"
#include "profiler/shared/wire/attach.h"
#include "tests/e2e/rigged_profiler/attach_rig.h"
#include "tests/support/rig.h"
#include "tests/support/shell.h"

#include <stdlib.h>

#define MASKS "/v1/processes/default/masks"
#define WARNING "has been tested only up to .NET"

enum {
    NEWER = NEWEST_TESTED_MAJOR_VERSION + 1
};

static struct app *start_newer(const char *changed, const char *const *variables)
{
    const char *folder = fixture_folder("dotnet");
    shell_in(
        folder, 0,
        "from=$(dirname " DOTNET_11 ") framework=shared/Microsoft.NETCore.App\n"
        "mkdir shared && cp -r $from/{dotnet,host} . && cp -r $from/$framework shared\n"
        "LC_ALL=C sed -z -i 's/^%d\\(\\.[0-9]*\\.[0-9]*\\)$/%d\\1/' $framework/*/libcoreclr.so",
        fixture_runtime, NEWER);
    setenv("CLRPROBE_DOTNET_11", textf("%s/dotnet", folder), true);
    return app_start("newer", .environment = list_join(LIST(textf("RIG_MAJOR=%d", NEWER),
                                                            textf("RIG_CHANGED=%s", changed)),
                                                       variables));
}

static struct rig attach_to_newer(const char *changed)
{
    struct rig rig = rig_for(start_newer(changed, NULL));
    attach_rig(rig.app, rig.sidecar);
    return rig;
}

static json_t *arguments_of_a_call(struct rig rig)
{
    struct capture *capture = capture_start(rig.sidecar, "{'methods':'Newer.Take'}");
    app_expect(rig.app, "Pass", "14");
    return doc_find(capture_finish(capture), "[0].arguments");
}

TEST(doctor_and_every_capture_say_so_and_what_passes_its_check_works)
{
    static const char *const requests[] = {
        "'methods':'Newer.Take'", "'kind':'trace','methods':'Newer.Pass'",
        "'kind':'stacks'",        "'kind':'gc'",
        "'kind':'exceptions'",    "'kind':'allocations'",
        "'kind':'contention'",    "'kind':'cpu'"};
    struct rig rig = attach_to_newer("nothing");
    const char *said = shell_in(rig.app->tmpdir, 0, "clrprobe doctor --socket-dir $PWD");
    assert_contains(said, textf("\nwarning  newer runs on .NET %d.", NEWER));
    assert_contains(said, WARNING);
    app_expect(rig.app, "Pass", "14");
    assert_json_has(arguments_of_a_call(rig), "",
                    "{'text':'text','map':{'kept':2},'memory':[2,3],'task':{'Result':7}}");

    json_t *doc = NULL;
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        doc = capture_stop(capture_start(rig.sidecar, "{%s}", requests[i]));
        assert_json(doc, "state", "'done'");
        assert_contains(doc_text(doc, "warnings[0]"), WARNING);
    }
    assert_contains(doc_text(doc, "warnings[1]"), "CPU timers are not used");
    assert_contains(doc_text(doc, "warnings[2]"), "no stacks");
}

TEST(hooks_cannot_be_checked_and_are_off)
{
    struct rig rig =
        rig_for(start_newer("nothing", LIST("DOTNET_ENABLE_PROFILING=1",
                                            textf("DOTNET_PROFILER=%s", PROFILER_CLSID_TEXT),
                                            textf("DOTNET_PROFILER_PATH=%s", RIGGED_PROFILER))));
    assert_contains(capture_refused(rig.sidecar, 409, "{'methods':'Newer.Take','engine':'elt'}"),
                    "not been tested with this version");
    assert_json_has(sidecar_get(rig.sidecar, MASKS), "",
                    "{'elt':{'available':false},'rejit':{'available':true}}");
    assert_json(arguments_of_a_call(rig), "text", "'text'");
}

TEST(with_another_layout_of_objects_only_what_reads_none_works)
{
    struct rig rig = attach_to_newer("strings");
    assert_contains(capture_refused(rig.sidecar, 409, "{'methods':'Newer.Take'}"),
                    "does not lay objects out");
    assert_contains(capture_refused(rig.sidecar, 409, "{'kind':'exceptions'}"),
                    "does not lay objects out");
    assert_json(sidecar_get(rig.sidecar, MASKS), "gc.available", "true");
    struct capture *dump = capture_start(rig.sidecar, "{'kind':'stacks'}");
    assert_contains(doc_text(capture_await_end(dump), "warnings[1]"), "the kernel's names");
    assert_contains(capture_report_as(dump, "folded"), "Newer.Main");
}

TEST(a_changed_constant_or_field_makes_only_its_own_type_unreadable)
{
    static const struct {
        const char *member, *argument;
    } changes[] = {{"MoveNext", "map"},
                   {"_freeCount", "map"},
                   {"get_Span", "memory"},
                   {"get_IsFaulted", "task"}};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        json_t *arguments = arguments_of_a_call(attach_to_newer(changes[i].member));
        for (size_t k = 0; k < COUNT_OF(changes); k++) {
            const char *shown = doc_dump(doc_find(arguments, changes[k].argument));
            if (strcmp(changes[k].argument, changes[i].argument) == 0)
                assert_contains(shown, "this version of .NET");
            else
                assert_lacks(shown, "unreadable");
        }
    }
}

E2E_MAIN(e2e_test(doctor_and_every_capture_say_so_and_what_passes_its_check_works),
         e2e_test(hooks_cannot_be_checked_and_are_off),
         e2e_test(with_another_layout_of_objects_only_what_reads_none_works),
         e2e_test(a_changed_constant_or_field_makes_only_its_own_type_unreadable))
