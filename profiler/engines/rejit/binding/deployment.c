#include "profiler/engines/rejit/binding/deployment.h"

#include "profiler/runtime/modules.h"
#include "profiler/shared/base/vector.h"
#include "profiler/shared/base/writer.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_MANIFEST_BYTES = 1 << 20,
    FIRST_COMPRESSING_BUNDLE = 6,
    BUNDLE_LOCATIONS_BYTES = 40, /* of deps.json and runtimeconfig.json, and the flags */
};

struct entry {
    char *name;
    struct deployed deployed;
};

/* What the host keeps in the process. */
struct host {
    const char *library; /* hostfxr, which a self-contained single file has built in */
    uint64_t manifest_offset;
    bool has_seen_program;
};

static const char own_program[] = "/proc/self/exe";
static struct VECTOR(struct entry) entries; /* the host's list never changes, so it is read once */
static bool is_listed;

/* `file` is a path whose last part names the assembly. */
static void add(const char *file, struct deployed deployed)
{
    const char *slash = strrchr(file, '/'), *name = slash ? slash + 1 : file;
    const char *extension = strrchr(name, '.');
    if (!extension || (strcasecmp(extension, ".dll") != 0 && strcasecmp(extension, ".exe") != 0))
        return;
    const struct entry entry = {strndup(name, (size_t)(extension - name)), deployed};
    if (entry.name)
        vector_add(&entries, entry);
    if (entries.failed)
        free((char *)entry.name);
}

static void add_file(const char *path, size_t length)
{
    char *copy = strndup(path, length);
    size_t size = entries.count;
    if (copy)
        add(copy, (struct deployed){.path = copy});
    if (entries.count == size)
        free(copy);
}

/* The bundler writes the manifest's offset before this mark, in the program's data. */
static uint64_t find_manifest_offset(const uint8_t *data, size_t size)
{
    static const uint8_t mark[] = {0x8b, 0x12, 0x02, 0xb9, 0x6a, 0x61, 0x20, 0x38, 0x72, 0x7b, 0x93,
                                   0x02, 0x14, 0xd7, 0xa0, 0x32, 0x13, 0xf5, 0xb9, 0xe6, 0xef, 0xae,
                                   0x33, 0x18, 0xee, 0x3b, 0x2d, 0xce, 0x24, 0xb3, 0x6a, 0xae};
    uint64_t offset = 0;
    for (size_t at = sizeof offset; offset == 0 && at + sizeof mark <= size; at++)
        if (data[at] == mark[0] && memcmp(data + at, mark, sizeof mark) == 0)
            memcpy(&offset, data + at - sizeof offset, sizeof offset);
    return offset;
}

static int look_at_object(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct host *host = context;
    for (int i = 0; !host->has_seen_program && i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W && !host->manifest_offset)
            host->manifest_offset = find_manifest_offset(
                (const uint8_t *)(object->dlpi_addr + segment->p_vaddr), segment->p_filesz);
    }
    host->has_seen_program = true;
    if (object->dlpi_name && strstr(object->dlpi_name, "/libhostfxr.so"))
        host->library = object->dlpi_name;
    return host->library != NULL;
}

/* As BinaryWriter writes it. */
static struct reader read_counted_text(struct reader *r)
{
    uint32_t size = reader_u8(r);
    if (size >= 0x80)
        size = (size & 0x7f) | (uint32_t)reader_u8(r) << 7;
    return reader_part(r, size);
}

static void add_manifest(struct reader manifest)
{
    uint32_t version = reader_u32(&manifest);
    reader_u32(&manifest);
    uint32_t count = reader_u32(&manifest);
    read_counted_text(&manifest);
    reader_bytes(&manifest, BUNDLE_LOCATIONS_BYTES);
    for (uint32_t i = 0; i < count && !manifest.failed; i++) {
        struct deployed deployed = {.path = own_program, .offset = reader_u64(&manifest)};
        reader_u64(&manifest);
        deployed.is_compressed = version >= FIRST_COMPRESSING_BUNDLE && reader_u64(&manifest) != 0;
        reader_u8(&manifest); /* the type of file */
        struct reader text = read_counted_text(&manifest);
        char *file = manifest.failed ? NULL : strndup((const char *)text.next, text.left);
        if (file && !strchr(file, '/'))
            add(file, deployed);
        free(file);
    }
}

static void add_bundle(uint64_t manifest_offset)
{
    int fd = open(own_program, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    uint8_t *bytes = malloc(MAX_MANIFEST_BYTES);
    ssize_t size = bytes && lseek(fd, (off_t)manifest_offset, SEEK_SET) >= 0
                       ? read(fd, bytes, MAX_MANIFEST_BYTES)
                       : -1;
    if (size > 0)
        add_manifest(reader_of(bytes, (size_t)size));
    free(bytes);
    close(fd);
}

/* The paths, with colons between them, or NULL. */
static const char *ask_host(const char *library)
{
    void *handle = library ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        return NULL;
    int32_t (*get_property)(const void *context, const char *name, const char **value) = NULL;
    void *symbol = dlsym(handle, "hostfxr_get_runtime_property_value");
    memcpy(&get_property, &symbol, sizeof symbol);
    const char *paths = NULL;
    if (!get_property || get_property(NULL, "TRUSTED_PLATFORM_ASSEMBLIES", &paths) != 0)
        paths = NULL;
    dlclose(handle);
    return paths;
}

static void add_paths(const char *paths)
{
    while (*paths) {
        size_t length = strcspn(paths, ":");
        add_file(paths, length);
        paths += length + (paths[length] == ':');
    }
}

static void add_folder_of(const char *file)
{
    const char *slash = file ? strrchr(file, '/') : NULL;
    char *folder = slash ? strndup(file, (size_t)(slash + 1 - file)) : NULL;
    DIR *listing = folder ? opendir(folder) : NULL;
    for (const struct dirent *found; listing && (found = readdir(listing));) {
        struct writer path = {0};
        writer_format(&path, "%s%s", folder, found->d_name);
        const char *text = writer_as_text(&path);
        add_file(text, strlen(text));
        writer_free(&path);
    }
    if (listing)
        closedir(listing);
    free(folder);
}

static void list(void)
{
    struct host host = {0};
    dl_iterate_phdr(look_at_object, &host);
    if (host.manifest_offset)
        add_bundle(host.manifest_offset);
    const char *paths = ask_host(host.library);
    if (paths) {
        add_paths(paths);
        return;
    }
    /* A host that cannot be asked is taken to offer what lies beside it and beside the runtime. */
    char program[PATH_MAX] = "";
    if (syscall(SYS_readlinkat, AT_FDCWD, own_program, program, sizeof program - 1) > 0)
        add_folder_of(program);
    add_folder_of(modules_core()->path);
}

const struct deployed *deployment_find(const char *name)
{
    if (!is_listed)
        list();
    is_listed = true;
    for (size_t i = 0; i < entries.count; i++)
        if (strcasecmp(entries.at[i].name, name) == 0)
            return &entries.at[i].deployed;
    return NULL;
}
