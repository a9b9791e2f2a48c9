#include "profiler/runtime/vendor_methods.h"

#include <pthread.h>

enum {
    BUCKET_COUNT = 1024
};

struct entry {
    struct entry *next;
    struct method_def method;
    struct vendor_method state;
};

_Atomic bool vendor_takes_inliners_along;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *buckets[BUCKET_COUNT];

struct vendor_method *vendor_methods_lock(struct method_def method, bool create)
{
    pthread_mutex_lock(&lock);
    struct entry **link = &buckets[(method.module / 64 + method.token) % BUCKET_COUNT];
    while (*link &&
           ((*link)->method.module != method.module || (*link)->method.token != method.token))
        link = &(*link)->next;
    if (!*link && create && (*link = calloc(1, sizeof **link)))
        (*link)->method = method;
    return *link ? &(*link)->state : NULL;
}

void vendor_methods_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void vendor_methods_forget(runtime_module_id module)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        for (struct entry **link = &buckets[i]; *link;) {
            struct entry *entry = *link;
            if (entry->method.module != module) {
                link = &entry->next;
                continue;
            }
            *link = entry->next;
            writer_free(&entry->state.body);
            writer_free(&entry->state.map);
            free(entry);
        }
    }
    pthread_mutex_unlock(&lock);
}

bool vendor_methods_is_rewritten(struct method_def method)
{
    const struct vendor_method *state = vendor_methods_lock(method, false);
    bool is_rewritten = state && (state->is_due || state->body.size > 0 || state->first_body);
    vendor_methods_unlock();
    return is_rewritten;
}

bool vendor_methods_is_recompiled(struct method_def method)
{
    const struct vendor_method *state = vendor_methods_lock(method, false);
    bool is_recompiled = state && (state->is_requested || state->body.size > 0);
    vendor_methods_unlock();
    return is_recompiled;
}

bool vendor_methods_lacks_map(struct method_def method, bool is_recompiled)
{
    const struct vendor_method *state = vendor_methods_lock(method, false);
    bool lacks_map =
        state && (is_recompiled && state->body.size > 0
                      ? state->map.size == 0
                      : state->first_body && (is_recompiled || !state->has_map_of_first_body));
    vendor_methods_unlock();
    return lacks_map;
}

void vendor_methods_list(struct method_defs *out)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < BUCKET_COUNT; i++)
        for (const struct entry *entry = buckets[i]; entry; entry = entry->next)
            if (entry->state.is_requested)
                vector_add(out, entry->method);
    pthread_mutex_unlock(&lock);
}
