/* Real code: the SDK's C# compiler compiles the app "shapes" while thousands of its own methods are
 * probed and their values read, and every other kind of capture runs. With CLRPROBE_LARGE=1, over
 * 20,000 of them, and also without the compiler's precompiled code. */
#include "tests/support/e2e.h"
#include "tests/support/rig.h"

#include <glob.h>
#include <stdio.h>

#define CSHARP "Microsoft.CodeAnalysis.CSharp"

/* One capture each. The first is the usual run. */
static const char *const selections[] = {
    "['" CSHARP ".Binder.*','" CSHARP ".CodeGen.*','" CSHARP
    ".Syntax.InternalSyntax.LanguageParser.*']",
    "'" CSHARP ".Symbols.S*'",
    "['" CSHARP ".Symbols.Metadata.*','" CSHARP ".Symbols.T*','" CSHARP ".Symbols.N*','" CSHARP
    ".Emit.*']",
    "'" CSHARP ".Bound*'",
    "['" CSHARP ".*Rewriter.*','" CSHARP ".*Walker.*','" CSHARP ".*Pass.*','" CSHARP
    ".Conver*','" CSHARP ".Overload*']",
    "['Microsoft.Cci.*','Microsoft.CodeAnalysis.CodeGen.*','Microsoft.CodeAnalysis.PooledObjects.*'"
    ",'Roslyn.Utilities.*']",
};

struct totals {
    size_t armed, entry_only, refused, called, read;
    int64_t calls, recorded;
};

/* Returns the app's command. */
static const char *prepare_compilation(void)
{
    const char *folder = fixture_folder("compilation");
    const char *path = textf("%s/arguments", folder);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "-nologo -nostdlib -deterministic -unsafe -optimize -debug:portable -nullable\n");
    fprintf(file, "-out:\"%s/out.dll\"\n", folder);
    glob_t references;
    assert_int_equal(glob(DOTNET_8_REFERENCES "/System.*.dll", 0, NULL, &references), 0);
    for (size_t i = 0; i < references.gl_pathc; i++)
        fprintf(file, "-reference:\"%s\"\n", references.gl_pathv[i]);
    globfree(&references);
    fprintf(file, "\"%s\" \"%s\" \"%s\"\n", SOURCE_DIR "/tests/apps/shapes/*.cs",
            SOURCE_DIR "/tests/apps/common/*.cs", APPS_DIR "/shapes/shapes.usings.cs");
    assert_int_equal(fclose(file), 0);
    return textf("Compile %s %s", fixture_runtime == 8 ? DOTNET_8_COMPILER : DOTNET_10_COMPILER,
                 path);
}

/* The rewriter must take whatever has a body. */
static void count_methods(json_t *methods, struct totals *totals)
{
    for (size_t i = 0; i < json_array_size(methods); i++) {
        json_t *method = json_array_get(methods, i);
        const char *state = doc_text(method, "state");
        if (strcmp(state, "armed") == 0) {
            totals->armed++;
            continue;
        }
        const char *reason = doc_text(method, "reason");
        if (strcmp(state, "entry_only") == 0 && strstr(reason, "iterator"))
            totals->entry_only++;
        else if (strstr(reason, "no IL body"))
            totals->refused++;
        else
            failf("%s", doc_dump(method));
    }
}

static void count_calls(json_t *methods, struct totals *totals)
{
    for (size_t i = 0; i < json_array_size(methods); i++) {
        json_t *stats = doc_find(json_array_get(methods, i), "stats");
        totals->calls += doc_integer(stats, "calls");
        totals->recorded += doc_integer(stats, "recorded");
        totals->called += doc_integer(stats, "calls") > 0;
        totals->read += doc_integer(stats, "recorded") > 0;
    }
}

/* The rate spreads the recorded calls over the compilation. max_events bounds the work where a slow
 * machine makes that long, and keep_counting has the other calls run their exit probes too. */
static struct capture *start(struct sidecar *sidecar, const char *methods)
{
    return capture_start(sidecar,
                         "{'methods':%s,'max_methods':10000,'this':true,'depth':2,'items':8,"
                         "'chars':80,'max_events':%d,'max_per_second':%d,'keep_counting':true,"
                         "'max_overhead':1,'duration':'1h'}",
                         methods, fixture_size(10000, 30000), fixture_size(1000, 500));
}

static void finish(struct capture *capture, struct totals *totals)
{
    json_t *doc = capture_stop(capture);
    assert_json_has(doc, "", "{'state':'done','end_reason':'stopped'}");
    count_methods(doc_find(doc, "methods"), totals);
    count_calls(doc_find(capture_report(capture), "methods"), totals);
    assert_true(json_array_size(capture_events(capture, "?limit=200")) > 0);
}

static void compile_under_every_kind(const char *setting)
{
    struct app *app = app_start("shapes", .environment = LIST(setting));
    struct sidecar *sidecar = sidecar_start(app, .flags = LIST("--max-store", "1G"));
    const char *command = prepare_compilation();
    const char *expected = app_ask(app, "%s", command);
    if (strncmp(expected, "0 ", 2) != 0)
        failf("the compiler failed: %s", expected);

    struct capture *captures[COUNT_OF(selections)];
    int capture_count = fixture_size(1, COUNT_OF(selections));
    for (int i = 0; i < capture_count; i++)
        captures[i] = start(sidecar, selections[i]);
    struct capture *trace = capture_start(
        sidecar, "{'kind':'trace','methods':'" CSHARP ".MethodCompiler.CompileMethod','callees':3,"
                 "'depth':1,'max_events':100000,'max_overhead':1,'duration':'1h'}");
    struct capture **others = capture_start_other_kinds(sidecar);
    app_expect(app, command, expected);
    capture_finish_other_kinds(others);
    assert_true(json_array_size(capture_finish(trace)) > 0);
    struct totals totals = {0};
    for (int i = 0; i < capture_count; i++)
        finish(captures[i], &totals);
    app_expect(app, command, expected);

    print_message("%zu methods armed, %zu entry only, %zu without a body; %zu called %lld times; "
                  "%lld calls of %zu methods recorded\n",
                  totals.armed, totals.entry_only, totals.refused, totals.called,
                  (long long)totals.calls, (long long)totals.recorded, totals.read);
    assert_true(totals.armed >= (size_t)fixture_size(2000, 20000));
    assert_true(totals.called >= (size_t)fixture_size(500, 5000));
    assert_true(totals.read >= 100);
}

TEST(the_compiler_writes_the_same_bytes_under_probes)
{
    compile_under_every_kind("DOTNET_ReadyToRun=1");
    if (fixture_size(false, true))
        compile_under_every_kind("DOTNET_ReadyToRun=0");
}

E2E_MAIN(e2e_test(the_compiler_writes_the_same_bytes_under_probes))
