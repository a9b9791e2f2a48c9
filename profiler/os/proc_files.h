/* Reads the text files of /proc, without stdio. A file that cannot be read has no lines. */
#pragma once

#include <stddef.h>

/* A line comes without its line feed. One that is very long is cut. */
void proc_files_each_line(const char *path, void (*take)(const char *line));

/* The first line, or "". */
void proc_files_first_line(const char *path, char *out, size_t room);
