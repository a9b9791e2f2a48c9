#include "profiler/engines/rejit/coverage/reasons.h"

#include "profiler/engines/rejit/coverage/generated.h"
#include "profiler/engines/rejit/inliners/compilable.h"
#include "profiler/engines/rejit/inliners/inliner_requests.h"
#include "profiler/engines/rejit/inliners/precompiled_inliners.h"
#include "profiler/engines/rejit/reconciler/patches.h"
#include "profiler/runtime/modules.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/image/state_machine.h"

#include <stdlib.h>
#include <strings.h>

const char reasons_patched_meanwhile[] =
    "Harmony or MonoMod patched it during the capture, and its calls now run the patch's code";

const char reasons_move_next_patched[] =
    "Harmony or MonoMod has patched its state machine's MoveNext, so its calls are not seen to end";

/* Each follows "it is inlined in" and the inliner's name. */
static const char *const explanations[OBSTACLE_COUNT] = {
    [OBSTACLE_COLLECTIBLE] = ", and the runtime cannot recompile collectible code",
    [OBSTACLE_RUNNING] =
        ", which was already running, as a loop does, and keeps its old code until it returns",
    [OBSTACLE_SUSPENDED] =
        ", of which a call was waiting at an `await`, and keeps its old code until it returns",
    [OBSTACLE_STACK_UNREADABLE] =
        ", and a thread's stack could not be read to see whether that was already running",
    [OBSTACLE_SEARCH_UNFINISHED] =
        ", and the search of the heap for what calls its old code did not finish in time",
    [OBSTACLE_NOT_RESET] = ", which was being compiled as the capture began; try again",
    [OBSTACLE_PATCH_CODE] = ", which Harmony or MonoMod runs in place of a patched caller",
    [OBSTACLE_HOLDS_COLLECTIBLE] =
        " that uses a collectible assembly, which could never unload if that were compiled again",
    [OBSTACLE_TOO_MANY] =
        ", and no more dynamic methods are compiled again in this process; restart it",
    [OBSTACLE_UNCOMPILABLE] = ", which might throw if it were compiled again",
    [OBSTACLE_UNKNOWN_STUB] = " that cannot be compiled again, such as the stub of a P/Invoke",
};

static void write_inliner(struct writer *out, const struct copy *copy)
{
    if (copy->is_generated) {
        const char *name = copy->generated ? copy->generated->name : "";
        writer_text(out, name[0] ? "the generated method " : "generated code");
        names_text(out, name, strlen(name));
        return;
    }
    modules_lock();
    modules_refresh();
    const struct module *module = modules_known(copy->module);
    if (copy->obstacle == OBSTACLE_COLLECTIBLE && module && module->collectible) {
        writer_text(out, "the collectible assembly ");
        names_text(out, module->name, strlen(module->name));
    } else if (copy->obstacle == OBSTACLE_COLLECTIBLE) {
        writer_text(out, "code of a collectible assembly");
    } else if (module) {
        names_method(out, module->metadata, copy->token);
    } else {
        writer_text(out, "a method of an assembly that was made with Reflection.Emit");
    }
    modules_unlock();
}

void reasons_write_partial(struct writer *out, const struct copy *copy)
{
    if (copy->obstacle == OBSTACLE_SELF_CHECK) {
        writer_text(out, "a self-check failed: this runtime's private structures are not laid out "
                         "as expected, so calls from code that has inlined it may be missed");
    } else if (copy->obstacle == OBSTACLE_NO_RESOURCES) {
        writer_text(out, "the app had no memory, thread or descriptor to spare for the search for "
                         "code that has inlined it");
    } else {
        writer_text(out, copy->is_original ? "it is in " : "it is inlined in ");
        write_inliner(out, copy);
        writer_text(out, explanations[copy->obstacle]);
    }
    const struct spared_inliner *spared =
        inliner_requests_find((struct method_def){copy->module, copy->token});
    if (copy->obstacle == OBSTACLE_UNCOMPILABLE && spared && spared->why)
        writer_format(out, ": %s", spared->why);
}

/* The runtime makes an assembly editable if this variable is set and the assembly's attribute turns
 * optimizations off. */
static bool is_under_hot_reload(const struct module *module)
{
    const char *setting = getenv("DOTNET_MODIFIABLE_ASSEMBLIES");
    return setting && strcasecmp(setting, "debug") == 0 &&
           metadata_is_debug_build(module->metadata);
}

static bool allow_compiling(const struct module *module, uint32_t method, struct error *err)
{
    struct writer why = {0};
    struct state_machine machine;
    bool allowed = compilable_check((struct method_def){module->runtime_id, method}, &why);
    bool has_machine = state_machine_of(module->metadata, method, &machine) == STATE_MACHINE_ASYNC;
    for (; allowed && has_machine;
         has_machine = state_machine_next(module->metadata, method, &machine))
        allowed =
            !machine.move_next ||
            compilable_check((struct method_def){module->runtime_id, machine.move_next}, &why);
    if (!allowed)
        error_set(err, ERR_UNSUPPORTED, "it might throw if a probe made the JIT compile it: %s",
                  writer_as_text(&why));
    writer_free(&why);
    return allowed;
}

static bool knows_inliners(const struct module *module, uint32_t method)
{
    struct method_defs inliners = {0};
    bool is_known =
        precompiled_inliners_list((struct method_def){module->runtime_id, method}, &inliners);
    vector_free(&inliners);
    return is_known;
}

bool reasons_allow_probing(struct patches *patches, const struct module *module, uint32_t method,
                           struct error *err)
{
    if (is_under_hot_reload(module))
        return error_set(err, ERR_UNSUPPORTED,
                         "its assembly is under hot reload, and the runtime cannot recompile such "
                         "code; start the app without DOTNET_MODIFIABLE_ASSEMBLIES, which `dotnet "
                         "watch` sets");
    if (patches_cover(patches, module->runtime_id, method))
        return error_set(err, ERR_UNSUPPORTED,
                         "Harmony or MonoMod has patched it, so its calls run the patch's code; "
                         "capture the prefix or postfix, or a method that it calls");
    if (!knows_inliners(module, method))
        return error_set(err, ERR_UNSUPPORTED,
                         "its precompiled image's record of what was inlined cannot be read, so "
                         "it is not known whether its callers can be compiled again");
    return allow_compiling(module, method, err);
}
