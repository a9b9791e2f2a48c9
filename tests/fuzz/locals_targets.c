/* What reading locals parses: a PDB, the description of a watch, and the values of a frame as they
 * are sent and as they are stored. */
#include "agent/kinds/exceptions/exception_event.h"
#include "agent/locals/null_cause.h"
#include "agent/methods/module_image.h"
#include "profiler/shared/wire/records.h"
#include "profiler/shared/wire/values.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/methods/fake_process.h"
#include "tests/unit/rewrite/watch_requests.h"

#include <stdlib.h>

#define HOST APPS_DIR "/locals/locals"

enum {
    HOST_ID = 1,
    METHOD_STRIDE = 8, /* an input tries every eighth method, which keeps it quick */
};

static struct host {
    struct specimen specimen;
    struct fake_process *process;
    struct secret_names rules;
    struct watches watches; /* all that its own PDB gives */
} host;

static bool plan(struct watches *out, uint32_t method)
{
    struct error err;
    return watch_requests_plan(out, host.process->catalog, (struct method_ref){HOST_ID, method},
                               &host.rules, &err);
}

static struct token_range open_host(void)
{
    struct error err;
    if (host.process)
        return metadata_all(&host.specimen.md, TABLE_METHOD_DEF);
    host.process = fake_process_open();
    fake_process_load(host.process, HOST ".dll", FAKE_FILE);
    fuzz_require(specimen_open(&host.specimen, HOST ".dll") &&
                 catalog_refresh(host.process->catalog, &err) &&
                 secret_names_load(&host.rules, (struct reader){0}, (struct reader){0}));
    for (struct token_range all = open_host(); all.first < all.end; all.first++)
        fuzz_require(specimen_body(&host.specimen, all.first).failed ||
                     plan(&host.watches, all.first));
    return open_host();
}

static bool rewrites(struct rewrite_request request, const struct watch_request *watches)
{
    struct rewritten result = {0};
    struct error err;
    request.watches = watches;
    bool is_rewritten = rewrite_method(&request, &result, &err);
    rewritten_free(&result);
    return is_rewritten;
}

/* A watch: the row of a method of the host, and then the description. */

static bool run_watch(struct reader input)
{
    open_host();
    struct error err;
    uint32_t method = token_of(TABLE_METHOD_DEF, reader_u16(&input));
    struct watch *watch = watch_read(input, &host.specimen.md, method, &err);
    if (!watch)
        return false;
    const struct watch_request request = watch_requests_for(watch);
    rewrites(specimen_request(&host.specimen, method, POINT_ENTRY, POINT_THROW), &request);
    bool is_accepted = rewrites(watch_requests_alone(&host.specimen, method), &request);
    free(watch);
    return is_accepted;
}

static void seed_watch(struct writer *corpus)
{
    open_host();
    for (size_t i = 0; i < host.watches.list.count; i += 7) {
        const struct planned_watch *planned = &host.watches.list.at[i];
        struct writer seed = {0};
        writer_u16(&seed, (uint16_t)planned->method.token);
        writer_bytes(&seed, planned->watch->bytes.next, planned->watch->bytes.left);
        fuzz_add_seed(corpus, &seed);
    }
}

const struct fuzz_target fuzz_watch = {"watch", run_watch, seed_watch};

/* Locals: a PDB that takes the place of the host's. Its last byte chooses the methods. */

static bool run_locals(struct reader input)
{
    struct token_range methods = open_host();
    struct module_image *image = catalog_find(host.process->catalog, HOST_ID)->image;
    struct pdb *own = image->pdb;
    struct writer bytes = {0};
    struct error err;
    writer_bytes(&bytes, input.next, input.left);
    image->pdb = pdb_open(&bytes, &err);
    bool is_accepted = image->pdb;
    for (uint32_t method =
             methods.first + (is_accepted ? input.next[input.left - 1] % METHOD_STRIDE : 0);
         is_accepted && method < methods.end; method += METHOD_STRIDE) {
        struct watches watches = {0};
        if (plan(&watches, method)) {
            struct watch_request *all = watch_requests_of(&watches);
            rewrites(watch_requests_alone(&host.specimen, method), all);
            free(all);
        }
        watches_free(&watches);
    }
    pdb_close(image->pdb);
    image->pdb = own;
    return is_accepted;
}

