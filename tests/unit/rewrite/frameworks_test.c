/* Every method of the installed frameworks goes through the decoder, the encoder and the rewriter.
 * Given folders as arguments, it reads the assemblies in those instead. */
#include "profiler/shared/image/il.h"
#include "profiler/shared/image/names.h"
#include "tests/support/test.h"
#include "tests/unit/rewrite/specimen.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>

enum {
    MAX_REASONS = 32,
    REASON_BYTES = 200,
    CLAUSE_FIELDS = 6,
};

struct tally {
    size_t methods, move_nexts, runtime_asyncs, refused, reason_count;
    struct reason {
        char text[REASON_BYTES], example[REASON_BYTES];
        size_t count;
    } reasons[MAX_REASONS];
};

/* A body as ECMA-335 II.25.4 lays it out, read without the decoder. */
struct raw_body {
    uint32_t max_stack, locals, init_locals;
    struct reader code;
    struct writer clauses; /* CLAUSE_FIELDS numbers of 32 bits each */
};

static void read_raw_clauses(struct reader r, struct writer *out)
{
    static const uint8_t small_widths[CLAUSE_FIELDS] = {2, 2, 1, 2, 1, 4};
    uint32_t header = reader_u32(&r);
    bool fat = header & 0x40;
    for (uint32_t left = fat ? (header >> 8) / 24 : (header >> 8 & 0xff) / 12; left > 0; left--) {
        uint32_t fields[CLAUSE_FIELDS] = {0};
        for (size_t i = 0; i < CLAUSE_FIELDS; i++)
            reader_copy(&r, &fields[i], fat ? 4 : small_widths[i]);
        if (fields[0] >= IL_FINALLY)
            fields[CLAUSE_FIELDS - 1] = 0; /* unused */
        writer_bytes(out, fields, sizeof fields);
    }
    assert_false(r.failed);
}

static struct raw_body read_raw(struct reader r)
{
    if ((r.next[0] & 3) == 2)
        return (struct raw_body){.max_stack = 8, .code = reader_of(r.next + 1, r.next[0] >> 2)};
    uint32_t flags = reader_u16(&r);
    struct raw_body raw = {.init_locals = flags & 0x10, .max_stack = reader_u16(&r)};
    uint32_t size = reader_u32(&r);
    raw.locals = reader_u32(&r);
    raw.code = reader_part(&r, size);
    reader_bytes(&r, (4 - size % 4) % 4);
    if (flags & 0x8)
        read_raw_clauses(r, &raw.clauses);
    return raw;
}

static bool same_bytes(struct reader a, struct reader b)
{
    return a.left == b.left && (a.left == 0 || memcmp(a.next, b.next, a.left) == 0);
}

static void check_encodes_alike(struct reader bytes, struct il_body *decoded)
{
    struct writer encoded = {0};
    struct error err;
    if (!il_encode(decoded, &encoded, &err))
        fail_msg("%s", err.detail);
    struct raw_body before = read_raw(bytes), after = read_raw(writer_contents(&encoded));
    assert_int_equal(after.max_stack, before.max_stack);
    assert_int_equal(after.locals, before.locals);
    assert_int_equal(after.init_locals, before.init_locals);
    assert_true(same_bytes(after.code, before.code));
    assert_true(same_bytes(writer_contents(&after.clauses), writer_contents(&before.clauses)));
    writer_free(&before.clauses);
    writer_free(&after.clauses);
    writer_free(&encoded);
}

static void count_refusal(struct tally *tally, const struct rewrite_request *request,
                          struct error *err)
{
    assert_int_equal(err->kind, ERR_UNSUPPORTED);
    char *offset = strstr(err->detail, " at IL_");
    if (offset)
        *offset = '\0';
    struct reason *reason = tally->reasons;
    while (reason->count > 0 && strncmp(reason->text, err->detail, REASON_BYTES - 1) != 0)
        reason++;
    tally->refused++;
    if (reason->count++ > 0)
        return;
    assert_true(++tally->reason_count < MAX_REASONS);
    struct writer name = {0};
    names_method(&name, request->metadata, request->method);
    snprintf(reason->text, REASON_BYTES, "%.*s", REASON_BYTES - 1, err->detail);
    snprintf(reason->example, REASON_BYTES, "%s", writer_as_text(&name));
    writer_free(&name);
}

