#include "profiler/engines/rejit/reconciler/metadata_emit.h"

#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/hash.h"
#include "profiler/shared/image/rows.h"
#include "profiler/shared/image/signature.h"

#include <stdlib.h>

enum {
    OPEN_FOR_WRITING = 1,
    MAX_NAME_UNITS = 160,
    BUCKET_COUNT = 2048,
};

/* IMetaDataEmit */
struct emitter {
    const union {
        COM_METHOD(12, DefineTypeRefByName, struct emitter *, uint32_t scope, const uint16_t *name,
                   uint32_t *token);
        COM_METHOD(14, DefineMemberRef, struct emitter *, uint32_t parent, const uint16_t *name,
                   const uint8_t *signature, uint32_t size, uint32_t *token);
        COM_METHOD(23, GetTokenFromSig, struct emitter *, const uint8_t *signature, uint32_t size,
                   uint32_t *token);
        COM_METHOD(26, GetTokenFromTypeSpec, struct emitter *, const uint8_t *signature,
                   uint32_t size, uint32_t *token);
    } * vtbl;
};

/* ASSEMBLYMETADATA */
struct assembly_identity {
    uint16_t version[4];
    const uint16_t *locale;
    uint32_t locale_length;
    const void *processors;
    uint32_t processor_count;
    const void *systems;
    uint32_t system_count;
};

/* IMetaDataAssemblyEmit */
struct assembly_emitter {
    const union {
        COM_METHOD(4, DefineAssemblyRef, struct assembly_emitter *, const void *key,
                   uint32_t key_size, const uint16_t *name, const struct assembly_identity *,
                   const void *hash, uint32_t hash_size, uint32_t flags, uint32_t *token);
    } * vtbl;
};

/* The runtime finds duplicates itself, but by scanning whole tables. */
struct known_token {
    struct known_token *next;
    const struct module *module;
    uint32_t token;
    size_t key_size;
    uint8_t key[];
};

struct module_tokens {
    struct token_source source;
    struct module_tokens *next;
    const struct module *module;
    struct emitter *emitter;
    uint32_t core_ref;
};

static struct module_tokens *opened;
static struct known_token *buckets[BUCKET_COUNT];

static const uint16_t *widen(uint16_t units[MAX_NAME_UNITS], const char *ascii)
{
    size_t i = 0;
    for (; ascii[i] && i + 1 < MAX_NAME_UNITS; i++)
        units[i] = (uint8_t)ascii[i];
    units[i] = 0;
    return units;
}

static uint32_t checked(hresult result, const uint32_t *token)
{
    return hr_succeeded(result) && token_row(*token) != 0 ? *token : 0;
}

static struct known_token **bucket_of(const struct module_tokens *tokens, const struct writer *key)
{
    return &buckets[(hash_bytes(HASH_START, writer_contents(key)) + tokens->module->id) %
                    BUCKET_COUNT];
}

static uint32_t recall(const struct module_tokens *tokens, const struct writer *key)
{
    if (key->failed)
        return 0;
    for (const struct known_token *known = *bucket_of(tokens, key); known; known = known->next)
        if (known->module == tokens->module && known->key_size == key->size &&
            memcmp(known->key, key->data, key->size) == 0)
            return known->token;
    return 0;
}

static uint32_t remember(struct module_tokens *tokens, const struct writer *key, uint32_t token)
{
    struct known_token *known = token && !key->failed ? malloc(sizeof *known + key->size) : NULL;
    if (known) {
        struct known_token **bucket = bucket_of(tokens, key);
        *known = (struct known_token){*bucket, tokens->module, token, key->size};
        memcpy(known->key, key->data, key->size);
        *bucket = known;
    }
    return token;
}

static bool open_emitter(struct module_tokens *tokens);

