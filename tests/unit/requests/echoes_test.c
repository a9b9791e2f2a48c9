#include "agent/kinds/requests/echoes.h"
#include "tests/support/test.h"

#include <stdio.h>

static void assert_hidden(const struct echoes *echoes, const char *text, const char *expected)
{
    struct writer out = {0};
    assert_int_equal(echoes_hide(echoes, &out, text), strcmp(text, expected) != 0);
    assert_string_equal(writer_as_text(&out), expected);
    writer_free(&out);
}

static void add(struct echoes *echoes, const char *secret)
{
    echoes_add(echoes, reader_of(secret, strlen(secret)));
}

TEST(an_echo_is_found_escaped_cut_or_overlapping)
{
    struct echoes echoes = {0};
    echoes_add_segments(&echoes, "/reset/open s\xC3\xA9same/2", "/reset/<redacted>/2");
    add(&echoes, "same-as-ever");
    assert_hidden(&echoes, "GET /reset/open%20s%c3%A9same/2", "GET /reset/<redacted>/2");
    assert_hidden(&echoes, "xopen s\xC3\xA9same-as-everx", "x<redacted>x");
    assert_hidden(&echoes, "it was same-a...", "it was <redacted>...");
    assert_hidden(&echoes, "reset the same door", "reset the same door");
    echoes_free(&echoes);
}

TEST(a_short_secret_counts_only_as_a_word)
{
    struct echoes echoes = {0};
    add(&echoes, "1");
    add(&echoes, "4711");
    assert_hidden(&echoes, "1 of 147110 is '4711'", "1 of 147110 is '<redacted>'");
    echoes_free(&echoes);
}

TEST(a_fingerprint_from_the_app_finds_its_value)
{
    static const uint16_t typed[] = u"ab\u00e9 100%41";
    uint16_t key[FINGERPRINT_MOST_UNITS + 50];
    char repeated[COUNT_OF(key) + sizeof "key "] = "key ";
    for (size_t i = 0; i < COUNT_OF(key); i++)
        repeated[strlen("key ") + i] = (char)(key[i] = 'k' + i % 7);
    struct writer fingerprints = {0};
    fingerprints_add(&fingerprints, reader_of(typed, sizeof typed - sizeof *typed), true, false);
    fingerprints_add(&fingerprints, reader_of(key, sizeof key), true, false);
    struct echoes echoes = {0};
    echoes_add_fingerprints(&echoes, writer_contents(&fingerprints));
    assert_hidden(&echoes, "?q=AB%C3%A9+100%2541&n=1", "?q=<redacted>&n=1");
    assert_hidden(&echoes, "LIKE '%ab\xC3\xA9 100%41%'", "LIKE '%<redacted>%'");
    assert_hidden(&echoes, "ab\xC3\xA9 100%42 and more", "ab\xC3\xA9 100%42 and more");
    assert_hidden(&echoes, repeated, "key <redacted>");
    echoes_free(&echoes);
    writer_free(&fingerprints);
}

TEST(too_many_secrets_hide_every_text)
{
    struct echoes echoes = {0};
    char secret[32];
    for (int i = 0; i <= FINGERPRINTS_MAX; i++) {
        snprintf(secret, sizeof secret, "secret %d", i);
        add(&echoes, secret);
    }
    assert_hidden(&echoes, "it was something else", "<redacted>");
    assert_hidden(&echoes, "", "");
    echoes_free(&echoes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_echo_is_found_escaped_cut_or_overlapping),
        cmocka_unit_test(a_short_secret_counts_only_as_a_word),
        cmocka_unit_test(a_fingerprint_from_the_app_finds_its_value),
        cmocka_unit_test(too_many_secrets_hide_every_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
