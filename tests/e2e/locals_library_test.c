/* A real library gives the same results with a point at each line of 1,000 of its methods, and with
 * its returns and throws watched. */
#include "tests/support/e2e.h"

#define SUBJECT APPS_DIR "/locals/locals.dll"
#define FILES                                                                                      \
    "AssemblyReader.cs,AssemblyWriter.cs,CodeReader.cs,CodeWriter.cs,ImageReader.cs,ImageWriter."  \
    "cs,"                                                                                          \
    "Buffers.cs,ByteBuffer.cs,PortablePdb.cs,MetadataSystem.cs,Collection.cs,TypeReference.cs,"    \
    "MethodBody.cs,TypeDefinition.cs,Symbols.cs"
#define UNLIMITED "'max_methods':5000,'max_overhead':1,'duration':'1h'"
#define SOME_EVENTS                                                                                \
    "'max_events':2000,'max_per_second':2000,'keep_counting':true,'depth':1,'items':3,"

static void check_places(struct capture *lines)
{
    json_t *places = doc_find(capture_report(lines), "places"), *methods = doc_make("{}");
    size_t passed_count = 0;
    for (size_t i = 0; i < json_array_size(places); i++) {
        json_t *place = json_array_get(places, i);
        assert_json(json_array_get(doc_find(lines->doc, "places"), i), "state", "'armed'");
        json_object_set_new(methods,
                            textf("%s %s", doc_text(place, "method"), doc_text(place, "signature")),
                            json_true());
        passed_count += doc_integer(place, "stats.calls") > 0;
    }
    print_message("%zu places in %zu methods, of which %zu were passed %ld times\n",
                  json_array_size(places), json_object_size(methods), passed_count,
                  doc_integer(lines->doc, "stats.calls"));
    assert_true(json_object_size(methods) >= 1000);
    assert_true(passed_count >= 2000);
}

static bool fails_with_values(struct app *app, struct capture *throws, const char *failures)
{
    app_expect(app, "ReadTruncated " SUBJECT, failures);
    return strstr(doc_dump(capture_events(throws, "")), "\"locals\"");
}

TEST(a_library_works_as_before_under_thousands_of_points)
{
    struct app *app = app_start("cecil");
    struct sidecar *sidecar = sidecar_start(app);
    const char *hash = app_ask(app, "Copy " SUBJECT),
               *failures = app_ask(app, "ReadTruncated " SUBJECT);
    assert_contains(failures, "BadImageFormatException");

    struct capture *lines =
        capture_start(sidecar, "{'kind':'locals','at':[%s]," SOME_EVENTS UNLIMITED "}",
                      app_ask(app, "Places " FILES));
    app_expect(app, "Copy " SUBJECT, hash);

    struct capture *exits = capture_start(
        sidecar,
        "{'methods':['Mono.Cecil!*Reader.*','Mono.Cecil!*Writer.*','Mono.Cecil!MetadataBuilder.*'],"
        "'locals':true," SOME_EVENTS UNLIMITED "}");
    struct capture *throws =
        capture_start(sidecar, "{'kind':'exceptions','values':true," UNLIMITED "}");
    wait_until(fails_with_values(app, throws, failures));
    app_expect(app, "Copy " SUBJECT, hash);

    assert_true(json_array_size(capture_finish(lines)) > 0);
    check_places(lines);
    assert_contains(doc_dump(capture_finish(exits)), "\"locals\"");
    assert_json(capture_stop(throws), "warnings", "[]");
    app_expect(app, "Copy " SUBJECT, hash);
}

E2E_MAIN(e2e_test(a_library_works_as_before_under_thousands_of_points))
