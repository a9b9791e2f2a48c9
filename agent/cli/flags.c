#include "agent/cli/flags.h"

#include "agent/recording/fields.h"
#include "agent/store/store.h"
#include "api/security/certificate.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

static bool check_folder(const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set(err, ERR_INVALID, "cannot use %s: %s", path, strerror(errno));
    return S_ISDIR(status.st_mode) || error_set(err, ERR_INVALID, "%s is not a folder", path);
}

static bool is_true(const char *value)
{
    return strcasecmp(value, "true") == 0 || strcmp(value, "1") == 0;
}

bool flags_parse_switch(const char *text, bool *is_on, struct error *err)
{
    *is_on = is_true(text);
    return *is_on || strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0 ||
           error_set(err, ERR_INVALID, "write true or false, not \"%s\"", text);
}

static bool check_switch(const char *value, struct error *err)
{
    bool is_on;
    return flags_parse_switch(value, &is_on, err);
}

static bool check_size(const char *value, struct error *err)
{
    uint64_t size_bytes;
    return flags_parse_size(value, &size_bytes, err);
}

static bool check_history(const char *value, struct error *err)
{
    double length_ms = fields_parse_duration_ms(value);
    return length_ms == 0 || (length_ms >= HISTORY_LEAST_MS && length_ms <= HISTORY_MOST_MS) ||
           error_set(err, ERR_INVALID,
                     "write a duration from 10s to 24h, such as 15m, or 0 for none; not \"%.40s\"",
                     value);
}

static const struct flag_spec {
    const char *name;
    const char *placeholder; /* NULL for a switch, which needs no value */
    bool repeats;
    const char *fallback, *help;
    bool (*check)(const char *value, struct error *err);
} specs[FLAG_COUNT] = {
    [FLAG_LISTEN] = {"--listen", "HOST:PORT", .fallback = "127.0.0.1:52380",
                     .help = "Where to serve HTTPS. Port 0 picks a free one."},
    [FLAG_SOCKET_DIR] = {"--socket-dir", "DIR", .repeats = true,
                         .help = "Look for .NET diagnostics sockets here, and nowhere else.\n"
                                 "Default: $TMPDIR or /tmp, and those of all visible processes"},
    [FLAG_DIAGNOSTIC_PORT] =
        {"--diagnostic-port", "PATH",
         .help = "Also accept runtimes that connect here (DOTNET_DiagnosticPorts)."},
    [FLAG_DATA_DIR] =
        {"--data-dir", "DIR",
         .help = "Holds results, and the token, cert.pem and key.pem made on first start.\n"
                 "Default: clrprobe in $XDG_STATE_HOME or ~/.local/state"},
    [FLAG_TOKEN_FILE] = {"--token-file", "FILE",
                         .help = "Holds the token for full access.\n"
                                 "Default: token in the data folder"},
    [FLAG_READ_TOKEN_FILE] = {"--read-token-file", "FILE",
                              .help = "Holds a token that allows only GET, and never attaches."},
    [FLAG_METRICS_TOKEN_FILE] = {"--metrics-token-file", "FILE",
                                 .help = "Holds a token that allows only /metrics."},
    [FLAG_TLS_CERT] = {"--tls-cert", "FILE",
                       .help =
                           "The server's certificate, then its chain, in PEM. Like the key, the\n"
                           "tokens and --client-ca, it is reloaded when it changes.\n"
                           "Default: a self-signed cert.pem in the data folder"},
    [FLAG_TLS_KEY] = {"--tls-key", "FILE",
                      .help = "Its key, unencrypted, in PEM.\n"
                              "Default: the one in the file of --tls-cert"},
    [FLAG_TLS_NAME] = {"--tls-name", "NAME", .repeats = true, .check = certificate_check_name,
                       .help = "A host name or IP address for the self-signed certificate."},
    [FLAG_CLIENT_CA] =
        {"--client-ca", "FILE",
         .help = "Also require a client certificate signed by one of these authorities."},
    [FLAG_MAX_STORE] = {"--max-store", "SIZE", .fallback = "256M", .check = check_size,
                        .help =
                            "The most that results may take. The finished captures of rules go\n"
                            "first, and then the oldest."},
    [FLAG_RULES] = {"--rules", "FILE",
                    .help = "A JSON list of rules, which start captures by themselves. It is read\n"
                            "again when it changes."},
    [FLAG_HISTORY] = {"--history", "DURATION", .check = check_history,
                      .help = "Keep this much of every process's CPU profile, exceptions, GC and\n"
                              "counters, such as 15m. `clrprobe history` reads it."},
    [FLAG_REDACT] = {"--redact", "WORD", .repeats = true,
                     .help = "Also hide values whose names contain this word."},
    [FLAG_UNREDACT] = {"--unredact", "WORD", .repeats = true,
                       .help = "Show values that this word would hide, or one Type.Member."},
    [FLAG_SYMBOLS] = {"--symbols", "DIR", .repeats = true, .check = check_folder,
                      .help = "Also look here for PDBs, for apps that ship without them."},
    [FLAG_NO_SYMBOLS] = {"--no-symbols", .check = check_switch,
                         .help = "Read no PDB: show no files and lines."},
    [FLAG_AGENT] = {"--agent", "URL", .repeats = true,
                    .help = "Ask this agent, with the token in --token-file. A name with several\n"
                            "addresses means all of them.\n"
                            "Default: the agent of the data folder, or else the command itself"},
    [FLAG_CA_FILE] = {"--ca-file", "FILE",
                      .help = "Trust only these certificates for --agent.\n"
                              "Default: the one that `clrprobe cert` prints, and the system's"},
    [FLAG_CLIENT_CERT] = {"--client-cert", "FILE",
                          .help = "A certificate for an --agent that has --client-ca, in PEM."},
    [FLAG_CLIENT_KEY] = {"--client-key", "FILE",
                         .help = "Its key, unless that is in the same file."},
};