/* The points on tasks use only signatures that CoreLib has, so that its metadata stays closed. */
static uint32_t find_core_signature(struct reader blob)
{
    const struct metadata *md = modules_core()->metadata;
    for (uint32_t row = metadata_row_count(md, TABLE_STAND_ALONE_SIG); row > 0; row--) {
        struct reader found = metadata_signature(md, token_of(TABLE_STAND_ALONE_SIG, row));
        if (found.left == blob.left && memcmp(found.next, blob.next, blob.left) == 0)
            return token_of(TABLE_STAND_ALONE_SIG, row);
    }
    return 0;
}

static uint32_t emit_blob(struct emitter *emitter, enum table table, struct reader blob)
{
    uint32_t size = (uint32_t)blob.left, token = 0;
    return checked(table == TABLE_TYPE_SPEC
                       ? emitter->vtbl->GetTokenFromTypeSpec(emitter, blob.next, size, &token)
                       : emitter->vtbl->GetTokenFromSig(emitter, blob.next, size, &token),
                   &token);
}

/* The table's number, which is no letter, sets these keys apart from those of names. */
static uint32_t add_blob(struct module_tokens *tokens, enum table table, struct reader blob)
{
    uint8_t storage[MAX_NAME_UNITS];
    struct writer key = writer_fixed(storage, sizeof storage);
    writer_u8(&key, table);
    writer_bytes(&key, blob.next, blob.left);
    uint32_t token = recall(tokens, &key);
    if (token)
        return token;
    if (!tokens->emitter && table == TABLE_STAND_ALONE_SIG)
        token = find_core_signature(blob);
    if (!token && (tokens->emitter || open_emitter(tokens)))
        token = emit_blob(tokens->emitter, table, blob);
    return remember(tokens, &key, token);
}

static uint32_t add_signature(struct token_source *source, struct reader blob)
{
    return add_blob((struct module_tokens *)source, TABLE_STAND_ALONE_SIG, blob);
}

static uint32_t add_type_spec(struct token_source *source, struct reader blob)
{
    return add_blob((struct module_tokens *)source, TABLE_TYPE_SPEC, blob);
}

static uint32_t add_core_ref(struct emitter *emitter)
{
    static const struct guid iid = {
        0x211ef15b, 0x5317, 0x4438, {0xb1, 0x96, 0xde, 0xc8, 0x7b, 0x88, 0x76, 0x93}};
    static const uint8_t key_token[] = {0x7c, 0xec, 0x85, 0xd7, 0xbe, 0xa7, 0x79, 0x8e};
    struct assembly_emitter *assemblies = NULL;
    if (!hr_succeeded(com_query(emitter, &iid, (void **)&assemblies)))
        return 0;
    uint16_t name[MAX_NAME_UNITS];
    uint32_t token = 0;
    hresult result = assemblies->vtbl->DefineAssemblyRef(
        assemblies, key_token, sizeof key_token, widen(name, "System.Private.CoreLib"),
        &(struct assembly_identity){0}, NULL, 0, 0, &token);
    com_release(assemblies);
    return checked(result, &token);
}

static uint32_t find_core_type(const char *name_space, const char *name)
{
    return metadata_find_type(modules_core()->metadata, TABLE_TYPE_DEF, 0, name_space, name);
}

static uint32_t add_core_type(struct token_source *source, const char *name_space, const char *name)
{
    struct module_tokens *tokens = (struct module_tokens *)source;
    char full_name[MAX_NAME_UNITS];
    struct writer key = writer_fixed(full_name, sizeof full_name);
    writer_format(&key, "%s.%s", name_space, name);
    writer_u8(&key, 0);
    uint32_t token = recall(tokens, &key);
    if (token || key.failed)
        return token;

    token = find_core_type(name_space, name);
    if (token && tokens->module != modules_core()) {
        uint16_t units[MAX_NAME_UNITS];
        struct emitter *emitter = tokens->emitter;
        token = checked(emitter->vtbl->DefineTypeRefByName(emitter, tokens->core_ref,
                                                           widen(units, full_name), &token),
                        &token);
    }
    return remember(tokens, &key, token);
}

