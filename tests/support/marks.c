#include "tests/support/marks.h"

#include "tests/support/fixture.h"

#include <string.h>

int marks_line(const char *file, const char *name)
{
    const char *source = fixture_read_file(textf(APP_SOURCES_DIR "/%s", file));
    const char *mark = strstr(source, textf("// mark:%s\n", name));
    if (!mark)
        failf("%s has no mark %s", file, name);
    int line = 1;
    for (; source < mark; source++)
        line += *source == '\n';
    return line;
}

const char *marks_place(const char *file, const char *name)
{
    return textf("%s:%d", strrchr(file, '/') + 1, marks_line(file, name));
}
