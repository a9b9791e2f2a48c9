#include "profiler/stacks/method_frames.h"

#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/unicode.h"
#include "profiler/shared/image/names.h"
#include "profiler/stacks/frames.h"

enum {
    NAME_UNITS = 256,
    NAME_BYTES = 900, /* two of them fit a definition */
};

struct metadata_import {
    const union {
        COM_METHOD(12, GetTypeDefProps, struct metadata_import *, uint32_t type, uint16_t *name,
                   uint32_t room, uint32_t *length, uint32_t *flags, uint32_t *extends);
        COM_METHOD(30, GetMethodProps, struct metadata_import *, uint32_t method, uint32_t *type,
                   uint16_t *name, uint32_t room, uint32_t *length, uint32_t *flags,
                   const uint8_t **signature, uint32_t *signature_size, uint32_t *rva,
                   uint32_t *impl_flags);
    } * vtbl;
};

struct wide_name {
    uint16_t units[NAME_UNITS];
    uint32_t length;
};

static void write_wide(struct writer *out, const struct wide_name *name)
{
    size_t count = 0;
    while (count < NAME_UNITS && name->units[count])
        count++;
    utf8_from_utf16(out, name->units, count);
}

static const char *bounded_text(struct writer *text)
{
    writer_rewind(text, MIN_OF(text->size, NAME_BYTES));
    return writer_as_text(text);
}

/* Frees both names. */
static uint32_t intern_named(struct frame_definition frame, struct writer *module_name,
                             struct writer *method_name)
{
    frame.module_name = bounded_text(module_name);
    frame.method_name = bounded_text(method_name);
    uint32_t id = frames_intern(&frame);
    writer_free(module_name);
    writer_free(method_name);
    return id;
}

static void write_assembly_name(struct writer *out, runtime_module_id module)
{
    const uint8_t *base;
    uint32_t length, flags;
    uintptr_t assembly = 0, domain;
    runtime_module_id manifest;
    struct wide_name name = {0};
    if (hr_succeeded(
            RUNTIME_CALL(GetModuleInfo2, module, &base, 0, &length, NULL, &assembly, &flags)) &&
        assembly &&
        hr_succeeded(RUNTIME_CALL(GetAssemblyInfo, assembly, NAME_UNITS, &name.length, name.units,
                                  &domain, &manifest)))
        write_wide(out, &name);
}

/* The metadata of a module made with Reflection.Emit is writable already, so unlike that of other
 * modules it is not slowed by being opened. */
static void write_emitted_name(struct writer *out, runtime_module_id module, uint32_t method)
{
    static const struct guid iid = {
        0x7dac8207, 0xd3ae, 0x4c75, {0x9b, 0x67, 0x92, 0x80, 0x1a, 0x49, 0x7d, 0x44}};
    struct metadata_import *import = NULL;
    if (!hr_succeeded(RUNTIME_CALL(GetModuleMetaData, module, 0, &iid, (void **)&import)) ||
        !import)
        return;
    struct wide_name type_name = {0}, method_name = {0};
    uint32_t type = 0;
    if (hr_succeeded(import->vtbl->GetMethodProps(import, method, &type, method_name.units,
                                                  NAME_UNITS, &method_name.length, NULL, NULL, NULL,
                                                  NULL, NULL))) {
        if (hr_succeeded(import->vtbl->GetTypeDefProps(import, type, type_name.units, NAME_UNITS,
                                                       &type_name.length, NULL, NULL))) {
            write_wide(out, &type_name);
            writer_u8(out, '.');
        }
        write_wide(out, &method_name);
    }
    com_release(import);
}

uint32_t method_frames_managed(function_id function, uint32_t il_offset)
{
    class_id owner;
    runtime_module_id runtime_id = 0;
    struct frame_definition frame = {.kind = FRAME_MANAGED, .offset = il_offset};
    if (!hr_succeeded(RUNTIME_CALL(GetFunctionInfo, function, &owner, &runtime_id, &frame.token)) ||
        !runtime_id)
        return FRAME_ID_UNKNOWN;

    struct writer module_name = {0}, method_name = {0};
    modules_lock();
    const struct module *module = modules_from_runtime_id(runtime_id);
    frame.module_id = module ? module->id : 0;
    /* It may be gone by the time that the agent asks for its metadata. */
    if (module && module->collectible) {
        writer_text(&module_name, module->name);
        names_method(&method_name, module->metadata, frame.token);
    }
    modules_unlock();

    if (!module) {
        write_assembly_name(&module_name, runtime_id);
        write_emitted_name(&method_name, runtime_id, frame.token);
        frame = (struct frame_definition){.kind = FRAME_EMITTED, .offset = FRAME_NO_OFFSET};
    }
    return intern_named(frame, &module_name, &method_name);
}

uint32_t method_frames_dynamic(function_id function)
{
    runtime_module_id module;
    const uint8_t *signature;
    uint32_t signature_size;
    struct wide_name name = {0};
    struct writer module_name = {0}, method_name = {0};
    if (hr_succeeded(RUNTIME_CALL(GetDynamicFunctionInfo, function, &module, &signature,
                                  &signature_size, NAME_UNITS, &name.length, name.units)))
        write_wide(&method_name, &name);
    return intern_named((struct frame_definition){.kind = FRAME_EMITTED, .offset = FRAME_NO_OFFSET},
                        &module_name, &method_name);
}
