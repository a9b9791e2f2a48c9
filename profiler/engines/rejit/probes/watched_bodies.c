#include "profiler/engines/rejit/probes/watched_bodies.h"

#include "profiler/engines/rejit/probes/probed_method_state.h"
#include "profiler/engines/rejit/probes/probes.h"
#include "profiler/runtime/modules.h"
#include "profiler/shared/image/state_machine.h"
#include "profiler/values/layouts/shape.h"

#include <stdlib.h>

enum {
    BUCKET_COUNT = 1024
};

/* It is never freed, nor are its watches, since old code keeps running. */
struct watched_body {
    struct watched_body *next, *next_changed;
    struct probed_method *holder;  /* has the IL while no other probed method does */
    struct probed_method *watches; /* all that it has had */
    bool has_changed;
};

static struct watched_body *buckets[BUCKET_COUNT], *changed;

static struct watched_body **link_of(const struct module *module, uint32_t token)
{
    struct watched_body **link = &buckets[(module->id * 31 + token) % BUCKET_COUNT];
    while (*link &&
           ((*link)->holder->body.module != module || (*link)->holder->body.method != token))
        link = &(*link)->next;
    return link;
}

static struct watched_body *find_body(struct module *module, uint32_t token)
{
    struct watched_body **link = link_of(module, token);
    if (*link)
        return *link;
    struct probed_method *holder = probed_method_allocate(module, token, 0);
    *link = holder ? calloc(1, sizeof **link) : NULL;
    if (*link)
        (*link)->holder = holder;
    else
        free(holder);
    return *link;
}

static void describe(struct probed_method *method, const struct watch *watch)
{
    static probe_function *const functions[] = {[WATCH_LINE] = probe_line,
                                                [WATCH_EXITS] = probe_exit_site,
                                                [WATCH_THROWS] = probe_throw_site};
    const struct metadata *md = method->body.module->metadata;
    struct method_context *context = &method->context;
    const struct shape *shape = context->shape;
    context->presences = watch->site_count > 0 ? watch->sites[0].presences : NULL;
    context->type_argument_count =
        (uint8_t)(shape->type_generic_count + shape->method_generic_count);
    context->parameter_count = (uint8_t)shape->parameter_count;
    context->has_this = shape->has_this;
    context->has_state_machine = watch->purpose == WATCH_EXITS &&
                                 state_machine_source(md, metadata_owner(md, method->body.method));
    method->watch = (struct watch_request){.watch = watch,
                                           .armed = &context->armed,
                                           .context = context,
                                           .point = {POINT_WATCH, functions[watch->purpose]},
                                           .pass_type_arguments = context->type_argument_count > 0};
}

static struct probed_method *create(struct module *module, uint32_t token,
                                    struct reader description, struct error *err)
{
    struct watched_body *body = find_body(module, token);
    struct probed_method *method = body ? probed_method_allocate(module, token, 0) : NULL;
    if (!method) {
        error_out_of_memory(err);
        return NULL;
    }
    struct watch *watch = watch_read(description, module->metadata, token, err);
    method->context.shape = watch ? shape_create_for_watch(module, token, watch, err) : NULL;
    if (!method->context.shape) {
        free(watch);
        free(method);
        return NULL;
    }
    describe(method, watch);
    method->watched_body = body;
    method->next = body->watches;
    return body->watches = method;
}

static bool is_described_by(const struct probed_method *method, struct reader description)
{
    struct reader own = method->watch.watch->bytes;
    return own.left == description.left && memcmp(own.next, description.next, own.left) == 0;
}

struct probed_method *watched_bodies_acquire(struct module *module, uint32_t token,
                                             struct reader description, struct error *err)
{
    struct plan plan;
    if (!plan_method(module, token, &plan, err))
        return NULL;
    if (module == modules_core()) {
        error_set(err, ERR_UNSUPPORTED, "it is in CoreLib, whose code the probes themselves run");
        return NULL;
    }
    const struct watched_body *body = *link_of(module, token);
    struct probed_method *method = body ? body->watches : NULL;
    while (method && !is_described_by(method, description))
        method = method->next;
    if (!method && !(method = create(module, token, description, err)))
        return NULL;
    if (method->user_count++ == 0) {
        free((char *)method->reason);
        method->reason = NULL;
        method->was_installed = false;
        watched_bodies_note_change(module, token);
    }
    return method;
}

const struct watch_request *watched_bodies_list(const struct module *module, uint32_t token)
{
    const struct watched_body *body = *link_of(module, token);
    const struct watch_request *first = NULL;
    for (struct probed_method *each = body ? body->watches : NULL; each; each = each->next) {
        if (each->user_count > 0 && !each->reason) {
            each->watch.next = first;
            first = &each->watch;
        }
    }
    return first;
}

void watched_bodies_make_way(const struct module *module, uint32_t token)
{
    const struct watched_body *body = *link_of(module, token);
    if (!body)
        return;
    rejit_withdraw(&body->holder->body);
    rewritten_free(&body->holder->body.il);
    body->holder->bypass_reason = NULL;
    body->holder->rejected = NULL;
}

void watched_bodies_note_change(const struct module *module, uint32_t token)
{
    struct watched_body *body = *link_of(module, token);
    if (!body || body->has_changed)
        return;
    body->has_changed = true;
    body->next_changed = changed;
    changed = body;
}

static bool build(struct watched_body *body, struct error *err)
{
    const struct module *module = body->holder->body.module;
    uint32_t token = body->holder->body.method;
    struct probed_method *holder = probed_method_holding(module, token);
    if (holder && holder != body->holder)
        return probed_method_rewrite_again(holder, token, err);
    if (watched_bodies_list(module, token))
        return probed_method_rewrite_again(body->holder, token, err);
    watched_bodies_make_way(module, token);
    return true;
}

/* A new watch is the likely cause, and refusing it must not end those of other captures. */
static bool refuse(struct watched_body *body, bool only_new, const struct error *why)
{
    bool has_refused = false;
    for (struct probed_method *each = body->watches; each; each = each->next) {
        if (each->user_count > 0 && !each->reason && !(only_new && each->was_installed)) {
            each->reason = strdup(why->detail);
            has_refused |= each->reason != NULL;
        }
    }
    return has_refused;
}

void watched_bodies_commit(void)
{
    for (; changed; changed = changed->next_changed) {
        struct error why;
        while (!build(changed, &why) &&
               (refuse(changed, true, &why) || refuse(changed, false, &why)))
            continue;
        for (struct probed_method *each = changed->watches; each; each = each->next)
            each->was_installed = each->user_count > 0;
        changed->has_changed = false;
    }
}
