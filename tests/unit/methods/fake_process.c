#include "tests/unit/methods/fake_process.h"

#include "agent/methods/select.h"
#include "agent/support/file.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/image/pe.h"
#include "tests/support/test.h"
#include "tests/unit/image/oracle.h"

#include <fcntl.h>
#include <stdlib.h>

enum {
    MAX_SELECTED = 10000
};

static void list_modules(const struct fake_process *process, struct writer *out)
{
    for (size_t i = 0; i < process->count; i++) {
        const struct fake_module *module = &process->modules[i];
        struct module_info info = {.id = i + 1,
                                   .flags =
                                       module->access == FAKE_MAPPED_MEMORY ? MODULE_MAPPED : 0,
                                   .name = module->name};
        memcpy(info.mvid, module->mvid, MVID_BYTES);
        if (!module->unloaded)
            module_info_write(out, &info);
    }
}

static bool ask(void *context, enum message_type type, struct reader request,
                struct message *answer, struct error *err)
{
    struct fake_process *process = context;
    if (type == MESSAGE_LIST_MODULES) {
        list_modules(process, &answer->payload);
        return true;
    }
    uint32_t id = reader_u32(&request);
    if (id == PDB_BESIDE_PROGRAM)
        return error_set(err, ERR_NOT_FOUND, "there is no such file");
    struct fake_module *module = &process->modules[id - 1];
    module->requests++;
    if (type == MESSAGE_READ_MODULE) {
        size_t offset = reader_u32(&request), size = reader_u32(&request);
        assert_in_range(size, 1, MODULE_READ_MAX_BYTES);
        if (offset < module->memory.size)
            writer_bytes(&answer->payload, module->memory.data + offset,
                         MIN_OF(size, module->memory.size - offset));
        return true;
    }
    if (module->access != FAKE_FILE)
        return error_set(err, ERR_UNSUPPORTED, "the assembly has no file");
    char path[PATH_MAX];
    const char *name = strrchr(module->path, '/') + 1;
    snprintf(path, sizeof path, "%.*s%s", (int)(name - module->path), module->path,
             type == MESSAGE_OPEN_PDB ? reader_string(&request) : name);
    answer->fd = open(path, O_RDONLY | O_CLOEXEC);
    return answer->fd >= 0 || error_set(err, ERR_NOT_FOUND, "there is no such file");
}

struct fake_process *fake_process_open(void)
{
    struct fake_process *process = calloc(1, sizeof *process);
    process->catalog = catalog_open((struct catalog_source){.ask = ask, .context = process});
    return process;
}

void fake_process_close(struct fake_process *process)
{
    for (size_t i = 0; i < process->count; i++) {
        free(process->modules[i].path);
        free(process->modules[i].name);
        writer_free(&process->modules[i].memory);
    }
    catalog_close(process->catalog);
    free(process);
}

static void map_sections(struct writer *image, const struct pe *pe)
{
    struct writer mapped = {0};
    writer_bytes(&mapped, image->data, pe->sections[0].offset);
    for (uint32_t i = 0; i < pe->section_count; i++) {
        size_t gap = pe->sections[i].rva - mapped.size;
        memset(writer_extend(&mapped, gap), 0, gap);
        writer_bytes(&mapped, image->data + pe->sections[i].offset, pe->sections[i].size);
    }
    writer_free(image);
    *image = mapped;
}

struct fake_module *fake_process_load(struct fake_process *process, const char *path,
                                      enum fake_access access)
{
    assert_true(process->count < FAKE_MAX_MODULES);
    struct fake_module *module = &process->modules[process->count++];
    struct writer *image = &module->memory;
    struct error err;
    struct pe pe;
    struct reader bytes;
    struct metadata md;
    struct assembly_row assembly;
    if (!file_read(path, SIZE_MAX / 2, image, &err) ||
        !pe_parse(&pe, image->data, image->size, PE_FLAT, &err) ||
        !pe_find_metadata(&pe, image->data, &bytes, &err) ||
        !metadata_open(&md, bytes.next, bytes.left, &err)) {
        fail_msg("%s", err.detail);
        return module;
    }
    metadata_assembly(&md, &assembly);
    module->path = strdup(path);
    module->name = strdup(assembly.name);
    module->access = access;
    memcpy(module->mvid, metadata_mvid(&md), MVID_BYTES);
    if (access == FAKE_MAPPED_MEMORY)
        map_sections(image, &pe);
    return module;
}

struct fake_process *fake_process_open_names(void)
{
    struct fake_process *process = fake_process_open();
    fake_process_load(process, oracle_framework_path("System.Private.CoreLib"), FAKE_FILE);
    fake_process_load(process, NAMES_APP, FAKE_FILE);
    fake_process_load(process, oracle_framework_path("System.Runtime"), FAKE_FILE);
    fake_process_load(process, NAMES_LIBRARY, FAKE_FILE);
    fake_process_load(process, oracle_framework_path("System.Net.Http"), FAKE_FILE);
    return process;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *describe(struct catalog *catalog, struct method_ref method)
{
    const struct metadata *md =
        catalog_metadata(catalog, catalog_find(catalog, method.module_id), NULL);
    struct source_name source;
    source_name_of(md, method.token, &source);
    struct writer text = {0};
    names_type_token(&text, md, source.type, NAME_SHORT);
    writer_text(&text, ".");
    names_signature(&text, md, method.token);
    writer_u8(&text, 0);
    return (char *)text.data;
}

const char *fake_process_select(struct fake_process *process, const char *pattern)
{
    static const char *const kinds[ERR_KIND_COUNT] = {[ERR_INVALID] = "invalid",
                                                      [ERR_NOT_FOUND] = "not found",
                                                      [ERR_UNSUPPORTED] = "unsupported"};
    static struct writer result;
    static char *texts[MAX_SELECTED];
    writer_rewind(&result, 0);
    struct selected_methods selected;
    struct error err;
    if (!select_methods(process->catalog, &pattern, 1, MAX_SELECTED, &selected, &err))
        writer_format(&result, "%s: %s", kinds[err.kind] ? kinds[err.kind] : "other", err.detail);
    for (size_t i = 0; i < selected.count; i++)
        texts[i] = describe(process->catalog, selected.at[i]);
    qsort(texts, selected.count, sizeof *texts, compare_texts);
    for (size_t i = 0; i < selected.count; i++) {
        writer_format(&result, "%s%s", i > 0 ? "; " : "", texts[i]);
        free(texts[i]);
    }
    selected_methods_free(&selected);
    return writer_as_text(&result);
}
