#include "agent/symbols/elf_symbols.h"

#include "profiler/shared/base/vector.h"
#include "profiler/shared/base/writer.h"

#include <gelf.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    MAX_SECTION_BYTES = 64 << 20,
    MAX_NAMES_BYTES = 64 << 20,
    MAX_NAME_BYTES = 1024,
};

struct function {
    uint64_t start;
    uint32_t size, name_offset;
    uint32_t ugliness; /* of several names for one function, the lowest is shown */
};

struct elf_symbols {
    struct VECTOR(struct function) functions; /* by start, the best name last */
    struct writer names;
};

void elf_symbols_close(struct elf_symbols *symbols)
{
    if (!symbols)
        return;
    vector_free(&symbols->functions);
    writer_free(&symbols->names);
    free(symbols);
}

static Elf_Data *read_section(Elf_Scn *section, GElf_Shdr *header)
{
    return section && gelf_getshdr(section, header) && header->sh_size <= MAX_SECTION_BYTES
               ? elf_getdata(section, NULL)
               : NULL;
}

static bool notes_hold(Elf_Data *notes, struct reader build_id)
{
    GElf_Nhdr note;
    size_t name_at, contents_at;
    for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name_at, &contents_at));)
        if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz == build_id.left &&
            memcmp((const uint8_t *)notes->d_buf + contents_at, build_id.next, build_id.left) == 0)
            return true;
    return false;
}

static bool has_build_id(Elf *elf, struct reader build_id)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE &&
            notes_hold(read_section(section, &header), build_id))
            return true;
    return false;
}

static void add_function(struct elf_symbols *symbols, const GElf_Sym *symbol, const char *name)
{
    size_t length = strnlen(name, MAX_NAME_BYTES);
    if (length == 0 || symbols->names.size > MAX_NAMES_BYTES)
        return;
    const struct function function = {.start = symbol->st_value,
                                      .size = (uint32_t)MIN_OF(symbol->st_size, UINT32_MAX),
                                      .name_offset = (uint32_t)symbols->names.size,
                                      .ugliness =
                                          (uint32_t)(strspn(name, "_") * MAX_NAME_BYTES + length)};
    vector_add(&symbols->functions, function);
    writer_bytes(&symbols->names, name, length);
    writer_u8(&symbols->names, 0);
}

static void add_table(struct elf_symbols *symbols, Elf *elf, Elf_Scn *section)
{
    GElf_Shdr header, strings_header;
    Elf_Data *table = read_section(section, &header);
    if (!table || !read_section(elf_getscn(elf, header.sh_link), &strings_header))
        return;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
            symbol.st_size > 0)
            add_function(symbols, &symbol, name);
    }
}

/* A stripped file keeps only the table of what it exports. */
static Elf_Scn *fullest_table(Elf *elf)
{
    Elf_Scn *exports = NULL;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        uint32_t type = gelf_getshdr(section, &header) ? header.sh_type : SHT_NULL;
        if (type == SHT_SYMTAB)
            return section;
        if (type == SHT_DYNSYM)
            exports = section;
    }
    return exports;
}

static int compare_functions(const void *a, const void *b)
{
    const struct function *left = a, *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return (left->ugliness < right->ugliness) - (left->ugliness > right->ugliness);
}

static bool read_file(struct elf_symbols *symbols, Elf *elf, struct reader build_id,
                      struct error *err)
{
    if (!elf || elf_kind(elf) != ELF_K_ELF)
        return error_set(err, ERR_UNSUPPORTED, "its file is not in the ELF format");
    if (build_id.left > 0 && !has_build_id(elf, build_id))
        return error_set(err, ERR_UNSUPPORTED,
                         "its file has been replaced since it was loaded; restart the app");
    add_table(symbols, elf, fullest_table(elf));
    if (symbols->functions.failed || symbols->names.failed)
        return error_out_of_memory(err);
    vector_sort(&symbols->functions, compare_functions);
    return true;
}

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

struct elf_symbols *elf_symbols_open(int fd, struct reader build_id, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    struct elf_symbols *symbols = calloc(1, sizeof *symbols);
    if (!symbols) {
        error_out_of_memory(err);
        return NULL;
    }
    /* ELF_C_READ uses pread, so a file that shrinks meanwhile raises no signal. */
    struct stat status;
    bool is_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    Elf *elf = is_file ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
    if (!read_file(symbols, elf, build_id, err)) {
        elf_symbols_close(symbols);
        symbols = NULL;
    }
    elf_end(elf);
    return symbols;
}

const char *elf_symbols_find(const struct elf_symbols *symbols, uint64_t address)
{
    size_t low = 0, high = symbols->functions.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbols->functions.at[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct function *last = low > 0 ? &symbols->functions.at[low - 1] : NULL;
    return last && address - last->start < last->size
               ? (const char *)symbols->names.data + last->name_offset
               : NULL;
}
