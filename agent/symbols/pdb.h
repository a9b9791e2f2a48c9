/* Maps IL offsets to source lines with a Portable PDB. No byte is trusted: what is damaged gives no
 * line. An open pdb never changes, so threads may share it. */
#pragma once

#include "profiler/shared/base/writer.h"
#include "profiler/shared/image/metadata.h"

enum {
    PDB_MAX_BYTES = 256 << 20
};

struct pdb;

/* Takes over the contents of `bytes`, also when it fails. An error's detail continues a sentence
 * that starts with the file's name. */
MUST_USE struct pdb *pdb_open(struct writer *bytes, struct error *err);
void pdb_close(struct pdb *pdb); /* accepts NULL */

/* METADATA_PDB_ID_BYTES that name one build. */
const uint8_t *pdb_id(const struct pdb *pdb);

/* `entry` is the data of the assembly's PE_DEBUG_PDB_CHECKSUM: the name of a hash, and that of the
 * file with zeros for its id. True also if it cannot be checked. */
bool pdb_has_checksum(const struct pdb *pdb, struct reader entry);
size_t pdb_size(const struct pdb *pdb);

const struct metadata *pdb_metadata(const struct pdb *pdb);

struct token_range pdb_documents(const struct pdb *pdb);
/* Appends the path that the compiler recorded, as valid UTF-8. */
void pdb_write_document(struct writer *out, const struct pdb *pdb, uint32_t document);

struct sequence_point {
    uint32_t il_offset;
    bool hidden; /* code that stands for no source; the rest is then that of the last visible one */
    uint32_t document;
    uint32_t line, column, end_line, end_column;
};

/* Private, but for `point`. */
struct sequence_points {
    struct sequence_point point;
    struct reader records;
    bool started;
};

/* In order of IL offset:
 *     for (struct sequence_points all = pdb_points(pdb, method); pdb_next_point(&all);) */
struct sequence_points pdb_points(const struct pdb *pdb, uint32_t method);
bool pdb_next_point(struct sequence_points *points);

/* The last visible point at or before the offset, as in .NET's own stack traces. */
MUST_USE bool pdb_find_point(const struct pdb *pdb, uint32_t method, uint32_t il_offset,
                             struct sequence_point *out);
