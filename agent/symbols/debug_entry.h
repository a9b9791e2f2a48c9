/* What an assembly's debug directory says about its PDB. The format is in dotnet/runtime,
 * docs/design/specs/PE-COFF.md. */
#pragma once

#include "agent/symbols/pdb.h"
#include "profiler/shared/image/pe.h"

#include <limits.h>

struct pdb_reference {
    bool portable;
    uint8_t id[METADATA_PDB_ID_BYTES];
    char file_name[NAME_MAX + 1]; /* without the folder of the build, which is rarely there */
};

/* `data` is that of a PE_DEBUG_CODEVIEW entry. */
MUST_USE bool debug_entry_reference(const struct pe_debug_entry *entry, struct reader data,
                                    struct pdb_reference *out);

/* `data` is that of a PE_DEBUG_EMBEDDED_PDB entry. Errors are as for pdb_open. */
MUST_USE struct pdb *debug_entry_embedded_pdb(struct reader data, struct error *err);
