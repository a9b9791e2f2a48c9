#include "profiler/shared/image/names.h"

#include "profiler/shared/base/unicode.h"
#include "profiler/shared/image/parameters.h"

enum {
    MAX_ARRAY_RANK = 32 /* the runtime's limit */
};

static const struct keyword {
    const char *type_name, *keyword;
} keywords[] = {
    [0] = {"Decimal", "decimal"}, /* it has no element type */
    [ELEMENT_VOID] = {"Void", "void"},
    [ELEMENT_BOOLEAN] = {"Boolean", "bool"},
    [ELEMENT_CHAR] = {"Char", "char"},
    [ELEMENT_I1] = {"SByte", "sbyte"},
    [ELEMENT_U1] = {"Byte", "byte"},
    [ELEMENT_I2] = {"Int16", "short"},
    [ELEMENT_U2] = {"UInt16", "ushort"},
    [ELEMENT_I4] = {"Int32", "int"},
    [ELEMENT_U4] = {"UInt32", "uint"},
    [ELEMENT_I8] = {"Int64", "long"},
    [ELEMENT_U8] = {"UInt64", "ulong"},
    [ELEMENT_R4] = {"Single", "float"},
    [ELEMENT_R8] = {"Double", "double"},
    [ELEMENT_STRING] = {"String", "string"},
    [ELEMENT_TYPEDBYREF] = {"TypedReference", "TypedReference"},
    [ELEMENT_I] = {"IntPtr", "nint"},
    [ELEMENT_U] = {"UIntPtr", "nuint"},
    [ELEMENT_OBJECT] = {"Object", "object"},
};

struct speller {
    struct writer *out;
    const struct metadata *md;
    uint32_t context;
    enum name_style style;
};

/* The generic arguments of a type that are yet to be written, from one of three sources. */
struct arguments {
    uint32_t left;
    const char *const *spelled;
    uint32_t generic_param;
    struct reader types;
};

static void spell_type(const struct speller *s, struct reader type);

void names_text(struct writer *out, const char *text, size_t length)
{
    size_t ascii = 0;
    while (ascii < length && (uint8_t)text[ascii] < 0x80)
        ascii++;
    writer_bytes(out, text, ascii);
    for (struct reader rest = reader_of(text + ascii, length - ascii); rest.left > 0;)
        utf8_put(out, utf8_next(&rest));
}

static void write_part(struct writer *out, struct name_part part)
{
    if (part.length == 0)
        writer_text(out, "?");
    else
        names_text(out, part.text, part.length);
}

static void write_name(struct writer *out, const char *name)
{
    write_part(out, (struct name_part){name, strlen(name)});
}

const char *names_keyword(enum element element)
{
    return element > 0 && element < COUNT_OF(keywords) ? keywords[element].keyword : NULL;
}

const char *names_keyword_of_type(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        const char *type_name = keywords[i].type_name;
        if (type_name && strlen(type_name) == length && memcmp(type_name, name, length) == 0)
            return keywords[i].keyword;
    }
    return NULL;
}

static struct arguments own_parameters(const struct metadata *md, uint32_t owner)
{
    struct token_range params = metadata_generic_params(md, owner);
    return (struct arguments){.left = params.end - params.first, .generic_param = params.first};
}

static void spell_argument(const struct speller *s, struct arguments *arguments)
{
    arguments->left--;
    if (arguments->spelled)
        write_name(s->out, *arguments->spelled++);
    else if (arguments->generic_param)
        write_name(s->out, metadata_name(s->md, arguments->generic_param++));
    else
        spell_type(s, signature_next_type(&arguments->types));
}

static void spell_arguments(const struct speller *s, struct arguments *arguments, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        writer_text(s->out, i == 0 ? "<" : ", ");
        spell_argument(s, arguments);
    }
    if (count > 0)
        writer_text(s->out, ">");
}

