#include "profiler/shared/image/signature.h"

#include "profiler/shared/image/tables.h"

static const enum table token_tables[] = {TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_TYPE_SPEC};

/* One pass over a signature. */
struct scan {
    struct reader r;
    int depth;
    bool saw_generic_param;
};

static void scan_type(struct scan *scan, struct signature_type *out);

uint32_t signature_read_token(struct reader *r)
{
    uint32_t coded = reader_compressed(r);
    uint32_t tag = coded & 3, row = coded >> 2;
    if (tag >= COUNT_OF(token_tables) || row == 0 || row != token_row(row)) {
        r->failed = true;
        return 0;
    }
    return token_of(token_tables[tag], row);
}

void signature_write_token(struct writer *w, uint32_t token)
{
    for (uint32_t tag = 0; tag < COUNT_OF(token_tables); tag++) {
        if (token_tables[tag] == token_table(token)) {
            writer_compressed(w, token_row(token) << 2 | tag);
            return;
        }
    }
    w->failed = true;
}

static uint8_t peek(struct reader r)
{
    return reader_u8(&r);
}

/* What has been consumed since the reader was `start`. */
static struct reader consumed(struct reader start, struct reader now)
{
    start.failed |= now.failed;
    return reader_part(&start, start.left - now.left);
}

/* Returns whether `pinned` was among them. */
static bool skip_modifiers(struct reader *r)
{
    bool pinned = false;
    for (;;) {
        uint8_t element = peek(*r);
        if (element != ELEMENT_PINNED && element != ELEMENT_CMOD_REQD &&
            element != ELEMENT_CMOD_OPT)
            return pinned;
        reader_u8(r);
        if (element == ELEMENT_PINNED)
            pinned = true;
        else
            signature_read_token(r);
    }
}

static void skip_sentinel(struct reader *r)
{
    if (peek(*r) == ELEMENT_SENTINEL)
        reader_u8(r);
}

static struct reader scan_inner(struct scan *scan)
{
    struct reader start = scan->r;
    struct signature_type ignored;
    scan_type(scan, &ignored);
    return consumed(start, scan->r);
}

static struct type_list scan_list(struct scan *scan, uint32_t count, bool allow_sentinel)
{
    struct reader start = scan->r;
    for (uint32_t i = 0; i < count && !scan->r.failed; i++) {
        if (allow_sentinel)
            skip_sentinel(&scan->r);
        scan_inner(scan);
    }
    return (struct type_list){scan->r.failed ? 0 : count, consumed(start, scan->r)};
}

/* II.23.2.1 to II.23.2.3, and II.23.2.5 */
static void scan_method(struct scan *scan, struct method_signature *out)
{
    uint8_t first = reader_u8(&scan->r);
    out->convention = first & SIGNATURE_KIND_MASK;
    out->has_this = first & SIGNATURE_HAS_THIS;
    out->explicit_this = first & SIGNATURE_EXPLICIT_THIS;
    if (out->convention > SIGNATURE_VARARG && out->convention != SIGNATURE_PROPERTY &&
        out->convention != SIGNATURE_UNMANAGED)
        scan->r.failed = true;
    out->generic_count = first & SIGNATURE_GENERIC ? reader_compressed(&scan->r) : 0;
    uint32_t count = reader_compressed(&scan->r);
    out->result = scan_inner(scan);
    out->params = scan_list(scan, count, true);
}

/* II.23.2.13. Returns the rank. */
static uint32_t skip_array_shape(struct reader *r)
{
    uint32_t rank = reader_compressed(r);
    for (uint32_t sizes = reader_compressed(r); sizes > 0 && !r->failed; sizes--)
        reader_compressed(r);
    for (uint32_t bounds = reader_compressed(r); bounds > 0 && !r->failed; bounds--)
        reader_compressed_signed(r);
    if (rank == 0)
        r->failed = true;
    return rank;
}

static void scan_named_type(struct reader *r, uint8_t element, struct signature_type *out)
{
    if (element != ELEMENT_CLASS && element != ELEMENT_VALUETYPE)
        r->failed = true;
    out->value_type = element == ELEMENT_VALUETYPE;
    out->token = signature_read_token(r);
}

