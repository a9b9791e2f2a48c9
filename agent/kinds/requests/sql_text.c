#include "agent/kinds/requests/sql_text.h"

#include "agent/kinds/requests/plain_values.h"
#include "profiler/shared/base/unicode.h"
#include "profiler/shared/base/word_list.h"
#include "profiler/shared/secrets/secret_text.h"

#include <stdio.h>

enum token_kind {
    TOKEN_END,
    TOKEN_BLANK, /* or a comment */
    TOKEN_NAME,  /* or a keyword */
    TOKEN_LITERAL,
    TOKEN_PARAMETER,
    TOKEN_SIGN,
};

struct token {
    enum token_kind kind;
    const char *start, *end;
};

static const char *skip_word(const char *at)
{
    while (ascii_is_alphanumeric((uint8_t)*at) || *at == '_' || (uint8_t)*at >= 0x80)
        at++;
    return at;
}

/* A quote that is doubled stands for itself. */
static const char *skip_quoted(const char *at, char quote, bool has_escapes)
{
    for (at++; *at; at++) {
        if ((*at == quote && at[1] == quote) || (has_escapes && *at == '\\' && at[1]))
            at++;
        else if (*at == quote)
            return at + 1;
    }
    return at;
}

static const char *skip_past(const char *at, const char *closer, size_t size)
{
    for (; *at; at++)
        if (*at == *closer && strncmp(at, closer, size) == 0)
            return at + size;
    return at;
}

static const char *skip_number(const char *at)
{
    for (at++; ascii_is_alphanumeric((uint8_t)*at) || *at == '.';)
        at +=
            (*at | 0x20) == 'e' && (at[1] == '-' || at[1] == '+') && ascii_is_digit(at[2]) ? 2 : 1;
    return at;
}

static bool is_word_start(char letter)
{
    return ascii_is_letter((uint8_t)letter) || letter == '_' || (uint8_t)letter >= 0x80;
}

/* NULL unless a literal starts here. */
static const char *skip_literal(const char *at, bool is_mysql)
{
    enum {
        MAX_DOLLAR_TAG_BYTES = 64
    };
    const char *tag_end = *at == '$' && !ascii_is_digit(at[1]) ? skip_word(at + 1) : at;
    if (*at == '\'' || (*at == '"' && is_mysql))
        return skip_quoted(at, *at, is_mysql);
    if (strchr("EeNnXxBb", *at) && at[1] == '\'')
        return skip_quoted(at + 1, '\'', is_mysql || (*at | 0x20) == 'e');
    if (tag_end > at && *tag_end == '$' && tag_end - at < MAX_DOLLAR_TAG_BYTES)
        return skip_past(tag_end + 1, at, (size_t)(tag_end + 1 - at));
    if (starts_with(at, SECRET_TEXT_MARKER))
        return at + strlen(SECRET_TEXT_MARKER);
    return ascii_is_digit(*at) || (*at == '.' && ascii_is_digit(at[1])) ? skip_number(at) : NULL;
}

static struct token token_at(const char *at, bool is_mysql)
{
    const char *end;
    if (!*at)
        return (struct token){TOKEN_END, at, at};
    if ((uint8_t)*at <= ' ')
        return (struct token){TOKEN_BLANK, at, at + 1};
    if (starts_with(at, "--") || starts_with(at, "/*"))
        return (struct token){TOKEN_BLANK, at,
                              *at == '-' ? strchrnul(at, '\n') : skip_past(at + 2, "*/", 2)};
    if ((end = skip_literal(at, is_mysql)))
        return (struct token){TOKEN_LITERAL, at, end};
    if (is_word_start(*at))
        return (struct token){TOKEN_NAME, at, skip_word(at)};
    if (*at == '"' || *at == '`')
        return (struct token){TOKEN_NAME, at, skip_quoted(at, *at, false)};
    if (*at == '[' && is_word_start(at[1]) && *(end = skip_word(at + 1)) == ']')
        return (struct token){TOKEN_NAME, at, end + 1};
    if (starts_with(at, "::"))
        return (struct token){TOKEN_SIGN, at, at + 2};
    if (*at == '?' || (strchr("@:$", *at) && skip_word(at + 1) > at + 1))
        return (struct token){TOKEN_PARAMETER, at, skip_word(at + 1)};
    return (struct token){TOKEN_SIGN, at, at + 1};
}

/* The next that is not blank. */
static struct token token_after(struct token token, struct sql sql)
{
    do
        token = token_at(token.end, sql.has_backslash_escapes);
    while (token.kind == TOKEN_BLANK);
    return token;
}

static bool is_sign(struct token token, char sign)
{
    return token.kind == TOKEN_SIGN && *token.start == sign;
}

static bool is_value(struct token token)
{
    return token.kind == TOKEN_LITERAL || token.kind == TOKEN_PARAMETER;
}