/* Outer<T>.Inner<U>: each level takes as many arguments as its name says, the last all the rest. */
static void spell_path(const struct speller *s, uint32_t token, struct arguments arguments)
{
    uint32_t chain[METADATA_MAX_NESTING];
    size_t depth = 0;
    do {
        chain[depth++] = token;
        token = metadata_enclosing_type(s->md, token);
    } while (token != 0 && depth < COUNT_OF(chain));

    while (depth-- > 0) {
        struct type_row row;
        metadata_type(s->md, chain[depth], &row);
        if (s->style == NAME_FULL && *row.namespace_name) {
            write_name(s->out, row.namespace_name);
            writer_text(s->out, ".");
        }
        uint32_t arity;
        write_part(s->out, source_name_of_type(row.name, &arity));
        spell_arguments(s, &arguments, depth > 0 ? MIN_OF(arity, arguments.left) : arguments.left);
        if (depth > 0)
            writer_text(s->out, ".");
    }
}

static void spell_named(const struct speller *s, uint32_t token, struct arguments arguments)
{
    const char *name = metadata_name(s->md, token);
    bool in_system = metadata_type_is(s->md, token, "System", name);
    const char *keyword = in_system ? names_keyword_of_type(name, strlen(name)) : NULL;
    if (keyword) {
        writer_text(s->out, keyword);
    } else if (in_system && arguments.left == 1 && strcmp(name, "Nullable`1") == 0) {
        spell_argument(s, &arguments);
        writer_text(s->out, "?");
    } else {
        spell_path(s, token, arguments);
    }
}

static void spell_generic_param(const struct speller *s, const struct signature_type *type)
{
    bool in_method = token_table(s->context) == TABLE_METHOD_DEF;
    uint32_t owner = s->context;
    if (type->element == ELEMENT_VAR && in_method)
        owner = metadata_owner(s->md, owner);
    else if (type->element == ELEMENT_MVAR && !in_method)
        owner = 0;
    struct arguments params = own_parameters(s->md, owner);
    if (type->number < params.left)
        write_name(s->out, metadata_name(s->md, params.generic_param + type->number));
    else
        writer_format(s->out, "%s%u", type->element == ELEMENT_VAR ? "!" : "!!", type->number);
}

static bool decode_array(struct reader type, struct signature_type *out)
{
    return signature_decode_type(type, out) &&
           (out->element == ELEMENT_SZARRAY || out->element == ELEMENT_ARRAY);
}

/* C# puts the outermost brackets first: int[][,] is a vector of matrices. */
static void spell_array(const struct speller *s, struct reader type)
{
    struct signature_type layer;
    struct reader element = type;
    while (decode_array(element, &layer))
        element = layer.inner;
    spell_type(s, element);
    for (; decode_array(type, &layer); type = layer.inner) {
        writer_text(s->out, "[");
        for (uint32_t i = 1; i < MIN_OF(layer.number, MAX_ARRAY_RANK); i++)
            writer_text(s->out, ",");
        writer_text(s->out, "]");
    }
}

static void spell_function_pointer(const struct speller *s, struct reader blob)
{
    struct method_signature signature;
    if (!signature_method(blob, &signature))
        return;
    writer_text(s->out,
                signature.convention == SIGNATURE_DEFAULT ? "delegate*<" : "delegate* unmanaged<");
    for (uint32_t i = 0; i < signature.params.count; i++) {
        spell_type(s, signature_next_type(&signature.params.types));
        writer_text(s->out, ", ");
    }
    spell_type(s, signature.result);
    writer_text(s->out, ">");
}

/* Recursion follows the nesting of one blob, which decoding has bounded. A TypeSpec token within
 * a signature is not valid and is not followed. */
