#include "agent/conditions/lexer.h"

#include <ctype.h>

#define NO_ARITHMETIC                                                                              \
    "a condition has no arithmetic; compare a value with a literal or another value"
#define PLAIN_QUOTES "use plain quotes, \" or '"

/* The first that matches is taken. One with advice is a mistake that people make. */
static const struct symbol {
    const char *text;
    enum token_kind kind;
    enum opcode opcode;
    const char *advice;
} symbols[] = {
    {"===", .advice = "write == to compare"},
    {"!==", .advice = "write != for \"not equal\""},
    {"<>", .advice = "write != for \"not equal\""},
    {"=>", .advice = "a condition has no lambdas; for \"at least\" write >="},
    {"==", .kind = TOKEN_OPERATOR, .opcode = OP_EQUAL},
    {"!=", .kind = TOKEN_OPERATOR, .opcode = OP_NOT_EQUAL},
    {"<=", .kind = TOKEN_OPERATOR, .opcode = OP_LESS_OR_EQUAL},
    {">=", .kind = TOKEN_OPERATOR, .opcode = OP_GREATER_OR_EQUAL},
    {"&&", .kind = TOKEN_OPERATOR, .opcode = OP_AND},
    {"||", .kind = TOKEN_OPERATOR, .opcode = OP_OR},
    {"<", .kind = TOKEN_OPERATOR, .opcode = OP_LESS},
    {">", .kind = TOKEN_OPERATOR, .opcode = OP_GREATER},
    {"!", .kind = TOKEN_OPERATOR, .opcode = OP_NOT},
    {".", .kind = TOKEN_DOT},
    {"?.", .kind = TOKEN_DOT},
    {"(", .kind = TOKEN_OPEN},
    {")", .kind = TOKEN_CLOSE},
    {"[", .kind = TOKEN_OPEN_INDEX},
    {"?[", .kind = TOKEN_OPEN_INDEX},
    {"]", .kind = TOKEN_CLOSE_INDEX},
    {"=", .advice = "write == to compare"},
    {"&", .advice = "write && for \"and\""},
    {"|", .advice = "write || for \"or\""},
    {"+", .advice = NO_ARITHMETIC},
    {"-", .advice = NO_ARITHMETIC},
    {"*", .advice = NO_ARITHMETIC},
    {"/", .advice = NO_ARITHMETIC},
    {"%", .advice = NO_ARITHMETIC},
    {"“", .advice = PLAIN_QUOTES},
    {"”", .advice = PLAIN_QUOTES},
    {"‘", .advice = PLAIN_QUOTES},
    {"’", .advice = PLAIN_QUOTES},
};

static const char no_break_space[] = "\xc2\xa0";

static const struct symbol *find_symbol(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        if (starts_with(text, symbols[i].text))
            return &symbols[i];
    return NULL;
}

static bool is_in_name(const char *at)
{
    if (*at & 0x80)
        return !find_symbol(at) && !starts_with(at, no_break_space);
    return isalnum((uint8_t)*at) || *at == '_';
}

static bool is_number(const char *at)
{
    at += *at == '-';
    at += *at == '.';
    return isdigit((uint8_t)*at);
}

static uint32_t skip_space(const char *text, uint32_t place)
{
    for (;;) {
        if (isspace((uint8_t)text[place]))
            place++;
        else if (starts_with(text + place, no_break_space))
            place += sizeof no_break_space - 1;
        else
            return place;
    }
}

static bool read_symbol(struct lexer *lexer, struct error *err)
{
    const char *at = lexer->source->text + lexer->span.start;
    const struct symbol *symbol = find_symbol(at);
    lexer->span.end += symbol ? (uint32_t)strlen(symbol->text) : 1;
    if (!symbol)
        return source_error(lexer->source, lexer->span, err, "unexpected %c",
                            isprint((uint8_t)*at) ? *at : '?');
    if (symbol->advice)
        return source_error(lexer->source, lexer->span, err, "%s", symbol->advice);
    lexer->kind = symbol->kind;
    lexer->opcode = symbol->opcode;
    return true;
}

bool lexer_next(struct lexer *lexer, struct error *err)
{
    const char *text = lexer->source->text;
    uint32_t start = skip_space(text, lexer->span.end);
    const char *at = text + start;
    lexer->span = (struct source_span){start, start};
    lexer->opcode = 0;
    lexer->kind = TOKEN_END;
    if (*at == '\0')
        return true;
    if (is_number(at)) {
        lexer->kind = TOKEN_NUMBER;
        return literals_read_number(lexer->source, &lexer->span, &lexer->number, err);
    }
    if (*at == '"' || *at == '\'') {
        lexer->kind = TOKEN_TEXT;
        writer_rewind(&lexer->units, 0);
        return literals_read_text(lexer->source, &lexer->span, &lexer->units, err);
    }
    if (!is_in_name(at + (*at == '$' || *at == '@')))
        return read_symbol(lexer, err);
    lexer->kind = TOKEN_NAME;
    do
        lexer->span.end++;
    while (is_in_name(text + lexer->span.end));
    return true;
}

bool lexer_is(const struct lexer *lexer, const char *text)
{
    return strlen(text) == lexer->span.end - lexer->span.start &&
           starts_with(lexer->source->text + lexer->span.start, text);
}