/* Tokens in the two signatures belong to different modules, so only their outlines are compared.
 * That tells apart the overloads of the few methods that generated IL calls. */
static uint32_t find_core_method(uint32_t type, const char *name, struct reader signature)
{
    const struct metadata *core = modules_core()->metadata;
    struct method_signature wanted, found;
    if (!type || !signature_method(signature, &wanted))
        return 0;
    struct token_range methods = metadata_methods(core, type);
    for (uint32_t method = methods.first; method < methods.end; method++)
        if (strcmp(metadata_name(core, method), name) == 0 &&
            signature_method(metadata_signature(core, method), &found) &&
            found.has_this == wanted.has_this && found.params.count == wanted.params.count &&
            signature_element(found.result) == signature_element(wanted.result))
            return method;
    return 0;
}

/* `instance` is 0 for a method of a type that is not generic. */
static uint32_t add_core_instance_method(struct token_source *source, uint32_t instance,
                                         const char *name_space, const char *type_name,
                                         const char *name, struct reader signature)
{
    struct module_tokens *tokens = (struct module_tokens *)source;
    uint8_t storage[2 * MAX_NAME_UNITS];
    struct writer key = writer_fixed(storage, sizeof storage);
    writer_format(&key, "%s.%s::%s ", name_space, type_name, name);
    writer_u32(&key, instance);
    writer_bytes(&key, signature.next, signature.left);
    uint32_t token = recall(tokens, &key);
    if (token)
        return token;

    token = find_core_method(find_core_type(name_space, type_name), name, signature);
    if (token && (instance || tokens->module != modules_core())) {
        uint16_t units[MAX_NAME_UNITS];
        struct emitter *emitter = tokens->emitter;
        uint32_t parent = instance ? instance : add_core_type(source, name_space, type_name);
        if (!parent)
            return 0;
        token = checked(emitter->vtbl->DefineMemberRef(emitter, parent, widen(units, name),
                                                       signature.next, (uint32_t)signature.left,
                                                       &token),
                        &token);
    }
    return remember(tokens, &key, token);
}

static uint32_t add_core_method(struct token_source *source, const char *name_space,
                                const char *type_name, const char *name, struct reader signature)
{
    return add_core_instance_method(source, 0, name_space, type_name, name, signature);
}

static bool open_emitter(struct module_tokens *tokens)
{
    static const struct guid iid = {
        0xba3fee4c, 0xecb9, 0x4e41, {0x83, 0xb7, 0x18, 0x3f, 0xa4, 0x1c, 0xd8, 0x59}};
    if (!modules_core() ||
        !hr_succeeded(RUNTIME_CALL(GetModuleMetaData, tokens->module->runtime_id, OPEN_FOR_WRITING,
                                   &iid, (void **)&tokens->emitter)) ||
        !tokens->emitter)
        return false;
    if (tokens->module == modules_core())
        return true;
    tokens->core_ref = add_core_ref(tokens->emitter);
    if (!tokens->core_ref)
        com_release(tokens->emitter);
    return tokens->core_ref != 0;
}

struct token_source *metadata_emit_for(const struct module *module, struct error *err)
{
    struct module_tokens *tokens = opened;
    while (tokens && tokens->module != module)
        tokens = tokens->next;
    if (tokens)
        return &tokens->source;

    tokens = malloc(sizeof *tokens);
    if (!tokens) {
        error_out_of_memory(err);
        return NULL;
    }
    *tokens = (struct module_tokens){.source = {add_signature, add_type_spec, add_core_type,
                                                add_core_method, add_core_instance_method},
                                     .next = opened,
                                     .module = module};
    if (module != modules_core() && !open_emitter(tokens)) {
        free(tokens);
        error_set(err, ERR_UNSUPPORTED, "the runtime does not let a profiler add metadata to %s",
                  module->name);
        return NULL;
    }
    opened = tokens;
    return &tokens->source;
}
