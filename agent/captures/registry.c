#include "agent/captures/registry.h"

#include "agent/captures/stored_capture.h"

#include <stdlib.h>
#include <utlist.h>

struct member {
    struct capture *capture;
    struct member *next;
};

struct captures {
    struct store *store;
    /* Guards the rest. It is held while a file is made, so that whoever sees an id in the store
     * also finds its capture here. */
    pthread_mutex_t lock;
    struct member *members;
    bool closed;
};

struct captures *captures_open(const char *data_dir, uint64_t max_store_bytes, struct error *err)
{
    struct store *store = store_open(data_dir, max_store_bytes, err);
    if (!store)
        return NULL;
    struct captures *captures = malloc(sizeof *captures);
    if (!captures) {
        store_close(store);
        error_out_of_memory(err);
        return NULL;
    }
    *captures = (struct captures){.store = store, .lock = PTHREAD_MUTEX_INITIALIZER};
    stored_recover_all(store);
    return captures;
}

static void remove_member(struct member **place)
{
    struct member *member = *place;
    *place = member->next;
    capture_release(member->capture);
    free(member);
}

void captures_close(struct captures *captures)
{
    if (!captures)
        return;
    while (captures->members)
        remove_member(&captures->members);
    store_close(captures->store);
    free(captures);
}

struct store *captures_store(const struct captures *captures)
{
    return captures->store;
}

static bool is_spent(struct captures *captures, struct capture *capture)
{
    struct capture_id id;
    struct error absent;
    return capture_phase_of(capture) == CAPTURE_ENDED &&
           (!capture_unsaved_summary(capture) ||
            !store_find(captures->store, capture_id_of(capture)->text, &id, &absent));
}

/* Takes the lock, and lets go of the captures that have nothing more to tell. */
static void enter(struct captures *captures)
{
    pthread_mutex_lock(&captures->lock);
    for (struct member **place = &captures->members; *place;) {
        const struct member *member = *place;
        if (is_spent(captures, member->capture))
            remove_member(place);
        else
            place = &(*place)->next;
    }
}

void captures_shut_down(struct captures *captures, int64_t deadline_ns)
{
    enter(captures);
    captures->closed = true;
    for (const struct member *member = captures->members; member; member = member->next)
        capture_ask_to_stop(member->capture, "The capture was stopped as the agent shut down.");
    for (const struct member *member = captures->members; member; member = member->next)
        capture_await_end(member->capture, deadline_ns);
    pthread_mutex_unlock(&captures->lock);
}

/* Takes the recorder over. The caller releases the result. */
static struct capture *add_member(struct captures *captures, struct recorder *recorder,
                                  struct error *err)
{
    struct member *member = captures->closed ? NULL : malloc(sizeof *member);
    if (!member) {
        recorder_destroy(recorder);
        if (captures->closed)
            error_set(err, ERR_SHUTTING_DOWN, "the agent is shutting down");
        else
            error_out_of_memory(err);
        return NULL;
    }
    member->capture = capture_create(recorder, captures->store, err);
    if (!member->capture) {
        free(member);
        return NULL;
    }
    LL_PREPEND(captures->members, member);
    return capture_hold(member->capture);
}

bool captures_start(struct captures *captures, struct capture_request *request,
                    struct target *target, struct capture_id *id, struct error *err)
{
    struct recorder *recorder = recorder_create(request, target, err);
    if (!recorder)
        return false;
    enter(captures);
    struct capture *capture = add_member(captures, recorder, err);
    pthread_mutex_unlock(&captures->lock);

    bool started = capture && capture_run(capture, err);
    if (started)
        *id = *capture_id_of(capture);
    else if (err->kind == ERR_TOO_LARGE) /* the store is too small; the request is not too large */
        err->kind = ERR_UNSUPPORTED;
    capture_release(capture);
    return started;
}

bool captures_find(struct captures *captures, const char *id, struct found_capture *found,
                   struct error *err)
{
    *found = (struct found_capture){.store = captures->store};
    if (!store_find(captures->store, id, &found->id, err))
        return false;
    enter(captures);
    const struct member *member = captures->members;
    while (member && strcmp(capture_id_of(member->capture)->text, id) != 0)
        member = member->next;
    bool starting = member && capture_phase_of(member->capture) == CAPTURE_STARTING;
    if (member && !starting)
        found->live = capture_hold(member->capture);
    pthread_mutex_unlock(&captures->lock);
    return !starting || error_set(err, ERR_NOT_FOUND, "capture %s has not started yet", id);
}

static bool stop(struct captures *captures, const char *id, struct found_capture *found,
                 struct error *err)
{
    if (!captures_find(captures, id, found, err))
        return false;
    if (found->live) {
        capture_ask_to_stop(found->live, NULL);
        capture_await_end(found->live, INT64_MAX); /* the link gives up on a silent process */
    }
    capture_release(found->live);
    found->live = NULL;
    return true;
}

bool captures_stop(struct captures *captures, const char *id, struct error *err)
{
    struct found_capture found;
    return stop(captures, id, &found, err);
}

bool captures_delete(struct captures *captures, const char *id, struct error *err)
{
    struct found_capture found;
    return stop(captures, id, &found, err) && store_remove(captures->store, &found.id, err);
}
