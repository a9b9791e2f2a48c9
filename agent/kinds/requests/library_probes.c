#include "agent/kinds/requests/library_probes.h"

#include "agent/conditions/conditions.h"
#include "agent/methods/scan.h"
#include "profiler/shared/wire/records.h"

#include <stdio.h>

enum {
    ROOM_PER_ROW = 2,
    BLOCKS_PER_RULE = 3,
    RING_EVENTS_AHEAD = 2048 /* for the profiler, which touches that much of the ring beforehand */
};

static const uint8_t rules_by_role[] = {
    [ROLE_BEGIN] = RULE_TAGS | RULE_ENTRY_ONLY,
    [ROLE_ROUTE] = RULE_NEEDS_TAG | RULE_ENTRY_ONLY | RULE_TRACE_ID,
    [ROLE_HANDLER] = RULE_NEEDS_TAG,
    [ROLE_ERROR] = RULE_NEEDS_TAG | RULE_ENTRY_ONLY,
    [ROLE_CLOSED] = RULE_ENTRY_ONLY,
    [ROLE_END] = RULE_NEEDS_TAG | RULE_ENTRY_ONLY | RULE_TRACE_ID | RULE_ENDS_REQUEST,
    [ROLE_SQL] = 0,
    [ROLE_SQL_FAILED] = RULE_NEEDS_TAG,
    [ROLE_SQL_BEGIN] = RULE_ENTRY_ONLY,
    [ROLE_SQL_END] = RULE_ENTRY_ONLY,
    [ROLE_HTTP] = 0,
    [ROLE_LOG] = RULE_NEEDS_TAG | RULE_ENTRY_ONLY,
};

struct preparation {
    struct library_probes *probes;
    struct recording *recording;
    struct catalog *catalog;
    struct writer methods, rules;
};

/* Overrides are left out: one that hands the command on would count it twice. */
static void find_methods(struct catalog *catalog, const struct library_row *row,
                         struct method_list *found)
{
    for (size_t i = 0; i < LIBRARY_MAX_METHODS && row->methods[i] && found->count == 0; i++) {
        char text[256];
        snprintf(text, sizeof text, "%s!%s", row->assembly, row->methods[i]);
        struct pattern pattern;
        struct error ignored;
        struct scan scan = {.catalog = catalog, .pattern = &pattern};
        if (pattern_parse(text, &pattern, &ignored))
            scan_modules(&scan, SCAN_ALL, START_AT_ANY_PART, CASE_EXACT);
        for (size_t m = 0; m < scan.found.count; m++)
            method_list_add(found, scan.found.at[m]);
        scan_free(&scan);
        pattern_free(&pattern);
    }
}

static bool compile(const struct preparation *p, struct method_ref method,
                    const struct conditions_source *source, struct conditions_code *code,
                    struct error *err)
{
    conditions_code_free(code);
    return conditions_compile(p->catalog, source, &method, 1, p->recording->target->redaction, code,
                              err);
}

/* Keeps the paths that this version has. Returns their count, or 0 if some datum has none.
 * `usual_count` leaves out those for an early request. */
static size_t choose_paths(const struct preparation *p, struct library_probe *probe,
                           struct method_ref method, const char **paths, size_t *usual_count,
                           struct error *err)
{
    struct conditions_code code = {0};
    uint32_t wanted = 0, found = 0;
    size_t count = 0;
    for (size_t i = 0; i < LIBRARY_MAX_READS && probe->row->reads[i].path; i++) {
        const struct library_read *read = &probe->row->reads[i];
        const struct conditions_source source = {.select = &read->path, .select_count = 1};
        wanted |= 1U << read->datum;
        if (!compile(p, method, &source, &code, err))
            continue;
        found |= 1U << read->datum;
        probe->data[count] = read->datum;
        paths[count++] = read->path;
        *usual_count += !read->is_early;
    }
    conditions_code_free(&code);
    return found == wanted ? count : 0;
}

static bool add_method(struct preparation *p, const struct library_row *row,
                       struct method_ref method, struct error *err)
{
    struct library_probe probe = {.row = row};
    const char *paths[LIBRARY_MAX_READS];
    size_t usual_count = 0, count = choose_paths(p, &probe, method, paths, &usual_count, err);
    const struct conditions_source source = {row->when, paths, .select_count = usual_count},
                                   early_source = {.select = paths, .select_count = count};
    struct conditions_code code = {0}, early_code = {0};
    bool has_room = p->probes->room == 0 || p->probes->probes.count < p->probes->room ||
                    error_set(err, ERR_UNSUPPORTED, "it has too many such methods");
    bool fits = has_room && count > 0 && compile(p, method, &source, &code, err) &&
                (count == usual_count || compile(p, method, &early_source, &early_code, err));
    if (fits) {
        vector_add(&p->probes->probes, probe);
        writer_bytes(&p->methods, &method, sizeof method);
        writer_u8(&p->rules, rules_by_role[row->role]);
        writer_block(&p->rules, writer_contents(&code.condition));
        writer_block(&p->rules, writer_contents(&code.selection));
        writer_block(&p->rules, writer_contents(&early_code.selection));
    }
    conditions_code_free(&early_code);
    conditions_code_free(&code);
    return fits;
}

