#include "profiler/kinds/heap/wanted_classes.h"

#include "profiler/runtime/runtime.h"

#define NAME_SEPARATORS "<>()[],? "

enum {
    MAX_ANCESTORS = 64,
    MAX_TYPE_ARGUMENTS = 2,
    SURVEYS_PER_CLASS = 8,
};

struct class_definition wanted_classes_definition(class_id id)
{
    struct class_definition found = {0};
    uint32_t count;
    if (!id || !hr_succeeded(RUNTIME_CALL(GetClassIDInfo2, id, &found.module, &found.token,
                                          &found.parent, 0, &count, NULL)))
        return (struct class_definition){0};
    return found;
}

class_id wanted_classes_last_argument(class_id id)
{
    struct class_definition found;
    class_id arguments[MAX_TYPE_ARGUMENTS];
    uint32_t count = 0;
    bool is_told = hr_succeeded(RUNTIME_CALL(GetClassIDInfo2, id, &found.module, &found.token,
                                             &found.parent, MAX_TYPE_ARGUMENTS, &count, arguments));
    return is_told && count > 0 && count <= MAX_TYPE_ARGUMENTS ? arguments[count - 1] : 0;
}

/* Each name in `typed` may lack its first parts, and blanks may differ. */
static bool is_spelled(const char *typed, const char *name)
{
    for (;; typed++, name++) {
        typed += strspn(typed, " ");
        name += strspn(name, " ");
        size_t length = strcspn(typed, NAME_SEPARATORS), whole = strcspn(name, NAME_SEPARATORS);
        if (length > whole || strncmp(typed, name + whole - length, length) != 0 ||
            (length < whole && name[whole - length - 1] != '.'))
            return false;
        typed += length;
        name += whole;
        if (*typed != *name || !*name)
            return *typed == *name;
    }
}

static class_id innermost_element(class_id id)
{
    uint32_t element, rank;
    class_id inner;
    while (id && RUNTIME_CALL(IsArrayClass, id, &element, &inner, &rank) == HR_OK)
        id = inner;
    return id;
}

/* A name can only be compared once there is a layout, so until then it may be the one. */
static bool may_be_wanted(struct heap_job *job, class_id id, bool *is_sure)
{
    class_id at = innermost_element(id);
    const uint8_t array_flag = at != id ? TARGET_IS_ARRAY : 0;
    const struct layout *layout = lookup_find(&layouts_by_class, id);
    for (int level = 0; at && level < (array_flag ? 1 : MAX_ANCESTORS); level++) {
        const struct class_definition found = wanted_classes_definition(at);
        FOR_EACH (target, &job->targets) {
            if (!target->module || target->module->runtime_id != found.module ||
                target->asked.token != found.token || target->asked.flags != array_flag)
                continue;
            const char *name = target->asked.name;
            if (!*name || (level == 0 && (!layout || is_spelled(name, layout->name)))) {
                *is_sure = !*name || layout;
                return true;
            }
        }
        at = found.parent;
    }
    return false;
}

bool wanted_classes_may_have(struct heap_job *job, class_id id)
{
    bool is_sure;
    return may_be_wanted(job, id, &is_sure);
}

bool wanted_classes_admit(struct heap_job *job, const struct live_object *object,
                          uint32_t survey_count)
{
    struct census_type *type = object->type;
    struct findings *findings = &job->snapshot.census->findings;
    bool is_sure = true;
    type->is_ignored = !type->is_wanted && !may_be_wanted(job, type->id, &is_sure);
    type->is_wanted = !type->is_ignored && is_sure;
    if (type->is_ignored || (type->is_wanted && lookup_find(&layouts_by_class, type->id)))
        return type->is_wanted;
    findings_note_lack(findings, type->id);
    if (job->frame.last_try) {
        findings->undecided++;
        return false;
    }
    if (is_sure && type->count <= SURVEYS_PER_CLASS)
        findings_survey(findings, object->address, object->is_sure, survey_count);
    type->is_ignored = !is_sure;
    return false;
}
