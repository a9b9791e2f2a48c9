#include "profiler/shared/image/parameters.h"

#include "profiler/shared/image/names.h"

/* The rows are in order of sequence (II.22.33), but any may be missing. */
static uint32_t take_row(struct parameters *list, uint32_t sequence)
{
    for (; list->rows.first < list->rows.end; list->rows.first++) {
        uint32_t found = metadata_cell(list->md, list->rows.first, COL_PARAM_SEQUENCE);
        if (found >= sequence)
            return found == sequence ? list->rows.first : 0;
    }
    return 0;
}

bool parameters_begin(struct parameters *list, const struct metadata *md, uint32_t method)
{
    struct method_row row;
    metadata_method(md, method, &row);
    *list = (struct parameters){.md = md, .rows = row.params};
    bool valid = signature_method(row.signature, &list->signature);
    list->types = list->signature.params.types;
    list->result_token = take_row(list, 0);
    return valid;
}

static enum passing passing_by_reference(const struct metadata *md, uint32_t row, uint16_t flags)
{
    flags &= PARAM_FLAG_IN | PARAM_FLAG_OUT;
    if (flags == PARAM_FLAG_OUT)
        return PASS_OUT;
    /* [In] alone is only a hint for marshalling: the method may still write. */
    if (flags == PARAM_FLAG_IN &&
        (metadata_find_attribute(md, row, COMPILER_SERVICES, "IsReadOnlyAttribute", NULL) ||
         metadata_find_attribute(md, row, COMPILER_SERVICES, "RequiresLocationAttribute", NULL)))
        return PASS_IN;
    return PASS_REF;
}

static bool is_closure(const struct metadata *md, struct reader type)
{
    static const char prefix[] = "<>c__DisplayClass";
    struct signature_type decoded;
    return signature_decode_type(type, &decoded) &&
           starts_with(metadata_name(md, decoded.token), prefix);
}

bool parameters_next(struct parameters *list, struct parameter *out)
{
    if (list->next_index >= list->signature.params.count)
        return false;
    uint32_t index = list->next_index++;
    uint32_t token = take_row(list, index + 1);
    struct param_row row;
    metadata_param(list->md, token, &row);
    struct reader declared = signature_next_type(&list->types);
    *out = (struct parameter){.index = index,
                              .token = token,
                              .name = row.name,
                              .declared_type = declared,
                              .type = declared};

    struct signature_type type;
    if (signature_decode_type(declared, &type) && type.element == ELEMENT_BYREF) {
        out->type = type.inner;
        out->passing = passing_by_reference(list->md, token, row.flags);
        out->closure = is_closure(list->md, type.inner);
    }
    return true;
}

void parameter_write_name(struct writer *out, const struct parameter *parameter)
{
    if (*parameter->name)
        names_text(out, parameter->name, strlen(parameter->name));
    else
        writer_format(out, "arg%u", parameter->index);
}