static void add_probes(struct tally *tally, const struct rewrite_request *request)
{
    struct rewritten result;
    struct error err;
    if (!rewrite_method(request, &result, &err))
        count_refusal(tally, request, &err);
    rewritten_free(&result);
}

static void check_method(struct tally *tally, struct specimen *s, uint32_t method)
{
    struct rewrite_request request = specimen_request(s, method, POINT_ENTRY, POINT_THROW);
    if (request.body.failed)
        return;
    struct il_body decoded;
    struct error err;
    if (!il_decode(request.body, &decoded, &err))
        fail_msg("method %08x: %s", method, err.detail);
    check_encodes_alike(request.body, &decoded);
    il_free(&decoded);

    tally->methods++;
    tally->runtime_asyncs +=
        (metadata_cell(&s->md, method, COL_METHOD_IMPL_FLAGS) & METHOD_IMPL_ASYNC) != 0;
    add_probes(tally, &request);
    if (specimen_async_request(s, method, &request)) {
        tally->move_nexts++;
        add_probes(tally, &request);
    }
}

static void check_folder(struct tally *tally, const char *folder)
{
    char pattern[PATH_MAX + 8];
    snprintf(pattern, sizeof pattern, "%s/*.dll", folder);
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        struct specimen s;
        if (specimen_open(&s, files.gl_pathv[i])) {
            struct token_range methods = metadata_all(&s.md, TABLE_METHOD_DEF);
            for (uint32_t method = methods.first; method < methods.end; method++)
                check_method(tally, &s, method);
        }
        specimen_close(&s);
    }
    globfree(&files);
}

static void print_tally(const struct tally *tally)
{
    print_message("%zu methods, %zu of them async; %zu refused\n", tally->methods,
                  tally->move_nexts + tally->runtime_asyncs, tally->refused);
    for (const struct reason *reason = tally->reasons; reason->count > 0; reason++)
        print_message("%6zu %s (%s)\n", reason->count, reason->text, reason->example);
}

/* No refusal may come from the validator, or from an async method's form: the C# compiler made
 * all of this code, so either would be our fault. */
static void check_framework(const char *folder)
{
    struct tally tally = {0};
    check_folder(&tally, folder);
    print_tally(&tally);
    assert_true(tally.methods > 50000);
    assert_true(tally.move_nexts + tally.runtime_asyncs > 500);
    assert_true(tally.refused * 100 < tally.methods);
    for (const struct reason *reason = tally.reasons; reason->count > 0; reason++)
        assert_true(strncmp(reason->text, "its ", 4) != 0);
}

TEST(every_method_of_net8_encodes_alike_and_takes_probes)
{
    check_framework(FRAMEWORK_FOLDER(DOTNET_8, "Microsoft.NETCore.App"));
}

TEST(every_method_of_net10_encodes_alike_and_takes_probes)
{
    check_framework(FRAMEWORK_FOLDER(DOTNET_10, "Microsoft.NETCore.App"));
}

TEST(every_method_of_net11_encodes_alike_and_takes_probes)
{
    check_framework(FRAMEWORK_FOLDER(DOTNET_11, "Microsoft.NETCore.App"));
}

TEST(every_state_machine_of_the_fsharp_library_takes_probes)
{
    struct specimen s;
    struct tally tally = {0};
    assert_true(specimen_open(&s, APPS_DIR "/machines_fs/FSharp.Core.dll"));
    struct token_range methods = metadata_all(&s.md, TABLE_METHOD_DEF);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        struct rewrite_request request;
        if (specimen_async_request(&s, method, &request)) {
            tally.move_nexts++;
            add_probes(&tally, &request);
        }
    }
    specimen_close(&s);
    print_tally(&tally);
    assert_true(tally.move_nexts > 10);
    assert_int_equal(tally.refused, 0);
}

/* With the usual quarantine, page faults take a third of this test's time. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "quarantine_size_mb=1:malloc_context_size=0";
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct tally tally = {0};
        check_folder(&tally, argv[i]);
        print_tally(&tally);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_method_of_net8_encodes_alike_and_takes_probes),
        cmocka_unit_test(every_method_of_net10_encodes_alike_and_takes_probes),
        cmocka_unit_test(every_method_of_net11_encodes_alike_and_takes_probes),
        cmocka_unit_test(every_state_machine_of_the_fsharp_library_takes_probes),
    };
    return argc > 1 ? 0 : cmocka_run_group_tests(tests, NULL, NULL);
}
