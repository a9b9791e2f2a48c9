/* The parts of the runtime's profiling interfaces (corprof.idl) that we call. */
#pragma once

#include "profiler/runtime/com.h"
#include "profiler/shared/base/vector.h"

typedef uintptr_t runtime_module_id;
typedef uintptr_t class_id;
typedef uintptr_t function_id;
typedef uintptr_t runtime_thread_id;

struct field_offset {
    uint32_t field_token, offset;
};

struct generation_range {
    uint32_t generation;
    uintptr_t start, used_bytes, reserved_bytes;
};

struct non_gc_range {
    uintptr_t start, used_bytes, reserved_bytes;
};

struct module_enum {
    const union {
        COM_METHOD(7, Next, struct module_enum *, uint32_t wanted, runtime_module_id *out,
                   uint32_t *fetched);
    } * vtbl;
};

struct thread_enum {
    const union {
        COM_METHOD(7, Next, struct thread_enum *, uint32_t wanted, runtime_thread_id *out,
                   uint32_t *fetched);
    } * vtbl;
};

struct method_def {
    runtime_module_id module;
    uint32_t token;
};

struct method_defs VECTOR(struct method_def);

/* For RequestReJITWithInliners. Without the second, an inliner gets its original IL. */
enum rejit_flag {
    REJIT_BLOCK_INLINING = 1,
    REJIT_INLINING_CALLBACKS = 2,
};

struct method_enum {
    const union {
        COM_METHOD(7, Next, struct method_enum *, uint32_t wanted, struct method_def *out,
                   uint32_t *fetched);
    } * vtbl;
};

struct code_range {
    uintptr_t start, size;
};

struct native_map_entry {
    uint32_t il_offset, native_start, native_end;
};

typedef hresult stack_frame_callback(function_id function, uintptr_t address, uintptr_t frame_info,
                                     uint32_t context_size, const void *context, void *data);

typedef int32_t reference_callback(uintptr_t owner, const uintptr_t *reference, void *data);

struct provider_config {
    const uint16_t *name;
    uint64_t keywords;
    uint32_t level;
    const uint16_t *filter;
};

struct value_range {
    const void *start;
    uint32_t size;
};

struct clause_info {
    uint32_t type;
    uintptr_t code, frame, unused;
};

/* A hook gets what the mapper returned for its function, and a COR_PRF_ELT_INFO. */
struct site;
struct hook_info;
typedef void hook_function(const struct site *site, const struct hook_info *info);
typedef uintptr_t function_mapper(function_id function, void *data, int32_t *wants_hooks);

struct argument_ranges;
struct il_map_entry;

struct function_control {
    const union {
        COM_METHOD(3, SetCodegenFlags, struct function_control *, uint32_t flags);
        COM_METHOD(4, SetILFunctionBody, struct function_control *, uint32_t size,
                   const uint8_t *body);
        COM_METHOD(5, SetILInstrumentedCodeMap, struct function_control *, uint32_t count,
                   const struct il_map_entry *entries);
    } * vtbl;
};

