/* The checker of conditions must see each of the framework's types as the profiler shows it. */
#include "agent/conditions/known_types.h"
#include "profiler/shared/base/word_list.h"
#include "profiler/values/views/views.h"
#include "tests/support/test.h"

/* The checker finds these by a base type, or the app can declare nothing as one of them. */
static const char unlisted[] =
    " DefaultHttpContext "
    "DefaultHttpRequest HttpRequestHeaders HttpResponseHeaders HttpResponseTrailers "
    "HeaderReferences HeaderStoreItemInfo HeaderDescriptor KnownHeader InvalidValue "
    "QueryCollectionInternal AdaptiveCapacityDictionary`2 <>z__ReadOnlyArray`1 "
    "<>z__ReadOnlyList`1 <>z__ReadOnlySingleElementList`1 DefaultHttpResponse Lookup`2 Grouping`2 "
    "SyncArrayList ReadOnlyArrayList FixedSizeArrayList IListWrapper SyncHashtable SyncSortedList "
    "TreeSubSet JsonPropertyDictionary`1 JsonValue`1 JsonValueOfJsonString JsonValueOfJsonNumber "
    "JsonValueOfJsonBool ObjectCollection`1 Iterator`1 OrderedEnumerable`1 GroupedEnumerable`2 "
    "GroupedEnumerable`3 FormattedLogValues LogValues LogValues`1 LogValues`2 LogValues`3 "
    "LogValues`4 LogValues`5 LogValues`6 ";

static enum sort sort_of(enum layout_kind kind)
{
    switch (kind) {
    case LAYOUT_FLOAT:
    case LAYOUT_WIDE_INTEGER:
    case LAYOUT_DECIMAL:
    case LAYOUT_NUMBER:
        return SORT_NUMBER;
    case LAYOUT_TIME_SPAN:
        return SORT_DURATION;
    case LAYOUT_TEXT:
        return SORT_TEXT;
    case LAYOUT_LIST:
        return SORT_LIST;
    case LAYOUT_MAP:
        return SORT_MAP;
    case LAYOUT_OBJECT:
        return SORT_OBJECT;
    default:
        return SORT_SPELLED;
    }
}

static const struct view *list_view_named(const char *name)
{
    const struct view *view = list_views;
    while (strcmp(view->name, name) != 0)
        view++;
    return view;
}

static bool shows_chars_as_text(const struct view *view)
{
    return view->finish == list_view_named("Span`1")->finish ||
           view->finish == list_view_named("Memory`1")->finish;
}

static bool is_own_property(const struct member *member)
{
    return member->path && strcmp(member->path, member->name) == 0;
}

/* The checker needs no row for an exception, or for a summary of a type's own properties. */
static bool is_declared_alike(const struct view *view)
{
    bool is_alike = view->summary_count > 0;
    for (uint32_t i = 0; i < view->summary_count; i++)
        is_alike &= is_own_property(&view->summary[i]);
    return is_alike || strstr(view->name, "Exception");
}

static void check_view(const struct view *view)
{
    const struct known_type *known = known_type_named(view->namespace_name, view->name);
    if (!known) {
        if (!word_list_has(unlisted, view->name) && !is_declared_alike(view))
            fail_msg("the checker does not know %s", view->name);
        return;
    }
    /* A wrapper's sort is that of what it holds, which only a running app can tell. */
    if (view->kind != LAYOUT_WRAPPER && known->sort != sort_of(view->kind))
        fail_msg("the checker gives %s another sort", view->name);
    if (shows_chars_as_text(view) != !!(known->traits & KNOWN_SPAN))
        fail_msg("only one side takes %s of char for text", view->name);
    assert_true(view->summary_count > 0 || !(known->traits & KNOWN_SUMMARY));
    /* Those that are not shown serve the agent's own paths, which it does not check. */
    for (uint32_t i = 0; i < view->summary_count - view->unshown_count; i++)
        if (!view->summary[i].optional && !is_own_property(&view->summary[i]) &&
            !word_list_has(known->members, view->summary[i].name))
            fail_msg("the checker lacks %s.%s", view->name, view->summary[i].name);
}

TEST(the_checker_agrees_with_every_view)
{
    for (const struct view *const *list = view_lists; *list; list++)
        for (const struct view *view = *list; view->name; view++)
            check_view(view);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_checker_agrees_with_every_view)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
