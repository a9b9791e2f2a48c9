#include "agent/cli/rule_commands.h"

#include "agent/cli/listings.h"
#include "agent/cli/terminal.h"
#include "agent/render/members.h"
#include "agent/rules/rules_file.h"
#include "agent/support/document.h"
#include "agent/support/file.h"

const struct field rule_commands_fields[] = {
    {"add", FIELD_TEXT, .most = PATH_MAX,
     .about = "Add or replace the rules in this file, or in this JSON if it begins with { or [."},
    {"delete", FIELD_TEXT, .most = OWNER_RULE_BYTES - 1,
     .about = "Delete the rule of this name. Its captures stay."},
    {"check", FIELD_TEXT, .most = PATH_MAX,
     .about = "Only check this file as `serve --rules` would, and list its rules."},
    {0},
};

static bool read_rules(const char *source, struct rule_list *list, struct error *err)
{
    if (*source == '{' || *source == '[')
        return rules_file_parse(reader_of(source, strlen(source)), list, err);
    struct writer text = {0};
    bool is_read =
        file_read(strcmp(source, "-") == 0 ? "/dev/stdin" : source, RULES_FILE_MAX_BYTES, &text,
                  err) &&
        (rules_file_parse(writer_contents(&text), list, err) || error_wrap(err, "%.300s", source));
    writer_free(&text);
    return is_read;
}

static bool post_rule(struct endpoint *endpoint, const struct rule *rule, struct error *err)
{
    struct writer body = {0}, reply = {0};
    document_write(&body, rule->definition, JSON_COMPACT);
    bool is_posted = (*writer_as_text(&body) || error_out_of_memory(err)) &&
                     transfer_fetch(endpoint, "/v1/rules", (const char *)body.data, &reply, err);
    writer_free(&body);
    writer_free(&reply);
    return is_posted;
}

static bool delete_rule(struct endpoint *endpoint, const char *name, struct error *err)
{
    struct writer path = {0};
    writer_text(&path, "/v1/rules/");
    transfer_escape(&path, name);
    bool is_deleted = transfer_delete(endpoint, writer_as_text(&path), err);
    writer_free(&path);
    return is_deleted;
}

static bool change(const struct question *question, struct endpoint *endpoint, struct error *err)
{
    const struct listing *listing = question->context;
    const struct rule_list *added = listing->context;
    const char *deleted = fields_text(question->invocation->values, "delete");
    bool is_changed = !deleted || delete_rule(endpoint, deleted, err);
    for (size_t i = 0; is_changed && i < added->count; i++)
        is_changed = post_rule(endpoint, added->at[i], err);
    return is_changed;
}

static void write_list(struct writer *out, const json_t *items, const char *member)
{
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        const char *text = json_string_value(member ? json_object_get(item, member) : item);
        writer_format(out, "%s%s", i > 0 ? ", " : "", text ? text : "?");
    }
}

static void write_trigger(struct writer *out, const json_t *on)
{
    const json_t *exception = json_object_get(on, "exception"), *time = json_object_get(on, "for");
    if (json_is_string(on) || json_is_string(exception))
        writer_text(out, json_string_value(exception ? exception : on));
    else if (exception)
        write_list(out, exception, NULL);
    else
        writer_format(out, "%s > %.15g", member_text(on, "counter"),
                      json_number_value(json_object_get(on, "above")));
    if (json_is_string(time))
        writer_format(out, " for %s", json_string_value(time));
    else if (json_is_number(time))
        writer_format(out, " for %.15gs", json_number_value(time));
}

static void add_written(struct text_table *table, struct writer *cell)
{
    text_table_text(table, cell->size > 0 ? writer_as_text(cell) : "-");
    writer_rewind(cell, 0);
}

static void add_definition(struct text_table *table, const json_t *rule)
{
    struct writer cell = {0};
    text_table_text(table, member_text(rule, "name"));
    text_table_text(table, *member_text(rule, "process") ? member_text(rule, "process") : "*");
    write_trigger(&cell, json_object_get(rule, "on"));
    add_written(table, &cell);
    write_list(&cell, json_object_get(rule, "captures"), "kind");
    add_written(table, &cell);
    writer_free(&cell);
}

static void add_rule(struct text_table *table, const json_t *rule)
{
    struct writer cell = {0};
    add_definition(table, rule);
    writer_format(&cell, "%llu", (unsigned long long)member_count(rule, "fired"));
    add_written(table, &cell);
    if (*member_text(rule, "last_fired"))
        writer_format(&cell, "%.19sZ", member_text(rule, "last_fired"));
    add_written(table, &cell);
    writer_text(&cell, member_text(rule, "last_error"));
    add_written(table, &cell);
    writer_free(&cell);
}

static bool print_checked(const struct invocation *invocation, const struct rule_list *list,
                          struct error *err)
{
    struct text_table table = {.left_aligned = UINT32_MAX};
    json_t *rules = json_array();
    text_table_headings(&table, (const char *[]){"name", "process", "on", "captures", NULL});
    for (size_t i = 0; i < list->count; i++) {
        add_definition(&table, list->at[i]->definition);
        rules = document_append(rules, json_incref(list->at[i]->definition));
    }
    struct writer out = {0};
    text_table_finish(&table, &out);
    if (fields_number(invocation->values, "format") == FORMAT_JSON) {
        rules = json_pack("{s:o}", "rules", rules);
        writer_rewind(&out, 0);
        document_write(&out, rules, JSON_INDENT(2) | JSON_ENSURE_ASCII);
        writer_u8(&out, '\n');
    }
    bool is_whole = !out.failed || error_out_of_memory(err);
    if (is_whole)
        terminal_print(TO_DATA, writer_contents(&out));
    json_decref(rules);
    writer_free(&out);
    return is_whole;
}

bool rule_commands_run(const struct invocation *invocation, struct error *err)
{
    const char *checked = fields_text(invocation->values, "check");
    const char *added = fields_text(invocation->values, "add");
    if (checked && (added || fields_text(invocation->values, "delete")))
        return error_set(err, ERR_INVALID, "--check changes nothing, so give it by itself");
    struct rule_list list = {0};
    bool is_done = (!checked && !added) || read_rules(checked ? checked : added, &list, err);
    struct listing listing = {
        "rules",
        {"name", "process", "on", "captures", "fired", "last fired", "last error"},
        add_rule,
        .if_empty = "there is no rule; --add adds some",
        .remarks = {"file_error", "warning"},
        .change = change,
        .context = &list};
    if (is_done && checked) {
        is_done = print_checked(invocation, &list, err);
    } else if (is_done) {
        writer_text(&listing.path, "/v1/rules");
        is_done = listings_print(invocation, &listing, err);
    }
    rule_list_free(&list);
    return is_done;
}
