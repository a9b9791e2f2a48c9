#include "agent/methods/call_sites.h"

#include "agent/methods/method_list.h"
#include "profiler/shared/image/makers.h"
#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/state_machine.h"

enum {
    PLAIN_ACCESSOR_MAX_BYTES = 9 /* a tiny header, ldarg.0, ldarg.1, stfld and ret */
};

struct listing {
    const struct metadata *md;
    struct method_list bodies; /* that hold the method's source; their module is 0 */
    struct writer *sites;
};

static void add_site(struct listing *listing, struct call_site site)
{
    writer_bytes(listing->sites, &site, sizeof site);
}

/* False unless the instruction makes a closure or a part of a task, as F# does. */
static bool take_fsharp_product(struct listing *listing, const struct il_instruction *instruction)
{
    uint32_t product = makers_product(listing->md, instruction);
    struct made_type made = made_type_of(listing->md, product);
    if (token_table(product) == TABLE_METHOD_DEF)
        method_list_add(&listing->bodies, (struct method_ref){0, product});
    else if (made.kind == MADE_FSHARP_TASK || made.kind == MADE_FSHARP_TASK_PART)
        method_list_add(&listing->bodies, (struct method_ref){0, made.body});
    else if (made.kind == MADE_FSHARP_CLOSURE)
        add_site(listing, (struct call_site){.token = made.body, .runs_later = true});
    else
        return false;
    return true;
}

static void list_in_body(struct listing *listing, uint32_t method)
{
    const struct metadata *md = listing->md;
    bool is_part = made_type_of(md, metadata_owner(md, method)).kind == MADE_FSHARP_TASK_PART;
    struct il_body body = method_code_read(md, method);
    for (uint32_t i = 0; i < body.instruction_count; i++) {
        uint16_t opcode = body.instructions[i].opcode;
        bool is_delegate = opcode == IL_LDFTN || opcode == IL_LDVIRTFTN;
        struct call_site site = {.token = (uint32_t)body.instructions[i].operand,
                                 .is_virtual =
                                     opcode == IL_CALLVIRT || opcode == IL_LDVIRTFTN ||
                                     (i > 0 && body.instructions[i - 1].opcode == IL_CONSTRAINED),
                                 .runs_later = is_delegate || is_part};
        if (take_fsharp_product(listing, &body.instructions[i]) ||
            (!is_delegate && opcode != IL_CALL && opcode != IL_CALLVIRT && opcode != IL_NEWOBJ))
            continue;
        struct method_spec_row instance;
        if (metadata_method_spec(md, site.token, &instance))
            site.token = instance.method;
        add_site(listing, site);
    }
    il_free(&body);
}

/* An async method of C# or Visual Basic has nothing of the source outside its MoveNext. */
static uint32_t first_body_of(const struct metadata *md, uint32_t method)
{
    struct state_machine machine;
    return state_machine_of(md, method, &machine) == STATE_MACHINE_ASYNC && machine.move_next &&
                   made_type_of(md, machine.type).kind != MADE_FSHARP_TASK
               ? machine.move_next
               : method;
}

void call_sites_list(struct catalog *catalog, struct method_ref method, struct writer *sites)
{
    struct listing listing = {.md = catalog_metadata_of(catalog, method), .sites = sites};
    if (!listing.md)
        return;
    method_list_add(&listing.bodies,
                    (struct method_ref){0, first_body_of(listing.md, method.token)});
    for (size_t i = 0; i < listing.bodies.count; i++)
        list_in_body(&listing, listing.bodies.at[i].token);
    sites->failed |= listing.bodies.failed;
    method_list_free(&listing.bodies);
}

bool call_sites_is_plain_accessor(struct catalog *catalog, struct method_ref method)
{
    struct catalog_module *module = catalog_find(catalog, method.module_id);
    const struct metadata *md = catalog_metadata(catalog, module, NULL);
    const char *name = metadata_name(md, method.token);
    if (!starts_with(name, "get_") && !starts_with(name, "set_"))
        return false;
    struct reader body = catalog_method_body(catalog, module, method.token);
    if (body.left > PLAIN_ACCESSOR_MAX_BYTES)
        return false;
    struct writer sites = {0};
    call_sites_list(catalog, method, &sites);
    bool calls_nothing = sites.size == 0;
    writer_free(&sites);
    return calls_nothing;
}
