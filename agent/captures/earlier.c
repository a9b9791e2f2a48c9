#include "agent/captures/earlier.h"

#include "agent/captures/stored_capture.h"
#include "agent/captures/summary.h"
#include "agent/render/members.h"

enum {
    MAX_SEARCHED = 1000
};

static bool check(const struct stored_capture *stored, const json_t *capture,
                  const struct kind *kind, const struct target *target, struct error *err)
{
    if (stored->kind != kind)
        return error_set(err, ERR_INVALID,
                         "`%s` takes a `%s` capture, and that one is of kind `%.40s`",
                         kind->field_of_earlier, kind->name, member_text(capture, "kind"));
    return strcmp(member_text(json_object_get(capture, "process"), "id"), target->process.id) ==
               0 ||
           error_set(
               err, ERR_INVALID,
               "`%s` takes a capture of the same process, and that one is of another, or from "
               "before a restart",
               kind->field_of_earlier);
}

/* Its tree is not compared, and is the larger part. */
static bool read_report(struct stored_capture *stored, struct capture_request *request,
                        struct error *err)
{
    struct writer text = {0};
    bool is_read = store_reader_document(stored->reader, DOCUMENT_REPORT, &text, err);
    request->earlier_report =
        is_read ? json_loadb((const char *)text.data, text.size, 0, NULL) : NULL;
    writer_free(&text);
    json_object_del(request->earlier_report, "tree");
    return request->earlier_report ||
           (is_read && error_set(err, ERR_DAMAGED, "the report of that capture is damaged"));
}

static bool take(struct registry *registry, const char *id, bool only_complete,
                 struct capture_request *request, const struct target *target, struct error *err)
{
    struct stored_capture stored;
    json_t *capture = stored_capture_open(&stored, registry, id, err)
                          ? stored_capture_describe(&stored, NULL, err)
                          : NULL;
    bool is_found =
        capture && check(&stored, capture, request->kind, target, err) &&
        (!only_complete || strcmp(member_text(capture, "end_reason"), "complete") == 0) &&
        read_report(&stored, request, err);
    if (is_found)
        json_object_set_new(request->earlier_report, "id", json_string(id));
    json_decref(capture);
    stored_capture_close(&stored);
    return is_found;
}

bool earlier_look_up(struct registry *registry, struct capture_request *request,
                     const struct target *target, struct error *err)
{
    const char *field = request->kind->field_of_earlier;
    const char *named = field ? fields_text(request->values, field) : NULL;
    if (!named || !*named)
        return true;
    if (strcmp(named, "last") != 0)
        return take(registry, named, false, request, target, err);
    struct capture_id id = {0};
    for (int i = 0; i < MAX_SEARCHED && store_previous_listed(registry_store(registry), NULL, &id);
         i++)
        if (take(registry, id.text, true, request, target, err))
            break;
    return true;
}
