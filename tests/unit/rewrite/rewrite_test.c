/* What the rewriter keeps, what it refuses, and that a failure at any step leaves nothing. */
#include "profiler/shared/image/il.h"
#include "tests/support/test.h"
#include "tests/unit/rewrite/specimen.h"

#include <stdlib.h>

static struct specimen core;

#define TOKEN_BYTES(token) (token) & 0xff, (token) >> 8 & 0xff, (token) >> 16 & 0xff, (token) >> 24
#define TINY_HEADER(code_size) ((code_size) << 2 | 2)

static uint32_t int_to_int(void)
{
    return specimen_method(&core, "System.Collections.HashHelpers", "GetPrime");
}

static struct rewrite_request async_request(const char *type, const char *name)
{
    struct token_range methods = {specimen_method(&core, type, name), UINT32_MAX};
    struct rewrite_request request;
    while (!specimen_async_request(&core, methods.first, &request))
        assert_string_equal(metadata_name(&core.md, ++methods.first), name);
    return request;
}

static void assert_accepted(const struct rewrite_request *request)
{
    struct rewritten result;
    struct error err;
    if (!rewrite_method(request, &result, &err))
        fail_msg("%s", err.detail);
    rewritten_free(&result);
}

static void assert_refused(const struct rewrite_request *request, const char *reason)
{
    struct rewritten result;
    struct error err;
    assert_false(rewrite_method(request, &result, &err));
    if (err.kind != ERR_UNSUPPORTED || !strstr(err.detail, reason))
        fail_msg("expected a refusal with \"%s\", got \"%s\"", reason, err.detail);
    assert_null(result.body.data);
    assert_null(result.map);
}

/* `asked` must be among the things that it asks for. */
static void fail_each_request(const struct rewrite_request *request, const char *asked)
{
    assert_accepted(request);
    assert_non_null(strstr(writer_as_text(&core.requested), asked));
    for (uint32_t failing = core.request_count; failing > 0; failing--) {
        core.request_count = 0;
        core.failing_request = failing;
        assert_refused(request, "the probe");
        assert_int_equal(core.request_count, failing);
    }
    core.failing_request = 0;
}

TEST(any_failed_token_request_refuses_the_whole_rewrite)
{
    uint32_t method = specimen_method(&core, "System.Collections.Generic.List`1", "ConvertAll");
    struct rewrite_request request = specimen_request(&core, method, POINT_ENTRY, POINT_THROW);
    fail_each_request(&request, "ToIntPtr\ntype spec\ntype spec\n");
    request = specimen_request(&core, method, POINT_ENTRY, POINT_ENTRY);
    fail_each_request(&request, "get_CurrentThread");

    request = async_request("System.IO.TextReader", "ReadBlockAsyncInternal");
    fail_each_request(&request, "get_Id");
    request = async_request("System.IO.TextReader", "ReadBlockAsyncInternal");
    request.builder.pooled = true;
    fail_each_request(&request, "GetHashCode");
}

TEST(tail_calls_and_jumps_take_an_entry_probe_only)
{
    uint32_t self = int_to_int();
    /* Any override may make the next tail call of an endless chain. */
    uint32_t overridable = specimen_method(&core, "System.Object", "GetHashCode");
    const struct reader bodies[] = {
        BYTES(TINY_HEADER(9), IL_LDNULL, 0xfe, 0x14, IL_CALLVIRT, TOKEN_BYTES(overridable), IL_RET),
        BYTES(TINY_HEADER(5), IL_JMP, TOKEN_BYTES(self)),
    };
    const char *reasons[] = {"explicit tail calls", "a jump to another method"};
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        struct rewrite_request request = specimen_request(&core, self, POINT_ENTRY, POINT_THROW);
        request.body = bodies[i];
        assert_refused(&request, reasons[i]);
        request.point_count = 1;
        assert_accepted(&request);
    }
}

TEST(a_tail_call_that_ends_its_chain_takes_exit_probes)
{
    uint32_t self = int_to_int();
    struct rewrite_request request = specimen_request(&core, self, POINT_ENTRY, POINT_THROW);
    uint32_t callee = specimen_method(&core, "System.Collections.HashHelpers", "ExpandPrime");
    request.body =
        BYTES(TINY_HEADER(9), IL_LDARG_0, 0xfe, 0x14, IL_CALL, TOKEN_BYTES(callee), IL_RET);
    assert_accepted(&request);
}

TEST(invalid_il_is_refused_with_its_offset)
{
    struct rewrite_request request =
        specimen_request(&core, int_to_int(), POINT_ENTRY, POINT_THROW);
    request.body = BYTES(TINY_HEADER(3), IL_NOP, IL_POP, IL_RET);
    assert_refused(&request, "breaks a rule of ECMA-335");
    assert_refused(&request, "empty stack at IL_0001");
    request.body = BYTES(TINY_HEADER(2), IL_NOP, 0x24);
    assert_refused(&request, "IL_0001 is unknown");
    request.body = BYTES(TINY_HEADER(0));
    assert_refused(&request, "the code is missing");
}

