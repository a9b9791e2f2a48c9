#include "profiler/engines/rejit/rewrite/rewrite.h"

#include "profiler/engines/rejit/rewrite/async_points.h"
#include "profiler/engines/rejit/rewrite/call_points.h"
#include "profiler/engines/rejit/rewrite/validate.h"
#include "profiler/engines/rejit/rewrite/watch_points.h"
#include "profiler/shared/image/rows.h"

#include <stdlib.h>

enum task_type rewrite_task_type(const struct metadata *md, struct reader type)
{
    static const char *const names[] = {"Task", "Task`1", "ValueTask", "ValueTask`1"};
    struct signature_type decoded;
    if (!signature_decode_type(type, &decoded))
        return NO_TASK;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (metadata_type_is(md, decoded.token, "System.Threading.Tasks", names[i]))
            return decoded.value_type ? TASK_STRUCT : TASK_OBJECT;
    return NO_TASK;
}

/* Makes a fault in the method's IL a refusal. Running out of memory stays what it is. */
static bool refuse(struct error *err, const char *context)
{
    if (err->kind == ERR_INTERNAL)
        return false;
    err->kind = ERR_UNSUPPORTED;
    return error_wrap(err, "%s", context);
}

static bool read_signature(const struct rewrite_request *request, struct method_signature *out,
                           struct error *err)
{
    if (!validate_read_signature(request->metadata, request->method, out) || out->explicit_this)
        return error_set(err, ERR_UNSUPPORTED, "its signature cannot be read");
    if (out->convention != SIGNATURE_DEFAULT)
        return error_set(
            err, ERR_UNSUPPORTED,
            "it takes a variable argument list (__arglist), which a probe cannot read");
    return true;
}

static bool read_body(const struct rewrite_request *request, struct il_body *body,
                      struct type_list *locals, struct error *err)
{
    if (!il_decode(request->body, body, err))
        return refuse(err, "its IL cannot be read");
    if (body->locals != 0 &&
        !signature_locals(metadata_signature(request->metadata, body->locals), locals))
        return error_set(err, ERR_UNSUPPORTED, "the signature of its locals cannot be read");
    return true;
}

static bool emit_points(struct emitter *e, struct error *err)
{
    struct error ignored;
    bool emitted =
        emitter_point(e, POINT_FIRST_RUN) ? async_points_emit(e, err) : call_points_emit(e, err);
    return watch_points_end(e, emitted ? err : &ignored) && emitted;
}

/* Where the original breaks a rule too, the reason gives its offset, which a user can look up. */
static bool check_result(const struct emitter *e, const struct rewritten *result, struct error *err)
{
    const struct rewrite_request *request = e->request;
    if (validate_method(request->metadata, &e->added, request->method,
                        writer_contents(&result->body), err))
        return true;
    struct error of_original;
    struct added_rows none = {0};
    if (validate_method(request->metadata, &none, request->method, request->body, &of_original))
        return refuse(
            err, "its IL would not be valid with the probe added, which is a fault in clrprobe");
    *err = of_original;
    return refuse(err, "its IL breaks a rule of ECMA-335, so a change to it cannot be checked");
}

bool rewrite_method(const struct rewrite_request *request, struct rewritten *out, struct error *err)
{
    *out = (struct rewritten){0};
    struct emitter e = {.request = request, .added.source = request->tokens};
    struct il_body original = {0};
    struct type_list locals = {0};
    bool done =
        read_signature(request, &e.signature, err) && read_body(request, &original, &locals, err);
    if (done) {
        assembler_begin(&e.code, &original, locals);
        done = emit_points(&e, err) && assembler_finish(&e.code, &e.added, out, err) &&
               check_result(&e, out, err);
    }
    if (!done)
        rewritten_free(out);
    assembler_free(&e.code);
    added_rows_free(&e.added);
    il_free(&original);
    return done;
}

void rewritten_free(struct rewritten *rewritten)
{
    writer_free(&rewritten->body);
    free(rewritten->map);
    *rewritten = (struct rewritten){0};
}
