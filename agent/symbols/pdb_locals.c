#include "agent/symbols/pdb_locals.h"

#include "profiler/shared/base/macros.h"

#include <string.h>

enum {
    VARIABLE_DEBUGGER_HIDDEN = 1
};

/* 6DA9A61E-F8C7-4874-BE62-68BC5630DF71 and ED9FDF71-8879-4747-8ED3-FE5EDE3CE710, as stored. */
static const char hoisted_scopes[] =
    "\x1e\xa6\xa9\x6d\xc7\xf8\x74\x48\xbe\x62\x68\xbc\x56\x30\xdf\x71";
static const char tuple_names[] =
    "\x71\xdf\x9f\xed\x79\x88\x47\x47\x8e\xd3\xfe\x5e\xde\x3c\xe7\x10";

static struct il_scope scope_of(uint32_t start, uint32_t length)
{
    return (struct il_scope){start, start + MIN_OF(length, UINT32_MAX - start)};
}

struct pdb_locals pdb_locals(const struct pdb *pdb, uint32_t method)
{
    const struct metadata *md = pdb_metadata(pdb);
    return (struct pdb_locals){
        .md = md, .scopes = metadata_find(md, TABLE_LOCAL_SCOPE, COL_LOCAL_SCOPE_METHOD, method)};
}

static bool is_empty(struct token_range range)
{
    return range.first >= range.end;
}

bool pdb_next_local(struct pdb_locals *locals)
{
    const struct metadata *md = locals->md;
    struct il_scope scope = locals->local.scope;
    while (is_empty(locals->variables) && is_empty(locals->constants)) {
        if (is_empty(locals->scopes))
            return false;
        uint32_t row = locals->scopes.first++;
        locals->variables = metadata_list(md, row, COL_LOCAL_SCOPE_VARIABLES);
        locals->constants = metadata_list(md, row, COL_LOCAL_SCOPE_CONSTANTS);
        scope = scope_of(metadata_cell(md, row, COL_LOCAL_SCOPE_START),
                         metadata_cell(md, row, COL_LOCAL_SCOPE_LENGTH));
    }
    if (is_empty(locals->variables)) {
        uint32_t row = locals->constants.first++;
        locals->local = (struct pdb_local){
            row, metadata_cell_string(md, row, COL_LOCAL_CONSTANT_NAME), scope,
            .constant = metadata_cell_blob(md, row, COL_LOCAL_CONSTANT_SIGNATURE)};
        locals->local.is_hidden = locals->local.constant.left == 0;
        return true;
    }
    uint32_t row = locals->variables.first++;
    locals->local = (struct pdb_local){
        row, metadata_cell_string(md, row, COL_LOCAL_VARIABLE_NAME), scope,
        (uint16_t)metadata_cell(md, row, COL_LOCAL_VARIABLE_INDEX),
        .is_hidden = metadata_cell(md, row, COL_LOCAL_VARIABLE_FLAGS) & VARIABLE_DEBUGGER_HIDDEN};
    return true;
}

static struct reader custom_information(const struct pdb *pdb, uint32_t parent, const char *kind)
{
    const struct metadata *md = pdb_metadata(pdb);
    struct token_range rows =
        metadata_find(md, TABLE_CUSTOM_DEBUG_INFORMATION, COL_CUSTOM_DEBUG_PARENT, parent);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        const uint8_t *guid = metadata_cell_guid(md, row, COL_CUSTOM_DEBUG_KIND);
        if (guid && memcmp(guid, kind, METADATA_GUID_BYTES) == 0)
            return metadata_cell_blob(md, row, COL_CUSTOM_DEBUG_VALUE);
    }
    return (struct reader){0};
}

struct il_scope pdb_hoisted_scope(const struct pdb *pdb, uint32_t move_next, uint32_t number)
{
    struct reader scopes = custom_information(pdb, move_next, hoisted_scopes);
    reader_bytes(&scopes, (size_t)(number - 1) * 2 * sizeof(uint32_t));
    uint32_t start = reader_u32(&scopes), length = reader_u32(&scopes);
    return scopes.failed ? (struct il_scope){0} : scope_of(start, length);
}

struct reader pdb_tuple_names(const struct pdb *pdb, uint32_t local)
{
    return custom_information(pdb, local, tuple_names);
}
