#include "profiler/kinds/exceptions/sites.h"

#include "profiler/kinds/exceptions/handlers.h"
#include "profiler/runtime/modules.h"
#include "profiler/shared/base/word_list.h"
#include "profiler/shared/image/method_code.h"
#include "profiler/stacks/frames.h"

enum {
    MAX_CACHED_CATCHES = 20000
};

enum fit {
    FITS_NOT,
    FITS_PERHAPS, /* it has a filter, or catches a type parameter */
    FITS,
};

void sites_free(struct sites *sites)
{
    lookup_clear(&sites->hidden);
    lookup_clear(&sites->catches);
    arena_free(&sites->memory);
}

/* Needs modules_lock. NULL for a frame that has no metadata. */
static const struct module *module_of(uint32_t frame_id, struct frame_definition *frame)
{
    return frames_describe(frame_id, frame) && frame->kind == FRAME_MANAGED
               ? modules_from_id(frame->module_id)
               : NULL;
}

static bool is_marked_hidden(const struct metadata *md, uint32_t token)
{
    return metadata_find_attribute(md, token, "System.Diagnostics", "StackTraceHiddenAttribute",
                                   NULL);
}

static bool judge_hidden(uint32_t frame_id)
{
    struct frame_definition frame;
    modules_lock();
    const struct module *module = module_of(frame_id, &frame);
    const struct metadata *md = module ? module->metadata : NULL;
    uint32_t type = md ? metadata_owner(md, frame.token) : 0;
    /* From .NET 9 on, exceptions are dispatched by the managed class EH. */
    bool hidden = md && (is_marked_hidden(md, frame.token) || is_marked_hidden(md, type) ||
                         metadata_type_is(md, type, "System.Runtime", "EH"));
    modules_unlock();
    return hidden;
}

bool sites_is_hidden(struct sites *sites, uint32_t frame_id)
{
    static const bool answers[] = {false, true};
    const bool *known = lookup_find(&sites->hidden, frame_id);
    if (known)
        return *known;
    bool hidden = judge_hidden(frame_id);
    bool is_cached = lookup_add(&sites->hidden, frame_id, &answers[hidden], false);
    (void)is_cached;
    return hidden;
}

/* By name, since resolving the token could load an assembly. */
static enum fit fit_of_type(const struct metadata *md, uint32_t token,
                            const struct named_class *type)
{
    uint32_t definition = metadata_generic_definition(md, token);
    if (!definition)
        return FITS_PERHAPS;
    for (; type; type = type->parent)
        if (metadata_type_is(md, definition, type->namespace_name, type->own_name))
            return definition == token ? FITS : FITS_PERHAPS;
    return FITS_NOT;
}

/* `catch (T) when (...)` becomes a filter that starts by testing for T. */
static enum fit fit_of(const struct catcher *catcher, const struct il_clause *clause,
                       const struct named_class *type)
{
    if (clause->kind == IL_CATCH)
        return fit_of_type(catcher->md, clause->caught_type, type);
    if (clause->kind != IL_FILTER)
        return FITS_NOT;
    const struct il_instruction *first = &catcher->body.instructions[clause->filter_start];
    return first->opcode == IL_ISINST &&
                   fit_of_type(catcher->md, (uint32_t)first->operand, type) == FITS_NOT
               ? FITS_NOT
               : FITS_PERHAPS;
}

static bool covers(const struct il_body *body, const struct il_clause *clause, uint32_t offset)
{
    return offset >= body->instructions[clause->try_start].offset &&
           (clause->try_end == body->instruction_count ||
            offset < body->instructions[clause->try_end].offset);
}

struct search {
    const struct il_clause *first; /* of those in the source that may have caught it */
    uint32_t count;                /* of those */
    bool any_fits, is_certain;
};

/* Inner clauses come first (ECMA-335 II.19), and the runtime tries them in order. With no offset,
 * every clause is a candidate. */
static struct search search_clauses(const struct catcher *catcher, uint32_t offset,
                                    const struct named_class *type)
{
    const struct il_body *body = &catcher->body;
    struct search search = {0};
    for (uint32_t i = 0; i < body->clause_count; i++) {
        const struct il_clause *clause = &body->clauses[i];
        enum fit fit = fit_of(catcher, clause, type);
        if (fit == FITS_NOT || (offset != FRAME_NO_OFFSET && !covers(body, clause, offset)))
            continue;
        bool is_made = handler_is_made_up(catcher, clause);
        search.is_certain = !search.any_fits;
        search.any_fits = true;
        if (!is_made && search.count++ == 0)
            search.first = clause;
        if (fit == FITS && offset != FRAME_NO_OFFSET)
            break;
    }
    return search;
}

