/* The functions of an ELF file, by address. Once open it never changes, and needs no file. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/reader.h"

struct elf_symbols;

/* Fails unless the file has `build_id`, if that is not empty. The descriptor stays the caller's. */
MUST_USE struct elf_symbols *elf_symbols_open(int fd, struct reader build_id, struct error *err);
void elf_symbols_close(struct elf_symbols *symbols); /* accepts NULL */

/* NULL unless a function's own bytes hold the address. The name may not be valid UTF-8. */
const char *elf_symbols_find(const struct elf_symbols *symbols, uint64_t address);