static void seed_locals(struct writer *corpus)
{
    fuzz_add_file(corpus, HOST ".pdb");
}

const struct fuzz_target fuzz_locals = {"locals", run_locals, seed_locals};

/* A stored exception must render as valid JSON and as clean text. */

static bool run_thrown(struct reader input)
{
    struct definitions definitions = {.types = type_table_create()};
    struct writer out = {0}, scratch = {0};
    const struct stored_event event = {1, input, &definitions, &scratch, .with_types = true};
    bool is_accepted = exception_event_write(&out, &event, FORMAT_JSON);
    if (is_accepted) {
        json_t *parsed = json_loadb((const char *)out.data, out.size,
                                    JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
        /* jansson takes no NUL in a key, though JSON does. */
        fuzz_require(json_is_array(json_object_get(parsed, "stack")) ||
                     strstr(writer_as_text(&out), "\\u0000"));
        json_decref(parsed);
        writer_rewind(&out, 0);
        fuzz_require(exception_event_write(&out, &event, FORMAT_TEXT));
        fuzz_require(fuzz_is_utf8(writer_contents(&out)) && !memchr(out.data, '\033', out.size));
    }
    definitions_free(&definitions);
    writer_free(&scratch);
    writer_free(&out);
    return is_accepted;
}

static void store_exception(struct writer *out, const char *null, struct reader stored_parts)
{
    struct writer values = {0}, causes = {0};
    writer_string(&values, null);
    writer_u32(&values, 0);
    writer_block(&values, stored_parts);
    writer_bytes(&causes, &(struct cause_head){0}, sizeof(struct cause_head));
    writer_string(&causes, "System.NullReferenceException");
    writer_block(&causes, (struct reader){0});
    writer_block(out, reader_of(&(uint32_t){0}, sizeof(uint32_t)));
    writer_block(out, (struct reader){0});
    exception_details_write(out, &(struct exception_details){.values = writer_contents(&values),
                                                             .causes = writer_contents(&causes)});
    writer_free(&values);
    writer_free(&causes);
}

/* A frame: the u16 index of one of the host's watches, a u8 site, and the parts that were sent. */

static bool store_frame(struct writer *out, struct reader input)
{
    open_host();
    const struct planned_watch *planned =
        &host.watches.list.at[reader_u16(&input) % host.watches.list.count];
    uint32_t site = reader_u8(&input);
    struct type_table *types = type_table_create();
    struct writer parts = {0};
    bool is_stored = watches_store_parts(&parts, planned, site, input, true);
    if (is_stored)
        store_exception(
            out, null_cause_of(planned->sites[site].dereferences, planned->watch, input, types),
            writer_contents(&parts));
    writer_free(&parts);
    type_table_destroy(types);
    return is_stored;
}

static bool run_frame(struct reader input)
{
    struct writer stored = {0};
    bool is_accepted = store_frame(&stored, input) && run_thrown(writer_contents(&stored));
    writer_free(&stored);
    return is_accepted;
}

static void seed_frame(struct writer *corpus)
{
    open_host();
    for (size_t i = 0; i < host.watches.list.count; i++) {
        const struct watch *watch = host.watches.list.at[i].watch;
        if (watch->purpose != WATCH_THROWS || watch->variable_count < 2)
            continue;
        struct writer seed = {0};
        writer_u16(&seed, (uint16_t)i);
        writer_u8(&seed, (uint8_t)(watch->site_count / 2));
        for (uint16_t index = 0; index < watch->variable_count - watch_has_this(watch); index++) {
            size_t part = part_begin(&seed, PART_ARGUMENT, index);
            writer_u8(&seed, VALUE_NULL);
            writer_block_end(&seed, part);
        }
        fuzz_add_seed(corpus, &seed);
    }
}

static void seed_thrown(struct writer *corpus)
{
    struct writer frames = {0};
    seed_frame(&frames);
    for (struct reader all = writer_contents(&frames); all.left > 0;) {
        struct writer seed = {0};
        fuzz_require(store_frame(&seed, reader_block(&all)));
        fuzz_add_seed(corpus, &seed);
    }
    writer_free(&frames);
}

const struct fuzz_target fuzz_frame = {"frame", run_frame, seed_frame};
const struct fuzz_target fuzz_thrown = {"thrown", run_thrown, seed_thrown};
