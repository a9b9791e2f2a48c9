#include "agent/methods/module_image.h"

#include "agent/support/file.h"
#include "agent/symbols/pdb.h"
#include "profiler/shared/image/rows.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_READ_BYTES = 256 << 20,
    BODY_FORMAT_MASK = 0x3,
    BODY_TINY = 0x2,
    BODY_HAS_SECTION = 0x8,
    SECTION_FAT = 0x40,
    FAT_CLAUSE_BYTES = 24,
    FAT_HEADER_BYTES = 12,
    READ_AHEAD_BYTES = 16 << 10,
};

static bool read_some_of_memory(const struct module_image *image, uint32_t offset, uint32_t size,
                                struct writer *out, struct error *err)
{
    uint32_t request[] = {image->module_id, offset, MIN_OF(size, MODULE_READ_MAX_BYTES)};
    struct message answer = MESSAGE_EMPTY;
    bool answered = image->source.ask(image->source.context, MESSAGE_READ_MODULE,
                                      reader_of(request, sizeof request), &answer, err);
    if (answered)
        writer_bytes(out, answer.payload.data, MIN_OF(answer.payload.size, size));
    message_clear(&answer);
    return answered && (!out->failed || error_out_of_memory(err));
}

/* Appends at most `size` bytes, and none at the end of the image. */
static bool read_some(const struct module_image *image, uint32_t offset, uint32_t size,
                      struct writer *out, struct error *err)
{
    if (image->fd < 0)
        return read_some_of_memory(image, offset, size, out, err);
    return file_read_at(image->fd, offset, size, out) ||
           error_set(err, ERR_INTERNAL, "%s", strerror(errno));
}

bool module_image_read(const struct module_image *image, uint32_t offset, uint32_t size,
                       struct writer *out, struct error *err)
{
    if (size > MAX_READ_BYTES)
        return error_set(err, ERR_TOO_LARGE, "a part of it has %u bytes; the limit is %d", size,
                         MAX_READ_BYTES);
    size_t start = out->size;
    for (uint32_t done = 0; done < size; done = out->size - start) {
        if (!read_some(image, offset + done, size - done, out, err))
            return false;
        if (out->size - start == done)
            return error_set(err, ERR_INVALID, "the image is cut short");
    }
    return true;
}

bool module_image_read_range(const struct module_image *image, struct pe_range range,
                             struct writer *out, struct error *err)
{
    uint32_t offset;
    if (!pe_offset(&image->pe, range, &offset))
        return error_set(err, ERR_INVALID, "a part of the image lies outside its sections");
    return module_image_read(image, offset, range.size, out, err);
}

/* ECMA-335 II.25.4. It may be more than there is, if the header is cut short. */
static uint32_t body_size(struct reader header)
{
    if (header.left > 0 && (*header.next & BODY_FORMAT_MASK) == BODY_TINY)
        return 1 + (*header.next >> 2);
    struct reader fields = header;
    uint32_t flags = reader_u32(&fields), code_size = reader_u32(&fields);
    uint32_t size = FAT_HEADER_BYTES + MIN_OF(code_size, MAX_READ_BYTES);
    if (!(flags & BODY_HAS_SECTION))
        return size;
    size += -size % 4;
    reader_bytes(&header, size);
    uint32_t section = reader_u32(&header);
    bool is_fat = section & SECTION_FAT;
    uint32_t clause_bytes = is_fat ? FAT_CLAUSE_BYTES : FAT_CLAUSE_BYTES / 2;
    uint32_t count = (is_fat ? section >> 8 : (uint8_t)(section >> 8)) / clause_bytes;
    return size + (uint32_t)sizeof section + count * clause_bytes;
}

static struct reader code_from(const struct module_image *image, uint32_t rva)
{
    struct reader code = writer_contents(&image->code);
    reader_bytes(&code, rva - image->code_rva);
    return code;
}

