#include "agent/history/moment.h"

#include "agent/recording/fields.h"
#include "profiler/shared/base/clock.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    LAST_YEAR = 2200
};

/* A "+" that was not escaped in a URL comes as a blank. */
static bool parse_offset(const char *text, long *offset_s)
{
    struct tm parts = {0};
    const char *rest = *text && strchr("+- ", *text) ? strptime(text + 1, "%H:%M", &parts) : NULL;
    *offset_s = (*text == '-' ? -60L : 60L) * (parts.tm_hour * 60 + parts.tm_min);
    return strcasecmp(text, "Z") == 0 || (rest && !*rest);
}

/* Negative if it is none. */
static int64_t parse_rfc3339(const char *text)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &parts);
    rest = rest && *rest && strchr("Tt ", *rest) ? strptime(rest + 1, "%H:%M:%S", &parts) : NULL;
    if (!rest || parts.tm_year < 70 || parts.tm_year > LAST_YEAR - 1900)
        return -1;
    int64_t fraction_ns = 0;
    if (*rest == '.')
        for (int64_t worth = NS_PER_S / 10; *++rest >= '0' && *rest <= '9'; worth /= 10)
            fraction_ns += (*rest - '0') * worth;
    long offset_s;
    int day = parts.tm_mday;
    int64_t seconds = timegm(&parts); /* which makes February 30 a day in March */
    return parse_offset(rest, &offset_s) && parts.tm_mday == day
               ? (seconds - offset_s) * NS_PER_S + fraction_ns
               : -1;
}

bool moment_parse(const char *name, const char *text, int64_t now_ns, int64_t *wall_ns,
                  struct error *err)
{
    if (*text == '-') {
        double ago_ns = fields_parse_duration_ms(text + 1) * 1e6;
        *wall_ns = ago_ns < (double)now_ns ? now_ns - (int64_t)ago_ns : -1;
    } else {
        *wall_ns = strcmp(text, "now") == 0 ? now_ns : parse_rfc3339(text);
    }
    return *wall_ns >= 0 ||
           error_set(err, ERR_INVALID,
                     "`%s` is \"%.60s\", but must be a time before now, such as \"-5m\", or a date "
                     "and a time with its zone, such as \"2024-05-01T03:00:00Z\"",
                     name, text);
}
