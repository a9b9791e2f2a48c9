/* Secrets that are known by their shapes. In an example, [[ and ]] stand around each. */
#include "profiler/shared/base/unicode.h"
#include "profiler/shared/secrets/secret_text.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

static const char *const examples[] = {
    "https://example.com/a?page=2&access_token=[[Qz9xQz9x]]&b=1#top",
    "grant_type=password&username=ada&password=[[Qz9x%21Qz]]",
    "postgres://shop:[[Qz9x/Qz9x]]@db:5432/shop",
    "https://a.blob.core.windows.net/c?sv=2022-11-02&sig=[[Qz9x%2BQz9x%3D]]",
    "https://s3.amazonaws.com/b?X-Amz-Expires=60&X-Amz-Signature=[[Qz9xQz9x]]",
    "/login?next=%2Fa%3Ftoken%3D[[Qz9xQz9x]]%26b%3D1",
    "Host=db;Username=shop;Password=[[Qz9x Qz9x]];Pooling=true",
    "Server=db; Pwd = '[[Qz9x;Qz9x]]'; Timeout=3",
    "AccountName=a;AccountKey=[[Qz9xQz9x==]];EndpointSuffix=core.windows.net",
    "cache:6380,password=[[Qz9xQz9x]],ssl=True",
    "{\"user\":\"ada\",\"password\":\"[[Qz9x\\\"Qz9x]]\",\"n\":1}",
    "{\"body\":\"{\\\"apiKey\\\": \\\"[[Qz9xQz9x]]\\\"}\"}",
    "{\"name\":\"client_secret\",\"value\":\"[[Qz9xQz9x]]\"}",
    "<login><Password>[[Qz9xQz9x]]</Password></login>",
    "<add key=\"ApiKey\" value=\"[[Qz9xQz9x]]\"/>",
    "GET / HTTP/1.1\r\nHost: a\r\nCookie: [[id=Qz9x; b=Qz9x]]\r\nAccept: */*\r\n",
    "Bearer [[Qz9xQz9xQz9x]]",
    "sent Basic [[UXo5eDpRejl4UXo5eA==]] to it",
    "the user gave [[eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMiJ9.SflKxwRJSMeKKF2QT4fw]], which is old",
    "-----BEGIN RSA PRIVATE KEY-----\n[[Qz9xQz9xQz9xQz9x\nQz9x==]]\n-----END RSA PRIVATE KEY-----",
    "paid with [[4111 1111 1111 1111]] and [[378282246310005]].",
    "Größe=1&Passphrase=[[Qz9xü€Qz9x]]",

    "Your password has expired. Enter a new password, or ask for a token.",
    "Unexpected token: expected a comma at line 3",
    "The bearer of this letter has Basic authentication and a secret.",
    "https://example.com:8443/reset-password/tokens?page=2&sort=name#password",
    "mailto:ada@example.com and https://ada@example.com/",
    "SELECT * FROM users WHERE password = @p0 AND token = $1",
    "{\"RequirePassword\":true,\"token\":null}",
    "order 4111111111111112 at 638412345678901234, 0af76519-16cd-43dd-8448-eb211c80319c",
    "System.Collections.Generic.List<Token> and usage: login <password>",
    "-----BEGIN CERTIFICATE-----\nMIIBszCCAVmgAwIBAgIU\n-----END CERTIFICATE-----",
};

static struct secret_names rules;

/* The example as the app has it, or as it is shown. */
static void spell(struct writer *out, const char *example, bool is_shown)
{
    for (const char *open; (open = strstr(example, "[[")); example = strstr(open, "]]") + 2) {
        writer_bytes(out, example, (size_t)(open - example));
        if (is_shown)
            writer_text(out, SECRET_TEXT_MARKER);
        else
            writer_bytes(out, open + 2, (size_t)(strstr(open, "]]") - open - 2));
    }
    writer_text(out, example);
}

static void redact_as_utf16(struct writer *text)
{
    struct writer units = {0};
    utf16_from_utf8(&units, writer_as_text(text));
    secret_text_redact_written(&rules, &units, 0, true, false, NULL);
    writer_rewind(text, 0);
    utf8_from_utf16(text, units.data, units.size / sizeof(uint16_t));
    writer_free(&units);
}

TEST(each_secret_goes_and_the_rest_stays)
{
    for (size_t i = 0; i < 2 * COUNT_OF(examples); i++) {
        struct writer text = {0}, expected = {0};
        spell(&text, examples[i / 2], false);
        spell(&expected, examples[i / 2], true);
        if (i % 2)
            redact_as_utf16(&text);
        else
            secret_text_redact_written(&rules, &text, 0, false, false, NULL);
        assert_string_equal(writer_as_text(&text), writer_as_text(&expected));
        writer_free(&text);
        writer_free(&expected);
    }
}

/* As the walker does it. The buffer has no byte to spare, so that a sanitizer sees any misstep. */
static struct redacted_text keep(uint8_t **units, struct reader whole, uint32_t wanted,
                                 uint32_t spare)
{
    uint32_t length = (uint32_t)MIN_OF(whole.left, wanted + SECRET_LOOKAHEAD_UNITS);
    struct reader rest = whole;
    *units = malloc(length + spare + (length + spare == 0));
    reader_copy(&rest, *units, length);
    return secret_text_redact(&rules,
                              &(struct secret_text){*units, false, length < whole.left, wanted,
                                                    length, .capacity = length + spare});
}

TEST(a_secret_that_is_cut_in_two_goes_too)
{
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        struct writer text = {0}, whole = {0};
        spell(&text, examples[i], false);
        spell(&whole, examples[i], true);
        for (uint32_t wanted = 0; wanted <= text.size; wanted++) {
            uint8_t *units;
            struct redacted_text shown = keep(&units, writer_contents(&text), wanted, wanted % 40);
            if (shown.length > whole.size || memcmp(units, whole.data, shown.length) != 0)
                fail_msg("%u of %s gave %.*s", wanted, examples[i], (int)shown.length, units);
            free(units);
        }
        writer_free(&text);
        writer_free(&whole);
    }
}

TEST(pieces_in_any_order_are_read_within_their_bounds)
{
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        struct writer text = {0};
        for (int piece = rand_r(&seed) % 12; piece >= 0; piece--) {
            const char *example = examples[(size_t)rand_r(&seed) % COUNT_OF(examples)];
            const char *start = example + (size_t)rand_r(&seed) % strlen(example);
            writer_bytes(&text, start, strnlen(start, 1 + (size_t)rand_r(&seed) % 30));
        }
        uint8_t *units;
        uint32_t wanted = (uint32_t)((size_t)rand_r(&seed) % (text.size + 1)), spare = round % 30;
        struct redacted_text shown = keep(&units, writer_contents(&text), wanted, spare);
        assert_true(shown.covered <= text.size);
        assert_true(shown.length <= wanted + SECRET_LOOKAHEAD_UNITS + spare);
        free(units);
        writer_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_secret_goes_and_the_rest_stays),
        cmocka_unit_test(a_secret_that_is_cut_in_two_goes_too),
        cmocka_unit_test(pieces_in_any_order_are_read_within_their_bounds)};
    int failed = !secret_names_load(&rules, (struct reader){0}, (struct reader){0}) ||
                 cmocka_run_group_tests(tests, NULL, NULL);
    secret_names_free(&rules);
    return failed;
}
