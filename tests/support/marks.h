/* Lines of the test apps that have a comment "// mark:NAME", so that no test holds a line's number.
 */
#pragma once

/* `file` is like "locals/Lines.cs". */
int marks_line(const char *file, const char *name);
/* Such as "Lines.cs:42". */
const char *marks_place(const char *file, const char *name);
