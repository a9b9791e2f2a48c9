#include "agent/captures/registry.h"

#include "agent/captures/earlier.h"
#include "agent/captures/stored_capture.h"

#include <stdlib.h>
#include <utlist.h>

struct member {
    struct live_capture *capture;
    struct member *next;
};

struct registry {
    struct store *store;
    /* Guards the rest. It is held while a file is made, so that whoever sees an id in the store
     * also finds its capture here. */
    pthread_mutex_t lock;
    struct member *members;
    bool closed;
};

struct registry *registry_open(const char *data_dir, uint64_t max_store_bytes, struct error *err)
{
    struct store *store = store_open(data_dir, max_store_bytes, err);
    if (!store)
        return NULL;
    struct registry *registry = malloc(sizeof *registry);
    if (!registry) {
        store_close(store);
        error_out_of_memory(err);
        return NULL;
    }
    *registry = (struct registry){.store = store, .lock = PTHREAD_MUTEX_INITIALIZER};
    stored_capture_recover_all(store);
    return registry;
}

static void remove_member(struct member **place)
{
    struct member *member = *place;
    *place = member->next;
    live_capture_release(member->capture);
    free(member);
}

void registry_close(struct registry *registry)
{
    if (!registry)
        return;
    while (registry->members)
        remove_member(&registry->members);
    store_close(registry->store);
    free(registry);
}

struct store *registry_store(const struct registry *registry)
{
    return registry->store;
}

static bool is_spent(struct registry *registry, struct live_capture *capture)
{
    struct capture_id id;
    struct error absent;
    return live_capture_state(capture) >= CAPTURE_ENDED &&
           (!live_capture_unsaved_summary(capture) ||
            !store_find(registry->store, live_capture_id(capture)->text, &id, &absent));
}

/* Takes the lock, and lets go of the captures that have nothing more to tell. */
static void enter(struct registry *registry)
{
    pthread_mutex_lock(&registry->lock);
    for (struct member **place = &registry->members; *place;) {
        const struct member *member = *place;
        if (is_spent(registry, member->capture))
            remove_member(place);
        else
            place = &(*place)->next;
    }
}

void registry_shut_down(struct registry *registry, int64_t deadline_ns)
{
    enter(registry);
    registry->closed = true;
    for (const struct member *member = registry->members; member; member = member->next)
        live_capture_ask_to_stop(member->capture, REGISTRY_SHUTDOWN_WARNING);
    for (const struct member *member = registry->members; member; member = member->next)
        live_capture_await_end(member->capture, deadline_ns);
    pthread_mutex_unlock(&registry->lock);
}

/* With the lock. */
static bool add_member(struct registry *registry, struct live_capture *capture, struct error *err)
{
    if (registry->closed)
        return error_set(err, ERR_SHUTTING_DOWN, "the agent is shutting down");
    struct member *member = malloc(sizeof *member);
    if (!member)
        return error_out_of_memory(err);
    if (!live_capture_start(capture, registry->store, err)) {
        free(member);
        return false;
    }
    member->capture = live_capture_hold(capture);
    LL_PREPEND(registry->members, member);
    return true;
}

struct live_capture *registry_start_held(struct registry *registry, struct capture_request *request,
                                         struct target *target, struct error *err)
{
    struct live_capture *capture = earlier_look_up(registry, request, target, err)
                                       ? live_capture_create(request, target, err)
                                       : NULL;
    if (!capture)
        return NULL;
    enter(registry);
    bool is_added = add_member(registry, capture, err);
    pthread_mutex_unlock(&registry->lock);
    if (is_added && live_capture_await_start(capture, err))
        return capture;
    if (err->kind == ERR_TOO_LARGE) /* the store is too small; the request is not too large */
        err->kind = ERR_UNSUPPORTED;
    live_capture_release(capture);
    return NULL;
}

bool registry_start(struct registry *registry, struct capture_request *request,
                    struct target *target, struct capture_id *id, struct error *err)
{
    struct live_capture *capture = registry_start_held(registry, request, target, err);
    if (capture)
        *id = *live_capture_id(capture);
    live_capture_release(capture);
    return capture != NULL;
}

bool registry_find(struct registry *registry, const char *id, struct found_capture *found,
                   struct error *err)
{
    *found = (struct found_capture){.store = registry->store};
    if (!store_find(registry->store, id, &found->id, err))
        return false;
    enter(registry);
    const struct member *member = registry->members;
    while (member && strcmp(live_capture_id(member->capture)->text, id) != 0)
        member = member->next;
    bool starting = member && live_capture_state(member->capture) < CAPTURE_RUNNING;
    if (member && !starting)
        found->live = live_capture_hold(member->capture);
    pthread_mutex_unlock(&registry->lock);
    return !starting || error_set(err, ERR_NOT_FOUND, "capture %s has not started yet", id);
}

static bool stop(struct registry *registry, const char *id, struct found_capture *found,
                 struct error *err)
{
    if (!registry_find(registry, id, found, err))
        return false;
    if (found->live) {
        live_capture_ask_to_stop(found->live, NULL);
        live_capture_await_end(found->live, INT64_MAX); /* the link gives up on a silent process */
    }
    live_capture_release(found->live);
    found->live = NULL;
    return true;
}

bool registry_stop(struct registry *registry, const char *id, struct error *err)
{
    struct found_capture found;
    return stop(registry, id, &found, err);
}

bool registry_delete(struct registry *registry, const char *id, struct error *err)
{
    struct found_capture found;
    return stop(registry, id, &found, err) && store_remove(registry->store, &found.id, err);
}
