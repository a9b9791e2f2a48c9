#include "profiler/shared/secrets/credentials.h"

#include "profiler/shared/secrets/scan_units.h"

/* URLs: RFC 3986, section 3.2.1 */

enum {
    MAX_PORT_DIGITS = 5,
    MIN_USER_TOKEN_UNITS = 20,
};

static bool ends_url(uint16_t unit)
{
    return unit <= ' ' || unit == '"' || unit == '<' || unit == '>';
}

static bool ends_authority(uint16_t unit)
{
    return ends_url(unit) || unit == '/' || unit == '?' || unit == '#';
}

static bool is_port(const struct secret_scan *scan, uint32_t start)
{
    uint32_t end = start;
    while (end - start < MAX_PORT_DIGITS && ascii_is_digit(unit_at(scan, end)))
        end++;
    return end > start && !ascii_is_alphanumeric(unit_at(scan, end)) && !reaches_cut(scan, end);
}

/* As in https://TOKEN@github.com. */
static bool is_token_as_user(const struct secret_scan *scan, uint32_t start, uint32_t end)
{
    bool has_digit = false;
    for (uint32_t place = start; place < end; place++)
        has_digit |= ascii_is_digit(unit_at(scan, place));
    return has_digit && end - start >= MIN_USER_TOKEN_UNITS;
}

bool credentials_in_url(const struct secret_scan *scan, uint32_t colon, struct secret_span *out)
{
    bool is_escaped = has_at(scan, colon, ":\\/\\/");
    uint32_t start = colon + (is_escaped ? 5 : 3), password = 0, at_sign = 0, end = start;
    if ((!is_escaped && !has_at(scan, colon, "://")) || unit_at(scan, start) == '[')
        return false;
    for (uint16_t unit; !ends_authority(unit = unit_at(scan, end)); end++) {
        if (unit == ':' && !password)
            password = end + 1;
        else if (unit == '@')
            at_sign = end;
    }
    if (!password || (at_sign && at_sign < password))
        return is_token_as_user(scan, start, at_sign) && span_of(start, at_sign, out) &&
               !secret_names_allow(scan->rules, "token");

    /* People leave slashes and the like in a password unescaped. */
    if (!at_sign && !is_port(scan, password)) {
        while (!ends_url(unit_at(scan, end)) && unit_at(scan, end) != '@' &&
               !has_at(scan, end, ":/"))
            end++;
        at_sign = unit_at(scan, end) == '@' ? end : 0;
    }
    if (reaches_cut(scan, end) && !at_sign && !is_port(scan, password))
        at_sign = scan->length;
    return span_of(password, at_sign, out) && !secret_names_allow(scan->rules, "password");
}

/* Authentication schemes: RFC 6750, section 2.1, and RFC 7617, section 2 */

enum {
    MIN_TOKEN_UNITS = 6,
    MAX_WORD_LETTERS = 15,
};

static bool is_in_token(uint16_t unit)
{
    return ascii_is_alphanumeric(unit) || is_one_of(unit, "-._~+/=|");
}

static int base64_digit(uint16_t unit)
{
    if (ascii_is_letter(unit))
        return unit < 'a' ? unit - 'A' : unit - 'a' + 26;
    return ascii_is_digit(unit) ? unit - '0' + 52 : unit == '+' ? 62 : unit == '/' ? 63 : -1;
}

/* Whether it is Base64 of a printable name and a colon. */
static bool is_user_and_password(const struct secret_scan *scan, uint32_t start)
{
    uint32_t bits = 0, bit_count = 0, place = start;
    for (int digit; (digit = base64_digit(unit_at(scan, place))) >= 0; place++) {
        bits = bits << 6 | (uint32_t)digit;
        bit_count += 6;
        if (bit_count < 8)
            continue;
        bit_count -= 8;
        uint8_t byte = (uint8_t)(bits >> bit_count);
        if (byte == ':' || byte < ' ')
            return byte == ':';
    }
    return reaches_cut(scan, place);
}

/* Such as "token-based" or "error=", which follow the word Bearer in prose and in a challenge. */
static bool is_plain_words(const struct secret_scan *scan, uint32_t start, uint32_t end)
{
    uint32_t letters = 0;
    for (uint32_t place = start; place < end; place++) {
        uint16_t unit = unit_at(scan, place);
        if (unit == '=' && letters > 0 && place + 1 == end)
            return true;
        if (unit == '-' || unit == '/')
            letters = 0;
        else if (!ascii_is_letter(unit) || (letters > 0 && unit < 'a') ||
                 ++letters > MAX_WORD_LETTERS)
            return false;
    }
    return true;
}

uint32_t credentials_skip_scheme(const struct secret_scan *scan, uint32_t start)
{
    uint32_t end = start + (has_at(scan, start, "bearer")  ? 6
                            : has_at(scan, start, "basic") ? 5
                                                           : 0);
    if (end > start && has_at(scan, end, "%20"))
        return end + 3;
    return end > start && is_blank(unit_at(scan, end)) ? skip_blanks(scan, end) : start;
}

