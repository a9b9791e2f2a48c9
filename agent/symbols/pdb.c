/* The format is in dotnet/runtime, docs/design/specs/PortablePdb-Metadata.md. */
#include "agent/symbols/pdb.h"

#include "profiler/shared/base/unicode.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_LINE = 0x1fffffff,
    MAX_PATH_BYTES = 4096,
};

struct pdb {
    struct writer bytes;
    struct metadata md;
};

static bool has_signature(const struct writer *bytes, const char *magic)
{
    return bytes->size >= strlen(magic) && memcmp(bytes->data, magic, strlen(magic)) == 0;
}

static bool parse(struct pdb *pdb, struct error *err)
{
    if (has_signature(&pdb->bytes, "Microsoft C/C++"))
        return error_set(err, ERR_UNSUPPORTED,
                         "is in the Windows format; build with <DebugType>portable</DebugType> or "
                         "embedded");
    if (!metadata_open(&pdb->md, pdb->bytes.data, pdb->bytes.size, err) || !pdb->md.pdb_id)
        return error_set(err, ERR_INVALID,
                         "is truncated or damaged (it has %zu bytes); copy it from the build again",
                         pdb->bytes.size);
    return true;
}

struct pdb *pdb_open(struct writer *bytes, struct error *err)
{
    struct pdb *pdb = malloc(sizeof *pdb);
    if (!pdb) {
        writer_free(bytes);
        error_set(err, ERR_INTERNAL, "does not fit in memory");
        return NULL;
    }
    pdb->bytes = *bytes;
    *bytes = (struct writer){0};
    if (!parse(pdb, err)) {
        pdb_close(pdb);
        return NULL;
    }
    return pdb;
}

void pdb_close(struct pdb *pdb)
{
    if (!pdb)
        return;
    writer_free(&pdb->bytes);
    free(pdb);
}

const uint8_t *pdb_id(const struct pdb *pdb)
{
    return pdb->md.pdb_id;
}

bool pdb_has_checksum(const struct pdb *pdb, struct reader entry)
{
    static const uint8_t no_id[METADATA_PDB_ID_BYTES];
    uint8_t digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    const EVP_MD *algorithm = EVP_get_digestbyname(reader_string(&entry));
    EVP_MD_CTX *context = algorithm && !entry.failed ? EVP_MD_CTX_new() : NULL;
    size_t before = (size_t)(pdb->md.pdb_id - pdb->bytes.data), after = before + sizeof no_id;
    bool is_hashed = context && EVP_DigestInit(context, algorithm) &&
                     EVP_DigestUpdate(context, pdb->bytes.data, before) &&
                     EVP_DigestUpdate(context, no_id, sizeof no_id) &&
                     EVP_DigestUpdate(context, pdb->bytes.data + after, pdb->bytes.size - after) &&
                     EVP_DigestFinal(context, digest, &size);
    EVP_MD_CTX_free(context);
    return !is_hashed || size != entry.left || memcmp(digest, entry.next, size) == 0;
}

size_t pdb_size(const struct pdb *pdb)
{
    return pdb->bytes.size;
}

const struct metadata *pdb_metadata(const struct pdb *pdb)
{
    return &pdb->md;
}

struct token_range pdb_documents(const struct pdb *pdb)
{
    return metadata_all(&pdb->md, TABLE_DOCUMENT);
}

/* "Document Name Blob": a separator, or 0 for none, and the index of each part. */
void pdb_write_document(struct writer *out, const struct pdb *pdb, uint32_t document)
{
    uint8_t storage[MAX_PATH_BYTES];
    struct writer path = writer_fixed(storage, sizeof storage);
    struct reader name = metadata_cell_blob(&pdb->md, document, COL_DOCUMENT_NAME);
    uint8_t separator = reader_u8(&name);
    for (bool first = true; name.left > 0 && !name.failed && !path.failed; first = false) {
        if (!first && separator != 0)
            writer_u8(&path, separator);
        struct reader part = metadata_blob(&pdb->md, reader_compressed(&name));
        writer_bytes(&path, part.next, part.left);
    }
    for (struct reader text = reader_of(path.data, path.size); text.left > 0;) {
        uint32_t code_point = utf8_next(&text);
        utf8_put(out, code_point != 0 ? code_point : UNICODE_REPLACEMENT);
    }
}

/* "Sequence Points Blob" */
struct sequence_points pdb_points(const struct pdb *pdb, uint32_t method)
{
    uint32_t row = token_table(method) == TABLE_METHOD_DEF
                       ? token_of(TABLE_METHOD_DEBUG_INFORMATION, token_row(method))
                       : 0;
    struct sequence_points points = {
        .point.document = metadata_cell(&pdb->md, row, COL_METHOD_DEBUG_DOCUMENT),
        .records = metadata_cell_blob(&pdb->md, row, COL_METHOD_DEBUG_SEQUENCE_POINTS),
    };
    reader_compressed(&points.records); /* the signature of the locals */
    if (points.point.document == 0)
        points.point.document =
            token_of(TABLE_DOCUMENT, token_row(reader_compressed(&points.records)));
    return points;
}

/* The first visible point has its position as it is, and the others as a difference. */
static void read_position(struct reader *r, struct sequence_point *point, uint32_t lines,
                          uint32_t columns)
{
    bool first = point->line == 0;
    point->line += first ? reader_compressed(r) : (uint32_t)reader_compressed_signed(r);
    point->column += first ? reader_compressed(r) : (uint32_t)reader_compressed_signed(r);
    point->end_line = point->line + lines;
    point->end_column = point->column + columns;
    if (point->line == 0 || point->line > MAX_LINE)
        r->failed = true;
}

bool pdb_next_point(struct sequence_points *points)
{
    struct reader *r = &points->records;
    struct sequence_point *point = &points->point;
    uint32_t step = reader_compressed(r);
    while (step == 0 && points->started && !r->failed) {
        point->document = token_of(TABLE_DOCUMENT, token_row(reader_compressed(r)));
        step = reader_compressed(r);
    }
    points->started = true;
    point->il_offset += step;
    uint32_t lines = reader_compressed(r);
    uint32_t columns = lines == 0 ? reader_compressed(r) : (uint32_t)reader_compressed_signed(r);
    point->hidden = lines == 0 && columns == 0;
    if (!point->hidden)
        read_position(r, point, lines, columns);
    return !r->failed;
}

bool pdb_find_point(const struct pdb *pdb, uint32_t method, uint32_t il_offset,
                    struct sequence_point *out)
{
    *out = (struct sequence_point){0};
    struct sequence_points all = pdb_points(pdb, method);
    while (all.records.left > 0) {
        if (!pdb_next_point(&all))
            return false; /* the right point may be among those that cannot be read */
        if (all.point.il_offset > il_offset)
            break;
        if (!all.point.hidden)
            *out = all.point;
    }
    return metadata_has(&pdb->md, out->document);
}