static struct reader scan_function_pointer(struct scan *scan)
{
    struct reader start = scan->r;
    struct method_signature ignored;
    scan_method(scan, &ignored);
    return consumed(start, scan->r);
}

static bool is_whole_type(enum element element)
{
    return (element >= ELEMENT_VOID && element <= ELEMENT_STRING) || element == ELEMENT_I ||
           element == ELEMENT_U || element == ELEMENT_OBJECT || element == ELEMENT_TYPEDBYREF;
}

/* II.23.2.12 */
static void scan_type(struct scan *scan, struct signature_type *out)
{
    struct reader *r = &scan->r;
    if (++scan->depth > SIGNATURE_MAX_DEPTH)
        r->failed = true;
    *out = (struct signature_type){.inner.failed = true, .pinned = skip_modifiers(r)};
    out->element = reader_u8(r);
    switch (out->element) {
    case ELEMENT_PTR:
    case ELEMENT_BYREF:
    case ELEMENT_SZARRAY:
        out->inner = scan_inner(scan);
        break;
    case ELEMENT_ARRAY:
        out->inner = scan_inner(scan);
        out->number = skip_array_shape(r);
        break;
    case ELEMENT_VALUETYPE:
    case ELEMENT_CLASS:
        scan_named_type(r, out->element, out);
        break;
    case ELEMENT_GENERICINST:
        scan_named_type(r, reader_u8(r), out);
        out->arguments = scan_list(scan, reader_compressed(r), false);
        r->failed |= out->arguments.count == 0;
        break;
    case ELEMENT_VAR:
    case ELEMENT_MVAR:
        out->number = reader_compressed(r);
        scan->saw_generic_param = true;
        break;
    case ELEMENT_FNPTR:
        out->inner = scan_function_pointer(scan);
        break;
    default:
        r->failed |= !is_whole_type(out->element);
    }
    scan->depth--;
}

struct reader signature_next_type(struct reader *r)
{
    skip_sentinel(r);
    struct scan scan = {.r = *r};
    struct reader type = scan_inner(&scan);
    *r = scan.r;
    return type;
}

struct reader signature_type_at(struct type_list list, uint32_t index)
{
    if (index >= list.count)
        return (struct reader){.failed = true};
    for (; index > 0; index--)
        signature_next_type(&list.types);
    return signature_next_type(&list.types);
}

bool signature_decode_type(struct reader type, struct signature_type *out)
{
    struct scan scan = {.r = type};
    scan_type(&scan, out);
    if (scan.r.failed)
        *out = (struct signature_type){.inner.failed = true};
    return !scan.r.failed;
}

enum element signature_element(struct reader type)
{
    struct signature_type decoded;
    return signature_decode_type(type, &decoded) ? decoded.element : 0;
}

struct reader signature_strip(struct reader type)
{
    skip_modifiers(&type);
    return type;
}

bool signature_mentions_generic_param(struct reader type)
{
    struct scan scan = {.r = type};
    scan_inner(&scan);
    return scan.saw_generic_param;
}

bool signature_method(struct reader blob, struct method_signature *out)
{
    struct scan scan = {.r = blob};
    scan_method(&scan, out);
    return !scan.r.failed;
}

/* II.23.2.4 */
bool signature_field(struct reader blob, struct reader *type)
{
    struct scan scan = {.r = blob};
    if (reader_u8(&scan.r) != SIGNATURE_FIELD)
        scan.r.failed = true;
    *type = scan_inner(&scan);
    return !type->failed;
}

static bool read_counted_list(struct reader blob, uint8_t kind, struct type_list *out)
{
    struct scan scan = {.r = blob};
    if (reader_u8(&scan.r) != kind)
        scan.r.failed = true;
    *out = scan_list(&scan, reader_compressed(&scan.r), false);
    return !scan.r.failed;
}

/* II.23.2.6 */
bool signature_locals(struct reader blob, struct type_list *out)
{
    return read_counted_list(blob, SIGNATURE_LOCALS, out);
}

/* II.23.2.15 */
bool signature_method_spec(struct reader blob, struct type_list *out)
{
    return read_counted_list(blob, SIGNATURE_METHOD_SPEC, out);
}