/* With nothing else in the text, it is a header's value. */
static bool is_bearer_token(const struct secret_scan *scan, uint32_t scheme, uint32_t start,
                            uint32_t end)
{
    if (reaches_cut(scan, end))
        return true;
    return end - start >= MIN_TOKEN_UNITS &&
           (!is_plain_words(scan, start, end) ||
            (scheme == 0 && end == scan->length && !has_at(scan, start, "authenticat") &&
             !has_at(scan, start, "tokens")));
}

bool credentials_after_scheme(const struct secret_scan *scan, uint32_t scheme,
                              struct secret_span *out)
{
    uint32_t start = credentials_skip_scheme(scan, scheme), end = start;
    if (start == scheme || !starts_word(scan, scheme))
        return false;
    while (is_in_token(unit_at(scan, end)))
        end++;
    while (end > start && unit_at(scan, end - 1) == '.' && !reaches_cut(scan, end))
        end--;
    if (!span_of(start, end, out))
        return false;
    if (has_at(scan, scheme, "bearer"))
        return is_bearer_token(scan, scheme, start, end) &&
               !secret_names_allow(scan->rules, "bearer");
    return is_user_and_password(scan, start) &&
           (!is_plain_words(scan, start, end) || reaches_cut(scan, end)) &&
           !secret_names_allow(scan->rules, "basic");
}

/* JWTs: RFC 7515 and RFC 7516, section 7.1 of each */

enum {
    MIN_HEADER_UNITS = 10,
    MIN_JWT_DOTS = 2,
    MAX_JWT_DOTS = 4,
};

static bool is_base64_url(uint16_t unit)
{
    return ascii_is_alphanumeric(unit) || unit == '-' || unit == '_';
}

/* {"alg", {"typ", {"kid" and {"x5t". Other Base64 of JSON, such as a cursor, is no secret. */
static bool starts_like_header(const struct secret_scan *scan, uint32_t start)
{
    return has_at(scan, start, "eyjhbgci") || has_at(scan, start, "eyj0exai") ||
           has_at(scan, start, "eyjrawqi") || has_at(scan, start, "eyj4nxqi");
}

/* Some issuers use plain Base64. Without a sign of that, a slash at the end is a URL's. */
bool credentials_jwt(struct secret_scan *scan, uint32_t start, struct secret_span *out)
{
    if (start < scan->not_jwt_until)
        return false;
    uint32_t end = start, dots = 0;
    for (bool is_plain_base64 = false;; end++) {
        uint16_t unit = unit_at(scan, end), next = unit_at(scan, end + 1);
        if (is_base64_url(unit))
            continue;
        if (unit == '=' || unit == '+' || (unit == '/' && (is_plain_base64 || dots < MIN_JWT_DOTS)))
            is_plain_base64 = true;
        else if (unit == '.' && end - start >= MIN_HEADER_UNITS && dots < MAX_JWT_DOTS &&
                 (dots < MIN_JWT_DOTS || is_base64_url(next) || reaches_cut(scan, end + 1)))
            dots++;
        else
            break;
    }
    scan->not_jwt_until = end;
    bool is_jwt = dots >= MIN_JWT_DOTS ||
                  (reaches_cut(scan, end) && (dots > 0 || starts_like_header(scan, start)));
    return is_jwt && span_of(start, end, out) && !secret_names_allow(scan->rules, "jwt");
}

/* PEM: RFC 7468, section 2 */

enum {
    MAX_LABEL_UNITS = 40,
    BOUNDARY_DASHES = 5,
    MIN_BODY_UNITS = 16,
};

static bool starts_body(const struct secret_scan *scan, uint32_t start)
{
    uint32_t end = start;
    while (end - start < MIN_BODY_UNITS && base64_digit(unit_at(scan, end)) >= 0)
        end++;
    return end - start == MIN_BODY_UNITS || reaches_cut(scan, end);
}

/* A message that only mentions the boundary goes on in words, on the same line. */
bool credentials_pem_key(const struct secret_scan *scan, uint32_t dash, struct secret_span *out)
{
    if (!has_at(scan, dash, "-begin "))
        return false;
    uint32_t label_end = find_text(scan, dash + 1, dash + MAX_LABEL_UNITS, "-----");
    if (!has_at(scan, label_end, "-----") ||
        find_text(scan, dash, label_end, "private key") == label_end)
        return false;
    uint32_t after = label_end + BOUNDARY_DASHES, start = skip_white_space(scan, after);
    if (!is_one_of(unit_at(scan, after), "\r\n\\") && !starts_body(scan, start))
        return false;
    uint32_t end = find_text(scan, start, scan->length, "-----");
    while (end > start && end < scan->length && unit_at(scan, end - 1) <= ' ')
        end--;
    return span_of(start, end, out) && !secret_names_allow(scan->rules, "private key");
}
