/* A name's qualifier is its last part but one. A method is filed under that of each name by which
 * match.c knows it, in lower case. */
#include "agent/methods/method_index.h"

#include "agent/support/distinct.h"
#include "profiler/shared/base/hash.h"
#include "profiler/shared/image/names.h"

#include <ctype.h>

void method_index_free(struct method_index *index)
{
    writer_free(&index->entries);
}

static uint64_t entry_of(struct span qualifier, uint32_t method)
{
    uint32_t hash = HASH_START;
    for (size_t i = 0; i < qualifier.length; i++)
        hash = hash_byte(hash, (uint8_t)tolower((unsigned char)qualifier.text[i]));
    return (uint64_t)hash << 32 | method;
}

static struct span qualifier_of(struct span name)
{
    span_take_last_part(&name, ".");
    return span_take_last_part(&name, ".");
}

static void add(struct method_index *index, struct writer *name, uint32_t method)
{
    writer_u64(&index->entries, entry_of(qualifier_of(span_of(writer_as_text(name))), method));
    index->entries.failed |= name->failed;
}

static void add_method(struct method_index *index, const struct metadata *md, uint32_t method,
                       struct writer *name)
{
    writer_rewind(name, 0);
    names_method(name, md, method);
    add(index, name, method);

    struct source_name source;
    source_name_of(md, method, &source);
    writer_rewind(name, 0);
    names_type_path(name, md, source.type);
    writer_text(name, ".");
    add(index, name, method); /* Order.ctor, and Order.Round for a local function */
    dotted_name_write(name, span_of(metadata_name(md, method)));
    add(index, name, method); /* Order.IDisposable.Dispose */
}

static void fill(struct method_index *index, const struct metadata *md)
{
    struct writer name = {0};
    struct token_range all = metadata_all(md, TABLE_METHOD_DEF);
    for (uint32_t method = all.first; method < all.end; method++)
        add_method(index, md, method, &name);
    writer_free(&name);
    distinct_sort_numbers(&index->entries);
}

static const uint64_t *first_from(const struct method_index *index, uint64_t least)
{
    const uint64_t *entries = (const uint64_t *)(const void *)index->entries.data;
    size_t low = 0, high = index->entries.size / sizeof *entries;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (entries[middle] < least)
            low = middle + 1;
        else
            high = middle;
    }
    return entries + low;
}

/* A wildcard may stand for several parts, and compilers' own names are not filed. */
static bool has_plain_name(const struct pattern *pattern)
{
    return !pattern->wildcard && !memchr(pattern->name.text, '<', pattern->name.length) &&
           !memchr(pattern->name.text, '$', pattern->name.length);
}

bool method_index_find(struct method_index *index, const struct metadata *md,
                       const struct pattern *pattern, struct method_candidates *out)
{
    struct span qualifier = qualifier_of(pattern->name);
    if (qualifier.length == 0 || !has_plain_name(pattern))
        return false;
    if (index->scan_count++ == METHOD_INDEX_AFTER_SCANS)
        fill(index, md);
    if (index->entries.size == 0 || index->entries.failed)
        return false;
    *out = (struct method_candidates){first_from(index, entry_of(qualifier, 0)),
                                      first_from(index, entry_of(qualifier, UINT32_MAX))};
    return true;
}
