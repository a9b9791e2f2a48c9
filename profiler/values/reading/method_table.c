#include "profiler/values/reading/method_table.h"

#include "profiler/runtime/internals/self_checks.h"
#include "profiler/runtime/types/types.h"

enum {
    MAX_ANCESTORS = 64
};

static const struct layout unproved_plugin = LAYOUT_OF_PROBLEM(
    "it is of a plug-in's type, which may have been unloaded since this reference was stored");

static _Atomic uintptr_t object_table;
static uint32_t collectible_flag;

static uintptr_t word_at(struct reading *reading, uintptr_t address)
{
    uintptr_t word = 0;
    bool read =
        address % sizeof word == 0 && value_read_untrusted(reading, address, &word, sizeof word);
    return read ? word : 0;
}

static bool class_points_back(struct reading *reading, uintptr_t table)
{
    uintptr_t link = word_at(reading, table + METHOD_TABLE_CLASS_OFFSET);
    if (link & METHOD_TABLE_CLASS_TAG_MASK) {
        table = link & ~(uintptr_t)METHOD_TABLE_CLASS_TAG_MASK;
        link = word_at(reading, table + METHOD_TABLE_CLASS_OFFSET);
    }
    return link != 0 && word_at(reading, link + EE_CLASS_METHOD_TABLE_OFFSET) == table;
}

static bool leads_to(struct reading *reading, uintptr_t table, uintptr_t root)
{
    for (int i = 0; table != 0 && i < MAX_ANCESTORS; i++) {
        if (table == root)
            return true;
        if (!class_points_back(reading, table))
            return false;
        table = word_at(reading, table + METHOD_TABLE_PARENT_OFFSET);
    }
    return false;
}

void method_table_calibrate(void)
{
    if (object_table)
        return;
    struct reading reading = {.safe_reads_left = MAX_ANCESTORS};
    collectible_flag = METHOD_TABLE_IS_COLLECTIBLE(self_checks_major_version());
    uintptr_t root = type_core_class("Object");
    if (leads_to(&reading, type_core_class("String"), root) &&
        leads_to(&reading, type_core_class("Int32"), root))
        object_table = root;
}

bool method_table_is_real(struct reading *reading, uintptr_t address)
{
    const struct layout *failure = reading->failure;
    uintptr_t root = object_table;
    bool real = root != 0 && leads_to(reading, address, root);
    bool may_be_gone = real && word_at(reading, address) & collectible_flag;
    reading->failure = reading->safe_reads_left == 0 ? &layout_too_costly
                       : may_be_gone                 ? &unproved_plugin
                                                     : failure;
    return real && !may_be_gone && reading->safe_reads_left > 0;
}
