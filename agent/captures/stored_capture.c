#include "agent/captures/stored_capture.h"

#include "agent/captures/summary.h"
#include "agent/kinds/kinds.h"
#include "agent/render/members.h"
#include "agent/support/document.h"
#include "agent/support/log.h"

static json_t *parse(const struct stored_capture *stored, struct reader text, struct error *err)
{
    json_t *document = json_loadb((const char *)text.next, text.left, 0, NULL);
    if (json_is_object(document))
        return document;
    json_decref(document);
    error_set(err, ERR_DAMAGED, "the file of capture %s is damaged", stored->found.id.text);
    return NULL;
}

/* A missing document is an empty object. */
static json_t *read_document(struct stored_capture *stored, const char *name, size_t *size_bytes,
                             struct error *err)
{
    struct writer text = {0};
    json_t *document = NULL;
    if (store_reader_document(stored->reader, name, &text, err))
        document = parse(stored, text.size ? writer_contents(&text) : reader_of("{}", 2), err);
    if (size_bytes)
        *size_bytes += text.size;
    writer_free(&text);
    return document;
}

static bool open_file(struct stored_capture *stored, struct error *err)
{
    char path[PATH_MAX];
    store_path(stored->found.store, &stored->found.id, path);
    stored->reader = store_reader_open(path, err);
    json_t *summary = stored->reader ? read_document(stored, DOCUMENT_SUMMARY, NULL, err) : NULL;
    if (!summary)
        return false;
    bool was_armed = json_object_size(summary) > 0;
    stored->kind = kinds_find(member_text(summary, "kind"));
    json_decref(summary);
    return was_armed ||
           error_set(err, ERR_NOT_FOUND, "capture %s never started", stored->found.id.text);
}

static bool open_or_set_aside(struct stored_capture *stored, struct error *err)
{
    if (open_file(stored, err))
        return true;
    store_reader_close(stored->reader);
    stored->reader = NULL;
    if (err->kind == ERR_DAMAGED && store_set_aside(stored->found.store, &stored->found.id))
        error_append(err, "; it has been moved to the folder `damaged` beside it");
    return false;
}

bool stored_capture_open(struct stored_capture *stored, struct registry *registry, const char *id,
                         struct error *err)
{
    *stored = (struct stored_capture){0};
    return registry_find(registry, id, &stored->found, err) && open_or_set_aside(stored, err);
}

void stored_capture_close(struct stored_capture *stored)
{
    store_reader_close(stored->reader);
    live_capture_release(stored->found.live);
    *stored = (struct stored_capture){0};
}

bool stored_capture_is_running(const struct stored_capture *stored)
{
    return stored->found.live && live_capture_state(stored->found.live) < CAPTURE_ENDED;
}

void stored_capture_catch_up(const struct stored_capture *stored, enum demand demand)
{
    if (stored->found.live)
        live_capture_catch_up(stored->found.live, demand);
}

json_t *stored_capture_describe(struct stored_capture *stored, size_t *size_bytes,
                                struct error *err)
{
    struct live_capture *live = stored->found.live;
    const char *unsaved = live ? live_capture_unsaved_summary(live) : NULL;
    json_t *capture = unsaved ? parse(stored, reader_of(unsaved, strlen(unsaved)), err)
                              : read_document(stored, DOCUMENT_SUMMARY, size_bytes, err);
    json_t *details = capture ? read_document(stored, DOCUMENT_DETAILS, size_bytes, err) : NULL;
    if (!details) {
        json_decref(capture);
        return NULL;
    }
    capture = document_checked(document_merge(capture, details), err);
    if (capture)
        summary_present(capture, live != NULL);
    return capture;
}

bool stored_capture_load_definitions(struct stored_capture *stored, struct definitions *definitions,
                                     struct error *err)
{
    struct writer row = {0};
    bool is_loaded;
    do {
        is_loaded = store_reader_definitions(stored->reader, &row, err);
        for (struct reader blocks = writer_contents(&row); is_loaded && blocks.left > 0;)
            is_loaded = definitions_add(definitions, reader_block(&blocks), err);
    } while (is_loaded && row.size > 0);
    writer_free(&row);
    return is_loaded;
}

static void recover(struct store *store, const struct capture_id *id)
{
    struct stored_capture stored = {.found = {.store = store, .id = *id}};
    struct error err;
    bool opened = open_or_set_aside(&stored, &err);
    stored_capture_close(&stored);
    if (opened)
        store_finish(store, id);
    else if (err.kind != ERR_NOT_FOUND || !store_remove(store, id, &err))
        log_line("%s", err.detail);
}

void stored_capture_recover_all(struct store *store)
{
    for (struct capture_id id = {0}; store_previous(store, &id);) {
        if (store_was_left_open(store, &id))
            recover(store, &id);
    }
}
