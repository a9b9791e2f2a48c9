/* Every public collection and exception of the shared frameworks, against the app's own enumeration
 * and Message. Each is equal, or plainly not a view. */
#include "tests/support/shown.h"

static const char partial_mark[] = " <more is computed>";

static const char *spell(json_t *item)
{
    if (json_is_string(item))
        return json_string_value(item);
    if (json_is_integer(item))
        return doc_dump(item);
    json_t *key = json_object_get(item, "Key"), *value = json_object_get(item, "Value");
    return key && value ? textf("%s=%s", spell(key), spell(value)) : "?";
}

/* The app has a question mark for what it cannot spell, and may do so for a pair's value alone. */
static bool agrees(const char *shown, const char *expected)
{
    size_t known = strcspn(expected, "?");
    return expected[known] ? strncmp(shown, expected, known) == 0 : strcmp(shown, expected) == 0;
}

static bool has_items(json_t *shown, json_t *expected)
{
    size_t count = 0;
    const char *key;
    json_t *item;
    bool same = json_array_size(shown) + json_object_size(shown) == json_array_size(expected);
    json_array_foreach (shown, count, item)
        same = same && agrees(spell(item), json_string_value(json_array_get(expected, count)));
    json_object_foreach (shown, key, item)
        same = same && agrees(textf("%s=%s", key, spell(item)),
                              json_string_value(json_array_get(expected, count++)));
    return same;
}

static void sweep_collections(struct app *app, struct sidecar *sidecar)
{
    struct shown shown = shown_by(app, sidecar, "SweepCollections", ",'depth':2,'max_overhead':1");
    json_t *all = doc_parse(shown.answer), *event;
    const char *faults = "";
    size_t index, view_count = 0;
    json_array_foreach (shown.events, index, event) {
        const char *label = doc_text(event, "arguments.label");
        json_t *value = doc_find(event, "arguments.shown"), *expected = json_object_get(all, label);
        bool is_one = json_is_string(value) && json_array_size(expected) == 1; /* StringValues */
        if (!expected || json_object_get(value, "$type") || json_object_get(value, "$cut"))
            continue;
        view_count++;
        if (!has_items(is_one ? doc_parse(textf("[%s]", doc_dump(value))) : value, expected))
            faults = textf("%s%s: %s for %s\n", faults, label, doc_dump(value), doc_dump(expected));
    }
    print_message("%zu collections, of which %zu are shown as such\n", index, view_count);
    if (*faults)
        failf("%s", faults);
    assert_true(view_count > 80);
}

static bool is_marked_start_of(const char *shown, const char *expected)
{
    const char *mark = shown ? strstr(shown, partial_mark) : NULL;
    return mark && strncmp(shown, expected, (size_t)(mark - shown)) == 0;
}

struct tally {
    size_t equal, marked;
    const char *faults;
};

static void judge_message(struct tally *tally, const char *label, json_t *shown, json_t *expected)
{
    const char *text = json_string_value(shown);
    if (json_equal(shown, expected))
        tally->equal++;
    else if (json_object_get(shown, "$cut") ||
             (text && (strstr(text, partial_mark) || strcmp(text, "<computed>") == 0)))
        tally->marked++;
    else
        tally->faults =
            textf("%s%s: %s for %s\n", tally->faults, label, doc_dump(shown), doc_dump(expected));
    if (strstr(label, "ArgumentOutOfRange") && !json_equal(shown, expected))
        assert_true(is_marked_start_of(text, json_string_value(expected)));
    if (strstr(label, "Json.JsonException") && strstr(label, "String"))
        assert_string_equal(text, json_string_value(expected));
}

static void check_tally(const struct tally *tally)
{
    print_message("%zu messages are equal, and %zu marked\n", tally->equal, tally->marked);
    if (*tally->faults)
        failf("%s", tally->faults);
    assert_true(tally->equal > 500 && tally->marked < tally->equal / 10);
}

static void sweep_exceptions_as_values(struct app *app, struct sidecar *sidecar)
{
    struct shown shown =
        shown_by(app, sidecar, "SweepExceptions false", ",'depth':1,'max_overhead':1");
    json_t *all = doc_parse(shown.answer), *event;
    struct tally tally = {.faults = ""};
    size_t index;
    json_array_foreach (shown.events, index, event) {
        const char *label = doc_text(event, "arguments.label");
        judge_message(&tally, label, doc_find(event, "arguments.shown.Message"),
                      json_object_get(all, label));
    }
    check_tally(&tally);
}

/* The app answers in the order of its throws. Some constructors throw too. */
static void sweep_thrown_exceptions(struct app *app, struct sidecar *sidecar)
{
    struct capture *capture =
        capture_start(sidecar, "{'kind':'exceptions','max_events':100000,'max_per_second':100000}");
    json_t *all = doc_parse(app_ask(app, "SweepExceptions true")), *event;
    struct tally tally = {.faults = ""};
    void *next = json_object_iter(all);
    size_t index;
    json_t *events = capture_finish(capture);
    json_array_foreach (events, index, event) {
        if (strcmp(doc_text(event, "stack[0].method"), "Sweep.Throw") != 0)
            continue;
        judge_message(&tally, json_object_iter_key(next), json_object_get(event, "message"),
                      json_object_iter_value(next));
        next = json_object_iter_next(all, next);
    }
    assert_null(next);
    check_tally(&tally);
}

TEST(no_collection_or_message_is_wrong)
{
    struct app *app = app_start("values");
    struct sidecar *sidecar = sidecar_start(app);
    sweep_collections(app, sidecar);
    sweep_exceptions_as_values(app, sidecar);
    sweep_thrown_exceptions(app, sidecar);
}

E2E_MAIN(e2e_test(no_collection_or_message_is_wrong))
