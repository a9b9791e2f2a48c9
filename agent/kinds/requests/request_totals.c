#include "agent/kinds/requests/request_totals.h"

#include "agent/kinds/arguments/method_report.h"
#include "agent/render/members.h"
#include "agent/support/document.h"

#include <stdlib.h>

#define OTHER "[other]"

enum {
    MAX_ROWS = 1000,
    MAX_TABLE_BYTES = 2 << 20,
};

void request_totals_free(struct request_totals *totals)
{
    for (uint32_t i = 0; i < totals->routes.count; i++)
        free(((struct total *)numbering_value(&totals->routes, i))->durations);
    numbering_free(&totals->routes);
    numbering_free(&totals->queries);
    numbering_free(&totals->hosts);
    writer_free(&totals->key);
}

/* A key is strings, of which the first two name the row. */
static struct total *find_total(struct numbering *table, const struct writer *key)
{
    static const char other[] = OTHER "\0" OTHER;
    table->value_bytes = sizeof(struct total);
    uint32_t most = table->used_bytes < MAX_TABLE_BYTES ? MAX_ROWS : 0;
    uint32_t number =
        key->failed ? NUMBERING_NONE : numbering_add_within(table, writer_contents(key), most);
    if (number == NUMBERING_NONE)
        number = numbering_add(table, reader_of(other, sizeof other));
    return number == NUMBERING_NONE ? NULL : numbering_value(table, number);
}

bool request_totals_add(struct request_totals *totals, const struct request_event *request)
{
    const struct request_figures *figures = &request->figures;
    writer_rewind(&totals->key, 0);
    writer_string(&totals->key, request->verb);
    writer_string(&totals->key, request->route);
    writer_string(&totals->key, request->handler);
    struct total *total = find_total(&totals->routes, &totals->key);
    if (!total)
        return false;
    total->count++;
    total->total_ns += (uint64_t)figures->duration_ns;
    total->failures += figures->status >= FIRST_FAILING_STATUS || request->causes.left > 0;
    total->unfinished += (figures->flags & REQUEST_UNFINISHED) != 0;
    total->began_earlier += (figures->flags & REQUEST_BEGAN_EARLIER) != 0;
    if (figures->flags & (REQUEST_UNFINISHED | REQUEST_BEGAN_EARLIER))
        return true;
    if (!total->durations && !(total->durations = calloc(1, sizeof *total->durations)))
        return false;
    durations_add(total->durations, (uint64_t)figures->duration_ns);
    return true;
}

struct total *request_totals_of_query(struct request_totals *totals, const char *normal_form)
{
    writer_rewind(&totals->key, 0);
    writer_string(&totals->key, normal_form);
    return find_total(&totals->queries, &totals->key);
}

struct total *request_totals_of_host(struct request_totals *totals, const char *verb,
                                     const char *url)
{
    const char *host = strstr(url, "://") ? strstr(url, "://") + strlen("://") : url;
    const char *end = host + strcspn(host, "/?#"), *user = memrchr(host, '@', (size_t)(end - host));
    host = user ? user + 1 : host;
    writer_rewind(&totals->key, 0);
    writer_string(&totals->key, verb);
    writer_format(&totals->key, "%.*s%c", (int)(end - host), host, '\0');
    return find_total(&totals->hosts, &totals->key);
}

static json_t *text_or_null(const char *text)
{
    return *text ? member_of_text(text) : json_null();
}

static json_t *describe_route(struct reader key, const struct total *total)
{
    const char *verb = reader_string(&key), *route = reader_string(&key);
    return json_pack(
        "{s:o, s:o, s:o, s:o*, s:o*}", "verb", member_of_text(verb), "route", text_or_null(route),
        "handler", text_or_null(reader_string(&key)), "duration_ns",
        total->durations ? method_report_durations(total->durations) : NULL, "began_earlier",
        total->began_earlier ? json_integer((json_int_t)total->began_earlier) : NULL);
}

static json_t *describe_query(struct reader key, const struct total *total)
{
    return json_pack("{s:o, s:I}", "text", member_of_text(reader_string(&key)), "most_per_request",
                     (json_int_t)total->most_per_request);
}

static json_t *describe_host(struct reader key, const struct total *total)
{
    (void)total;
    const char *verb = reader_string(&key);
    return json_pack("{s:o, s:o}", "verb", member_of_text(verb), "host",
                     member_of_text(reader_string(&key)));
}

static json_t *list_table(const struct numbering *table,
                          json_t *(*describe)(struct reader key, const struct total *total))
{
    uint32_t *order = numbering_by_weight(table);
    json_t *list = order ? json_array() : NULL;
    for (uint32_t i = 0; list && i < table->count; i++) {
        const struct total *total = numbering_value(table, order[i]);
        json_t *figures =
            json_pack("{s:I, s:I, s:I, s:I}", "count", (json_int_t)total->count, "failures",
                      (json_int_t)total->failures, "unfinished", (json_int_t)total->unfinished,
                      "total_ns", (json_int_t)(total->total_ns & INT64_MAX));
        list = document_append(
            list, document_merge(describe(numbering_key(table, order[i]), total), figures));
    }
    free(order);
    return list;
}

json_t *request_totals_json(const struct request_totals *totals)
{
    return json_pack("{s:o, s:o, s:o}", "routes", list_table(&totals->routes, describe_route),
                     "sql", list_table(&totals->queries, describe_query), "http",
                     list_table(&totals->hosts, describe_host));
}
