/* What released versions stored must be served whole. Each archive in tests/formats holds the files
 * of one, with the replies that it gave for them. Replies may have gained fields since. */
#include "tests/support/command.h"
#include "tests/support/e2e.h"
#include "tests/support/shell.h"

#include <unistd.h>

static json_t *read_json(const char *path)
{
    return doc_parse(fixture_read_file(path));
}

static json_t *read_lines(const char *path)
{
    json_t *lines = doc_make("[]");
    char *rest = textf("%s", fixture_read_file(path));
    for (const char *line; (line = strtok_r(rest, "\n", &rest));)
        json_array_append(lines, doc_parse(line));
    return lines;
}

static void check_capture(struct sidecar *sidecar, const char *folder, json_t *listed)
{
    const char *stem = textf("%s/served/%s", folder, doc_text(listed, "request.label"));
    struct capture capture = {sidecar, .path = textf("/v1/captures/%s", doc_text(listed, "id"))};
    assert_doc_has(capture_get(&capture), read_json(textf("%s.capture.json", stem)));
    assert_doc_has(capture_events(&capture, ""), read_lines(textf("%s.events.ndjson", stem)));
    assert_doc_has(capture_report(&capture), read_json(textf("%s.report.json", stem)));

    json_t *export = read_json(textf("%s.export.json", stem));
    json_object_del(export, "version"); /* an export is always written in the latest */
    assert_doc_has(sidecar_get(sidecar, "%s/export", capture.path), export);

    const char *folded = textf("%s.folded", stem);
    if (access(folded, F_OK) == 0)
        assert_string_equal(capture_report_as(&capture, "folded"), fixture_read_file(folded));
    /* Text is for people and may be laid out anew, but it must still come. */
    assert_contains(capture_report_as(&capture, "text"), doc_text(listed, "id"));
}

static void check_archive(const char *archive)
{
    const char *folder = fixture_folder("data");
    child_run(.command = LIST("tar", "--extract", "--touch", "-f", archive, "-C", folder));
    struct sidecar *sidecar =
        sidecar_start(NULL, .socket_dir = fixture_folder("tmp"), .data_dir = folder);
    json_t *list = read_json(textf("%s/served/list.json", folder));
    assert_doc_has(sidecar_get(sidecar, "/v1/captures"), list);
    assert_true(doc_length(list, "captures") >= 8);
    for (size_t i = 0; i < doc_length(list, "captures"); i++)
        check_capture(sidecar, folder, doc_find(list, textf("captures[%zu]", i)));
}

TEST(the_stores_of_released_versions_are_served_whole)
{
    char *rest = textf("%s", shell_in(SOURCE_DIR, 0, "ls \"$PWD\"/tests/formats/*.tar.gz"));
    for (const char *archive; (archive = strtok_r(rest, "\n", &rest));)
        check_archive(archive);
}

/* By a command's own agent, which leaves the rules of a file in place. */
static void check_rules(const char *archive)
{
    const char *folder = fixture_folder("data");
    child_run(.command = LIST("tar", "--extract", "--touch", "-f", archive, "-C", folder));
    struct console *console = console_open(fixture_folder("tmp"), folder);
    json_t *served = read_json(textf("%s/served/rules.json", folder));
    assert_true(doc_length(served, "rules") >= 5);
    assert_doc_has(console_json(console, "rules"), served);
    for (size_t i = 0; i < doc_length(served, "rules"); i++) {
        const char *name = doc_text(served, textf("rules[%zu].name", i));
        assert_doc_has(console_json(console, "captures --rule %s", name),
                       read_json(textf("%s/served/%s.captures.json", folder, name)));
    }
}

TEST(the_rules_of_released_versions_are_read_whole)
{
    char *rest = textf("%s", shell_in(SOURCE_DIR, 0, "ls \"$PWD\"/tests/formats/rules/*.tar.gz"));
    for (const char *archive; (archive = strtok_r(rest, "\n", &rest));)
        check_rules(archive);
}

TEST(rules_that_this_version_cannot_read_are_not_lost)
{
    const char *folder = fixture_folder("data");
    struct console *console = console_open(fixture_folder("tmp"), folder);
    const char *add =
        "rules --add '{\"name\":\"a\",\"on\":\"start\",\"captures\":[{\"kind\":\"gc\"}]}'";
    console_run(console, 0, "%s", add);
    shell_in(folder, 0, "sed -i 's/\"gc\"/\"later\"/; s/\"a\"/\"new\"/' rules.json");
    console_run(console, 0, "%s", add);
    json_t *kept =
        doc_select(console_json(console, "rules"), "rules", "{'captures':[{'kind':'later'}]}");
    assert_contains(doc_text(kept, "last_error"), "unknown kind");

    shell_in(folder, 0,
             "sed -i 's/\"version\":1/\"version\":99/' rules.json && cp rules.json newer");
    assert_contains(console_run(console, 1, "%s", add), "newer clrprobe");
    shell_in(folder, 0, "cmp rules.json newer && truncate -s 50 rules.json");
    console_run(console, 0, "%s", add);
    shell_in(folder, 0, "head -c 50 newer | cmp - rules.json.damaged-*");
}

E2E_MAIN(e2e_test(the_stores_of_released_versions_are_served_whole),
         e2e_test(the_rules_of_released_versions_are_read_whole),
         e2e_test(rules_that_this_version_cannot_read_are_not_lost))
