#include "profiler/shared/image/stack_kinds.h"

enum {
    KIND_INTEGER = KIND_INT32 | KIND_INT64 | KIND_NATIVE
};

/* What is taken, then ">" and what is given, by the letters of kinds_of_letter. "=" gives the
 * result of arithmetic on the two operands, and "<" the kind of the first. */
static const char *const effects[IL_OPCODE_COUNT] = {
    [0x14] = ">o",              /* ldnull */
    [0x15 ... 0x20] = ">i",     /* ldc.i4 */
    [0x21] = ">l",              /* ldc.i8 */
    [0x22 ... 0x23] = ">f",     /* ldc.r4, ldc.r8 */
    [0x26] = "*>",              /* pop */
    [0x39 ... 0x3a] = "c>",     /* brfalse, brtrue */
    [0x3b ... 0x44] = "vv>",    /* beq to blt.un */
    [0x45] = "x>",              /* switch */
    [0x46 ... 0x4b] = "a>i",    /* ldind.i1 to ldind.u4 */
    [0x4c] = "a>l",             /* ldind.i8 */
    [0x4d] = "a>n",             /* ldind.i */
    [0x4e ... 0x4f] = "a>f",    /* ldind.r4, ldind.r8 */
    [0x50] = "a>o",             /* ldind.ref */
    [0x51] = "ao>",             /* stind.ref */
    [0x52 ... 0x54] = "ax>",    /* stind.i1 to stind.i4 */
    [0x55] = "aw>",             /* stind.i8 */
    [0x56 ... 0x57] = "af>",    /* stind.r4, stind.r8 */
    [0x58 ... 0x61] = "mm>=",   /* add to xor */
    [0x62 ... 0x64] = "mx><",   /* shl to shr.un */
    [0x65 ... 0x66] = "m><",    /* neg, not */
    [0x67 ... 0x69] = "m>i",    /* conv.i1 to conv.i4 */
    [0x6a] = "m>l",             /* conv.i8 */
    [0x6b ... 0x6c] = "m>f",    /* conv.r4, conv.r8 */
    [0x6d] = "m>i",             /* conv.u4 */
    [0x6e] = "m>l",             /* conv.u8 */
    [0x70] = "aa>",             /* cpobj */
    [0x71] = "a>*",             /* ldobj */
    [0x72] = ">o",              /* ldstr */
    [0x74 ... 0x75] = "o>o",    /* castclass, isinst */
    [0x76] = "m>f",             /* conv.r.un */
    [0x79] = "o>&",             /* unbox */
    [0x7a] = "o>",              /* throw */
    [0x7b] = "*>*",             /* ldfld */
    [0x7c] = "t>p",             /* ldflda */
    [0x7d] = "t*>",             /* stfld */
    [0x7e] = ">*",              /* ldsfld */
    [0x7f] = ">p",              /* ldsflda */
    [0x80] = "*>",              /* stsfld */
    [0x81] = "a*>",             /* stobj */
    [0x82 ... 0x84] = "m>i",    /* conv.ovf.i1.un to conv.ovf.i4.un */
    [0x85] = "m>l",             /* conv.ovf.i8.un */
    [0x86 ... 0x88] = "m>i",    /* conv.ovf.u1.un to conv.ovf.u4.un */
    [0x89] = "m>l",             /* conv.ovf.u8.un */
    [0x8a ... 0x8b] = "m>n",    /* conv.ovf.i.un, conv.ovf.u.un */
    [0x8c] = "*>o",             /* box */
    [0x8d] = "x>o",             /* newarr */
    [0x8e] = "o>n",             /* ldlen */
    [0x8f] = "ox>&",            /* ldelema */
    [0x90 ... 0x95] = "ox>i",   /* ldelem.i1 to ldelem.u4 */
    [0x96] = "ox>l",            /* ldelem.i8 */
    [0x97] = "ox>n",            /* ldelem.i */
    [0x98 ... 0x99] = "ox>f",   /* ldelem.r4, ldelem.r8 */
    [0x9a] = "ox>o",            /* ldelem.ref */
    [0x9b] = "oxa>",            /* stelem.i */
    [0x9c ... 0x9e] = "oxx>",   /* stelem.i1 to stelem.i4 */
    [0x9f] = "oxw>",            /* stelem.i8 */
    [0xa0 ... 0xa1] = "oxf>",   /* stelem.r4, stelem.r8 */
    [0xa2] = "oxo>",            /* stelem.ref */
    [0xa3] = "ox>*",            /* ldelem */
    [0xa4] = "ox*>",            /* stelem */
    [0xa5] = "o>*",             /* unbox.any */
    [0xb3 ... 0xb8] = "m>i",    /* conv.ovf.i1 to conv.ovf.u4 */
    [0xb9 ... 0xba] = "m>l",    /* conv.ovf.i8, conv.ovf.u8 */
    [0xc2] = "s>&",             /* refanyval */
    [0xc3] = "f>f",             /* ckfinite */
    [0xc6] = "a>s",             /* mkrefany */
    [0xd0] = ">s",              /* ldtoken */
    [0xd1 ... 0xd2] = "m>i",    /* conv.u2, conv.u1 */
    [0xd3] = "v>n",             /* conv.i, which also takes a pinned string */
    [0xd4 ... 0xd5] = "m>n",    /* conv.ovf.i, conv.ovf.u */
    [0xd6 ... 0xdb] = "mm>=",   /* add.ovf to sub.ovf.un */
    [0xdf] = "aa>",             /* stind.i */
    [0xe0] = "v>n",             /* conv.u */
    [0x100] = ">s",             /* arglist */
    [0x101 ... 0x105] = "vv>i", /* ceq to clt.un */
    [0x106] = ">n",             /* ldftn */
    [0x107] = "o>n",            /* ldvirtftn */
    [0x10f] = "x>n",            /* localloc */
    [0x111] = "i>",             /* endfilter */
    [0x115] = "a>",             /* initobj */
    [0x117] = "aax>",           /* cpblk */
    [0x118] = "axx>",           /* initblk */
    [0x11c] = ">i",             /* sizeof */
    [0x11d] = "s>s",            /* refanytype */
};

