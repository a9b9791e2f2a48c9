/* Splits a condition into tokens. */
#pragma once

#include "agent/conditions/literals.h"
#include "profiler/shared/wire/bytecode.h"

enum token_kind {
    TOKEN_END,
    TOKEN_NAME, /* with its `$` or `@`, if any */
    TOKEN_NUMBER,
    TOKEN_TEXT,
    TOKEN_OPERATOR,
    TOKEN_DOT,
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_OPEN_INDEX,
    TOKEN_CLOSE_INDEX,
};

/* Start with just `source`, and free `units` at the end. The rest describes the current token. */
struct lexer {
    const struct source *source;
    enum token_kind kind;
    struct source_span span;
    enum opcode opcode; /* of an operator; else 0 */
    struct number number;
    struct writer units;
};

MUST_USE bool lexer_next(struct lexer *lexer, struct error *err);

/* Whether the current token is spelled so. */
bool lexer_is(const struct lexer *lexer, const char *text);
