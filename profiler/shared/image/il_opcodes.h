/* The instruction set of ECMA-335 Partition III: what follows each opcode, and where control goes.
 * An opcode of two bytes, FE xx, is 0x100 + xx here. Only those that code refers to have names. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum il_opcode {
    IL_NOP = 0x00,
    IL_LDARG_0 = 0x02,
    IL_LDLOC_0 = 0x06,
    IL_STLOC_0 = 0x0a,
    IL_LDARG_S = 0x0e,
    IL_LDNULL = 0x14,
    IL_LDC_I4_0 = 0x16,
    IL_LDC_I4_1 = 0x17,
    IL_LDC_I4 = 0x20,
    IL_LDC_I8 = 0x21,
    IL_LDC_R8 = 0x23,
    IL_DUP = 0x25,
    IL_POP = 0x26,
    IL_JMP = 0x27,
    IL_CALL = 0x28,
    IL_CALLI = 0x29,
    IL_RET = 0x2a,
    IL_BR_S = 0x2b,
    IL_BR = 0x38,
    IL_BRFALSE = 0x39,
    IL_BRTRUE = 0x3a,
    IL_BEQ = 0x3b,
    IL_BNE_UN = 0x40,
    IL_SWITCH = 0x45,
    IL_LDIND_I1 = 0x46,
    IL_LDIND_U2 = 0x49,
    IL_LDIND_I4 = 0x4a,
    IL_LDIND_REF = 0x50,
    IL_STIND_R8 = 0x57,
    IL_ADD = 0x58,
    IL_SUB = 0x59,
    IL_MUL = 0x5a,
    IL_AND = 0x5f,
    IL_CONV_I4 = 0x69,
    IL_CONV_I8 = 0x6a,
    IL_CONV_U8 = 0x6e,
    IL_CALLVIRT = 0x6f,
    IL_LDOBJ = 0x71,
    IL_LDSTR = 0x72,
    IL_NEWOBJ = 0x73,
    IL_CASTCLASS = 0x74,
    IL_ISINST = 0x75,
    IL_THROW = 0x7a,
    IL_LDFLD = 0x7b,
    IL_LDFLDA = 0x7c,
    IL_STFLD = 0x7d,
    IL_LDSFLD = 0x7e,
    IL_STSFLD = 0x80,
    IL_STOBJ = 0x81,
    IL_BOX = 0x8c,
    IL_LDLEN = 0x8e,
    IL_LDELEMA = 0x8f,
    IL_UNBOX_ANY = 0xa5,
    IL_LDTOKEN = 0xd0,
    IL_CONV_I = 0xd3,
    IL_ENDFINALLY = 0xdc,
    IL_LEAVE = 0xdd,
    IL_LEAVE_S = 0xde,
    IL_STIND_I = 0xdf,
    IL_CONV_U = 0xe0,
    IL_TWO_BYTES = 0x100,
    IL_LDFTN = 0x106,
    IL_LDVIRTFTN = 0x107,
    IL_LDARG = 0x109,
    IL_LOCALLOC = 0x10f,
    IL_ENDFILTER = 0x111,
    IL_UNALIGNED = 0x112,
    IL_VOLATILE = 0x113,
    IL_TAIL = 0x114,
    IL_INITOBJ = 0x115,
    IL_CONSTRAINED = 0x116,
    IL_CPBLK = 0x117,
    IL_INITBLK = 0x118,
    IL_RETHROW = 0x11a,
    IL_READONLY = 0x11e,
    IL_OPCODE_COUNT
};

enum {
    IL_ESCAPE_BYTE = 0xfe
};

enum il_operand {
    IL_OPERAND_INVALID, /* there is no such opcode */
    IL_OPERAND_NONE,
    IL_OPERAND_1, /* a number of this many bytes */
    IL_OPERAND_2,
    IL_OPERAND_4,
    IL_OPERAND_8,
    IL_OPERAND_TOKEN,
    IL_OPERAND_SHORT_TARGET,
    IL_OPERAND_TARGET,
    IL_OPERAND_SWITCH,
};

enum il_operand il_operand_of(enum il_opcode opcode);
/* For a switch, that of its count. */
size_t il_operand_size(enum il_operand operand);

/* Whether the operand is one branch target, as that of `leave` is too. */
bool il_is_branch(enum il_opcode opcode);
/* The form of a branch with a four-byte offset. Any other opcode is returned as it is. */
enum il_opcode il_long_form(enum il_opcode opcode);
bool il_is_prefix(enum il_opcode opcode);
bool il_falls_through(enum il_opcode opcode);

/* In the order of their opcodes, from IL_LDARG_S and from IL_LDARG. */
enum il_access {
    IL_LOAD_ARGUMENT,
    IL_ARGUMENT_ADDRESS,
    IL_STORE_ARGUMENT,
    IL_LOAD_LOCAL,
    IL_LOCAL_ADDRESS,
    IL_STORE_LOCAL,
    IL_NO_ACCESS,
};

struct il_variable {
    enum il_access access;
    uint32_t index;
};

/* What any form of ldarg, ldarga, starg, ldloc, ldloca or stloc does. */
struct il_variable il_variable_of(enum il_opcode opcode, uint64_t operand);