static void add_row(struct preparation *p, const struct library_row *row)
{
    struct method_list found = {0};
    struct error cause;
    find_methods(p->catalog, row, &found);
    bool fits =
        found.count > 0 || error_set(&cause, ERR_NOT_FOUND, "it has no %s", row->methods[0]);
    for (size_t i = 0; fits && i < found.count; i++)
        fits = add_method(p, row, found.at[i], &cause);
    if (!fits)
        recording_warn(p->recording,
                       "This version of %s is not one that clrprobe knows, so it cannot show %s: "
                       "%.200s.",
                       row->assembly, row->subject, cause.detail);
    p->rules.failed |= found.failed;
    method_list_free(&found);
}

bool library_probes_make_room(struct library_probes *self, struct error *err)
{
    self->probes.at = calloc(ROOM_PER_ROW * library_row_count, sizeof *self->probes.at);
    self->room = self->probes.capacity = self->probes.at ? ROOM_PER_ROW * library_row_count : 0;
    return self->probes.at || error_out_of_memory(err);
}

/* The methods that are armed already keep their indexes. */
static void skip_armed(struct preparation *p)
{
    for (size_t i = 0; i < p->probes->probes.count; i++) {
        writer_bytes(&p->methods, &(struct method_ref){0}, sizeof(struct method_ref));
        writer_u8(&p->rules, 0);
        for (int block = 0; block < BLOCKS_PER_RULE; block++)
            writer_block(&p->rules, reader_of("", 0));
    }
    p->probes->first_new = p->probes->probes.count;
}

bool library_probes_prepare(struct library_probes *self, struct recording *recording,
                            struct value_limits limits, struct writer *request, struct error *err)
{
    struct preparation p = {self, recording, .catalog = target_borrow_catalog(recording->target)};
    bool prepared = catalog_refresh(p.catalog, err);
    skip_armed(&p);
    self->unloaded_rows = self->is_prepared ? self->unloaded_rows : UINT64_MAX;
    self->is_prepared = true;
    for (size_t i = 0; prepared && i < library_row_count; i++) {
        if (self->unloaded_rows >> i & 1 &&
            catalog_find_named(p.catalog, library_rows[i].assembly)) {
            add_row(&p, &library_rows[i]);
            self->unloaded_rows &= ~(UINT64_C(1) << i);
        }
    }
    recording->recompiled += self->probes.count - self->first_new;
    target_return_catalog(recording->target);

    const struct arguments_request settings = {.max_events = RING_EVENTS_AHEAD,
                                               .max_per_second = UINT32_MAX,
                                               .limits = limits,
                                               .methods = writer_contents(&p.methods)};
    arguments_request_write(request, &settings);
    writer_bytes(request, p.rules.data, p.rules.size);
    request->failed |= p.methods.failed || p.rules.failed || self->probes.failed;
    writer_free(&p.methods);
    writer_free(&p.rules);
    return prepared;
}

void library_probes_free(struct library_probes *self)
{
    vector_free(&self->probes);
}

bool library_probes_have(const struct library_probes *self, enum role role)
{
    for (size_t i = 0; i < self->probes.count; i++)
        if (self->probes.at[i].row->role == role)
            return true;
    return false;
}

void library_probes_note_status(const struct library_probes *self, struct recording *recording,
                                uint32_t index, struct method_status status)
{
    const struct library_row *row = self->probes.at[index].row;
    bool needs_end = !(rules_by_role[row->role] & RULE_ENTRY_ONLY);
    if (status.state == METHOD_ARMED || (status.state == METHOD_ENTRY_ONLY && !needs_end))
        return;
    recording_warn(recording, "%s: %s %s, since of %s, %s.", row->assembly,
                   status.state == METHOD_PARTIAL ? "counts are a minimum for"
                                                  : "clrprobe cannot show",
                   row->subject, row->methods[0], status.reason);
}

void library_probes_note_latecomers(struct library_probes *self, struct recording *recording)
{
    struct error gone;
    struct catalog *catalog = target_borrow_catalog(recording->target);
    bool is_known = catalog_refresh(catalog, &gone);
    for (size_t i = 0; is_known && i < library_row_count; i++) {
        if (self->unloaded_rows >> i & 1 && catalog_find_named(catalog, library_rows[i].assembly))
            recording_warn(recording,
                           "The app loaded %s after the capture began, so what that library did "
                           "is missing. A new capture will have it.",
                           library_rows[i].assembly);
    }
    target_return_catalog(recording->target);
}

/* A value that cannot be read is better than none, and worse than any other. */
static void offer(struct reader *kept, struct reader value)
{
    bool is_missing = kept->left == 0 || kept->next[0] == VALUE_CUT;
    if (is_missing && value.left > 0 && value.next[0] != VALUE_NULL &&
        value.next[0] != VALUE_OMITTED)
        *kept = value;
}

void library_probes_read(const struct library_probe *probe, struct reader parts,
                         struct call_data *data)
{
    for (struct part part; part_next(&parts, &part);) {
        if (part.role == PART_SELECTED && part.index < LIBRARY_MAX_READS)
            offer(&data->values[probe->data[part.index]], part.value);
        else if (part.role == PART_EXCEPTION)
            offer(&data->values[DATUM_ERROR], part.value);
        else if (part.role == PART_TRACE_ID)
            data->trace_id = part.value;
        else if (part.role == PART_FINGERPRINTS)
            data->fingerprints = part.value;
        else if (part.role == PART_REQUEST)
            reader_copy(&part.value, &data->request, sizeof data->request);
    }
}
