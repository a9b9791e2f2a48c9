/* What assemblies and PDBs hold. */
#include "agent/symbols/debug_entry.h"
#include "profiler/shared/image/il.h"
#include "profiler/shared/image/members.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/image/state_machine.h"
#include "profiler/shared/image/type_index.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/image/oracle.h"
#include "tests/unit/rewrite/specimen.h"

enum {
    MAX_ROWS = 300 /* of one table, so that a large input stays quick */
};

static struct token_range first_rows(const struct metadata *md, enum table table)
{
    struct token_range rows = metadata_all(md, table);
    rows.end = MIN_OF(rows.end, rows.first + MAX_ROWS);
    return rows;
}

/* The assembly in which signatures and method bodies are taken to lie. */
static struct specimen *host(void)
{
    static struct specimen specimen;
    if (specimen.file.size == 0)
        fuzz_require(specimen_open(&specimen, CONDITIONS_APP));
    return &specimen;
}

/* PDBs */

static void walk_pdb(const struct pdb *pdb)
{
    struct writer path = {0};
    struct token_range documents = pdb_documents(pdb);
    for (uint32_t i = 0; i < MIN_OF(documents.end - documents.first, MAX_ROWS); i++)
        pdb_write_document(&path, pdb, documents.first + i);
    fuzz_require(fuzz_is_utf8(writer_contents(&path)));
    writer_free(&path);

    for (uint32_t row = 1; row <= MAX_ROWS; row++) {
        struct sequence_point point;
        uint32_t method = token_of(TABLE_METHOD_DEF, row);
        if (pdb_find_point(pdb, method, UINT32_MAX - 1, &point))
            fuzz_require(!point.hidden);
    }
}

static bool run_pdb(struct reader input)
{
    struct writer bytes = {0};
    struct error err;
    writer_bytes(&bytes, input.next, input.left);
    struct pdb *pdb = pdb_open(&bytes, &err);
    bool accepted = pdb;
    if (pdb)
        walk_pdb(pdb);
    pdb_close(pdb);
    return accepted;
}

static void seed_pdb(struct writer *corpus)
{
    fuzz_add_file(corpus, APPS_DIR "/names_library/names_library.pdb");
    fuzz_add_file(corpus, APPS_DIR "/names/names.pdb");
}

const struct fuzz_target fuzz_pdb = {"pdb", run_pdb, seed_pdb};

/* PE */

static void read_debug_entries(const struct pe *pe, const uint8_t *image)
{
    struct reader rest = pe_reader_at(pe, image, pe->debug_table.rva);
    struct reader table = reader_part(&rest, pe->debug_table.size);
    struct pe_debug_entry entry;
    for (int i = 0; i < MAX_ROWS && pe_next_debug_entry(pe, &table, &entry); i++) {
        fuzz_require((uint64_t)entry.offset + entry.size <= pe->size);
        struct reader data = reader_of(image + entry.offset, entry.size);
        struct pdb_reference reference;
        struct error err;
        if (entry.type == PE_DEBUG_CODEVIEW && debug_entry_reference(&entry, data, &reference))
            fuzz_require(!strchr(reference.file_name, '/'));
        if (entry.type == PE_DEBUG_EMBEDDED_PDB)
            pdb_close(debug_entry_embedded_pdb(data, &err));
    }
}

static bool read_pe(struct reader input, enum pe_layout layout)
{
    struct pe pe;
    struct error err;
    struct reader metadata;
    if (!pe_parse(&pe, input.next, input.left, layout, &err) || pe.size > input.left)
        return false;
    read_debug_entries(&pe, input.next);
    if (!pe_find_metadata(&pe, input.next, &metadata, &err))
        return false;
    fuzz_require(metadata.next >= input.next &&
                 metadata.next + metadata.left <= input.next + pe.size);
    return true;
}

static bool run_pe(struct reader input)
{
    read_pe(input, PE_MAPPED);
    return read_pe(input, PE_FLAT);
}

static void seed_pe(struct writer *corpus)
{
    fuzz_add_file(corpus, NAMES_LIBRARY);
    fuzz_add_file(corpus, NAMES_EMBEDDED);
}

const struct fuzz_target fuzz_pe = {"pe", run_pe, seed_pe};

/* Metadata */

/* Every getter returns the first field. */
static struct reader getter_body(const void *context, uint32_t method)
{
    (void)context, (void)method;
    static const uint8_t body[] = {7 << 2 | 2, IL_LDARG_0, IL_LDFLD, 1, 0, 0, TABLE_FIELD, IL_RET};
    return reader_of(body, sizeof body);
}

static void walk_types(const struct metadata *md, enum table table, struct writer *names)
{
    struct token_range types = first_rows(md, table);
    for (uint32_t type = types.first; type < types.end; type++) {
        names_type_token(names, md, type, NAME_FULL);
        metadata_find_same_type(md, TABLE_TYPE_DEF, md, type);
        if (table != TABLE_TYPE_DEF)
            continue;
        struct readable_members members;
        fuzz_require(members_read(md, type, getter_body, NULL, &members));
        members_free(&members);
        state_machine_source(md, type);
        metadata_interface_impls(md, type);
        metadata_method_impls(md, type);
    }
}