static struct catch_site choose_clause(const struct catcher *catcher, struct frame_definition frame,
                                       const struct named_class *type)
{
    struct search search = search_clauses(catcher, frame.offset, type);
    /* In optimized code an offset can be too coarse. */
    if (!search.any_fits)
        search = search_clauses(catcher, FRAME_NO_OFFSET, type);
    if (search.any_fits && search.count == 0)
        return (struct catch_site){0};
    /* No line is better than a wrong one. */
    frame.offset =
        search.count == 1 ? handler_source_offset(catcher, search.first) : FRAME_NO_OFFSET;
    return (struct catch_site){frames_intern(&frame),
                               search.is_certain && !handler_may_throw_on(catcher, search.first)};
}

/* What resumes a runtime-async method catches for it, as the last clause of a MoveNext does. */
static bool resumes_async_methods(const struct module *module, uint32_t method)
{
    const struct metadata *md = module->metadata;
    return module == modules_core() &&
           strcmp(metadata_name(md, metadata_owner(md, method)), "RuntimeAsyncTask`1") == 0;
}

static bool is_named(const struct module *module, const char *prefix)
{
    return starts_with(module->name, prefix);
}

static struct catch_site judge_catch(uint32_t frame_id, const struct named_class *type)
{
    struct catch_site site = {frame_id, true};
    struct frame_definition frame;
    struct catcher catcher = {0};
    struct error ignored;
    modules_lock();
    const struct module *module = module_of(frame_id, &frame);
    if (module && resumes_async_methods(module, frame.token)) {
        site = (struct catch_site){0};
    } else if (module &&
               il_decode(module_method_body(module, frame.token), &catcher.body, &ignored)) {
        catcher.md = module->metadata;
        catcher.form = handler_form_of(catcher.md, frame.token);
        site = choose_clause(&catcher, frame, type);
        /* These libraries catch mostly to hand an exception on, as Task.Run does to its task. */
        site.is_last &= module != modules_core() && !is_named(module, "Microsoft.AspNetCore.Mvc") &&
                        strcmp(module->name, FSHARP_LIBRARY) != 0;
    }
    modules_unlock();
    il_free(&catcher.body);
    return site;
}

bool sites_may_catch(uint32_t frame_id, const struct named_class *type)
{
    struct frame_definition frame;
    struct catcher catcher = {0};
    struct error ignored;
    bool may_catch = true;
    modules_lock();
    const struct module *module = module_of(frame_id, &frame);
    if (module && il_decode(module_method_body(module, frame.token), &catcher.body, &ignored)) {
        catcher.md = module->metadata;
        /* At the foot of a thread, CoreLib catches only to report the exception. Its other methods
         * are called by the runtime, which catches for itself. */
        may_catch = module == modules_core()
                        ? !word_list_has(" StartCallback Run RunWorker WorkerThreadStart "
                                         "CallEntryPoint RunFinalizers ",
                                         metadata_name(catcher.md, frame.token))
                        : search_clauses(&catcher, frame.offset, type).any_fits;
    }
    modules_unlock();
    il_free(&catcher.body);
    return may_catch;
}

bool sites_is_in_library(uint32_t frame_id, bool with_microsoft)
{
    struct frame_definition frame;
    modules_lock();
    const struct module *module = module_of(frame_id, &frame);
    bool is_library = !module || is_named(module, "System.") ||
                      (with_microsoft && is_named(module, "Microsoft."));
    modules_unlock();
    return is_library;
}

struct catch_site sites_find_catch(struct sites *sites, uint32_t frame_id,
                                   const struct named_class *type)
{
    uint64_t key = lookup_mix(type->name_hash, frame_id);
    const struct catch_site *known = lookup_find(&sites->catches, key);
    if (known)
        return *known;
    const struct catch_site site = judge_catch(frame_id, type);
    const struct lookup_cells *cells = sites->catches.cells;
    struct catch_site *kept = !cells || cells->used < MAX_CACHED_CATCHES
                                  ? arena_allocate(&sites->memory, 1, sizeof *kept)
                                  : NULL;
    if (kept && lookup_add(&sites->catches, key, kept, false))
        *kept = site;
    return site;
}
