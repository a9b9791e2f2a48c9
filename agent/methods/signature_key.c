#include "agent/methods/signature_key.h"

#include "profiler/shared/image/names.h"

void signature_key_of_type(struct writer *out, const struct metadata *md, struct reader type,
                           struct reader arguments)
{
    struct signature_type decoded;
    if (!signature_decode_type(type, &decoded))
        return;
    if (decoded.element == ELEMENT_VAR && arguments.left > 0) {
        for (uint32_t i = 0; i < decoded.number && !arguments.failed; i++)
            reader_string(&arguments);
        writer_text(out, reader_string(&arguments));
        return;
    }
    writer_format(out, "%x/%x(", decoded.element, decoded.number);
    if (decoded.token != 0)
        names_type_path(out, md, decoded.token);
    if (decoded.element == ELEMENT_FNPTR)
        signature_key_of_method(out, md, decoded.inner, arguments);
    else if (decoded.inner.left > 0)
        signature_key_of_type(out, md, decoded.inner, arguments);
    for (uint32_t i = 0; i < decoded.arguments.count; i++)
        signature_key_of_type(out, md, signature_next_type(&decoded.arguments.types), arguments);
    writer_text(out, ")");
}

void signature_key_of_method(struct writer *out, const struct metadata *md, struct reader blob,
                             struct reader arguments)
{
    struct method_signature signature;
    if (!signature_method(blob, &signature))
        return;
    writer_format(out, "%x:", signature.generic_count);
    signature_key_of_type(out, md, signature.result, arguments);
    for (uint32_t i = 0; i < signature.params.count; i++)
        signature_key_of_type(out, md, signature_next_type(&signature.params.types), arguments);
}
