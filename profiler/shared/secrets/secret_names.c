#include "profiler/shared/secrets/secret_names.h"

#include "profiler/shared/base/unicode.h"
#include "profiler/shared/image/names.h"

#include <stdlib.h>
#include <strings.h>

/* The letters and digits of one or more words, in lower case. */
struct phrase {
    struct phrase *next;
    uint32_t length;
    uint16_t units[];
};

struct exemption {
    struct exemption *next;
    char path[];
};

static const char *const secret_names_built_in[] = {
    "password",    "passwd",
    "pwd",         "passphrase",
    "secret",      "token",
    "cookie",      "authorization",
    "credential",  "connection string",
    "card number", "cvv",
    "cvc",         "ssn",
    "api key",     "access key",
    "account key", "encryption key",
    "jwt key",     "private key",
    "signing key", "subscription key",
    NULL,
};

/* ASCII, Latin-1, Greek and Cyrillic. */
static uint16_t lower(uint16_t unit)
{
    if (unit < 0xc0)
        return ascii_folded(unit, true);
    if ((unit <= 0xde && unit != 0xd7) || (unit >= 0x391 && unit <= 0x3ab) ||
        (unit >= 0x410 && unit <= 0x42f))
        return unit + 0x20;
    return unit >= 0x400 && unit <= 0x40f ? unit + 0x50 : unit;
}

enum unit_class {
    SEPARATOR,
    DIGIT,
    SMALL,
    CAPITAL,
    UNCASED, /* as in Chinese, where any character may start a word */
};

static enum unit_class class_of(uint16_t unit)
{
    if (unit >= 'a' && unit <= 'z')
        return SMALL;
    if (lower(unit) != unit)
        return CAPITAL;
    if (unit >= 0xc0)
        return unit < 0x2e80 ? SMALL : UNCASED;
    return unit >= '0' && unit <= '9' ? DIGIT : SEPARATOR;
}

/* Whether a word starts or ends before name[i]: db|Password, API|Key, cvv|2, api|_|key. */
static bool is_boundary(const uint16_t *name, uint32_t length, uint32_t i)
{
    if (i == 0 || i == length)
        return true;
    enum unit_class before = class_of(name[i - 1]), after = class_of(name[i]);
    if (before == CAPITAL && after == SMALL)
        return false;
    if (before == CAPITAL && after == CAPITAL)
        return i + 1 < length && class_of(name[i + 1]) == SMALL;
    return before != after || before == UNCASED;
}

/* Where the phrase or its plural ends, if it stands at `start` as whole words; else 0. */
static uint32_t match(const struct phrase *phrase, const uint16_t *name, uint32_t length,
                      uint32_t start)
{
    uint32_t i = start;
    for (uint32_t matched = 0; matched < phrase->length; matched++, i++) {
        while (i < length && class_of(name[i]) == SEPARATOR)
            i++;
        if (i == length || lower(name[i]) != phrase->units[matched])
            return 0;
    }
    if (i < length && lower(name[i]) == 's' && is_boundary(name, length, i + 1))
        return i + 1;
    return is_boundary(name, length, i) ? i : 0;
}

static uint32_t longest_match(const struct phrase *phrase, const uint16_t *name, uint32_t length,
                              uint32_t start)
{
    uint32_t longest = 0;
    for (; phrase; phrase = phrase->next) {
        uint32_t end = match(phrase, name, length, start);
        longest = MAX_OF(longest, end);
    }
    return longest;
}

/* A secret word counts unless an allowed phrase covers all of it. */
uint32_t secret_names_find(const struct secret_names *rules, const uint16_t *name, uint32_t length)
{
    uint32_t allowed_end = 0, secret_end = 0;
    for (uint32_t i = 0; i < MIN_OF(length, SECRET_NAME_MAX_UNITS); i++) {
        size_t bucket = lower(name[i]) % SECRET_NAME_BUCKETS;
        if ((!rules->secret[bucket] && !rules->allowed[bucket]) || class_of(name[i]) == SEPARATOR ||
            !is_boundary(name, length, i))
            continue;
        uint32_t end = longest_match(rules->allowed[bucket], name, length, i);
        allowed_end = MAX_OF(allowed_end, end);
        end = longest_match(rules->secret[bucket], name, length, i);
        if (end > allowed_end)
            secret_end = MAX_OF(secret_end, end);
    }
    return secret_end;
}

static bool passes_filter(const struct secret_names *rules, const uint16_t *name, uint32_t length)
{
    uint32_t gram = 0;
    for (uint32_t i = length; i-- > 0;) {
        if (name[i] >= 0x80)
            return true;
        if (!ascii_is_alphanumeric(name[i]))
            continue;
        gram = secret_names_gram(gram, name[i]);
        if (secret_names_may_start(rules, gram))
            return true;
    }
    return false;
}

bool secret_names_match(const struct secret_names *rules, const uint16_t *name, uint32_t length)
{
    return (rules->has_non_ascii || passes_filter(rules, name, length)) &&
           secret_names_find(rules, name, length) > 0;
}

