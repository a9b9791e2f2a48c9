#include "agent/cli/doctor.h"

#include "agent/cli/data_folder.h"
#include "agent/cli/profiler_library.h"
#include "agent/processes/checkup.h"
#include "agent/processes/diagnosis.h"
#include "agent/processes/port_checkup.h"
#include "agent/support/log.h"

#include <stdarg.h>
#include <unistd.h>

/* Names and paths come from outside, so they are escaped. */
PRINTF_LIKE(2, 3) static void print_line(const char *label, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct writer line = {0};
    log_escape(&line, text);
    printf("%-9s%s\n", label, writer_as_text(&line));
    writer_free(&line);
}

/* What was seen, then each line of the fix. */
static void print_diagnosis(const char *first_label, const char *diagnosis)
{
    const char *text = diagnosis, *separator = DIAGNOSIS_FIX;
    for (const char *label = first_label; text; separator = DIAGNOSIS_ALSO) {
        const char *end = strstr(text, separator);
        print_line(label, "%.*s", (int)(end ? (size_t)(end - text) : strlen(text)), text);
        label = text == diagnosis ? "  fix" : "";
        text = end ? end + strlen(separator) : NULL;
    }
}

/* Returns the number of problems. */
static size_t print_findings(struct reader findings)
{
    size_t problems = 0;
    for (struct finding finding; checkup_next(&findings, &finding);
         problems += finding.kind == FINDING_PROBLEM) {
        if (finding.kind == FINDING_OK)
            print_line("ok", "%s", finding.text);
        else
            print_diagnosis(finding.kind == FINDING_WARNING ? "warning" : "PROBLEM", finding.text);
    }
    return problems;
}

static void check_port(const struct flags *flags, struct writer *findings)
{
    char data_folder[PATH_MAX];
    struct error diagnosis;
    if (!data_folder_find(flags_value(flags, FLAG_DATA_DIR), data_folder, &diagnosis) ||
        !port_checkup_ask(data_folder, findings, &diagnosis))
        checkup_add_problem(findings, &diagnosis);
}

static void check_all(const struct flags *flags, struct discovery *found, struct writer *findings)
{
    found->port = flags_value(flags, FLAG_DIAGNOSTIC_PORT);
    print_line("looked", "in %s%s%s", writer_as_text(&found->looked_in),
               found->port ? ", and on the diagnostic port " : "", found->port ? found->port : "");
    if (found->port)
        check_port(flags, findings);
    checkup_run(found, profiler_library(), -1, findings);
    if (findings->size == 0) {
        struct error diagnosis;
        discovery_explain(found, &diagnosis);
        checkup_add_problem(findings, &diagnosis);
    }
}

bool doctor_run(const struct invocation *invocation, struct error *err)
{
    const struct flags *flags = &invocation->flags;
    printf("clrprobe " CLRPROBE_VERSION ", as uid %u, gid %u\n", geteuid(), getegid());
    const struct string_list *folders = &flags->values[FLAG_SOCKET_DIR];
    struct discovery found;
    struct writer findings = {0};
    bool ok = discovery_run(folders->items, folders->count, &found, err);
    if (ok) {
        check_all(flags, &found, &findings);
        ok = !findings.failed || error_out_of_memory(err);
    }
    size_t problems = print_findings(writer_contents(&findings));
    writer_free(&findings);
    discovery_free(&found);
    fflush(stdout);
    return ok && (problems == 0 || error_set(err, ERR_UNSUPPORTED, "found %zu problem%s", problems,
                                             problems == 1 ? "" : "s"));
}