struct word {
    char text[128];
};

static struct word word_of(const char *start, const char *end)
{
    struct word word;
    size_t size = MIN_OF((size_t)(end - start), sizeof word.text - 1);
    for (size_t i = 0; i < size; i++)
        word.text[i] = (char)ascii_folded((uint8_t)start[i], true);
    word.text[size] = '\0';
    return word;
}

/* `keywords` are in lower case, each between blanks. */
static bool is_keyword(struct token token, const char *keywords)
{
    return token.kind == TOKEN_NAME &&
           word_list_has(keywords, word_of(token.start, token.end).text);
}

/* The closing parenthesis of a list of nothing but values, or else `open` itself. */
static struct token skip_value_list(struct token open, struct sql sql)
{
    struct token token = open;
    do {
        token = token_after(token, sql);
        if (!is_value(token))
            return open;
        token = token_after(token, sql);
    } while (is_sign(token, ','));
    return is_sign(token, ')') ? token : open;
}

void sql_text_normalize(struct writer *out, struct sql sql)
{
    size_t start = out->size;
    struct token last = {TOKEN_BLANK, sql.text, sql.text};
    for (struct token token; (token = token_after(last, sql)).kind != TOKEN_END; last = token) {
        if (token.start > last.end && out->size > start)
            writer_u8(out, ' ');
        bool opens_list =
            is_sign(token, '(') && last.end - last.start == 2 && is_keyword(last, " in ");
        if (opens_list && is_sign(token = skip_value_list(token, sql), ')'))
            writer_text(out, "(?)");
        else if (token.kind == TOKEN_LITERAL)
            writer_u8(out, '?');
        else
            writer_bytes(out, token.start, (size_t)(token.end - token.start));
    }
}

/* Secrets */

enum {
    MAX_COLUMNS = 512 /* a later one counts as a secret's, if its list has any */
};

struct redaction {
    struct sql sql;
    const struct secret_names *rules;
    struct sql_secrets *secrets;
    uint32_t unnamed_count;
};

/* What is known of one statement before its values are met. */
struct statement {
    bool has_secret_column, has_rows; /* in its list of columns; it has VALUES */
    bool is_secret[MAX_COLUMNS];
};

static bool names_secret(const struct redaction *r, struct token token)
{
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)MIN_OF(token.end - token.start, 127), token.start);
    utf8_repair(name);
    bool is_secret = token.kind == TOKEN_NAME &&
                     (secret_names_match_text(r->rules, name) || is_keyword(token, " identified "));
    r->secrets->has_secret_names |= is_secret;
    return is_secret;
}

/* Takes `(a, b, c)` if it has a secret's name, and at least `least` names. */
static void take_columns(const struct redaction *r, struct token token, size_t least,
                         struct statement *statement)
{
    bool is_secret[MAX_COLUMNS] = {0}, has_any = false;
    size_t count = 0;
    do {
        token = token_after(token, r->sql);
        if (token.kind != TOKEN_NAME)
            return;
        has_any |= is_secret[MIN_OF(count, MAX_COLUMNS - 1)] = names_secret(r, token);
        count++;
        token = token_after(token, r->sql);
    } while (is_sign(token, ','));
    if (!has_any || count < least || !is_sign(token, ')'))
        return;
    statement->has_secret_column = is_secret[MAX_COLUMNS - 1] = true;
    for (size_t i = 0; i < MAX_COLUMNS; i++)
        statement->is_secret[i] |= is_secret[i];
}

/* The list may come after the rows, as in the MERGE that EF Core writes for SQL Server. */
static void survey(const struct redaction *r, struct token token, struct statement *statement)
{
    *statement = (struct statement){0};
    for (bool inserts = false; token.kind != TOKEN_END && !is_sign(token, ';');
         token = token_after(token, r->sql)) {
        inserts |= is_keyword(token, " insert merge replace ");
        statement->has_rows |= is_keyword(token, " values ");
        if (is_sign(token, '('))
            take_columns(r, token, inserts ? 1 : 2, statement);
    }
}

/* As in `@p = u.Password`. */
static bool is_compared_with_secret(const struct redaction *r, struct token token)
{
    do
        token = token_after(token, r->sql);
    while (token.kind == TOKEN_SIGN && strchr("=<>!", *token.start));
    for (; token.kind == TOKEN_NAME; token = token_after(token, r->sql)) {
        if (names_secret(r, token))
            return true;
        if (!is_sign(token = token_after(token, r->sql), '.'))
            break;
    }
    return false;
}

static struct word key_of(const char *start, const char *end, uint32_t place)
{
    start += start < end && strchr("@:$?", *start);
    struct word key = word_of(start, end);
    if (start == end)
        snprintf(key.text, sizeof key.text, "%u", place);
    return key;
}

