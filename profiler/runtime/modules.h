/* The app's loaded modules, with their metadata read in place from the runtime's own mapping. The
 * runtime's metadata interface is avoided, since opening it slows that module's reflection for
 * good.
 *
 * The lock is also the unload barrier: a collectible module and the runtime's ids for it stay valid
 * only while it is held, or the modules are pinned. Other modules are never freed, so they may be
 * kept and used without it. Never take it in a probe. */
#pragma once

#include "profiler/runtime/corprof.h"
#include "profiler/shared/base/error.h"
#include "profiler/shared/base/reader.h"

struct metadata;
struct pe;

struct module {
    struct module *next;
    uint32_t id;
    runtime_module_id runtime_id;
    bool collectible, mapped;
    const char *name; /* the assembly's simple name */
    char *path;       /* NULL unless it was loaded from a file of its own */
    const uint8_t *base;
    struct pe *pe;
    struct metadata *metadata;
};

/* A thread may take it again. The control thread needs it in order to revert, so it must never be
 * held across anything that can block, such as a type load. */
void modules_lock(void);
bool modules_try_lock(void);
void modules_unlock(void);

/* Holds unloads back as the lock does, and keeps no other thread waiting. Not with the lock. */
void modules_pin(void);
void modules_unpin(void);
/* For one thread at a time. Meanwhile other pins do not queue behind an unload that waits. */
void modules_pin_for_long(void);
void modules_unpin_after_long(void);
/* For an unload, with the lock, which is given up meanwhile. */
void modules_await_unpinned(void);
/* Whether an unload has been waiting there for longer than this. */
bool modules_unload_has_waited(uint32_t most_ms);

/* By its name: the framework, and Microsoft's libraries. */
bool module_is_microsofts(const struct module *module);

/* Whether any loaded module is collectible, with or without an image. It takes the lock. */
bool modules_any_collectible(void);

/* These need the lock. */

/* Learns of modules loaded since the last call, and returns the first of all. */
struct module *modules_refresh(void);
/* NULL for a module with no image, such as one made with Reflection.Emit. */
struct module *modules_from_runtime_id(runtime_module_id runtime_id);
struct module *modules_from_id(uint32_t id);
/* As modules_from_runtime_id, but only among the modules that we know already. */
struct module *modules_known(runtime_module_id runtime_id);
void modules_forget(struct module *module);
/* For when unloads are no longer reported to us. */
void modules_forget_collectible(void);
void modules_forget_all(void);

/* System.Private.CoreLib. It is known from the first modules_refresh on. */
struct module *modules_core(void);

/* A method's IL as it was compiled, from its header on. The reader has failed if there is none. */
struct reader module_method_body(const struct module *module, uint32_t method);
