#include "profiler/heap/roots.h"

#include "profiler/os/safe_memory.h"
#include "profiler/runtime/internals/clr_private.h"
#include "profiler/runtime/internals/handle_tables.h"
#include "profiler/runtime/internals/loaded_classes.h"
#include "profiler/runtime/internals/self_checks.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/secrets/secret_fields.h"
#include "profiler/values/reading/redaction.h"

enum {
    FIELD_HAS_NO_SLOT = 0x40 | 0x100, /* a constant, or data in the image */
    WITH_REGISTERS = 1,
    IDLE_FRAMES = 5, /* the pool's semaphore is among so many of the innermost */
    FIRST_WITH_THREAD_LOCAL_DATA = 9,
    THREAD_WORDS = 128,
    MAX_THREAD_STATIC_LOOKS = 10000, /* in one pause */
};

/* A struct is kept in a box and an enum is not, so only what is plainly no enum counts. */
static bool is_boxed(const struct metadata *md, const struct signature_type *type)
{
    if (type->element == ELEMENT_GENERICINST)
        return !metadata_enclosing_type(md, type->token);
    return token_table(type->token) == TABLE_TYPE_DEF &&
           metadata_type_is(md, metadata_cell(md, type->token, COL_TYPE_DEF_EXTENDS), "System",
                            "ValueType") &&
           !metadata_type_is(md, type->token, "System", "Enum");
}

/* CoreLib's own structs include the primitive types, which have no box. */
static bool holds_object(const struct module *module, struct reader signature, bool *is_struct)
{
    struct reader declared;
    struct signature_type type;
    if (!signature_field(signature, &declared) || !signature_decode_type(declared, &type))
        return false;
    *is_struct = type.value_type;
    if (type.value_type)
        return module != modules_core() && is_boxed(module->metadata, &type);
    return type.token || type.element == ELEMENT_STRING || type.element == ELEMENT_OBJECT ||
           type.element == ELEMENT_SZARRAY || type.element == ELEMENT_ARRAY;
}

/* The runtime gives no address for a class whose constructor has not run, and runs none. */
static void add_field(struct roots *roots, struct static_field field)
{
    const struct module *module = field.module;
    field.is_per_thread = metadata_find_attribute(module->metadata, field.token, "System",
                                                  "ThreadStaticAttribute", NULL);
    if (field.is_per_thread && module_is_microsofts(module))
        return;
    if (!field.is_per_thread && !field.is_struct) {
        if (!hr_succeeded(RUNTIME_CALL(GetAppDomainStaticAddress, field.owner, field.token,
                                       roots->domain, &field.slot)) ||
            !field.slot)
            return;
        roots->heap_address = field.slot;
    }
    vector_add(&roots->fields, field);
}

static void add_fields_of(struct roots *roots, const struct module *module, uint32_t type)
{
    const struct metadata *md = module->metadata;
    struct token_range fields = metadata_fields(md, type);
    struct static_field field = {.module = module};
    for (field.token = fields.first; field.token < fields.end; field.token++) {
        uint32_t flags = metadata_cell(md, field.token, COL_FIELD_FLAGS);
        if ((flags & (MEMBER_FLAG_STATIC | FIELD_HAS_NO_SLOT)) != MEMBER_FLAG_STATIC ||
            !holds_object(module, metadata_signature(md, field.token), &field.is_struct))
            continue;
        struct token_range generics = metadata_generic_params(md, type);
        if (generics.first < generics.end ||
            (!field.owner && !(field.owner = loaded_classes_find(module, type))))
            return;
        add_field(roots, field);
    }
}

/* A plug-in's statics are no roots, as they live only while the plug-in does. And the runtime must
 * not be asked for those of one that has been collected, which it reports only later. */
