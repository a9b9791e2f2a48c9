#include "profiler/stacks/native_files.h"

#include "profiler/stacks/frames.h"

#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
    MAX_FILES = 512,
    MAX_BUILD_ID_BYTES = 64,
    MAX_PATH_BYTES = 4096,
};

#define PROGRAM_PATH "/proc/self/exe"

struct build_id {
    uint8_t bytes[MAX_BUILD_ID_BYTES];
    uint32_t size;
};

/* Kept for good, since the agent may ask after the capture has ended. An id is an index plus 1. */
struct native_file {
    struct build_id build_id;
    char *path, *name;
};

static struct native_file *files[MAX_FILES];
static _Atomic uint32_t file_count;

struct search {
    uintptr_t address;
    struct place *place;
};

/* The layout of notes is in the System V ABI, "Note Section". */
static void find_build_id(struct reader notes, struct build_id *out)
{
    while (notes.left > 0 && !notes.failed) {
        size_t name_size = reader_u32(&notes), size = reader_u32(&notes);
        uint32_t type = reader_u32(&notes);
        const uint8_t *name = reader_bytes(&notes, (name_size + 3) / 4 * 4);
        const uint8_t *contents = reader_bytes(&notes, (size + 3) / 4 * 4);
        if (contents && type == NT_GNU_BUILD_ID && name_size == 4 && memcmp(name, "GNU", 4) == 0 &&
            size <= sizeof out->bytes) {
            memcpy(out->bytes, contents, size);
            out->size = (uint32_t)size;
        }
    }
}

static struct build_id build_id_of(const struct dl_phdr_info *object)
{
    struct build_id id = {0};
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE)
            find_build_id(
                reader_of((const void *)(object->dlpi_addr + segment->p_vaddr), segment->p_filesz),
                &id);
    }
    return id;
}

static char *name_of(const char *path)
{
    char target[MAX_PATH_BYTES] = "";
    if (strcmp(path, PROGRAM_PATH) == 0 && readlink(path, target, sizeof target - 1) > 0)
        path = target;
    const char *slash = strrchr(path, '/');
    return strdup(slash ? slash + 1 : path);
}

/* The object with no name is the program under glibc, but the kernel's library under musl. There
 * the program's name may be relative to a folder that it has left. */
static const char *path_of(const struct dl_phdr_info *object)
{
    const Elf64_Ehdr *vdso = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (vdso && (uintptr_t)object->dlpi_phdr == (uintptr_t)vdso + vdso->e_phoff)
        return "linux-vdso.so.1";
    bool is_program = (uintptr_t)object->dlpi_phdr == getauxval(AT_PHDR);
    return is_program || !object->dlpi_name || !*object->dlpi_name ? PROGRAM_PATH
                                                                   : object->dlpi_name;
}

/* 0 when there is no room. */
static uint32_t id_of(const struct dl_phdr_info *object)
{
    const char *path = path_of(object);
    struct build_id build_id = build_id_of(object);
    uint32_t count = file_count;
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(files[i]->path, path) == 0 &&
            memcmp(&files[i]->build_id, &build_id, sizeof build_id) == 0)
            return i + 1;

    struct native_file *file = count < MAX_FILES ? malloc(sizeof *file) : NULL;
    if (!file)
        return 0;
    *file = (struct native_file){build_id, strdup(path), name_of(path)};
    if (file->path && file->name) {
        files[count] = file;
        return ++file_count;
    }
    free(file->path);
    free(file->name);
    free(file);
    return 0;
}

static uint32_t frame_in(const struct dl_phdr_info *object, uintptr_t address)
{
    uint32_t id = id_of(object);
    uintptr_t offset = address - object->dlpi_addr;
    if (id == 0)
        return FRAME_ID_UNKNOWN;
    return frames_intern(
        &(struct frame_definition){.kind = FRAME_NATIVE,
                                   .module_id = id,
                                   .offset = (uint32_t)MIN_OF(offset, FRAME_NO_OFFSET),
                                   .module_name = files[id - 1]->name,
                                   .method_name = ""});
}

/* The loader's lock keeps the object in memory meanwhile. */
static int search_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    const struct search *search = data;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
            search->address - start >= segment->p_memsz)
            continue;
        if (search->place)
            *search->place = (struct place){start, (uint32_t)segment->p_memsz,
                                            frame_in(object, search->address), PLACE_NATIVE};
        return true;
    }
    return false;
}

bool native_files_place(uintptr_t address, struct place *place)
{
    return dl_iterate_phdr(search_object, &(struct search){address, place});
}

bool native_files_hold_code(uintptr_t address)
{
    return native_files_place(address, NULL);
}

bool native_files_open(struct reader request, struct writer *reply, int *fd, struct error *err)
{
    uint32_t id = reader_u32(&request);
    if (id == 0 || id > file_count)
        return error_set(err, ERR_NOT_FOUND, "the request names no native file");
    const struct native_file *file = files[id - 1];
    *fd = strchr(file->path, '/') ? open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
                                  : -1;
    writer_bytes(reply, file->build_id.bytes, file->build_id.size);
    return *fd >= 0 || error_set(err, ERR_NOT_FOUND, "no file holds %s", file->name);
}
