#include "agent/methods/callees.h"

#include "agent/methods/call_sites.h"
#include "agent/methods/overrides.h"
#include "agent/methods/resolve.h"
#include "agent/support/distinct.h"
#include "agent/support/numbering.h"
#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/outcome.h"
#include "profiler/shared/image/source_name.h"
#include "profiler/shared/wire/trace.h"

#include <stdlib.h>

enum {
    NO_LEVEL = UINT8_MAX,
    /* A call of ToString or Dispose would otherwise use up the room on methods that never run. */
    MAX_OVERRIDES_OF_FRAMEWORK = 16,
};

struct found {
    uint8_t level; /* 0 for a root; NO_LEVEL for one that is only included */
    bool is_read;
};

struct search {
    struct catalog *catalog;
    size_t most;
    struct numbering found;   /* by struct method_ref */
    struct numbering names;   /* of those methods, as a call site would have them */
    struct numbering targets; /* by a virtual method: the struct method_list of what may run */
    struct method_list left_out;
    struct writer edges;
};

static struct reader key_of(const struct method_ref *method)
{
    return reader_of(method, sizeof *method);
}

static struct method_ref method_at(const struct search *search, uint32_t index)
{
    return *(const struct method_ref *)(const void *)numbering_key(&search->found, index).next;
}

static struct found *found_at(const struct search *search, uint32_t index)
{
    return numbering_value(&search->found, index);
}

static struct reader name_of(const struct metadata *md, uint32_t method)
{
    struct name_part name = source_name_of_member(metadata_name(md, method));
    return reader_of(name.text, name.length);
}

static void add_edge(struct search *search, uint32_t callee, enum call_edge_kind kind,
                     uint32_t caller)
{
    if (callee != NUMBERING_NONE)
        writer_u64(&search->edges, call_edge(callee, kind, caller));
}

/* An iterator's work is done in its MoveNext, which stands for it. An async iterator's is done in
 * steps, each of which is an async call of its MoveNextAsync. */
static struct method_ref body_of(const struct metadata *md, struct method_ref method)
{
    if (!outcome_is_sequence(md, method.token))
        return method;
    struct state_machine machine;
    enum state_machine_kind kind = state_machine_of(md, method.token, &machine);
    uint32_t body = kind == STATE_MACHINE_ITERATOR         ? machine.move_next
                    : kind == STATE_MACHINE_ASYNC_ITERATOR ? state_machine_step(md, machine.type)
                                                           : 0;
    return (struct method_ref){method.module_id, body ? body : method.token};
}

/* `named` is what a call site names. Returns the index of `method`, or NUMBERING_NONE. */
static uint32_t add(struct search *search, struct method_ref method, struct reader named,
                    uint8_t level)
{
    uint32_t index = numbering_find(&search->found, key_of(&method));
    if (index == NUMBERING_NONE && search->found.count == search->most) {
        method_list_add(&search->left_out, method);
    } else if (index == NUMBERING_NONE) {
        index = numbering_add(&search->found, key_of(&method));
        numbering_add(&search->names, named);
        if (index != NUMBERING_NONE)
            found_at(search, index)->level = level;
    } else {
        found_at(search, index)->level = MIN_OF(found_at(search, index)->level, level);
    }
    return index;
}

/* F#'s library is to its programs what the framework is to all. */
static bool is_platform(const struct search *search, struct method_ref method)
{
    const struct catalog_module *module = catalog_find(search->catalog, method.module_id);
    return module->framework || strcmp(module->name, FSHARP_LIBRARY) == 0;
}

static bool is_worth_timing(const struct search *search, const struct metadata *md,
                            struct method_ref method)
{
    struct method_row row;
    return !is_platform(search, method) && metadata_method(md, method.token, &row) &&
           row.rva != 0 && !match_is_scaffolding(md, method.token) &&
           !call_sites_is_plain_accessor(search->catalog, method);
}

static bool is_lambda(const struct metadata *md, uint32_t method)
{
    struct source_name source;
    source_name_of(md, method, &source);
    return source.kind == SOURCE_LAMBDA || starts_with(metadata_name(md, method), "_Lambda$__") ||
           made_type_of(md, metadata_owner(md, method)).kind == MADE_FSHARP_CLOSURE;
}

