#include "agent/methods/pdb_search.h"

#include "agent/support/file.h"
#include "agent/symbols/debug_entry.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_DEBUG_ENTRIES = 64,
    MAX_CODEVIEW_BYTES = 2 * PATH_MAX,
};

struct pdb_search {
    const struct module_image *image;
    struct pdb_reference reference;
    bool has_reference;
    struct pe_debug_entry embedded; /* its size is 0 if there is none */
    struct pe_debug_entry checksum; /* likewise */
    struct pdb *found;
    struct error *err; /* about the first PDB that was of no use; its detail is "" until then */
};

/* A ReadyToRun image also refers to a map of its native code, so a portable reference wins. */
static void take_reference(struct pdb_search *search, const struct pe_debug_entry *entry)
{
    struct writer data = {0};
    struct error ignored;
    struct pdb_reference reference;
    if (entry->size <= MAX_CODEVIEW_BYTES &&
        module_image_read(search->image, entry->offset, entry->size, &data, &ignored) &&
        debug_entry_reference(entry, writer_contents(&data), &reference) &&
        (!search->has_reference || (reference.portable && !search->reference.portable))) {
        search->reference = reference;
        search->has_reference = true;
    }
    writer_free(&data);
}

static void read_debug_directory(struct pdb_search *search)
{
    const struct pe *pe = &search->image->pe;
    struct pe_range range = pe->debug_table;
    range.size = MIN_OF(range.size, MAX_DEBUG_ENTRIES * PE_DEBUG_ENTRY_BYTES);
    struct writer bytes = {0};
    struct error ignored;
    if (module_image_read_range(search->image, range, &bytes, &ignored)) {
        struct reader table = writer_contents(&bytes);
        for (struct pe_debug_entry entry; pe_next_debug_entry(pe, &table, &entry);) {
            if (entry.type == PE_DEBUG_CODEVIEW)
                take_reference(search, &entry);
            else if (entry.type == PE_DEBUG_EMBEDDED_PDB)
                search->embedded = entry;
            else if (entry.type == PE_DEBUG_PDB_CHECKSUM && entry.size <= MAX_CODEVIEW_BYTES)
                search->checksum = entry;
        }
    }
    writer_free(&bytes);
}

/* Damage can leave a file that reads well, and gives wrong lines. */
static bool is_damaged(const struct pdb_search *search, const struct pdb *pdb)
{
    struct writer data = {0};
    struct error ignored;
    bool is_damaged = search->checksum.size > 0 &&
                      module_image_read(search->image, search->checksum.offset,
                                        search->checksum.size, &data, &ignored) &&
                      !pdb_has_checksum(pdb, writer_contents(&data));
    writer_free(&data);
    return is_damaged;
}

/* Keeps `pdb` if it is the right one. `why` says why it is NULL. */
static void judge(struct pdb_search *search, struct pdb *pdb, const char *place, struct error *why)
{
    if (pdb && search->has_reference &&
        memcmp(pdb_id(pdb), search->reference.id, METADATA_PDB_ID_BYTES) != 0) {
        pdb_close(pdb);
        pdb = NULL;
        error_set(why, ERR_INVALID,
                  "is stale: it comes from another build; deploy the one made with the assembly");
    } else if (pdb && is_damaged(search, pdb)) {
        pdb_close(pdb);
        pdb = NULL;
        error_set(why, ERR_INVALID,
                  "is damaged: its checksum is not the one in the assembly; deploy it again");
    }
    search->found = pdb;
    if (!pdb && !*search->err->detail)
        error_set(search->err, why->kind, "%s %s", place, why->detail);
}

static void try_embedded(struct pdb_search *search)
{
    struct writer data = {0};
    struct error why;
    struct pdb *pdb = NULL;
    if (module_image_read(search->image, search->embedded.offset, search->embedded.size, &data,
                          &why))
        pdb = debug_entry_embedded_pdb(writer_contents(&data), &why);
    else
        error_wrap(&why, "cannot be read");
    judge(search, pdb, "its embedded PDB", &why);
    writer_free(&data);
}

/* The file may shrink meanwhile, and is then found to be truncated. */
static bool read_file(int fd, struct writer *out, struct error *err)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return error_set(err, ERR_INVALID, "is not a regular file");
    if (status.st_size > PDB_MAX_BYTES)
        return error_set(err, ERR_TOO_LARGE, "has %lld bytes; the limit is %d",
                         (long long)status.st_size, PDB_MAX_BYTES);
    return file_read_at(fd, 0, (size_t)status.st_size, out) ||
           error_set(err, ERR_INTERNAL, "cannot be read: %s", strerror(errno));
}

static void try_file(struct pdb_search *search, int fd, const char *place)
{
    struct writer bytes = {0};
    struct error why;
    struct pdb *pdb = read_file(fd, &bytes, &why) ? pdb_open(&bytes, &why) : NULL;
    judge(search, pdb, place, &why);
    writer_free(&bytes);
}

/* False if that module has no folder. */
static bool try_beside(struct pdb_search *search, uint32_t module_id)
{
    const char *name = search->reference.file_name;
    uint8_t storage[sizeof module_id + sizeof search->reference.file_name];
    struct writer request = writer_fixed(storage, sizeof storage);
    writer_u32(&request, module_id);
    writer_string(&request, name);

    struct catalog_source source = search->image->source;
    struct message answer = MESSAGE_EMPTY;
    struct error why = {0};
    if (source.ask(source.context, MESSAGE_OPEN_PDB, writer_contents(&request), &answer, &why))
        try_file(search, answer.fd, name);
    else if (why.kind == ERR_FORBIDDEN)
        judge(search, NULL, name, &why);
    message_clear(&answer);
    return why.kind != ERR_UNSUPPORTED;
}

static void try_folder(struct pdb_search *search, const char *folder)
{
    char path[PATH_MAX];
    struct error why;
    if (!file_join(path, folder, search->reference.file_name, &why))
        return;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0) {
        try_file(search, fd, path);
        close(fd);
    } else if (errno != ENOENT) {
        error_set(&why, ERR_FORBIDDEN, "cannot be opened: %s", strerror(errno));
        judge(search, NULL, path, &why);
    }
}

static void try_files(struct pdb_search *search, uint32_t entry_id,
                      const struct symbol_options *options)
{
    /* One that was bundled or loaded from bytes may have its PDB with the rest of the app. */
    if (!try_beside(search, search->image->module_id) && !try_beside(search, entry_id))
        try_beside(search, PDB_BESIDE_PROGRAM);
    for (size_t i = 0; i < options->folder_count && !search->found; i++)
        try_folder(search, options->folders[i]);
}

struct pdb *pdb_search(const struct module_image *image, uint32_t entry_id,
                       const struct symbol_options *options, struct error *err)
{
    struct pdb_search search = {.image = image, .err = err};
    err->detail[0] = 0;
    read_debug_directory(&search);
    if (search.embedded.size > 0)
        try_embedded(&search);
    if (!search.found && search.has_reference && search.reference.portable)
        try_files(&search, entry_id, options);
    if (search.found || *err->detail)
        return search.found;

    if (!search.has_reference)
        error_set(err, ERR_NOT_FOUND,
                  "it was built without a PDB; build with <DebugType>embedded</DebugType>");
    else if (!search.reference.portable)
        error_set(err, ERR_UNSUPPORTED,
                  "it was built with a PDB in the Windows format; build with "
                  "<DebugType>portable</DebugType> or embedded");
    else
        error_set(err, ERR_NOT_FOUND,
                  "%s is missing; put it beside the assembly or in a folder given to --symbols",
                  search.reference.file_name);
    return NULL;
}