static void walk_methods(const struct metadata *md, struct writer *names)
{
    struct token_range methods = first_rows(md, TABLE_METHOD_DEF);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        names_method(names, md, method);
        names_signature(names, md, method);
        state_machine_of(md, method, &(struct state_machine){0});
    }
}

static bool run_metadata(struct reader input)
{
    struct metadata md;
    struct error err;
    if (!metadata_open(&md, input.next, input.left, &err))
        return false;
    struct type_index index = {0};
    md.type_index = &index;
    struct writer names = {0};
    metadata_assembly(&md, &(struct assembly_row){0});
    metadata_mvid(&md);
    walk_types(&md, TABLE_TYPE_DEF, &names);
    walk_types(&md, TABLE_TYPE_REF, &names);
    walk_types(&md, TABLE_TYPE_SPEC, &names);
    walk_methods(&md, &names);
    struct token_range fields = first_rows(&md, TABLE_FIELD);
    for (uint32_t field = fields.first; field < fields.end; field++)
        metadata_constant(&md, field, &(struct constant_row){0});
    fuzz_require(fuzz_is_utf8(writer_contents(&names)));
    writer_free(&names);
    type_index_free(&index);
    return true;
}

static void seed_metadata(struct writer *corpus)
{
    static const char *const paths[] = {NAMES_LIBRARY, NAMES_APP};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct specimen specimen;
        struct reader metadata;
        struct error err;
        fuzz_require(specimen_open(&specimen, paths[i]) &&
                     pe_find_metadata(&specimen.pe, specimen.file.data, &metadata, &err));
        writer_block(corpus, metadata);
        specimen_close(&specimen);
    }
}

const struct fuzz_target fuzz_metadata = {"metadata", run_metadata, seed_metadata};

/* Signatures */

static void name_type(struct reader type)
{
    struct writer name = {0};
    names_type(&name, &host()->md, type, token_of(TABLE_METHOD_DEF, 1), NAME_FULL);
    signature_mentions_generic_param(type);
    signature_element(signature_strip(type));
    fuzz_require(fuzz_is_utf8(writer_contents(&name)));
    writer_free(&name);
}

static bool name_types(struct type_list list)
{
    for (uint32_t i = 0; i < list.count; i++) {
        struct reader type = signature_next_type(&list.types);
        fuzz_require(!type.failed);
        name_type(type);
    }
    return true;
}

static bool run_signature(struct reader input)
{
    struct method_signature method;
    struct type_list list;
    struct reader type;
    name_type(input);
    if (signature_field(input, &type))
        return name_types((struct type_list){1, type});
    if (signature_method(input, &method))
        return name_types((struct type_list){1, method.result}) && name_types(method.params);
    return (signature_locals(input, &list) || signature_method_spec(input, &list)) &&
           name_types(list);
}

static void seed_signature(struct writer *corpus)
{
    static const enum table tables[] = {TABLE_METHOD_DEF, TABLE_FIELD, TABLE_MEMBER_REF,
                                        TABLE_STAND_ALONE_SIG, TABLE_METHOD_SPEC};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        struct token_range rows = first_rows(&host()->md, tables[i]);
        for (uint32_t token = rows.first; token < rows.end; token += 3)
            writer_block(corpus, metadata_signature(&host()->md, token));
    }
}

const struct fuzz_target fuzz_signature = {"signature", run_signature, seed_signature};

/* IL: the row of a method of the host, and the body that it is to have. */

static bool rewrites(struct rewrite_request request, struct reader body)
{
    struct rewritten result = {0};
    struct error err;
    request.body = body;
    bool rewritten = rewrite_method(&request, &result, &err);
    if (rewritten) {
        struct il_body decoded;
        fuzz_require(il_decode(writer_contents(&result.body), &decoded, &err));
        il_free(&decoded);
    }
    rewritten_free(&result);
    return rewritten;
}

static bool run_il(struct reader input)
{
    struct specimen *specimen = host();
    uint32_t method = token_of(TABLE_METHOD_DEF, reader_u16(&input));
    struct il_body decoded;
    struct writer encoded = {0};
    struct error err;
    bool accepted = il_decode(input, &decoded, &err) && il_encode(&decoded, &encoded, &err);
    il_free(&decoded);
    writer_free(&encoded);

    struct rewrite_request request;
    uint32_t source = state_machine_source(&specimen->md, metadata_owner(&specimen->md, method));
    if (source && specimen_async_request(specimen, source, &request))
        rewrites(request, input);
    rewrites(specimen_request(specimen, method, POINT_ENTRY, POINT_THROW), input);
    return rewrites(specimen_request(specimen, method, POINT_ENTRY, POINT_ENTRY), input) &&
           accepted;
}

static void seed_il(struct writer *corpus)
{
    struct token_range methods = metadata_all(&host()->md, TABLE_METHOD_DEF);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        struct reader body = specimen_body(host(), method);
        if (body.failed)
            continue;
        struct il_body decoded;
        struct writer encoded = {0}, seed = {0};
        struct error err;
        fuzz_require(il_decode(body, &decoded, &err) && il_encode(&decoded, &encoded, &err));
        writer_u16(&seed, (uint16_t)method);
        writer_bytes(&seed, encoded.data, encoded.size);
        fuzz_add_seed(corpus, &seed);
        writer_free(&encoded);
        il_free(&decoded);
    }
}

const struct fuzz_target fuzz_il = {"il", run_il, seed_il};