/* ICorProfilerInfo14, which .NET 8 is the first to have. */
struct profiler_info {
    const union {
        COM_METHOD(4, GetClassFromToken, struct profiler_info *, runtime_module_id, uint32_t token,
                   class_id *out);
        COM_METHOD(7, GetFunctionFromIP, struct profiler_info *, uintptr_t address,
                   function_id *out);
        COM_METHOD(8, GetFunctionFromToken, struct profiler_info *, runtime_module_id,
                   uint32_t token, function_id *out);
        COM_METHOD(11, IsArrayClass, struct profiler_info *, class_id, uint32_t *element_type,
                   class_id *element_class, uint32_t *rank);
        COM_METHOD(12, GetThreadInfo, struct profiler_info *, runtime_thread_id, uint32_t *os_id);
        COM_METHOD(13, GetCurrentThreadID, struct profiler_info *, runtime_thread_id *out);
        COM_METHOD(15, GetFunctionInfo, struct profiler_info *, function_id, class_id *owner,
                   runtime_module_id *module, uint32_t *token);
        COM_METHOD(21, GetModuleMetaData, struct profiler_info *, runtime_module_id,
                   uint32_t open_flags, const struct guid *iid, void **out);
        COM_METHOD(22, GetILFunctionBody, struct profiler_info *, runtime_module_id,
                   uint32_t method, const uint8_t **header, uint32_t *size);
        COM_METHOD(26, GetAssemblyInfo, struct profiler_info *, uintptr_t assembly,
                   uint32_t capacity, uint32_t *length, uint16_t *name, uintptr_t *domain,
                   runtime_module_id *module);
        COM_METHOD(36, DoStackSnapshot, struct profiler_info *, runtime_thread_id,
                   stack_frame_callback *, uint32_t flags, void *data, const void *context,
                   uint32_t context_size);
        COM_METHOD(38, GetFunctionInfo2, struct profiler_info *, function_id, uintptr_t frame_info,
                   class_id *owner, runtime_module_id *module, uint32_t *token, uint32_t capacity,
                   uint32_t *count, class_id *type_arguments);
        COM_METHOD(40, GetClassLayout, struct profiler_info *, class_id,
                   struct field_offset *fields, uint32_t capacity, uint32_t *count, uint32_t *size);
        COM_METHOD(41, GetClassIDInfo2, struct profiler_info *, class_id, runtime_module_id *module,
                   uint32_t *type_def, class_id *parent, uint32_t capacity, uint32_t *count,
                   class_id *type_arguments);
        COM_METHOD(43, GetClassFromTokenAndTypeArgs, struct profiler_info *, runtime_module_id,
                   uint32_t type_def, uint32_t count, const class_id *type_arguments,
                   class_id *out);
        COM_METHOD(47, GetBoxClassLayout, struct profiler_info *, class_id, uint32_t *data_offset);
        COM_METHOD(50, GetAppDomainStaticAddress, struct profiler_info *, class_id, uint32_t field,
                   uintptr_t domain, uintptr_t *address);
        COM_METHOD(54, GetGenerationBounds, struct profiler_info *, uint32_t capacity,
                   uint32_t *count, struct generation_range *ranges);
        COM_METHOD(56, GetNotifiedExceptionClauseInfo, struct profiler_info *,
                   struct clause_info *out);
        COM_METHOD(58, RequestProfilerDetach, struct profiler_info *, uint32_t expected_ms);
        COM_METHOD(59, SetFunctionIDMapper2, struct profiler_info *, function_mapper *, void *data);
        COM_METHOD(60, GetStringLayout2, struct profiler_info *, uint32_t *length_offset,
                   uint32_t *data_offset);
        COM_METHOD(62, SetEnterLeaveFunctionHooks3WithInfo, struct profiler_info *,
                   hook_function *enter, hook_function *leave, hook_function *tail_call);
        COM_METHOD(63, GetFunctionEnter3Info, struct profiler_info *, function_id,
                   const struct hook_info *, uintptr_t *frame_info, uint32_t *size,
                   struct argument_ranges *out);
        COM_METHOD(64, GetFunctionLeave3Info, struct profiler_info *, function_id,
                   const struct hook_info *, uintptr_t *frame_info, struct value_range *out);
        COM_METHOD(66, EnumModules, struct profiler_info *, struct module_enum **out);
        COM_METHOD(67, GetRuntimeInformation, struct profiler_info *, uint16_t *instance,
                   uint32_t *type, uint16_t *major, uint16_t *minor, uint16_t *build,
                   uint16_t *revision, uint32_t capacity, uint32_t *length, uint16_t *text);
        COM_METHOD(68, GetThreadStaticAddress2, struct profiler_info *, class_id, uint32_t field,
                   uintptr_t domain, runtime_thread_id, uintptr_t *address);
        COM_METHOD(70, GetModuleInfo2, struct profiler_info *, runtime_module_id,
                   const uint8_t **base, uint32_t capacity, uint32_t *length, uint16_t *path,
                   uintptr_t *assembly, uint32_t *flags);
        COM_METHOD(71, EnumThreads, struct profiler_info *, struct thread_enum **out);
        COM_METHOD(73, RequestReJIT, struct profiler_info *, uint32_t count,
                   const runtime_module_id *modules, const uint32_t *methods);
        COM_METHOD(74, RequestRevert, struct profiler_info *, uint32_t count,
                   const runtime_module_id *modules, const uint32_t *methods, hresult *statuses);
        COM_METHOD(77, GetReJITIDs, struct profiler_info *, function_id, uint32_t capacity,
                   uint32_t *count, uintptr_t *rejit_ids);
        COM_METHOD(81, GetEventMask2, struct profiler_info *, uint32_t *low, uint32_t *high);
        COM_METHOD(82, SetEventMask2, struct profiler_info *, uint32_t low, uint32_t high);
        COM_METHOD(83, EnumNgenModuleMethodsInliningThisMethod, struct profiler_info *,
                   runtime_module_id of_inliners, runtime_module_id, uint32_t method,
                   int32_t *incomplete, struct method_enum **out);
        COM_METHOD(87, IsFunctionDynamic, struct profiler_info *, function_id, int32_t *out);
        COM_METHOD(88, GetFunctionFromIP3, struct profiler_info *, uintptr_t address,
                   function_id *out, uintptr_t *rejit_id);
        COM_METHOD(89, GetDynamicFunctionInfo, struct profiler_info *, function_id,
                   runtime_module_id *module, const uint8_t **signature, uint32_t *signature_size,
                   uint32_t capacity, uint32_t *length, uint16_t *name);
        COM_METHOD(90, GetNativeCodeStartAddresses, struct profiler_info *, function_id,
                   uintptr_t rejit_id, uint32_t capacity, uint32_t *count, uint64_t *starts);
        COM_METHOD(91, GetILToNativeMapping3, struct profiler_info *, uintptr_t code_start,
                   uint32_t capacity, uint32_t *count, struct native_map_entry *entries);
        COM_METHOD(92, GetCodeInfo4, struct profiler_info *, uintptr_t code_start,
                   uint32_t capacity, uint32_t *count, struct code_range *ranges);
        COM_METHOD(93, EnumerateObjectReferences, struct profiler_info *, uintptr_t object,
                   reference_callback *, void *data);
        COM_METHOD(96, RequestReJITWithInliners, struct profiler_info *, uint32_t flags,
                   uint32_t count, const runtime_module_id *modules, const uint32_t *methods);
        COM_METHOD(97, SuspendRuntime, struct profiler_info *);
        COM_METHOD(98, ResumeRuntime, struct profiler_info *);
        COM_METHOD(100, SetEnvironmentVariable, struct profiler_info *, const uint16_t *name,
                   const uint16_t *value);
        COM_METHOD(101, EventPipeStartSession, struct profiler_info *, uint32_t count,
                   const struct provider_config *providers, int32_t rundown, uint64_t *session);
        COM_METHOD(103, EventPipeStopSession, struct profiler_info *, uint64_t session);
        COM_METHOD(105, EventPipeGetProviderInfo, struct profiler_info *, uintptr_t provider,
                   uint32_t capacity, uint32_t *length, uint16_t *name);
        COM_METHOD(108, CreateHandle, struct profiler_info *, const void *object, uint32_t type,
                   const void *const **handle);
        COM_METHOD(109, DestroyHandle, struct profiler_info *, const void *const *handle);
        COM_METHOD(110, GetObjectIDFromHandle, struct profiler_info *, const void *const *handle,
                   const void **object);
        COM_METHOD(112, GetNonGCHeapBounds, struct profiler_info *, uint32_t capacity,
                   uint32_t *count, struct non_gc_range *ranges);
    } * vtbl;
};

enum runtime_module_flag {
    RUNTIME_MODULE_DISK = 0x01,
    RUNTIME_MODULE_DYNAMIC = 0x04,
    RUNTIME_MODULE_COLLECTIBLE = 0x08,
    RUNTIME_MODULE_FLAT_LAYOUT = 0x20,
};
