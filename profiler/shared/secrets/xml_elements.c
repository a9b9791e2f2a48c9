#include "profiler/shared/secrets/xml_elements.h"

#include "profiler/shared/secrets/text_names.h"

struct tag {
    uint32_t name_start, name_end;
};

static bool closes(const struct secret_scan *scan, uint32_t place, struct tag tag)
{
    if (!has_at(scan, place, "</"))
        return false;
    place += 2;
    for (uint32_t i = tag.name_start; i < tag.name_end; i++, place++)
        if (unit_at(scan, place) != unit_at(scan, i))
            return reaches_cut(scan, place);
    return !is_in_name(unit_at(scan, place));
}

/* 0 if it has no closing tag, as with List<Token> or "usage: login <password>". */
static uint32_t find_content_end(struct secret_scan *scan, uint32_t start, struct tag tag)
{
    bool is_generic = ascii_is_alphanumeric(unit_at(scan, tag.name_start - 2));
    uint32_t end = find_text(scan, start, scan->length, "<");
    if (closes(scan, end, tag))
        return end;
    if (is_generic || scan->has_unclosed_element)
        return 0;
    while (end < scan->length && !closes(scan, end, tag))
        end++;
    scan->has_unclosed_element = end == scan->length;
    return end < scan->length || scan->is_cut ? end : 0;
}

NEVER_INLINE static void note_content(struct secret_scan *scan, struct tag tag)
{
    uint32_t start = tag.name_end;
    while (start < scan->length && !is_one_of(unit_at(scan, start), "<>"))
        start++;
    if (unit_at(scan, start) != '>' || unit_at(scan, start - 1) == '/')
        return;
    uint32_t end = find_content_end(scan, ++start, tag);
    if (end > start && !has_at(scan, start, "true<") && !has_at(scan, start, "false<"))
        span_of(start, end, &scan->element);
}

void xml_elements_note_content(struct secret_scan *scan, uint32_t bracket)
{
    struct tag tag = {bracket + 1, bracket + 1};
    struct text_name name;
    for (uint16_t unit; tag.name_end - bracket <= TEXT_NAME_MAX_UNITS &&
                        (is_in_name(unit = unit_at(scan, tag.name_end)) || unit == ':');)
        tag.name_end++;
    if (tag.name_end > tag.name_start && text_names_judge(scan, tag.name_end, NAME_BARE, &name))
        note_content(scan, tag);
}
