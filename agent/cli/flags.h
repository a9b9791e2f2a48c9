/* The flags that all commands take, each with its CLRPROBE_ variable and its line in the help. */
#pragma once

#include "agent/agent.h"

#include <stdio.h>

enum flag {
    FLAG_LISTEN,
    FLAG_SOCKET_DIR,
    FLAG_DIAGNOSTIC_PORT,
    FLAG_DATA_DIR,
    FLAG_TOKEN_FILE,
    FLAG_READ_TOKEN_FILE,
    FLAG_METRICS_TOKEN_FILE,
    FLAG_TLS_CERT,
    FLAG_TLS_KEY,
    FLAG_TLS_NAME,
    FLAG_CLIENT_CA,
    FLAG_REDACT,
    FLAG_UNREDACT,
    FLAG_SYMBOLS,
    FLAG_NO_SYMBOLS,
    FLAG_MAX_STORE,
    FLAG_RULES,
    FLAG_HISTORY,
    FLAG_AGENT,
    FLAG_CA_FILE,
    FLAG_CLIENT_CERT,
    FLAG_CLIENT_KEY,
    FLAG_COUNT
};

/* A zeroed one is empty. */
struct flags {
    struct string_list values[FLAG_COUNT];
};

const char *flags_name(enum flag flag);
const char *flags_placeholder(enum flag flag); /* NULL for a switch */

MUST_USE bool flags_add(struct flags *flags, enum flag flag, const char *value, struct error *err);
/* For each flag that was not given, takes its variable, or else its default. */
MUST_USE bool flags_add_defaults(struct flags *flags, struct error *err);
void flags_free(struct flags *flags);

/* The last value given, or NULL. */
const char *flags_value(const struct flags *flags, enum flag flag);
bool flags_is_on(const struct flags *flags, enum flag flag); /* for a switch */

MUST_USE bool flags_parse_switch(const char *text, bool *is_on, struct error *err);
/* For --max-store: bytes, or a number and K, M, G or T, which are powers of 1,024. */
MUST_USE bool flags_parse_size(const char *text, uint64_t *size_bytes, struct error *err);

void flags_print_help(FILE *out);