bool roots_prepare(struct roots *roots)
{
    struct VECTOR(const struct module *) modules = {0};
    modules_lock();
    for (const struct module *module = modules_refresh(); module; module = module->next)
        if (!module->collectible)
            vector_add(&modules, module);
    modules_unlock();
    bool is_known = !modules.failed && modules_core() && handle_tables_prove() &&
                    loaded_classes_prove(handle_tables_object_class()) &&
                    (roots->domain = runtime_domain());
    for (size_t i = 0; is_known && i < modules.count; i++) {
        struct token_range types = metadata_all(modules.at[i]->metadata, TABLE_TYPE_DEF);
        for (uint32_t type = types.first; type < types.end; type++)
            add_fields_of(roots, modules.at[i], type);
    }
    vector_free(&modules);
    if (is_known) {
        const struct metadata *core = modules_core()->metadata;
        roots->idling =
            metadata_methods(core, metadata_find_type(core, TABLE_TYPE_DEF, 0, "System.Threading",
                                                      "LowLevelLifoSemaphore"));
    }
    is_known = is_known && hr_succeeded(RUNTIME_CALL(GetNonGCHeapBounds, COUNT_OF(roots->frozen),
                                                     &roots->frozen_count, roots->frozen));
    roots->frozen_count = MIN_OF(roots->frozen_count, COUNT_OF(roots->frozen));
    return is_known && roots->heap_address && !roots->fields.failed;
}

static void add_root(struct roots *roots, const struct static_field *field, uintptr_t address)
{
    uintptr_t object =
        field->is_struct ? address - OBJECT_FIELDS_OFFSET : *(const uintptr_t *)address;
    if (object)
        vector_add(&roots->objects,
                   (struct root){object, ROOT_FIRST_FIELD + (uint32_t)(field - roots->fields.at)});
}

struct walk {
    struct token_range idling;
    struct thread_registers registers;
    uint32_t frame_count;
    bool is_idle;
};

static hresult take_frame(function_id function, uintptr_t address, uintptr_t frame_info,
                          uint32_t context_size, const void *context, void *data)
{
    (void)address, (void)frame_info;
    struct walk *walk = data;
    if (!function || !context ||
        context_size < ARCH_CONTEXT_REGISTERS_OFFSET + sizeof walk->registers)
        return HR_OK;
    if (walk->frame_count++ == 0)
        memcpy(&walk->registers, (const uint8_t *)context + ARCH_CONTEXT_REGISTERS_OFFSET,
               sizeof walk->registers);
    class_id owner;
    struct method_def method;
    walk->is_idle = hr_succeeded(RUNTIME_CALL(GetFunctionInfo, function, &owner, &method.module,
                                              &method.token)) &&
                    method.module == modules_core()->runtime_id &&
                    method.token >= walk->idling.first && method.token < walk->idling.end &&
                    starts_with(metadata_name(modules_core()->metadata, method.token), "Wait");
    return walk->is_idle || walk->frame_count == IDLE_FRAMES ? HR_FAIL : HR_OK; /* which ends it */
}

/* Its offset in a Thread is known by the pointer back. A thread that has no statics has none. */
static bool find_local_data(runtime_thread_id thread, struct thread_local_data *data)
{
    static size_t known_word;
    uintptr_t words[THREAD_WORDS];
    if (known_word)
        return peek(peek_word(thread + known_word * sizeof *words), data, sizeof *data) &&
               data->thread == thread;
    if (!peek(thread, words, sizeof words))
        return false;
    for (size_t i = 1; i < THREAD_WORDS; i++) {
        bool is_outside = words[i] - thread >= sizeof words;
        if (is_outside && words[i] % sizeof *words == 0 && peek(words[i], data, sizeof *data) &&
            data->thread == thread && data->count > 0 &&
            (uint32_t)peek_word(data->statics + OBJECT_FIELDS_OFFSET) > 0 &&
            peek_word(peek_word(data->statics) + METHOD_TABLE_PARENT_OFFSET)) {
            known_word = i;
            return true;
        }
    }
    return false;
}

/* A thread of the pool that waits for work holds nothing. But its frames are full of stale words
 * from the last request, which would keep that request's objects in the counts. */