/* A caller that stops early has DisposeAsync run the finally blocks of an async iterator. C# makes
 * one that awaits into a catch, which captures the exception. */
static uint32_t disposer_of(const struct metadata *md, uint32_t step)
{
    uint32_t type = metadata_owner(md, step);
    if (step != state_machine_step(md, type))
        return 0;
    struct il_body code = method_code_read(md, made_type_of(md, type).body);
    bool has_finally = false;
    for (uint32_t i = 0; i < code.instruction_count; i++)
        has_finally |=
            code.instructions[i].opcode == IL_ENDFINALLY ||
            metadata_type_is(md, metadata_owner(md, method_code_callee(md, &code.instructions[i])),
                             "System.Runtime.ExceptionServices", "ExceptionDispatchInfo");
    il_free(&code);
    return has_finally ? made_type_override(md, type, "DisposeAsync") : 0;
}

static void link_disposer(struct search *search, uint32_t caller, const struct metadata *md,
                          uint32_t iterator)
{
    struct method_ref disposer = method_at(search, iterator);
    disposer.token = disposer_of(md, disposer.token);
    if (disposer.token)
        add_edge(search, add(search, disposer, name_of(md, disposer.token), NO_LEVEL),
                 EDGE_HANDS_ON, caller);
}

/* A lambda is part of the method that holds it, and so is on its level. */
static void link_call(struct search *search, uint32_t caller, struct call_site site,
                      struct method_ref target, bool adds)
{
    const struct metadata *md = catalog_metadata_of(search->catalog, target);
    if (!md)
        return;
    struct method_ref body = body_of(md, target);
    uint32_t callee = numbering_find(&search->found, key_of(&body));
    if (adds && (callee != NUMBERING_NONE || is_worth_timing(search, md, target))) {
        callee = add(search, body, name_of(md, target.token),
                     found_at(search, caller)->level + !is_lambda(md, target.token));
    }
    bool runs_later = site.runs_later || body.token != target.token;
    add_edge(search, callee, runs_later ? EDGE_HANDS_ON : EDGE_CALLS, caller);
    if (callee != NUMBERING_NONE && body.token != target.token)
        link_disposer(search, caller, md, callee);
}

/* The method itself, and its overrides and implementations. NULL when out of memory. */
static const struct method_list *targets_of(struct search *search, struct method_ref declared)
{
    uint32_t number = numbering_add(&search->targets, key_of(&declared));
    struct method_list *targets =
        number == NUMBERING_NONE ? NULL : numbering_value(&search->targets, number);
    if (!targets || targets->count > 0)
        return targets;
    method_list_add(targets, declared);
    overrides_add(search->catalog, SCAN_OWN_CODE, targets);
    search->targets.failed |= targets->failed;
    return targets;
}

/* An F# task with no state machine of its own is suspended and resumed by TaskBuilder.RunDynamic,
 * so the tree gets past an await only through that. Returns whether `declared` leads there. */
static bool link_task_driver(struct search *search, uint32_t caller, struct method_ref declared)
{
    const struct metadata *md = catalog_metadata_of(search->catalog, declared);
    uint32_t owner = metadata_owner(md, declared.token);
    if (!starts_with(metadata_name(md, declared.token), "Run") ||
        (!metadata_type_is(md, owner, FSHARP_CONTROL, "TaskBuilder") &&
         !metadata_type_is(md, owner, FSHARP_CONTROL, "BackgroundTaskBuilder")))
        return false;
    uint32_t builder = metadata_find_type(md, TABLE_TYPE_DEF, 0, FSHARP_CONTROL, "TaskBuilder");
    struct method_ref driver = {declared.module_id,
                                metadata_find_method(md, builder, "RunDynamic")};
    if (driver.token)
        add_edge(search, add(search, driver, name_of(md, declared.token), NO_LEVEL), EDGE_HANDS_ON,
                 caller);
    return true;
}

static void link_site(struct search *search, uint32_t caller, struct catalog_module *module,
                      struct call_site site, bool adds)
{
    struct method_ref declared;
    if (!resolve_method(search->catalog, module, site.token, &declared) ||
        link_task_driver(search, caller, declared))
        return;
    bool may_be_overridden =
        site.is_virtual && metadata_cell(catalog_metadata_of(search->catalog, declared),
                                         declared.token, COL_METHOD_FLAGS) &
                               METHOD_FLAG_VIRTUAL;
    const struct method_list *targets = may_be_overridden ? targets_of(search, declared) : NULL;
    if (!targets) {
        link_call(search, caller, site, declared, adds);
        return;
    }
    bool is_vague =
        is_platform(search, declared) && targets->count - 1 > MAX_OVERRIDES_OF_FRAMEWORK;
    for (size_t i = 0; i < targets->count; i++)
        link_call(search, caller, site, targets->at[i], adds && !is_vague);
}