static void note_parameter(struct redaction *r, struct token token, bool is_secret)
{
    r->unnamed_count += token.end - token.start == 1;
    struct word key = key_of(token.start, token.end, r->unnamed_count);
    uint32_t number = numbering_add(&r->secrets->parameters, reader_of(key.text, strlen(key.text)));
    if (number != NUMBERING_NONE)
        *(bool *)numbering_value(&r->secrets->parameters, number) |= is_secret;
}

/* An echo may or may not double a quote, so each piece between quotes counts by itself. */
static void note_literal(struct sql_secrets *secrets, struct token token)
{
    if (starts_with(token.start, SECRET_TEXT_MARKER))
        return;
    for (const char *start = token.start, *end; start < token.end; start = end + 1) {
        for (end = start; end < token.end && !strchr("'\"\\$", *end);)
            end++;
        vector_add(&secrets->literals, reader_of(start, (size_t)(end - start)));
    }
}

/* Where in a statement a token stands. */
struct position {
    int depth;
    int secret_depth; /* of the secret's name that this expression has had, or -1 */
    int rows_depth;   /* that of VALUES while its rows last, or -1 */
    size_t column;
};

static void advance(const struct redaction *r, struct position *at, struct token token)
{
    at->depth += is_sign(token, '(') - (is_sign(token, ')') && at->depth > 0);
    at->secret_depth = MIN_OF(at->secret_depth, at->depth);
    if (is_sign(token, ',') ? at->depth <= at->secret_depth
                            : is_keyword(token, " and or where from values limit offset order "))
        at->secret_depth = -1;
    if (names_secret(r, token))
        at->secret_depth = at->secret_depth < 0 ? at->depth : at->secret_depth;

    if (is_keyword(token, " values "))
        at->rows_depth = at->depth;
    else if (at->depth < at->rows_depth ||
             (at->depth == at->rows_depth && token.kind == TOKEN_NAME &&
              !is_keyword(token, " row ")))
        at->rows_depth = -1;
    if (at->depth <= at->rows_depth)
        at->column = 0;
    else if (is_sign(token, ',') && at->depth == at->rows_depth + 1)
        at->column++;
}

/* Without VALUES, as in INSERT ... SELECT, any value may be meant for the secret's column. */
static bool is_for_secret_column(const struct statement *statement, const struct position *at)
{
    if (!statement->has_secret_column)
        return false;
    return at->rows_depth >= 0 ? statement->is_secret[MIN_OF(at->column, MAX_COLUMNS - 1)]
                               : !statement->has_rows;
}

void sql_text_redact(struct writer *out, struct sql sql, const struct secret_names *rules,
                     struct sql_secrets *secrets)
{
    *secrets = (struct sql_secrets){.parameters.value_bytes = sizeof(bool)};
    struct redaction r = {sql, rules, .secrets = secrets};
    struct statement statement = {0};
    struct position at = {0};
    struct token last = {TOKEN_SIGN, ";", sql.text};
    for (struct token token; (token = token_after(last, sql)).kind != TOKEN_END; last = token) {
        if (is_sign(last, ';')) {
            survey(&r, token, &statement);
            at = (struct position){.secret_depth = -1, .rows_depth = -1};
        }
        advance(&r, &at, token);
        bool is_secret =
            is_value(token) && (at.secret_depth >= 0 || is_for_secret_column(&statement, &at) ||
                                is_compared_with_secret(&r, token));
        if (token.kind == TOKEN_PARAMETER)
            note_parameter(&r, token, is_secret);
        writer_bytes(out, last.end, (size_t)(token.start - last.end));
        if (token.kind == TOKEN_LITERAL && is_secret) {
            writer_text(out, SECRET_TEXT_MARKER);
            note_literal(secrets, token);
        } else {
            writer_bytes(out, token.start, (size_t)(token.end - token.start));
        }
    }
    writer_text(out, last.end);
    /* What was cut off or redacted in the app may have had a parameter beside a secret's name. */
    size_t size = strlen(sql.text), mark_size = strlen(PLAIN_CUT_MARK);
    secrets->has_secret_names |=
        strstr(sql.text, SECRET_TEXT_MARKER) ||
        (size >= mark_size && strcmp(sql.text + size - mark_size, PLAIN_CUT_MARK) == 0);
    out->failed |= secrets->parameters.failed || secrets->literals.failed;
}

bool sql_secrets_cover(const struct sql_secrets *secrets, const char *name, uint32_t place)
{
    struct word key = key_of(name, strchr(name, '\0'), place);
    uint32_t number = numbering_find(&secrets->parameters, reader_of(key.text, strlen(key.text)));
    return number == NUMBERING_NONE ? secrets->has_secret_names
                                    : *(const bool *)numbering_value(&secrets->parameters, number);
}

void sql_secrets_free(struct sql_secrets *secrets)
{
    numbering_free(&secrets->parameters);
    vector_free(&secrets->literals);
}
