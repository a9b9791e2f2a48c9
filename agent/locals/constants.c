/* The format is that of "LocalConstantSig Blob" in the specification of the Portable PDB. */
#include "agent/locals/constants.h"

#include "agent/methods/resolve.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/image/signature.h"
#include "profiler/shared/secrets/secret_text.h"
#include "profiler/shared/wire/values.h"

static void write_text(struct writer *out, struct reader units, const struct secret_names *rules)
{
    struct writer text = {0};
    writer_bytes(&text, units.next, units.left - units.left % sizeof(uint16_t));
    secret_text_redact_written(rules, &text, 0, true, false, NULL);
    writer_u8(out, VALUE_STRING);
    writer_u32(out, (uint32_t)(text.size / sizeof(uint16_t)));
    writer_u32(out, (uint32_t)(text.size / sizeof(uint16_t)));
    writer_bytes(out, text.data, text.size);
    out->failed |= text.failed;
    writer_free(&text);
}

/* False unless the enum has a name for exactly this value. */
static bool write_enum(struct writer *out, const struct body *body, uint32_t type,
                       struct reader bits)
{
    struct defined_type defined;
    if (!resolve_type(body->catalog, body->module, type, &defined))
        return false;
    struct token_range fields = metadata_fields(defined.md, defined.token);
    for (uint32_t field = fields.first; field < fields.end; field++) {
        struct constant_row row;
        if (metadata_constant(defined.md, field, &row) && row.value.left == bits.left &&
            memcmp(row.value.next, bits.next, bits.left) == 0) {
            const char *name = metadata_name(defined.md, field);
            writer_u8(out, VALUE_TEXT);
            names_text(out, name, strlen(name));
            writer_u8(out, 0);
            return true;
        }
    }
    return false;
}

static bool write_integer(struct writer *out, const struct body *body, enum element element,
                          struct reader in)
{
    bool is_signed = (element - ELEMENT_I1) % 2 == 0;
    size_t size = (size_t)1 << (element - ELEMENT_I1) / 2;
    struct reader bits = reader_part(&in, size);
    if (in.failed || (in.left > 0 && write_enum(out, body, signature_read_token(&in), bits)))
        return !in.failed;
    uint64_t value = is_signed && bits.next[size - 1] >= 0x80 ? UINT64_MAX : 0;
    memcpy(&value, bits.next, size);
    writer_u8(out, is_signed ? VALUE_SIGNED : VALUE_UNSIGNED);
    writer_u64(out, value);
    return true;
}

static bool write_decimal(struct writer *out, const struct body *body, struct reader in)
{
    if (!metadata_type_is(body->md, signature_read_token(&in), "System", "Decimal"))
        return false;
    uint32_t sign_and_scale = reader_u8(&in);
    uint64_t low = reader_u64(&in);
    writer_u8(out, VALUE_DECIMAL);
    writer_u32(out, (sign_and_scale & 0x80) << 24 | (sign_and_scale & 0x7f) << 16);
    writer_u32(out, reader_u32(&in));
    writer_u64(out, low);
    return !in.failed;
}

static bool write_plain(struct writer *out, enum value_tag tag, struct reader in, size_t size)
{
    writer_u8(out, (uint8_t)tag);
    writer_bytes(out, in.next, MIN_OF(size, in.left));
    return in.left >= size;
}

static bool is_secret(const struct body *body, const char *name, bool is_text,
                      const struct secret_names *rules)
{
    struct source_name source;
    source_name_of(body->md, body->method, &source);
    struct writer method = {0};
    names_text(&method, source.member.text, source.member.length);
    bool secret = secret_names_match_text(rules, name) ||
                  (is_text && secret_names_match_text(rules, writer_as_text(&method)));
    writer_free(&method);
    return secret && !secret_names_exempt(rules, body->md, source.type, name);
}

bool constants_encode(struct writer *out, const struct body *body, const char *name,
                      struct reader signature, const struct secret_names *rules)
{
    struct reader in = signature_strip(signature);
    enum element element = reader_u8(&in);
    if (element != ELEMENT_BOOLEAN && is_secret(body, name, element == ELEMENT_STRING, rules)) {
        writer_u8(out, VALUE_CUT);
        writer_u8(out, CUT_REDACTED);
        writer_string(out, "");
        return true;
    }
    if (element >= ELEMENT_I1 && element <= ELEMENT_U8)
        return write_integer(out, body, element, in);
    switch (element) {
    case ELEMENT_BOOLEAN:
        return write_plain(out, VALUE_BOOL, in, 1);
    case ELEMENT_R4:
        return write_plain(out, VALUE_FLOAT32, in, sizeof(float));
    case ELEMENT_R8:
        return write_plain(out, VALUE_FLOAT64, in, sizeof(double));
    case ELEMENT_CHAR:
    case ELEMENT_STRING:
        if (in.left == 1) /* the byte 0xff */
            return write_plain(out, VALUE_NULL, in, 0);
        write_text(out, element == ELEMENT_CHAR ? reader_part(&in, sizeof(uint16_t)) : in, rules);
        return !in.failed;
    case ELEMENT_VALUETYPE:
        return write_decimal(out, body, in);
    default:
        return (element == ELEMENT_CLASS || element == ELEMENT_OBJECT) &&
               write_plain(out, VALUE_NULL, in, 0);
    }
}
