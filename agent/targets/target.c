#include "agent/targets/target.h"

#include <stdlib.h>

static bool ask_profiler(void *context, enum message_type type, struct reader request,
                         struct message *answer, struct error *err)
{
    struct target *target = context;
    answer->type = type;
    writer_bytes(&answer->payload, request.next, request.left);
    return answer->payload.failed ? error_out_of_memory(err) : link_call(target->link, answer, err);
}

static bool connect_target(struct target *target, const struct connection_options *options,
                           struct error *err)
{
    struct connection connection;
    target->catalog = catalog_open((struct catalog_source){ask_profiler, target});
    if (!target->catalog)
        return error_out_of_memory(err);
    catalog_set_symbol_options(target->catalog, options->symbols);
    if (!connection_open(&connection, &target->process, options, err))
        return false;
    target->capabilities = connection.capabilities;
    target->presence = connection.presence;
    target->link = link_open(connection, options, err);
    return target->link != NULL;
}

struct target *target_open_unattached(const struct dotnet_process *process,
                                      const struct connection_options *options, struct error *err)
{
    struct target *target = malloc(sizeof *target);
    if (!target) {
        error_out_of_memory(err);
        return NULL;
    }
    *target = (struct target){.process = *process,
                              .redaction = &options->redaction,
                              .cancel_fd = options->cancel_fd,
                              .catalog_lock = PTHREAD_MUTEX_INITIALIZER,
                              .references = 1};
    return target;
}

struct target *target_open(const struct dotnet_process *process,
                           const struct connection_options *options, struct error *err)
{
    struct target *target = target_open_unattached(process, options, err);
    if (target && !connect_target(target, options, err)) {
        target_release(target);
        return NULL;
    }
    return target;
}

struct target *target_hold(struct target *target)
{
    target->references++;
    return target;
}

void target_release(struct target *target)
{
    if (!target || --target->references > 0)
        return;
    if (target->link) {
        link_close(target->link);
        connection_remove_socket(&target->process);
    }
    catalog_close(target->catalog);
    free(target);
}

bool target_detach(struct target *target, struct error *err)
{
    struct message message = {.type = MESSAGE_DETACH, .fd = -1};
    bool accepted = link_call(target->link, &message, err);
    message_clear(&message);
    return accepted && (link_await_break(target->link) ||
                        error_set(err, ERR_TIMEOUT,
                                  "the profiler is idle, but the runtime has not unloaded it yet; "
                                  "it will once the process runs again"));
}

struct catalog *target_borrow_catalog(struct target *target)
{
    pthread_mutex_lock(&target->catalog_lock);
    return target->catalog;
}

void target_return_catalog(struct target *target)
{
    catalog_trim(target->catalog);
    pthread_mutex_unlock(&target->catalog_lock);
}