/* Without `adds` it only finds edges to methods that are there already. */
static void read_calls(struct search *search, uint32_t caller, bool adds)
{
    struct method_ref method = method_at(search, caller);
    struct writer sites = {0};
    found_at(search, caller)->is_read = true;
    call_sites_list(search->catalog, method, &sites);
    for (struct reader list = writer_contents(&sites); list.left > 0 && !list.failed;) {
        struct call_site site;
        reader_copy(&list, &site, sizeof site);
        const struct metadata *md = catalog_metadata_of(search->catalog, method);
        if (md &&
            (adds || numbering_find(&search->names, name_of(md, site.token)) != NUMBERING_NONE))
            link_site(search, caller, catalog_find(search->catalog, method.module_id), site, adds);
    }
    search->edges.failed |= sites.failed;
    writer_free(&sites);
}

static void read_level(struct search *search, unsigned level)
{
    for (bool any = true; any;) {
        any = false;
        for (uint32_t i = 0; i < search->found.count; i++) {
            if (found_at(search, i)->level == level && !found_at(search, i)->is_read) {
                read_calls(search, i, true);
                any = true;
            }
        }
    }
}

static bool add_chosen(struct search *search, const struct selected_methods *roots,
                       const struct selected_methods *included, struct error *err)
{
    for (size_t i = 0; i < roots->count + included->count; i++) {
        bool is_root = i < roots->count;
        struct method_ref method = is_root ? roots->at[i] : included->at[i - roots->count];
        const struct metadata *md = catalog_metadata_of(search->catalog, method);
        if (!md)
            return error_set(err, ERR_UNSUPPORTED, "an assembly was unloaded just now; try again");
        if (is_root)
            add(search, method, name_of(md, method.token), 0);
        else
            add_edge(search, add(search, body_of(md, method), name_of(md, method.token), NO_LEVEL),
                     EDGE_ANYWHERE, 0);
    }
    return true;
}

static bool hand_over(const struct search *search, struct callees *out)
{
    out->methods = calloc(search->found.count + 1, sizeof *out->methods);
    if (!out->methods || search->found.failed || search->names.failed || search->targets.failed ||
        search->left_out.failed || search->edges.failed)
        return false;
    for (; out->count < search->found.count; out->count++)
        out->methods[out->count] = method_at(search, (uint32_t)out->count);
    out->left_out_count = search->left_out.count;
    writer_bytes(&out->edges, search->edges.data, search->edges.size);
    distinct_sort_numbers(&out->edges);
    return !out->edges.failed;
}

static void free_search(struct search *search)
{
    for (uint32_t i = 0; i < search->targets.count; i++)
        method_list_free(numbering_value(&search->targets, i));
    numbering_free(&search->targets);
    numbering_free(&search->names);
    numbering_free(&search->found);
    method_list_free(&search->left_out);
    writer_free(&search->edges);
}

bool callees_find(struct catalog *catalog, const struct selected_methods *roots,
                  const struct selected_methods *included, unsigned levels, struct callees *out,
                  struct error *err)
{
    *out = (struct callees){0};
    struct search search = {.catalog = catalog,
                            .most = roots->count + CALLEES_MAX,
                            .found.value_bytes = sizeof(struct found),
                            .targets.value_bytes = sizeof(struct method_list)};
    bool done = add_chosen(&search, roots, included, err);
    for (unsigned level = 0; done && level < levels; level++)
        read_level(&search, level);
    for (uint32_t i = 0; done && i < search.found.count; i++)
        if (!found_at(&search, i)->is_read)
            read_calls(&search, i, false);
    done = done && (hand_over(&search, out) || error_out_of_memory(err));
    free_search(&search);
    return done;
}

void callees_free(struct callees *callees)
{
    free(callees->methods);
    writer_free(&callees->edges);
    *callees = (struct callees){0};
}
