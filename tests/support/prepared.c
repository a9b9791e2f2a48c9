#include "tests/support/prepared.h"

#include "tests/support/fixture.h"
#include "tests/support/shell.h"

#include <string.h>

static const char *const *prepare(const char *program, const char *folder, const char *flags)
{
    char *output = textf("%s", shell_in(folder, 0, "'%s' prepare profiler %s", program, flags));
    const char **variables = fixture_allocate(strlen(output) * sizeof *variables);
    for (size_t i = 0; output && *output; i++)
        variables[i] = strsep(&output, "\n");
    return variables;
}

const char *const *prepared_variables(const char *folder)
{
    return prepared_variables_by("clrprobe", folder);
}

const char *const *prepared_variables_by(const char *program, const char *folder)
{
    return prepare(program, folder, "");
}

const char *const *prepared_variables_with(const char *folder, const char *flags)
{
    return prepare("clrprobe", folder, flags);
}