enum {
    VARIABLE_NAME_BYTES = 64
};

/* --socket-dir has CLRPROBE_SOCKET_DIR. */
static void name_variable(const struct flag_spec *spec, char name[VARIABLE_NAME_BYTES])
{
    snprintf(name, VARIABLE_NAME_BYTES, "CLRPROBE_%s", spec->name + strlen("--"));
    for (char *c = name; *c; c++)
        *c = *c == '-' ? '_' : toupper((unsigned char)*c);
}

static bool add_value(struct flags *flags, enum flag flag, const char *text, size_t size,
                      struct error *err)
{
    struct string_list *list = &flags->values[flag];
    const char **items = realloc(list->items, (list->count + 1) * sizeof *items);
    if (!items)
        return error_out_of_memory(err);
    list->items = items;
    items[list->count] = strndup(text, size);
    if (!items[list->count])
        return error_out_of_memory(err);
    const char *value = items[list->count++];
    return !specs[flag].check || specs[flag].check(value, err);
}

const char *flags_name(enum flag flag)
{
    return specs[flag].name;
}

const char *flags_placeholder(enum flag flag)
{
    return specs[flag].placeholder;
}

bool flags_add(struct flags *flags, enum flag flag, const char *value, struct error *err)
{
    return add_value(flags, flag, value, strlen(value), err) ||
           error_wrap(err, "%s", specs[flag].name);
}

/* White space around a value is dropped: people write "a, b", and env files end lines with CR. */
static bool parse_variable(struct flags *flags, enum flag flag, struct error *err)
{
    char name[VARIABLE_NAME_BYTES];
    name_variable(&specs[flag], name);
    for (const char *next = getenv(name); next && *next;) {
        const char *start = next + strspn(next, " \t\r\n");
        const char *end = strchrnul(start, specs[flag].repeats ? ',' : '\0');
        next = *end ? end + 1 : end;
        while (end > start && isspace((unsigned char)end[-1]))
            end--;
        if (end > start && !add_value(flags, flag, start, (size_t)(end - start), err))
            return error_wrap(err, "%s", name);
    }
    return true;
}

bool flags_add_defaults(struct flags *flags, struct error *err)
{
    bool ok = true;
    for (enum flag flag = 0; ok && flag < FLAG_COUNT; flag++) {
        const char *fallback = specs[flag].fallback;
        if (flags->values[flag].count == 0)
            ok = parse_variable(flags, flag, err);
        if (ok && flags->values[flag].count == 0 && fallback)
            ok = add_value(flags, flag, fallback, strlen(fallback), err);
    }
    return ok;
}

void flags_free(struct flags *flags)
{
    for (struct string_list *list = flags->values; list < flags->values + FLAG_COUNT; list++) {
        for (size_t i = 0; i < list->count; i++)
            free((char *)list->items[i]);
        free(list->items);
    }
}

const char *flags_value(const struct flags *flags, enum flag flag)
{
    const struct string_list *list = &flags->values[flag];
    return list->count > 0 ? list->items[list->count - 1] : NULL;
}

bool flags_is_on(const struct flags *flags, enum flag flag)
{
    const char *value = flags_value(flags, flag);
    return value && is_true(value);
}

void flags_print_help(FILE *out)
{
    for (const struct flag_spec *spec = specs; spec < specs + FLAG_COUNT; spec++) {
        char variable[VARIABLE_NAME_BYTES];
        name_variable(spec, variable);
        fprintf(out, "  %s%s%s  (%s%s)\n", spec->name, spec->placeholder ? " " : "",
                spec->placeholder ? spec->placeholder : "", variable,
                spec->repeats ? "; repeats" : "");
        for (const char *line = spec->help; *line;) {
            const char *end = strchrnul(line, '\n');
            fprintf(out, "      %.*s\n", (int)(end - line), line);
            line = *end ? end + 1 : end;
        }
        if (spec->fallback)
            fprintf(out, "      Default: %s\n", spec->fallback);
    }
}

bool flags_parse_size(const char *text, uint64_t *size_bytes, struct error *err)
{
    static const char units[] = "KMGT";
    char *end;
    double amount = strtod(text, &end);
    bool is_plain = end > text && end == text + strspn(text, "0123456789.");
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        amount *= (double)(UINT64_C(1) << 10 * (unit - units + 1));
        end += end[1] == 'i' ? 2 : 1;
    }
    if (!is_plain || (*end && strcasecmp(end, "B") != 0))
        return error_set(err, ERR_INVALID, "\"%.40s\" is not a size such as 256M or 2G", text);
    if (amount < STORE_MIN_BYTES || amount > (double)(UINT64_C(1) << 50))
        return error_set(err, ERR_INVALID, "%.40s is out of range; give from 1M to 1024T", text);
    *size_bytes = (uint64_t)amount;
    return true;
}
