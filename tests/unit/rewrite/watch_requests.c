#include "tests/unit/rewrite/watch_requests.h"

#include <stdlib.h>

bool watch_requests_plan(struct watches *out, struct catalog *catalog, struct method_ref method,
                         const struct secret_names *rules, struct error *err)
{
    struct watchable watchable;
    bool is_planned = watchable_open(&watchable, catalog, method, rules, err);
    for (uint32_t i = 0; is_planned && i < watchable.body.code.instruction_count; i++)
        if (watchable.body.facts[i].starts_statement)
            is_planned = watches_add_line(out, &watchable, i, err);
    is_planned = is_planned && watches_add_whole(out, &watchable, WATCH_EXITS, err) &&
                 watches_add_whole(out, &watchable, WATCH_THROWS, err);
    watchable_free(&watchable);
    return is_planned;
}

struct watch_request watch_requests_for(const struct watch *watch)
{
    return (struct watch_request){
        .watch = watch, .point.kind = POINT_WATCH, .pass_type_arguments = true};
}

struct watch_request *watch_requests_of(const struct watches *watches)
{
    size_t count = watches->list.count;
    struct watch_request *all = calloc(count + 1, sizeof *all);
    for (size_t i = 0; all && i < count; i++) {
        all[i] = watch_requests_for(watches->list.at[i].watch);
        all[i].next = i + 1 < count ? &all[i + 1] : NULL;
    }
    return all;
}

struct rewrite_request watch_requests_alone(struct specimen *s, uint32_t method)
{
    static const struct stack_check check = {0};
    struct rewrite_request request = specimen_request(s, method, POINT_ENTRY, POINT_ENTRY);
    request.point_count = 0;
    request.stack_check = &check;
    return request;
}
