#include "profiler/shared/wire/messages.h"

/* Whatever may be followed by more goes in a block, so that it can grow. */

void hello_write(struct writer *out, const struct hello *hello)
{
    writer_u32(out, hello->version);
    writer_u64(out, hello->capabilities);
    writer_bytes(out, hello->cookie, sizeof hello->cookie);
    writer_u8(out, hello->mode);
    writer_u8(out, hello->has_controller);
    writer_string(out, hello->arch);
    writer_string(out, hello->chained ? hello->chained : "");
    writer_string(out, hello->chain_failure ? hello->chain_failure : "");
}

bool hello_read(struct reader *in, struct hello *hello)
{
    hello->version = reader_u32(in);
    hello->capabilities = reader_u64(in);
    reader_copy(in, hello->cookie, sizeof hello->cookie);
    hello->mode = reader_u8(in);
    hello->has_controller = reader_u8(in) != 0;
    hello->arch = reader_string(in);
    hello->chained = in->left > 0 ? reader_string(in) : "";
    hello->chain_failure = in->left > 0 ? reader_string(in) : "";
    return !in->failed;
}

void wire_error_write(struct writer *out, const struct error *err)
{
    writer_u8(out, (uint8_t)err->kind);
    writer_string(out, err->detail);
}

bool wire_error_read(struct reader *in, struct error *err)
{
    uint8_t kind = reader_u8(in);
    const char *detail = reader_string(in);
    if (in->failed)
        return error_set(err, ERR_INTERNAL, "the profiler sent a malformed error");
    return error_set(err, kind < ERR_KIND_COUNT ? kind : ERR_INTERNAL, "%s", detail);
}

void redaction_words_write(struct writer *out, const struct redaction_words *words)
{
    writer_block(out, words->redact);
    writer_block(out, words->unredact);
}

bool redaction_words_read(struct reader *in, struct redaction_words *words)
{
    words->redact = reader_block(in);
    words->unredact = reader_block(in);
    return !in->failed;
}

void module_info_write(struct writer *out, const struct module_info *module)
{
    size_t block = writer_block_begin(out);
    writer_u32(out, module->id);
    writer_u32(out, module->flags);
    writer_bytes(out, module->mvid, sizeof module->mvid);
    writer_string(out, module->name);
    writer_block_end(out, block);
}

bool module_info_read(struct reader *in, struct module_info *module)
{
    struct reader block = reader_block(in);
    module->id = reader_u32(&block);
    module->flags = reader_u32(&block);
    reader_copy(&block, module->mvid, sizeof module->mvid);
    module->name = reader_string(&block);
    return !block.failed;
}

void start_request_write(struct writer *out, const struct start_request *request)
{
    size_t block = writer_block_begin(out);
    writer_u8(out, request->slot);
    writer_u8(out, request->kind);
    writer_u32(out, request->duration_ms);
    writer_u32(out, request->counter_rows);
    writer_bytes(out, request->label, sizeof request->label);
    writer_block_end(out, block);
}

bool start_request_read(struct reader *in, struct start_request *request)
{
    struct reader block = reader_block(in);
    request->slot = reader_u8(&block);
    request->kind = reader_u8(&block);
    request->duration_ms = reader_u32(&block);
    request->counter_rows = reader_u32(&block);
    reader_copy(&block, request->label, sizeof request->label);
    request->label[sizeof request->label - 1] = '\0';
    return !block.failed && request->slot < CAPTURE_SLOT_COUNT;
}

void clock_pair_write(struct writer *out, const struct clock_pair *clocks)
{
    writer_u64(out, (uint64_t)clocks->monotonic_ns);
    writer_u64(out, (uint64_t)clocks->wall_ns);
}

bool clock_pair_read(struct reader *in, struct clock_pair *clocks)
{
    clocks->monotonic_ns = (int64_t)reader_u64(in);
    clocks->wall_ns = (int64_t)reader_u64(in);
    return !in->failed;
}
