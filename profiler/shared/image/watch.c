#include "profiler/shared/image/watch.h"

#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/parameters.h"

#include <stdlib.h>

void watch_write(struct writer *out, const struct watch *watch)
{
    writer_u8(out, (uint8_t)watch->purpose);
    writer_u32(out, watch->variable_count);
    writer_u32(out, watch->site_count);
    for (uint32_t i = 0; i < watch->variable_count; i++) {
        const struct variable *variable = &watch->variables[i];
        writer_string(out, variable->name);
        writer_u8(out, variable->flags);
        writer_u16(out, variable->root);
        writer_u8(out, variable->field_count);
        writer_bytes(out, variable->fields, variable->field_count * sizeof *variable->fields);
    }
    for (uint32_t i = 0; i < watch->site_count; i++) {
        writer_u32(out, watch->sites[i].il_offset);
        writer_u8(out, watch->sites[i].is_return);
        writer_bytes(out, watch->sites[i].presences, watch->variable_count);
    }
}

struct method {
    const struct metadata *md;
    uint32_t token;
    struct type_list locals;
};

static bool find_root(const struct method *method, struct variable *variable)
{
    if (variable->flags & VARIABLE_STARTS_AT_LOCAL) {
        variable->root_type = signature_strip(signature_type_at(method->locals, variable->root));
        return variable->root < method->locals.count;
    }
    struct parameters list;
    if (!parameters_begin(&list, method->md, method->token))
        return false;
    variable->root_type = (struct reader){.failed = true};
    for (struct parameter parameter; parameters_next(&list, &parameter);) {
        if (parameter.index + list.signature.has_this == variable->root) {
            variable->root_type = parameter.declared_type;
            variable->declaration = parameter.token;
            return true;
        }
    }
    return list.signature.has_this && variable->root == 0;
}

/* In a generic type, a Field token would not say which instance is meant. */
static bool can_be_fetched(const struct method *method, const struct variable *variable)
{
    uint32_t owner = metadata_owner(method->md, method->token);
    struct token_range generics = metadata_generic_params(method->md, owner);
    struct signature_type type;
    return variable->root_type.failed && variable->field_count == 1 &&
           metadata_owner(method->md, variable->fields[0]) == owner &&
           generics.first == generics.end && signature_decode_type(variable->type, &type) &&
           !type.value_type;
}

static bool read_variable(struct reader *in, const struct method *method, struct variable *variable)
{
    variable->name = reader_string(in);
    variable->flags = reader_u8(in);
    variable->root = reader_u16(in);
    variable->field_count = reader_u8(in);
    if (variable->field_count > VARIABLE_MAX_FIELDS || !find_root(method, variable))
        return false;
    variable->type = variable->root_type;
    for (uint32_t i = 0; i < variable->field_count; i++) {
        struct field_row row;
        variable->declaration = variable->fields[i] = reader_u32(in);
        if (!metadata_field(method->md, variable->fields[i], &row) ||
            row.flags & MEMBER_FLAG_STATIC || !signature_field(row.signature, &variable->type))
            return false;
    }
    variable->is_fetched = can_be_fetched(method, variable);
    if (variable->is_fetched)
        variable->root_type = variable->type;
    return !in->failed;
}

static bool read_parts(struct watch *watch, struct reader in, const struct method *method)
{
    struct variable *variables = (struct variable *)watch->variables;
    struct watch_site *sites = (struct watch_site *)watch->sites;
    for (uint32_t i = 0; i < watch->variable_count; i++)
        if (!read_variable(&in, method, &variables[i]) ||
            (i > 0 && variables[i].flags & VARIABLE_IS_THIS))
            return false;
    for (uint32_t i = 0; i < watch->site_count; i++) {
        sites[i].il_offset = reader_u32(&in);
        sites[i].is_return = reader_u8(&in) != 0;
        sites[i].presences = reader_part(&in, watch->variable_count).next;
        if ((i > 0 && sites[i].il_offset < sites[i - 1].il_offset) ||
            (sites[i].is_return && watch->purpose != WATCH_EXITS))
            return false;
    }
    return !in.failed && (watch->purpose != WATCH_LINE || watch->site_count == 1);
}

static struct type_list locals_of(const struct metadata *md, uint32_t method)
{
    struct il_body code = method_code_read(md, method);
    struct type_list locals = {0};
    if (!code.locals || !signature_locals(metadata_signature(md, code.locals), &locals))
        locals = (struct type_list){0};
    il_free(&code);
    return locals;
}

struct watch *watch_read(struct reader bytes, const struct metadata *md, uint32_t method,
                         struct error *err)
{
    struct reader in = bytes;
    uint8_t purpose = reader_u8(&in);
    uint32_t variable_count = reader_u32(&in), site_count = reader_u32(&in);
    if (in.failed || purpose > WATCH_THROWS || variable_count > WATCH_MAX_VARIABLES ||
        site_count > in.left) {
        error_set(err, ERR_INVALID, "the description of its variables is malformed");
        return NULL;
    }
    struct watch *watch = calloc(1, sizeof *watch + variable_count * sizeof(struct variable) +
                                        site_count * sizeof(struct watch_site) + bytes.left);
    if (!watch) {
        error_out_of_memory(err);
        return NULL;
    }
    struct variable *variables = (struct variable *)(watch + 1);
    struct watch_site *sites = (struct watch_site *)(variables + variable_count);
    memcpy(sites + site_count, bytes.next, bytes.left);
    *watch = (struct watch){purpose,   variable_count, site_count,
                            variables, sites,          reader_of(sites + site_count, bytes.left)};
    if (read_parts(watch, reader_after(watch->bytes, bytes.left - in.left),
                   &(struct method){md, method, locals_of(md, method)}))
        return watch;
    free(watch);
    error_set(err, ERR_INVALID, "the description of its variables does not fit its IL");
    return NULL;
}
