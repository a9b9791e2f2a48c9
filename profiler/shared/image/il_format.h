/* The constants of ECMA-335 II.25.4, for il_decode.c and il_encode.c. */
#pragma once

enum {
    HEADER_FORMAT_MASK = 0x3,
    HEADER_TINY = 0x2,
    HEADER_FAT = 0x3,
    HEADER_MORE_SECTIONS = 0x8,
    HEADER_INIT_LOCALS = 0x10,
    HEADER_WORDS_SHIFT = 12,
    FAT_HEADER_WORDS = 3,
    TINY_MAX_STACK = 8,

    SECTION_CLAUSES = 0x1,
    SECTION_FAT = 0x40,
    SECTION_HEADER_BYTES = 4,
    SECTION_MAX_BYTES = 0xffffff,
    SMALL_CLAUSE_BYTES = 12,
    FAT_CLAUSE_BYTES = 24,
};