static void take_thread(struct roots *roots, runtime_thread_id thread, uint32_t *looks_left)
{
    struct walk walk = {roots->idling, .frame_count = 0};
    hresult result =
        RUNTIME_CALL(DoStackSnapshot, thread, take_frame, WITH_REGISTERS, &walk, NULL, 0);
    if (walk.frame_count > 0 && !walk.is_idle)
        vector_add(&roots->threads, walk.registers);
    roots->lacks_stacks |=
        walk.frame_count == 0 && !hr_succeeded(result) && result != HR_FAIL; /* that is for none */
    FOR_EACH (field, &roots->fields) {
        uintptr_t address = 0;
        if (field->is_per_thread && *looks_left > 0 && --*looks_left > 0 &&
            hr_succeeded(RUNTIME_CALL(GetThreadStaticAddress2, field->owner, field->token,
                                      roots->domain, thread, &address)) &&
            address)
            add_root(roots, field, address);
    }
    struct thread_local_data data;
    if (self_checks_major_version() >= FIRST_WITH_THREAD_LOCAL_DATA &&
        find_local_data(thread, &data)) {
        roots->lacks_thread_statics = false;
        vector_add(&roots->objects, (struct root){data.statics, ROOT_THREAD_STATIC});
    }
}

bool roots_take(struct roots *roots)
{
    FOR_EACH (field, &roots->fields) {
        uintptr_t address = field->slot;
        if (address || (!field->is_per_thread &&
                        hr_succeeded(RUNTIME_CALL(GetAppDomainStaticAddress, field->owner,
                                                  field->token, roots->domain, &address)) &&
                        address))
            add_root(roots, field, address);
    }
    struct thread_enum *threads = NULL;
    runtime_thread_id thread;
    uint32_t fetched = 0, looks_left = MAX_THREAD_STATIC_LOOKS;
    roots->lacks_thread_statics = self_checks_major_version() >= FIRST_WITH_THREAD_LOCAL_DATA;
    roots->lacks_stacks = !hr_succeeded(RUNTIME_CALL(EnumThreads, &threads));
    while (threads && hr_succeeded(threads->vtbl->Next(threads, 1, &thread, &fetched)) &&
           fetched == 1)
        take_thread(roots, thread, &looks_left);
    if (threads)
        com_release(threads);
    return !roots->objects.failed && !roots->threads.failed;
}

/* An automatic property's field goes by the name of that. */
static void write_own_name(struct writer *out, const struct static_field *field)
{
    const char *name = metadata_name(field->module->metadata, field->token),
               *end = *name == '<' ? strchr(name, '>') : NULL;
    bool is_property = end && end > name + 1 && strcmp(end, ">k__BackingField") == 0;
    names_text(out, name + is_property, is_property ? (size_t)(end - name - 1) : strlen(name));
}

void roots_judge_secrets(struct roots *roots)
{
    struct writer name = {0};
    FOR_EACH (field, &roots->fields) {
        writer_rewind(&name, 0);
        write_own_name(&name, field);
        field->is_secret = secret_fields_judge_static(redaction_rules(), field->module->metadata,
                                                      field->token, writer_as_text(&name)) ||
                           name.failed;
    }
    writer_free(&name);
}

void roots_write_label(struct writer *out, const struct roots *roots, uint32_t label)
{
    static const char *const labels[] = {
        [ROOT_STRONG_HANDLE] = "[GC handle, or a static of a generic class]",
        [ROOT_PINNED_HANDLE] = "[pinned GC handle]",
        [ROOT_FROZEN] = "[literals and types, which are never collected]",
        [ROOT_THREAD_STATIC] = "[thread static]",
        [ROOT_STACK] = "[a thread's stack, which may be stale]",
        [ROOT_TOO_DEEP] = "[cut]",
    };
    if (label < ROOT_FIRST_FIELD) {
        writer_text(out, labels[label]);
        return;
    }
    const struct static_field *field = &roots->fields.at[label - ROOT_FIRST_FIELD];
    const struct metadata *md = field->module->metadata;
    writer_text(out, field->is_per_thread ? "thread static " : "static ");
    names_type_path(out, md, metadata_owner(md, field->token));
    writer_u8(out, '.');
    write_own_name(out, field);
}

void roots_free(struct roots *roots)
{
    vector_free(&roots->fields);
    vector_free(&roots->objects);
    vector_free(&roots->threads);
    *roots = (struct roots){0};
}