static void spell_type(const struct speller *s, struct reader type)
{
    struct signature_type decoded;
    if (!signature_decode_type(type, &decoded)) {
        writer_text(s->out, "?");
        return;
    }
    switch (decoded.element) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUETYPE:
    case ELEMENT_GENERICINST:
        spell_named(
            s, decoded.token,
            (struct arguments){.left = decoded.arguments.count, .types = decoded.arguments.types});
        break;
    case ELEMENT_VAR:
    case ELEMENT_MVAR:
        spell_generic_param(s, &decoded);
        break;
    case ELEMENT_SZARRAY:
    case ELEMENT_ARRAY:
        spell_array(s, type);
        break;
    case ELEMENT_PTR:
        spell_type(s, decoded.inner);
        writer_text(s->out, "*");
        break;
    case ELEMENT_BYREF:
        writer_text(s->out, "ref ");
        spell_type(s, decoded.inner);
        break;
    case ELEMENT_FNPTR:
        spell_function_pointer(s, decoded.inner);
        break;
    default:
        writer_text(s->out, names_keyword(decoded.element));
    }
}

void names_type(struct writer *out, const struct metadata *md, struct reader type, uint32_t context,
                enum name_style style)
{
    spell_type(&(struct speller){out, md, context, style}, type);
}

void names_type_token(struct writer *out, const struct metadata *md, uint32_t token,
                      enum name_style style)
{
    struct speller s = {out, md, 0, style};
    if (token_table(token) == TABLE_TYPE_SPEC)
        spell_type(&s, metadata_signature(md, token));
    else
        spell_named(&s, token, own_parameters(md, token));
}

void names_type_instance(struct writer *out, const struct metadata *md, uint32_t token,
                         const char *const *arguments, uint32_t argument_count,
                         enum name_style style)
{
    spell_named(&(struct speller){out, md, 0, style}, token,
                (struct arguments){.left = argument_count, .spelled = arguments});
}

void names_type_path(struct writer *out, const struct metadata *md, uint32_t token)
{
    spell_path(&(struct speller){out, md, 0, NAME_FULL}, token, (struct arguments){0});
}

static void write_last_part(struct writer *out, const struct source_name *source)
{
    if (source->kind == SOURCE_LAMBDA)
        writer_text(out, "lambda-");
    write_part(out, source->kind == SOURCE_MEMBER ? source->member : source->detail);
}

static void names_member(struct writer *out, const struct source_name *source)
{
    if (source->kind != SOURCE_MEMBER) {
        write_part(out, source->member);
        writer_text(out, ".");
    }
    write_last_part(out, source);
}

void names_method(struct writer *out, const struct metadata *md, uint32_t method)
{
    struct source_name source;
    source_name_of(md, method, &source);
    names_type_path(out, md, source.type);
    writer_text(out, ".");
    names_member(out, &source);
    if (source.role == ROLE_PLUMBING) {
        writer_text(out, ".");
        write_part(out, source_name_of_member(metadata_name(md, method)));
    }
}

static void spell_parameters(const struct speller *s, uint32_t method)
{
    static const char *const prefixes[] = {
        [PASS_BY_VALUE] = "", [PASS_REF] = "ref ", [PASS_IN] = "in ", [PASS_OUT] = "out "};
    struct parameters list;
    if (!parameters_begin(&list, s->md, method)) {
        writer_text(s->out, "?");
        return;
    }
    const char *separator = "";
    for (struct parameter parameter; parameters_next(&list, &parameter);) {
        if (parameter.closure)
            continue;
        writer_text(s->out, separator);
        writer_text(s->out, prefixes[parameter.passing]);
        spell_type(s, parameter.type);
        writer_text(s->out, " ");
        parameter_write_name(s->out, &parameter);
        separator = ", ";
    }
}

void names_signature(struct writer *out, const struct metadata *md, uint32_t method)
{
    struct source_name source;
    source_name_of(md, method, &source);
    if (source.role == ROLE_PLUMBING) {
        write_part(out, source_name_of_member(metadata_name(md, method)));
    } else {
        method = source.method;
        write_last_part(out, &source);
    }
    struct speller s = {out, md, method, NAME_SHORT};
    struct arguments generics = own_parameters(md, method);
    spell_arguments(&s, &generics, generics.left);
    writer_text(out, "(");
    spell_parameters(&s, method);
    writer_text(out, ")");
}
