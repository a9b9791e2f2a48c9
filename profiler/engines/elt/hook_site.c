#include "profiler/engines/elt/hook_site.h"

#include "profiler/runtime/runtime.h"
#include "profiler/values/layouts/shape.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    BUCKET_COUNT = 1024
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct site *buckets[BUCKET_COUNT];

const struct site *site_of(const struct method_context *context, function_id function)
{
    pthread_mutex_lock(&lock);
    struct site **link = &buckets[function / sizeof(void *) % BUCKET_COUNT];
    while (*link && ((*link)->function != function || (*link)->method != context))
        link = &(*link)->next;
    if (!*link) {
        *link = malloc(sizeof **link);
        if (*link)
            **link = (struct site){.method = context, .function = function};
    }
    const struct site *site = *link;
    pthread_mutex_unlock(&lock);
    return site;
}

static bool find_arguments_of_type(class_id type, uint32_t expected_count, class_id *out)
{
    runtime_module_id module;
    class_id parent;
    uint32_t token, count = 0;
    return type != 0 &&
           hr_succeeded(RUNTIME_CALL(GetClassIDInfo2, type, &module, &token, &parent,
                                     expected_count, &count, out)) &&
           count == expected_count;
}

const uintptr_t *site_find_type_arguments(const struct site *site, uintptr_t frame_info,
                                          struct site_type_arguments *storage)
{
    if (site->method->type_argument_count == 0)
        return NULL;
    const struct shape *shape = site->method->shape;
    runtime_module_id module;
    class_id type = 0;
    uint32_t token, count = 0;
    bool found = hr_succeeded(RUNTIME_CALL(GetFunctionInfo2, site->function, frame_info, &type,
                                           &module, &token, shape->method_generic_count, &count,
                                           storage->at + shape->type_generic_count)) &&
                 count == shape->method_generic_count &&
                 (shape->type_generic_count == 0 ||
                  find_arguments_of_type(type, shape->type_generic_count, storage->at));
    return found ? storage->at : NULL;
}
