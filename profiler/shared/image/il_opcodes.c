#include "profiler/shared/image/il_opcodes.h"

static const uint8_t operands[IL_OPCODE_COUNT] = {
    [0x00 ... 0x0d] = IL_OPERAND_NONE,         /* nop to stloc.3 */
    [0x0e ... 0x13] = IL_OPERAND_1,            /* ldarg.s to stloc.s */
    [0x14 ... 0x1e] = IL_OPERAND_NONE,         /* ldnull to ldc.i4.8 */
    [0x1f] = IL_OPERAND_1,                     /* ldc.i4.s */
    [0x20] = IL_OPERAND_4,                     /* ldc.i4 */
    [0x21] = IL_OPERAND_8,                     /* ldc.i8 */
    [0x22] = IL_OPERAND_4,                     /* ldc.r4 */
    [0x23] = IL_OPERAND_8,                     /* ldc.r8 */
    [0x25 ... 0x26] = IL_OPERAND_NONE,         /* dup, pop */
    [0x27 ... 0x29] = IL_OPERAND_TOKEN,        /* jmp, call, calli */
    [0x2a] = IL_OPERAND_NONE,                  /* ret */
    [0x2b ... 0x37] = IL_OPERAND_SHORT_TARGET, /* br.s to blt.un.s */
    [0x38 ... 0x44] = IL_OPERAND_TARGET,       /* br to blt.un */
    [0x45] = IL_OPERAND_SWITCH,                /* switch */
    [0x46 ... 0x6e] = IL_OPERAND_NONE,         /* ldind.i1 to conv.u8 */
    [0x6f ... 0x75] = IL_OPERAND_TOKEN,        /* callvirt to isinst */
    [0x76] = IL_OPERAND_NONE,                  /* conv.r.un */
    [0x79] = IL_OPERAND_TOKEN,                 /* unbox */
    [0x7a] = IL_OPERAND_NONE,                  /* throw */
    [0x7b ... 0x81] = IL_OPERAND_TOKEN,        /* ldfld to stobj */
    [0x82 ... 0x8b] = IL_OPERAND_NONE,         /* conv.ovf.i1.un to conv.ovf.u.un */
    [0x8c ... 0x8d] = IL_OPERAND_TOKEN,        /* box, newarr */
    [0x8e] = IL_OPERAND_NONE,                  /* ldlen */
    [0x8f] = IL_OPERAND_TOKEN,                 /* ldelema */
    [0x90 ... 0xa2] = IL_OPERAND_NONE,         /* ldelem.i1 to stelem.ref */
    [0xa3 ... 0xa5] = IL_OPERAND_TOKEN,        /* ldelem, stelem, unbox.any */
    [0xb3 ... 0xba] = IL_OPERAND_NONE,         /* conv.ovf.i1 to conv.ovf.u8 */
    [0xc2] = IL_OPERAND_TOKEN,                 /* refanyval */
    [0xc3] = IL_OPERAND_NONE,                  /* ckfinite */
    [0xc6] = IL_OPERAND_TOKEN,                 /* mkrefany */
    [0xd0] = IL_OPERAND_TOKEN,                 /* ldtoken */
    [0xd1 ... 0xdc] = IL_OPERAND_NONE,         /* conv.u2 to endfinally */
    [0xdd] = IL_OPERAND_TARGET,                /* leave */
    [0xde] = IL_OPERAND_SHORT_TARGET,          /* leave.s */
    [0xdf ... 0xe0] = IL_OPERAND_NONE,         /* stind.i, conv.u */
    [0x100 ... 0x105] = IL_OPERAND_NONE,       /* arglist to clt.un */
    [0x106 ... 0x107] = IL_OPERAND_TOKEN,      /* ldftn, ldvirtftn */
    [0x109 ... 0x10e] = IL_OPERAND_2,          /* ldarg to stloc */
    [0x10f] = IL_OPERAND_NONE,                 /* localloc */
    [0x111] = IL_OPERAND_NONE,                 /* endfilter */
    [0x112] = IL_OPERAND_1,                    /* unaligned. */
    [0x113 ... 0x114] = IL_OPERAND_NONE,       /* volatile., tail. */
    [0x115 ... 0x116] = IL_OPERAND_TOKEN,      /* initobj, constrained. */
    [0x117 ... 0x118] = IL_OPERAND_NONE,       /* cpblk, initblk */
    [0x11a] = IL_OPERAND_NONE,                 /* rethrow */
    [0x11c] = IL_OPERAND_TOKEN,                /* sizeof */
    [0x11d ... 0x11e] = IL_OPERAND_NONE,       /* refanytype, readonly. */
};

enum il_operand il_operand_of(enum il_opcode opcode)
{
    return opcode < IL_OPCODE_COUNT ? operands[opcode] : IL_OPERAND_INVALID;
}

size_t il_operand_size(enum il_operand operand)
{
    static const uint8_t sizes[] = {
        [IL_OPERAND_1] = 1,      [IL_OPERAND_2] = 2,      [IL_OPERAND_4] = 4,
        [IL_OPERAND_8] = 8,      [IL_OPERAND_TOKEN] = 4,  [IL_OPERAND_SHORT_TARGET] = 1,
        [IL_OPERAND_TARGET] = 4, [IL_OPERAND_SWITCH] = 4,
    };
    return sizes[operand];
}

bool il_is_branch(enum il_opcode opcode)
{
    enum il_operand operand = il_operand_of(opcode);
    return operand == IL_OPERAND_SHORT_TARGET || operand == IL_OPERAND_TARGET;
}

enum il_opcode il_long_form(enum il_opcode opcode)
{
    if (opcode == IL_LEAVE_S)
        return IL_LEAVE;
    return il_operand_of(opcode) == IL_OPERAND_SHORT_TARGET ? opcode - IL_BR_S + IL_BR : opcode;
}

bool il_is_prefix(enum il_opcode opcode)
{
    return opcode == IL_UNALIGNED || opcode == IL_VOLATILE || opcode == IL_TAIL ||
           opcode == IL_CONSTRAINED || opcode == IL_READONLY;
}

bool il_falls_through(enum il_opcode opcode)
{
    switch (il_long_form(opcode)) {
    case IL_JMP:
    case IL_RET:
    case IL_BR:
    case IL_THROW:
    case IL_ENDFINALLY:
    case IL_LEAVE:
    case IL_ENDFILTER:
    case IL_RETHROW:
        return false;
    default:
        return true;
    }
}

struct il_variable il_variable_of(enum il_opcode opcode, uint64_t operand)
{
    static const enum il_access implied[] = {IL_LOAD_ARGUMENT, IL_LOAD_LOCAL, IL_STORE_LOCAL};
    if (opcode >= IL_LDARG_0 && opcode < IL_LDARG_S)
        return (struct il_variable){implied[(opcode - IL_LDARG_0) / 4], (opcode - IL_LDARG_0) % 4};
    if (opcode >= IL_LDARG_S && opcode < IL_LDARG_S + IL_NO_ACCESS)
        return (struct il_variable){(enum il_access)(opcode - IL_LDARG_S), (uint32_t)operand};
    if (opcode >= IL_LDARG && opcode < IL_LDARG + IL_NO_ACCESS)
        return (struct il_variable){(enum il_access)(opcode - IL_LDARG), (uint32_t)operand};
    return (struct il_variable){IL_NO_ACCESS, 0};
}
