#include "agent/processes/ipc_message.h"

#include "profiler/shared/base/unicode.h"

static const char magic[14] = "DOTNET_IPC_V1";

enum {
    SERVER_SET = 0xff,
    SERVER_OK = 0x00,
    SERVER_ERROR = 0xff
};

void ipc_request_begin(struct writer *out, enum ipc_command command)
{
    writer_bytes(out, magic, sizeof magic);
    writer_u16(out, 0); /* the size, once it is known */
    writer_u8(out, command >> 8);
    writer_u8(out, command & 0xff);
    writer_u16(out, 0);
}

void ipc_request_end(struct writer *out)
{
    if (out->size > UINT16_MAX)
        out->failed = true;
    uint16_t size = (uint16_t)out->size;
    if (!out->failed)
        memcpy(out->data + sizeof magic, &size, sizeof size);
}

/* A count of UTF-16 units that includes a final zero, then the units. */
void ipc_put_string(struct writer *out, const char *text)
{
    size_t count_offset = out->size;
    writer_u32(out, 0);
    size_t start = out->size;
    utf16_from_utf8(out, text);
    writer_u16(out, 0);
    writer_patch_u32(out, count_offset, (uint32_t)((out->size - start) / 2));
}

struct header {
    size_t size;
    bool is_error;
};

static bool read_header(struct reader *r, struct header *out)
{
    const uint8_t *start = reader_bytes(r, sizeof magic);
    out->size = reader_u16(r);
    uint8_t set = reader_u8(r), id = reader_u8(r);
    reader_u16(r);
    out->is_error = id == SERVER_ERROR;
    return !r->failed && memcmp(start, magic, sizeof magic) == 0 && out->size >= IPC_HEADER_BYTES &&
           set == SERVER_SET && (id == SERVER_OK || id == SERVER_ERROR);
}

size_t ipc_reply_size(enum ipc_command command, struct reader received)
{
    size_t received_bytes = received.left;
    if (received_bytes < IPC_HEADER_BYTES)
        return IPC_HEADER_BYTES;
    struct header header;
    if (!read_header(&received, &header))
        return 0;
    if (command != IPC_PROCESS_ENVIRONMENT || header.is_error || received_bytes < header.size)
        return header.size;

    /* The environment follows its message, which says how long it is. */
    struct reader payload = reader_part(&received, header.size - IPC_HEADER_BYTES);
    uint32_t more = reader_u32(&payload);
    return payload.failed || more > IPC_MAX_ENVIRONMENT_BYTES ? 0 : header.size + more;
}

bool ipc_parse_reply(struct reader bytes, struct ipc_reply *out)
{
    struct header header;
    if (!read_header(&bytes, &header) || bytes.left < header.size - IPC_HEADER_BYTES)
        return false;
    out->hresult = header.is_error ? reader_u32(&bytes) : 0;
    out->payload = bytes;
    return !header.is_error || out->hresult != 0;
}

static struct reader read_units(struct reader *r)
{
    return reader_part(r, (size_t)reader_u32(r) * 2);
}

/* False if the text had to be cut, which is done between code points. */
static bool copy_units(struct reader units, char *text, size_t capacity)
{
    struct writer out = writer_fixed(text, capacity - 1);
    size_t whole = 0;
    while (units.left > 0 && !out.failed) {
        uint32_t code_point = utf16_next(&units);
        if (code_point == 0)
            break;
        utf8_put(&out, code_point);
        if (!out.failed)
            whole = out.size;
    }
    text[whole] = '\0';
    return !out.failed;
}

bool ipc_parse_info(enum ipc_command command, struct reader payload, struct runtime_info *out)
{
    *out = (struct runtime_info){.pid = reader_u64(&payload)};
    /* The protocol's document shows a struct with the cookie further down; runtimes put it here. */
    reader_copy(&payload, out->cookie, sizeof out->cookie);
    copy_units(read_units(&payload), out->command, sizeof out->command);
    read_units(&payload); /* the operating system */
    copy_units(read_units(&payload), out->architecture, sizeof out->architecture);
    if (command == IPC_PROCESS_INFO2) {
        copy_units(read_units(&payload), out->name, sizeof out->name);
        copy_units(read_units(&payload), out->version, sizeof out->version);
    }
    return !payload.failed && out->pid <= INT32_MAX;
}

/* Consumes "NAME=" if the entry starts with it. */
static bool skip_name(struct reader *entry, const char *name)
{
    for (; *name; name++)
        if (reader_u16(entry) != (uint8_t)*name)
            return false;
    return reader_u16(entry) == '=';
}

bool ipc_parse_variable(struct reader payload, const char *name, char value[PATH_MAX])
{
    value[0] = '\0';
    uint32_t block_bytes = reader_u32(&payload);
    reader_u16(&payload); /* reserved */
    struct reader block = reader_part(&payload, block_bytes);
    for (uint32_t left = reader_u32(&block); left > 0 && !block.failed; left--) {
        struct reader entry = read_units(&block);
        if (skip_name(&entry, name))
            return copy_units(entry, value, PATH_MAX);
    }
    return !block.failed;
}
