/* The PE container of a .NET assembly (ECMA-335 II.25): IL-only or ReadyToRun, PE32 or PE32+.
 * A parsed pe holds no pointer, allocates nothing and never changes, so threads may share it. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/reader.h"

enum {
    PE_HEADERS_BYTES = 4096, /* pe_parse needs no more of an image than this */
    PE_MAX_SECTIONS = 16,
    PE_CLI_HEADER_BYTES = 72,
    PE_DEBUG_ENTRY_BYTES = 28,
};

enum pe_layout {
    PE_FLAT,   /* as in the file */
    PE_MAPPED, /* each section at its RVA */
};

struct pe_range {
    uint32_t rva, size;
};

struct pe_section {
    uint32_t rva, size;
    uint32_t offset; /* from the start of the image, in its layout */
};

struct pe {
    enum pe_layout layout;
    uint16_t machine; /* any value: ReadyToRun mixes the operating system into it */
    uint32_t timestamp;
    uint32_t size;               /* where the last section ends, in this layout */
    struct pe_range cli_header;  /* never empty */
    struct pe_range debug_table; /* of PE_DEBUG_ENTRY_BYTES each; may be empty */
    struct pe_range exports;     /* may be empty */
    uint32_t section_count;
    struct pe_section sections[PE_MAX_SECTIONS];
};

/* `headers` is the start of the image. Only the headers are read, however large `size` is. */
MUST_USE bool pe_parse(struct pe *pe, const void *headers, size_t size, enum pe_layout layout,
                       struct error *err);

/* The same for an image that may have no CLI header, such as a composite ReadyToRun one. */
MUST_USE bool pe_parse_native(struct pe *pe, const void *headers, size_t size,
                              enum pe_layout layout, struct error *err);

/* Where `range` lies, from the start of the image. False unless one section holds all of it. */
MUST_USE bool pe_offset(const struct pe *pe, struct pe_range range, uint32_t *offset);

/* How many bytes of its section begin at `rva`; 0 if there is none. */
uint32_t pe_bytes_from(const struct pe *pe, uint32_t rva);

struct pe_cli {
    struct pe_range metadata;
    uint32_t entry_point; /* a MethodDef token, or 0 */
    bool ready_to_run;
};

/* `header` holds the bytes of pe->cli_header. */
MUST_USE bool pe_parse_cli(struct pe_cli *cli, struct reader header, struct error *err);

enum pe_debug_type {
    PE_DEBUG_CODEVIEW = 2,
    PE_DEBUG_EMBEDDED_PDB = 17,
    PE_DEBUG_PDB_CHECKSUM = 19,
};

struct pe_debug_entry {
    uint32_t type, timestamp;
    uint16_t major_version, minor_version;
    uint32_t offset, size; /* of its data, within pe->size; both 0 if this layout lacks it */
};

/* Consumes one entry from the bytes of pe->debug_table. False after the last. */
bool pe_next_debug_entry(const struct pe *pe, struct reader *table, struct pe_debug_entry *out);

/* For an image that is wholly in memory, as pe->size bytes at `base`: */

/* From `rva` to the end of its section, as for a method body. Failed if no section holds it. */
struct reader pe_reader_at(const struct pe *pe, const void *base, uint32_t rva);

/* The bytes to give to metadata_open. */
MUST_USE bool pe_find_metadata(const struct pe *pe, const void *base, struct reader *metadata,
                               struct error *err);
