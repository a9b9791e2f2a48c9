#include "tests/support/prepared.h"

#include "tests/support/fixture.h"
#include "tests/support/shell.h"

#include <string.h>

const char *const *prepared_variables_by(const char *program, const char *folder)
{
    char *output = textf("%s", shell_in(folder, 0, "'%s' prepare profiler", program));
    const char **variables = fixture_allocate(8 * sizeof *variables);
    for (size_t i = 0; i < 7 && *output; i++)
        variables[i] = strsep(&output, "\n");
    return variables;
}

const char *const *prepared_variables(const char *folder)
{
    return prepared_variables_by("clrprobe", folder);
}
