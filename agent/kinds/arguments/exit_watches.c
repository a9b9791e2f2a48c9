#include "agent/kinds/arguments/exit_watches.h"

#include "profiler/shared/image/outcome.h"
#include "profiler/shared/wire/counters.h"
#include "profiler/shared/wire/records.h"

/* An async method's source is in its MoveNext. */
static bool add_watch(struct arguments *self, struct catalog *catalog, struct method_ref method,
                      const struct secret_names *rules, struct error *err)
{
    const struct metadata *md = catalog_metadata_of(catalog, method);
    struct state_machine machine = {0};
    if (md && state_machine_of(md, method.token, &machine) == STATE_MACHINE_ASYNC)
        method.token = machine.move_next;
    if (machine.kind == STATE_MACHINE_ITERATOR || machine.kind == STATE_MACHINE_ASYNC_ITERATOR ||
        machine.promise_field)
        return error_set(err, ERR_UNSUPPORTED,
                         "an iterator has no return at which to read its locals; use the kind "
                         "`locals` with one of its lines");
    struct watchable body;
    bool is_added = watchable_open(&body, catalog, method, rules, err) &&
                    (body.body.state_field || machine.kind != STATE_MACHINE_ASYNC ||
                     error_set(err, ERR_UNSUPPORTED,
                               "only C#'s async methods have returns that clrprobe can find; use "
                               "the kind `locals` with one of the lines")) &&
                    watches_add_whole(&self->watches, &body, WATCH_EXITS, err);
    watchable_free(&body);
    return is_added;
}

bool exit_watches_add(void *state, struct catalog *catalog, const struct selected_methods *chosen,
                      struct reader *all, struct error *err)
{
    struct arguments *self = state;
    struct secret_names rules;
    if (!recording_check_locals(self->recording, &rules, err))
        return false;
    bool is_whole =
        2 * chosen->count <= COUNTERS_MAX_ROWS ||
        error_set(err, ERR_INVALID, "with \"locals\", a capture takes at most %d methods",
                  COUNTERS_MAX_ROWS / 2);
    for (size_t i = 0; is_whole && i < chosen->count; i++) {
        vector_add(&self->watch_rows, chosen->at[i]);
        if (add_watch(self, catalog, chosen->at[i], &rules, err))
            continue;
        is_whole = err->kind != ERR_INTERNAL;
        recording_warn(self->recording, "Some calls have no locals, as %s.", err->detail);
    }
    secret_names_free(&rules);
    FOR_EACH (watch, &self->watches.list)
        vector_add(&self->watch_rows, watch->method);
    *all = reader_of(self->watch_rows.at, self->watch_rows.count * sizeof *self->watch_rows.at);
    return is_whole && self->watches.list.count > 0 &&
           (!self->watch_rows.failed || error_out_of_memory(err));
}

void exit_watches_set_status(void *state, uint32_t index, struct method_status status)
{
    (void)index;
    if (status.state == METHOD_REFUSED)
        recording_warn(((struct arguments *)state)->recording,
                       "The calls of a method have no locals, as %.300s.", status.reason);
}

bool exit_watches_store(struct arguments *self, struct reader *parts)
{
    struct writer *out = &self->exit_parts;
    writer_rewind(out, 0);
    for (struct part part; part_next(parts, &part);) {
        uint32_t watch = part.index - self->methods.count;
        if (part.role != PART_EXIT_LOCALS) {
            writer_bytes(out, part.value.next - PART_HEAD_BYTES, PART_HEAD_BYTES + part.value.left);
            continue;
        }
        uint32_t site = reader_u32(&part.value);
        const struct planned_watch *planned =
            watch < self->watches.list.count ? &self->watches.list.at[watch] : NULL;
        if (planned && site < planned->watch->site_count && planned->sites[site].is_late)
            recording_warn(self->recording,
                           "Calls that end through a `finally` that awaits, as with `await using`, "
                           "have no locals; use the kind `locals` with the line of the `return`.");
        else if (!planned || !watches_store_parts(out, planned, site, part.value, true))
            return false;
    }
    bool is_whole = !parts->failed;
    *parts = writer_contents(out);
    return is_whole;
}
