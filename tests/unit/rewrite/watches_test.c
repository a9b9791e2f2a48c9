/* Each watch of each method of some assemblies passes the rewriter and its validator: alone, and
 * together with the others and with the points of a call. */
#include "agent/locals/watches.h"
#include "profiler/shared/image/names.h"
#include "tests/support/test.h"
#include "tests/unit/methods/fake_process.h"
#include "tests/unit/rewrite/specimen.h"
#include "tests/unit/rewrite/watch_requests.h"

enum {
    MAX_WATCHES_TRIED_ALONE = 12 /* the work grows with the square of a method's length */
};

struct subject {
    struct specimen specimen;
    struct fake_process *process;
    struct secret_names rules;
    size_t watch_count;
};

static bool rewrites(struct rewrite_request request, const struct watch_request *watches,
                     struct error *err)
{
    struct rewritten result = {0};
    request.watches = watches;
    bool is_rewritten = rewrite_method(&request, &result, err);
    rewritten_free(&result);
    return is_rewritten;
}

static void expect_rewritten(struct rewrite_request request, const struct watch_request *watches)
{
    struct error err;
    if (rewrites(request, watches, &err))
        return;
    struct writer name = {0};
    names_method(&name, request.metadata, request.method);
    fail_msg("%s, with %zu points and a watch of purpose %d at %#x: %s", writer_as_text(&name),
             request.point_count, watches->watch->purpose, watches->watch->sites[0].il_offset,
             err.detail);
}

static void expect_rewritten_with_calls(struct specimen *s, uint32_t method,
                                        const struct watch_request *watches)
{
    struct rewrite_request request;
    expect_rewritten(specimen_request(s, method, POINT_ENTRY, POINT_THROW), watches);
    uint32_t source = state_machine_source(&s->md, metadata_owner(&s->md, method));
    struct error err;
    if (source && specimen_async_request(s, source, &request) && request.method == method &&
        rewrites(request, NULL, &err))
        expect_rewritten(request, watches);
}

/* One that makes tail calls can have no point at its exit, and so only watches of lines. */
static void check_method(struct subject *subject, uint32_t method)
{
    struct watches watches = {0};
    struct error err;
    if (!watch_requests_plan(&watches, subject->process->catalog, (struct method_ref){1, method},
                             &subject->rules, &err))
        fail_msg("method %#x: %s", method, err.detail);
    struct watch_request *all = watch_requests_of(&watches);
    struct rewrite_request plain = watch_requests_alone(&subject->specimen, method);
    bool has_exits = rewrites(
        specimen_request(&subject->specimen, method, POINT_ENTRY, POINT_THROW), NULL, &err);
    for (size_t i = 0; i < watches.list.count; i++) {
        struct watch_request one = all[i];
        one.next = NULL;
        if (one.watch->purpose == WATCH_LINE
                ? !has_exits || watches.list.count < MAX_WATCHES_TRIED_ALONE
                : has_exits)
            expect_rewritten(plain, &one);
    }
    if (has_exits) {
        expect_rewritten(plain, all);
        expect_rewritten_with_calls(&subject->specimen, method, all);
    }
    subject->watch_count += watches.list.count;
    free(all);
    watches_free(&watches);
}

static bool can_be_probed(struct specimen *s, uint32_t method)
{
    struct error err;
    return !specimen_body(s, method).failed &&
           rewrites(specimen_request(s, method, POINT_ENTRY, POINT_ENTRY), NULL, &err);
}

static void check_assembly(const char *path)
{
    struct subject subject = {.process = fake_process_open()};
    struct error err;
    assert_true(specimen_open(&subject.specimen, path));
    assert_true(secret_names_load(&subject.rules, (struct reader){0}, (struct reader){0}));
    fake_process_load(subject.process, path, FAKE_FILE);
    assert_true(catalog_refresh(subject.process->catalog, &err));
    for (struct token_range all = metadata_all(&subject.specimen.md, TABLE_METHOD_DEF);
         all.first < all.end; all.first++)
        if (can_be_probed(&subject.specimen, all.first))
            check_method(&subject, all.first);
    print_message("%zu watches in %s\n", subject.watch_count, strrchr(path, '/') + 1);
    assert_true(subject.watch_count > 50);
    secret_names_free(&subject.rules);
    fake_process_close(subject.process);
    specimen_close(&subject.specimen);
}

TEST(every_watch_of_a_library_is_valid)
{
    check_assembly(APPS_DIR "/cecil/Mono.Cecil.dll");
}

TEST(every_watch_of_each_compiler_is_valid)
{
    static const char *const apps[] = {
        "shapes",      "shapes_debug",      "machines_cs_debug", "machines_runtime_async",
        "machines_vb", "machines_vb_debug", "machines_fs",       "machines_fs_debug"};
    for (size_t i = 0; i < COUNT_OF(apps); i++) {
        struct writer path = {0};
        writer_format(&path, APPS_DIR "/%s/%s.dll", apps[i], apps[i]);
        check_assembly(writer_as_text(&path));
        writer_free(&path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_watch_of_a_library_is_valid),
        cmocka_unit_test(every_watch_of_each_compiler_is_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