static const kind_set kinds_of_letter[] = {
    ['i'] = KIND_INT32,
    ['l'] = KIND_INT64,
    ['n'] = KIND_NATIVE,
    ['f'] = KIND_FLOAT,
    ['o'] = KIND_OBJECT,
    ['&'] = KIND_BYREF,
    ['s'] = KIND_STRUCT,
    ['*'] = KIND_ANY,
    ['x'] = KIND_INT32 | KIND_NATIVE,                /* an index */
    ['w'] = KIND_INT64 | KIND_NATIVE,                /* wide */
    ['p'] = KIND_BYREF | KIND_NATIVE,                /* a pointer */
    ['a'] = KIND_INTEGER | KIND_BYREF,               /* an address */
    ['t'] = KIND_OBJECT | KIND_BYREF | KIND_NATIVE,  /* what has fields */
    ['m'] = KIND_INTEGER | KIND_FLOAT | KIND_BYREF,  /* for arithmetic */
    ['c'] = KIND_INTEGER | KIND_OBJECT | KIND_BYREF, /* a condition */
    ['v'] = KIND_ANY & ~KIND_STRUCT,                 /* comparable */
};

struct stack_effect stack_effect_of(enum il_opcode opcode)
{
    struct stack_effect effect = {0};
    const char *letters = effects[il_long_form(opcode)];
    if (!letters)
        return effect;
    for (; *letters != '>'; letters++)
        effect.takes[effect.take_count++] = kinds_of_letter[(uint8_t)*letters];
    effect.gives = kinds_of_letter[(uint8_t)letters[1]];
    effect.gives_arithmetic = letters[1] == '=';
    effect.gives_first = letters[1] == '<';
    return effect;
}

kind_set kinds_of_type(struct reader type)
{
    type = signature_strip(type);
    switch (reader_u8(&type)) {
    case ELEMENT_VOID:
        return 0;
    case ELEMENT_BOOLEAN ... ELEMENT_U4:
        return KIND_INT32;
    case ELEMENT_I8:
    case ELEMENT_U8:
        return KIND_INT64;
    case ELEMENT_R4:
    case ELEMENT_R8:
        return KIND_FLOAT;
    case ELEMENT_I:
    case ELEMENT_U:
    case ELEMENT_PTR:
    case ELEMENT_FNPTR:
        return KIND_NATIVE;
    case ELEMENT_BYREF:
        return KIND_BYREF;
    case ELEMENT_TYPEDBYREF:
        return KIND_STRUCT;
    case ELEMENT_VALUETYPE:
        return KIND_STRUCT | KIND_INTEGER;
    case ELEMENT_GENERICINST:
        return reader_u8(&type) == ELEMENT_CLASS ? KIND_OBJECT : KIND_STRUCT | KIND_INTEGER;
    case ELEMENT_VAR:
    case ELEMENT_MVAR:
        return KIND_ANY;
    default:
        return KIND_OBJECT;
    }
}

/* III.1.6. A native integer is 64 bits wide wherever the profiler runs. */
kind_set kinds_convertible_to(kind_set kinds)
{
    if (kinds & KIND_NATIVE)
        kinds |= KIND_INTEGER | KIND_BYREF;
    else if (kinds & (KIND_INTEGER | KIND_BYREF))
        kinds |= KIND_NATIVE;
    return kinds;
}

kind_set kinds_of_arithmetic(kind_set left, kind_set right)
{
    kind_set result = left & right & (KIND_INTEGER | KIND_FLOAT);
    for (int turn = 0; turn < 2; turn++) {
        kind_set one = turn ? left : right, other = turn ? right : left;
        if ((one & KIND_NATIVE) && (other & KIND_INTEGER))
            result |= KIND_NATIVE;
        if ((one & KIND_BYREF) && (other & (KIND_INTEGER | KIND_BYREF)))
            result |= KIND_BYREF | KIND_NATIVE;
    }
    return result;
}