bool secret_names_allow(const struct secret_names *rules, const char *words)
{
    const struct phrase *phrase = rules->allowed[lower((uint8_t)*words) % SECRET_NAME_BUCKETS];
    for (; phrase; phrase = phrase->next) {
        const char *next = words;
        uint32_t matched = 0;
        while (matched < phrase->length && lower((uint8_t)*next) == phrase->units[matched]) {
            matched++;
            next += next[1] == ' ' ? 2 : 1;
        }
        if (matched == phrase->length && *next == '\0')
            return true;
    }
    return false;
}

bool secret_names_match_text(const struct secret_names *rules, const char *name)
{
    uint16_t units[SECRET_NAME_MAX_UNITS];
    struct writer text = writer_fixed(units, sizeof units);
    utf16_from_utf8(&text, name);
    return secret_names_match(rules, units, (uint32_t)(text.size / sizeof *units));
}

bool secret_names_cover(const struct secret_names *rules, const char *name, const char *type_name)
{
    static const char harmless[] = "System.Threading.CancellationToken";
    return !starts_with(type_name, harmless) && secret_names_match_text(rules, name);
}

bool secret_names_exempt(const struct secret_names *rules, const struct metadata *md, uint32_t type,
                         const char *member)
{
    if (!rules->exemptions)
        return false;
    struct writer text = {0};
    names_type_path(&text, md, type);
    writer_format(&text, ".%s", member);
    const char *path = writer_as_text(&text);
    size_t length = strlen(path);
    bool exempt = false;
    for (const struct exemption *at = rules->exemptions; at && !exempt; at = at->next) {
        size_t tail = strlen(at->path);
        exempt = tail <= length && strcasecmp(path + length - tail, at->path) == 0 &&
                 (tail == length || path[length - tail - 1] == '.');
    }
    writer_free(&text);
    return exempt;
}

static bool add_phrase(struct phrase **buckets, const char *words)
{
    size_t room = strlen(words) * sizeof(uint16_t);
    struct phrase *phrase = calloc(1, sizeof *phrase + room);
    if (!phrase)
        return false;
    struct writer units = writer_fixed(phrase->units, room);
    utf16_from_utf8(&units, words);
    for (size_t i = 0; i < units.size / sizeof *phrase->units; i++)
        if (class_of(phrase->units[i]) != SEPARATOR)
            phrase->units[phrase->length++] = lower(phrase->units[i]);
    if (phrase->length == 0) {
        free(phrase);
        return true;
    }
    phrase->next = buckets[phrase->units[0] % SECRET_NAME_BUCKETS];
    buckets[phrase->units[0] % SECRET_NAME_BUCKETS] = phrase;
    return true;
}

/* A phrase that is shorter than a gram may be followed by anything. */
static void add_to_filter(struct secret_names *rules, const struct phrase *phrase)
{
    enum {
        GRAM_UNITS = 4
    };
    uint32_t known = MIN_OF(phrase->length, GRAM_UNITS), gram = 0;
    for (uint32_t i = 0; i < phrase->length; i++)
        rules->has_non_ascii |= phrase->units[i] >= 0x80;
    for (uint32_t i = known; i-- > 0;)
        gram = secret_names_gram(gram, phrase->units[i]);
    for (uint32_t rest = 0; rest < 1U << 5 * (GRAM_UNITS - known); rest++) {
        uint32_t bit = secret_names_gram_hash(gram | rest);
        rules->filter[bit / 64] |= UINT64_C(1) << bit % 64;
    }
}

static bool add_exemption(struct secret_names *rules, const char *path)
{
    size_t size = strlen(path) + 1;
    struct exemption *exemption = malloc(sizeof *exemption + size);
    if (!exemption)
        return false;
    memcpy(exemption->path, path, size);
    exemption->next = rules->exemptions;
    rules->exemptions = exemption;
    return true;
}

bool secret_names_load(struct secret_names *rules, struct reader redact, struct reader unredact)
{
    *rules = (struct secret_names){0};
    bool loaded = true;
    for (const char *const *words = secret_names_built_in; *words; words++)
        loaded &= add_phrase(rules->secret, *words);
    while (redact.left > 0 && !redact.failed)
        loaded &= add_phrase(rules->secret, reader_string(&redact));
    while (unredact.left > 0 && !unredact.failed) {
        const char *word = reader_string(&unredact);
        loaded &= strchr(word, '.') ? add_exemption(rules, word) : add_phrase(rules->allowed, word);
    }
    for (size_t i = 0; i < SECRET_NAME_BUCKETS; i++)
        for (const struct phrase *phrase = rules->secret[i]; phrase; phrase = phrase->next)
            add_to_filter(rules, phrase);
    if (!loaded)
        secret_names_free(rules);
    return loaded;
}

static void free_phrases(struct phrase *phrase)
{
    for (struct phrase *next; phrase; phrase = next) {
        next = phrase->next;
        free(phrase);
    }
}

void secret_names_free(struct secret_names *rules)
{
    for (size_t i = 0; i < SECRET_NAME_BUCKETS; i++) {
        free_phrases(rules->secret[i]);
        free_phrases(rules->allowed[i]);
    }
    for (struct exemption *at = rules->exemptions, *next; at; at = next) {
        next = at->next;
        free(at);
    }
    *rules = (struct secret_names){0};
}
