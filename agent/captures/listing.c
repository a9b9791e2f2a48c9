#include "agent/captures/listing.h"

#include "agent/captures/stored_capture.h"
#include "agent/support/document.h"

enum {
    PAGE_MAX_BYTES = 2 << 20
};

/* One capture that cannot be read must not hide the others. */
static json_t *read_if_possible(struct registry *registry, const struct capture_id *id,
                                size_t *size_bytes)
{
    struct stored_capture stored;
    struct error ignored;
    json_t *capture = stored_capture_open(&stored, registry, id->text, &ignored)
                          ? stored_capture_describe(&stored, size_bytes, &ignored)
                          : NULL;
    stored_capture_close(&stored);
    return capture;
}

json_t *listing_page(struct registry *registry, const char *rule, size_t limit, const char *before,
                     struct error *err)
{
    struct capture_id id = {0};
    if (before && !capture_id_parse(before, "", &id)) {
        error_set(
            err, ERR_INVALID,
            "`before` is \"%.64s\", but must be a capture's id, such as the last page's `next`",
            before);
        return NULL;
    }
    json_t *list = json_array();
    struct capture_id last = id;
    size_t size_bytes = 0;
    bool more = false;
    while (!more && store_previous_listed(registry_store(registry), rule, &id)) {
        bool full = json_array_size(list) >= limit || size_bytes >= PAGE_MAX_BYTES;
        json_t *capture = read_if_possible(registry, &id, &size_bytes);
        more = capture && full;
        if (capture && !full && json_array_append(list, capture) == 0)
            last = id;
        json_decref(capture);
    }
    return document_checked(
        json_pack("{s:o, s:s?}", "captures", list, "next", more ? last.text : NULL), err);
}
