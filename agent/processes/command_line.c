#include "agent/processes/command_line.h"

#include "profiler/shared/secrets/secret_text.h"

#include <stdio.h>
#include <string.h>

/* As in `--password hunter2` and `/Db:Password=hunter2`. A path is not an option. */
static bool is_secret_option(const struct secret_names *rules, const char *word, size_t length)
{
    char name[SECRET_NAME_MAX_UNITS];
    snprintf(name, sizeof name, "%.*s", (int)length, word);
    return (name[0] == '-' || (name[0] == '/' && !strpbrk(name + 1, "/."))) &&
           secret_names_match_text(rules, name);
}

/* The runtime joins the arguments with blanks, so a value may have some. It ends at the next
 * option. */
static const char *skip_value(const char *value)
{
    const char *option = strstr(value, " -");
    return option ? option : strchr(value, '\0');
}

void command_line_redact(struct writer *out, const struct secret_names *rules, const char *line,
                         bool is_cut)
{
    size_t start = out->size;
    while (*line) {
        size_t length = strcspn(line, " =");
        bool has_value = line[length] == '=' || (line[length] == ' ' && line[length + 1] != '-');
        bool is_secret = has_value && is_secret_option(rules, line, length);
        length += line[length] != '\0';
        writer_bytes(out, line, length);
        line += length;
        if (is_secret) {
            writer_text(out, SECRET_TEXT_MARKER);
            line = skip_value(line);
        }
    }
    secret_text_redact_written(rules, out, start, false, is_cut, NULL);
}