/* Bodies lie in the order of their methods, so a search of them all takes few reads. */
static bool read_code(struct module_image *image, uint32_t rva, uint32_t least_bytes)
{
    uint32_t size = MIN_OF(MAX_OF(least_bytes, READ_AHEAD_BYTES), pe_bytes_from(&image->pe, rva));
    struct error ignored;
    writer_free(&image->code);
    image->code_rva = rva;
    return module_image_read_range(image, (struct pe_range){rva, size}, &image->code, &ignored);
}

static struct reader body_at(const void *context, uint32_t rva)
{
    struct module_image *image = (struct module_image *)context;
    /* A read may only reveal the size of a long body, and the next that of its clauses. */
    for (int reads = 0;; reads++) {
        struct reader code = code_from(image, rva);
        uint32_t size = body_size(code);
        if (!code.failed && size <= code.left)
            return reader_of(code.next, size);
        if (reads == 3 || !read_code(image, rva, size))
            return (struct reader){.failed = true};
    }
}

static bool find_metadata(struct module_image *image, enum pe_layout layout, struct pe_range *range,
                          struct error *err)
{
    struct writer headers = {0}, cli_header = {0};
    struct pe_cli cli = {0};
    bool found = read_some(image, 0, PE_HEADERS_BYTES, &headers, err) &&
                 pe_parse(&image->pe, headers.data, headers.size, layout, err) &&
                 module_image_read_range(image, image->pe.cli_header, &cli_header, err) &&
                 pe_parse_cli(&cli, writer_contents(&cli_header), err);
    *range = cli.metadata;
    writer_free(&headers);
    writer_free(&cli_header);
    return found;
}

static bool load(struct module_image *image, const struct catalog_module *module,
                 enum pe_layout layout, struct error *err)
{
    struct writer *bytes = &image->metadata_bytes;
    struct pe_range range;
    writer_free(bytes);
    if (!find_metadata(image, layout, &range, err) ||
        !module_image_read_range(image, range, bytes, err) ||
        !metadata_open(&image->metadata, bytes->data, bytes->size, err))
        return false;
    const uint8_t *mvid = metadata_mvid(&image->metadata);
    if (!mvid || memcmp(mvid, module->mvid, MVID_BYTES) != 0)
        return error_set(err, ERR_INVALID, "the image is not the one that is loaded");
    image->metadata.type_index = &image->type_index;
    image->metadata.bodies = (struct method_bodies){body_at, image};
    return true;
}

static int open_file(struct catalog_source source, uint32_t module_id)
{
    struct message answer = MESSAGE_EMPTY;
    struct error ignored;
    int fd = -1;
    if (source.ask(source.context, MESSAGE_OPEN_MODULE, reader_of(&module_id, sizeof module_id),
                   &answer, &ignored)) {
        fd = answer.fd;
        answer.fd = -1;
    }
    message_clear(&answer);
    return fd;
}

struct module_image *module_image_open(struct catalog_source source,
                                       const struct catalog_module *module, struct error *err)
{
    struct module_image *image = calloc(1, sizeof *image);
    if (!image) {
        error_out_of_memory(err);
        return NULL;
    }
    image->source = source;
    image->module_id = module->id;
    image->fd = open_file(source, module->id);
    if (image->fd >= 0) {
        if (load(image, module, PE_FLAT, err))
            return image;
        close(image->fd); /* a deployment has overwritten it, but the app still has the original */
        image->fd = -1;
    }
    if (load(image, module, module->flags & MODULE_MAPPED ? PE_MAPPED : PE_FLAT, err))
        return image;
    error_wrap(err, "cannot read the assembly %s", module->name);
    module_image_close(image);
    return NULL;
}

void module_image_close(struct module_image *image)
{
    if (!image)
        return;
    if (image->fd >= 0)
        close(image->fd);
    pdb_close(image->pdb);
    type_index_free(&image->type_index);
    method_index_free(&image->method_index);
    writer_free(&image->code);
    writer_free(&image->metadata_bytes);
    free(image);
}