TEST(a_move_next_of_another_form_is_refused)
{
    struct rewrite_request request =
        async_request("System.IO.TextReader", "ReadBlockAsyncInternal");
    request.body = BYTES(TINY_HEADER(1), IL_RET);
    assert_refused(&request, "not of the form");
    request.body = BYTES(TINY_HEADER(8), IL_LDARG_0, IL_LDFLDA, TOKEN_BYTES(request.builder.field),
                         IL_POP, IL_RET);
    assert_refused(&request, "not of the form");
}

static void rewrite_and_decode(const struct rewrite_request *request, struct rewritten *result,
                               struct il_body *before, struct il_body *after)
{
    struct error err;
    assert_true(rewrite_method(request, result, &err));
    assert_true(il_decode(request->body, before, &err));
    assert_true(il_decode(writer_contents(&result->body), after, &err));
}

static const struct il_instruction *instruction_at(const struct il_body *body, uint32_t offset)
{
    uint32_t i = 0;
    while (body->instructions[i].offset != offset)
        assert_true(++i < body->instruction_count);
    return &body->instructions[i];
}

/* Index 0 is mapped to the start of the entry probe, and so is left out. */
static void check_kept(const struct il_body *before, const struct il_body *after,
                       const struct il_map_entry *map)
{
    for (uint32_t i = 1; i < before->instruction_count; i++) {
        const struct il_instruction *old = &before->instructions[i];
        const struct il_instruction *new = instruction_at(after, map[i].new_offset);
        assert_int_equal(map[i].old_offset, old->offset);
        assert_true(map[i].new_offset > map[i - 1].new_offset);
        if (old->opcode == IL_RET)
            continue;
        assert_int_equal(new->opcode, il_long_form(old->opcode));
        if (!il_is_branch(old->opcode))
            assert_int_equal(new->operand, old->operand);
        else if (old->operand > 0)
            assert_int_equal(after->instructions[new->operand].offset,
                             map[old->operand].new_offset);
    }
}

TEST(the_map_leads_to_each_original_instruction)
{
    const char type[] = "System.Threading.CancellationTokenSource";
    struct token_range methods =
        metadata_methods(&core.md, metadata_find_reflected_type(&core.md, type, strlen(type)));
    assert_true(methods.end - methods.first > 20);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        struct rewrite_request request = specimen_request(&core, method, POINT_ENTRY, POINT_THROW);
        struct rewritten result;
        struct il_body before, after;
        rewrite_and_decode(&request, &result, &before, &after);
        assert_int_equal(result.map_count, before.instruction_count);
        assert_int_equal(after.init_locals, before.init_locals);
        check_kept(&before, &after, result.map);
        il_free(&before);
        il_free(&after);
        rewritten_free(&result);
    }
}

/* Each copy is on the heap, so that the sanitizer sees a read past its end. */
static void rewrite_copy(struct rewrite_request request, size_t size, size_t changed, uint8_t flip)
{
    uint8_t *copy = malloc(size);
    assert_non_null(copy);
    memcpy(copy, request.body.next, size);
    copy[changed] ^= flip;
    request.body = reader_of(copy, size);
    core.request_count = 0;
    struct rewritten result;
    struct error err;
    if (!rewrite_method(&request, &result, &err))
        assert_int_equal(err.kind, ERR_UNSUPPORTED);
    rewritten_free(&result);
    free(copy);
}

TEST(damaged_bodies_are_refused_or_rewritten_without_harm)
{
    enum {
        BODY_BYTES = 320 /* more than this body has */
    };
    struct rewrite_request requests[2];
    requests[0] = async_request("System.IO.TextReader", "ReadBlockAsyncInternal");
    requests[1] = specimen_request(&core, requests[0].method, POINT_ENTRY, POINT_THROW);
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        for (size_t at = 0; at < BODY_BYTES; at++) {
            rewrite_copy(requests[i], at + 1, at, 0);
            for (int bit = 0; bit < 8; bit++)
                rewrite_copy(requests[i], BODY_BYTES, at, 1 << bit);
        }
        requests[i].body.left = BODY_BYTES;
        assert_accepted(&requests[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_failed_token_request_refuses_the_whole_rewrite),
        cmocka_unit_test(tail_calls_and_jumps_take_an_entry_probe_only),
        cmocka_unit_test(a_tail_call_that_ends_its_chain_takes_exit_probes),
        cmocka_unit_test(invalid_il_is_refused_with_its_offset),
        cmocka_unit_test(a_move_next_of_another_form_is_refused),
        cmocka_unit_test(the_map_leads_to_each_original_instruction),
        cmocka_unit_test(damaged_bodies_are_refused_or_rewritten_without_harm),
    };
    specimen_open_core_library(&core);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    specimen_close(&core);
    return failures;
}
