#include "agent/methods/frame.h"

#include "agent/methods/method_list.h"
#include "agent/methods/source_lines.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/image/state_machine.h"

#include <stdlib.h>

struct frame_namer {
    struct catalog *catalog;
    uint32_t newest_id;        /* that the catalog has been refreshed for */
    struct method_list warned; /* modules, with the token 0 */
    struct writer warnings;    /* zero-ended */
    size_t warnings_given_bytes;
    struct writer method, signature, module, file;
};

struct frame_namer *frame_namer_open(struct catalog *catalog)
{
    struct frame_namer *namer = calloc(1, sizeof *namer);
    if (!namer)
        return NULL;
    namer->catalog = catalog;
    catalog_begin_keeping(catalog);
    return namer;
}

void frame_namer_close(struct frame_namer *namer)
{
    if (!namer)
        return;
    catalog_end_keeping(namer->catalog);
    method_list_free(&namer->warned);
    writer_free(&namer->warnings);
    writer_free(&namer->method);
    writer_free(&namer->signature);
    writer_free(&namer->module);
    writer_free(&namer->file);
    free(namer);
}

/* Ids only grow, so a lower one that the catalog lacks has been unloaded. */
static struct catalog_module *find_module(struct frame_namer *namer, uint32_t id)
{
    struct catalog_module *module = catalog_find(namer->catalog, id);
    struct error ignored;
    if (module || id <= namer->newest_id || !catalog_refresh(namer->catalog, &ignored))
        return module;
    namer->newest_id = id;
    return catalog_find(namer->catalog, id);
}

/* It is the first of the app's own to be loaded. */
static bool is_entry_assembly(const struct catalog *catalog, const struct catalog_module *module)
{
    size_t first = 0;
    while (first < catalog_count(catalog) && catalog_at(catalog, first)->framework)
        first++;
    return first < catalog_count(catalog) && catalog_at(catalog, first) == module;
}

/* Few packages come with their PDBs, so one warning stands for them all. */
static void warn_once(struct frame_namer *namer, const struct catalog_module *module,
                      const struct error *why)
{
    bool disabled = catalog_symbol_options(namer->catalog)->disabled;
    bool is_missing = why->kind == ERR_NOT_FOUND;
    bool is_one_of_many = !disabled && is_missing && !is_entry_assembly(namer->catalog, module);
    if ((module->framework && is_missing) ||
        !method_list_add(&namer->warned,
                         (struct method_ref){disabled || is_one_of_many ? 0 : module->id, 0}))
        return;
    writer_format(&namer->warnings, "%s has no files and lines: %s%s",
                  disabled ? "this capture" : module->name, why->detail,
                  is_one_of_many ? ". Other libraries that lack their PDBs are not listed." : "");
    writer_u8(&namer->warnings, 0);
}

static const char *text_or_null(struct writer *text)
{
    const char *contents = writer_as_text(text);
    return *contents ? contents : NULL;
}

static void add_position(struct frame_namer *namer, struct catalog_module *module,
                         const struct metadata *md, uint32_t method, struct frame *out)
{
    struct error why;
    const struct pdb *pdb = catalog_pdb(namer->catalog, module, &why);
    struct sequence_point point;
    if (!pdb) {
        warn_once(namer, module, &why);
        return;
    }
    if (out->il_offset != FRAME_NO_OFFSET && pdb_find_point(pdb, method, out->il_offset, &point))
        out->line = point.line;
    else if (!source_lines_first(pdb, md, method, &point))
        return;
    writer_rewind(&namer->file, 0);
    pdb_write_document(&namer->file, pdb, point.document);
    out->file = text_or_null(&namer->file);
}

/* An async iterator's MoveNextAsync starts its body, as an async method does its own. */
static uint32_t method_to_name(const struct metadata *md, uint32_t method)
{
    uint32_t type = metadata_owner(md, method);
    return method == state_machine_step(md, type) ? made_type_of(md, type).body : method;
}

bool frame_namer_describe(struct frame_namer *namer, uint32_t module_id, uint32_t method,
                          uint32_t il_offset, struct frame *out)
{
    *out = frame_named(FRAME_UNKNOWN_METHOD);
    struct catalog_module *module = find_module(namer, module_id);
    if (!module)
        return false;
    writer_rewind(&namer->module, 0);
    writer_text(&namer->module, module->name);
    out->module = text_or_null(&namer->module);
    out->framework = module->framework;
    const struct metadata *md = catalog_metadata(namer->catalog, module, NULL);
    if (!md || token_table(method) != TABLE_METHOD_DEF || !metadata_has(md, method))
        return false;
    catalog_keep(module);

    writer_rewind(&namer->method, 0);
    writer_rewind(&namer->signature, 0);
    names_method(&namer->method, md, method_to_name(md, method));
    names_signature(&namer->signature, md, method_to_name(md, method));
    if (!text_or_null(&namer->method))
        return false;
    out->method = writer_as_text(&namer->method);
    out->signature = text_or_null(&namer->signature);
    out->il_offset = il_offset;
    out->awaits_main = strcmp(metadata_name(md, method), "<Main>") == 0;
    add_position(namer, module, md, method, out);
    return true;
}

struct inlined_calls frame_namer_between(struct frame_namer *namer, struct call_place caller,
                                         struct method_ref callee)
{
    return inlined_between(namer->catalog, caller, callee);
}

const char *frame_namer_next_warning(struct frame_namer *namer)
{
    struct reader rest = writer_contents(&namer->warnings);
    reader_bytes(&rest, namer->warnings_given_bytes);
    const char *warning = reader_string(&rest);
    if (rest.failed)
        return NULL;
    namer->warnings_given_bytes += strlen(warning) + 1;
    return warning;
}

json_t *frame_json(const struct frame *frame)
{
    return json_pack("{s:s, s:s*, s:s*, s:s*, s:o*, s:o*, s:o*}", "method", frame->method,
                     "signature", frame->signature, "module", frame->module, "file", frame->file,
                     "line", frame->line > 0 ? json_integer(frame->line) : NULL, "il_offset",
                     frame->il_offset != FRAME_NO_OFFSET ? json_integer(frame->il_offset) : NULL,
                     "inlined", frame->inlined ? json_true() : NULL);
}
