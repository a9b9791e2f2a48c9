/* What arrives from the app's process: the runtime's replies, and the profiler's messages, records
 * and values. */
#include "agent/processes/ipc_message.h"
#include "profiler/shared/wire/arguments.h"
#include "profiler/shared/wire/features.h"
#include "profiler/shared/wire/ring.h"
#include "profiler/shared/wire/stacks.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/render/sample.h"

#include <jansson.h>

static bool is_utf8_text(const char *text)
{
    return fuzz_is_utf8(reader_of(text, strlen(text)));
}

/* The runtime's replies */

static bool run_ipc(struct reader input)
{
    ipc_reply_size(IPC_PROCESS_ENVIRONMENT, input);
    ipc_reply_size(IPC_PROCESS_INFO2, input);
    struct ipc_reply reply;
    if (!ipc_parse_reply(input, &reply))
        return false;
    struct runtime_info info;
    char value[PATH_MAX];
    bool accepted = reply.hresult != 0 || ipc_parse_variable(reply.payload, "TMPDIR", value);
    accepted |= ipc_parse_info(IPC_PROCESS_INFO, reply.payload, &info);
    if (ipc_parse_info(IPC_PROCESS_INFO2, reply.payload, &info))
        fuzz_require(is_utf8_text(info.command) && is_utf8_text(info.name) &&
                     is_utf8_text(info.version));
    return accepted;
}

static void seed_ipc(struct writer *corpus)
{
    enum {
        REPLY_OK = 0xff00,
        REPLY_ERROR = 0xffff
    };
    static const char *const info[] = {"dotnet größe.dll", "Linux", "x64", "größe", "8.0.15"};
    static const uint8_t pid_and_cookie[8 + IPC_GUID_BYTES] = {1};
    struct writer reply = {0}, variables = {0};
    ipc_request_begin(&reply, (enum ipc_command)REPLY_OK);
    writer_bytes(&reply, pid_and_cookie, sizeof pid_and_cookie);
    for (size_t i = 0; i < COUNT_OF(info); i++)
        ipc_put_string(&reply, info[i]);
    ipc_request_end(&reply);
    fuzz_add_seed(corpus, &reply);

    ipc_request_begin(&reply, (enum ipc_command)REPLY_ERROR);
    writer_u32(&reply, IPC_UNKNOWN_COMMAND);
    ipc_request_end(&reply);
    fuzz_add_seed(corpus, &reply);

    writer_u32(&variables, 2);
    ipc_put_string(&variables, "HOME=/");
    ipc_put_string(&variables, "TMPDIR=/diagnostics");
    ipc_request_begin(&reply, (enum ipc_command)REPLY_OK);
    writer_u32(&reply, (uint32_t)variables.size);
    writer_u16(&reply, 0);
    ipc_request_end(&reply);
    writer_bytes(&reply, variables.data, variables.size);
    fuzz_add_seed(corpus, &reply);
    writer_free(&variables);
}

const struct fuzz_target fuzz_ipc = {"ipc", run_ipc, seed_ipc};

/* Messages: a byte that says which, and its payload. */

enum message_form {
    FORM_HELLO,
    FORM_ERROR,
    FORM_REDACTION,
    FORM_MODULE,
    FORM_START,
    FORM_CLOCKS,
    FORM_ARGUMENTS,
    FORM_METHOD_STATUS,
    FORM_FEATURE,
    FORM_FRAME,
};

static bool run_messages(struct reader input)
{
    struct error err;
    switch (reader_u8(&input)) {
    case FORM_HELLO:
        return hello_read(&input, &(struct hello){0});
    case FORM_ERROR:
        wire_error_read(&input, &err);
        fuzz_require(err.kind < ERR_KIND_COUNT && is_utf8_text(err.detail));
        return !input.failed;
    case FORM_REDACTION:
        return redaction_words_read(&input, &(struct redaction_words){0});
    case FORM_MODULE:
        return module_info_read(&input, &(struct module_info){0});
    case FORM_START:
        return start_request_read(&input, &(struct start_request){0});
    case FORM_CLOCKS:
        return clock_pair_read(&input, &(struct clock_pair){0});
    case FORM_ARGUMENTS:
        return arguments_request_read(&input, &(struct arguments_request){0});
    case FORM_METHOD_STATUS:
        return method_status_read(&input, &(struct method_status){0});
    case FORM_FEATURE:
        return feature_state_read(&input, &(struct feature_state){0});
    case FORM_FRAME:
        return frame_definition_read(&input, &(struct frame_definition){0});
    default:
        return false;
    }
}

#define ADD_MESSAGE(form, write, type, ...)                                                        \
    do {                                                                                           \
        struct writer message = {0};                                                               \
        writer_u8(&message, form);                                                                 \
        write(&message, &(struct type){__VA_ARGS__});                                              \
        fuzz_add_seed(corpus, &message);                                                           \
    } while (0)

static void seed_messages(struct writer *corpus)
{
    const struct method_ref method = {1, 0x06000001};
    ADD_MESSAGE(FORM_HELLO, hello_write, hello, .version = WIRE_VERSION, .mode = PROFILER_ATTACHED,
                .arch = "x64");
    ADD_MESSAGE(FORM_ERROR, wire_error_write, error, .kind = ERR_BUSY, .detail = "größe");
    ADD_MESSAGE(FORM_REDACTION, redaction_words_write, redaction_words,
                .redact = reader_of("pin", 4), .unredact = reader_of("Page.Token", 11));
    ADD_MESSAGE(FORM_MODULE, module_info_write, module_info, .id = 1, .name = "names");
    ADD_MESSAGE(FORM_START, start_request_write, start_request, .kind = CAPTURE_ARGUMENTS,
                .duration_ms = 1000, .counter_rows = 1);
    ADD_MESSAGE(FORM_CLOCKS, clock_pair_write, clock_pair, 1, 2);
    ADD_MESSAGE(FORM_ARGUMENTS, arguments_request_write, arguments_request, .max_events = 100,
                .max_per_second = 1000, .limits = {3, 100, 1000},
                .methods = reader_of(&method, sizeof method));
    ADD_MESSAGE(FORM_METHOD_STATUS, method_status_write, method_status, METHOD_REFUSED, "no IL");
    ADD_MESSAGE(FORM_FEATURE, feature_state_write, feature_state, .obstacle = "",
                .used_by = reader_of("gc", 3));
    ADD_MESSAGE(FORM_FRAME, frame_definition_write, frame_definition, .id = FRAME_ID_FIRST_DEFINED,
                .kind = FRAME_EMITTED, .module_name = "names", .method_name = "Total");
}

const struct fuzz_target fuzz_messages = {"messages", run_messages, seed_messages};

/* The ring: its head and tail, and what lies from the tail on. */

static struct ring ring;

static bool run_ring(struct reader input)
{
    enum {
        MAX_RECORDS = 1000
    };
    ring.head = reader_u64(&input);
    ring.tail = reader_u64(&input);
    size_t start = ring.tail % RING_DATA_BYTES, size = MIN_OF(input.left, RING_DATA_BYTES);
    for (size_t i = 0; i < size; i++)
        ring.data[(start + i) % RING_DATA_BYTES] = input.next[i];

    struct record_label label;
    struct writer payload = {0};
    size_t count = 0;
    while (count < MAX_RECORDS && ring_read(&ring, count % 2, &label, &payload) == RING_RECORD) {
        fuzz_require(payload.size <= RING_MAX_RECORD_BYTES);
        count++;
    }
    writer_free(&payload);
    for (size_t i = 0; i < size; i++)
        ring.data[(start + i) % RING_DATA_BYTES] = 0;
    return count > 0;
}

static void seed_ring(struct writer *corpus)
{
    static const char payload[] = "a record";
    struct writer seed = {0};
    ring.head = ring.tail = 0;
    for (size_t size = 0; size < sizeof payload; size += 3)
        ring_write(&ring, RING_OPENING, (struct record_label){RECORD_CALL_ENTRY, 1},
                   reader_of(payload, size));
    writer_u64(&seed, ring.head);
    writer_u64(&seed, ring.tail);
    writer_bytes(&seed, ring.data, ring.head);
    fuzz_add_seed(corpus, &seed);
    memset(&ring, 0, sizeof ring);
}

const struct fuzz_target fuzz_ring = {"ring", run_ring, seed_ring};

/* Values: a block of type definitions, each a block, and then a call's parts. */

static void check_renderings(const struct call *call, const struct type_table *types)
{
    struct writer out = {0};
    call_write_json(&out, call, types);
    json_t *event = json_loadb((const char *)out.data, out.size,
                               JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    fuzz_require(!memchr(out.data, '\n', out.size));
    /* jansson takes no NUL in a key, though JSON does. */
    fuzz_require(event || strstr(writer_as_text(&out), "\\u0000"));
    json_decref(event);

    writer_rewind(&out, 0);
    call_write_text(&out, call, types);
    fuzz_require(fuzz_is_utf8(writer_contents(&out)));
    for (size_t i = 0; i < out.size; i++)
        fuzz_require(out.data[i] >= ' ' || out.data[i] == '\n');
    writer_free(&out);
}

static bool run_values(struct reader input)
{
    static const char *const parameters[] = {"order", "amount"};
    static const struct call_method method = {"Shop.Total", "Total()", parameters, 2};
    struct type_table *types = type_table_create();
    struct error err;
    bool accepted = true;
    for (struct reader definitions = reader_block(&input);
         definitions.left > 0 && !definitions.failed;)
        accepted &= type_table_add(types, reader_block(&definitions), &err);
    accepted &= call_check_parts(input, types, NULL);
    check_renderings(&(struct call){.method = &method, .parts = input}, types);
    type_table_destroy(types);
    return accepted;
}

static void seed_values(struct writer *corpus)
{
    void *state;
    sample_setup(&state);
    struct sample *sample = state;
    sample_everything(sample);

    struct writer seed = {0};
    size_t start = writer_block_begin(&seed);
    for (uint32_t id = SAMPLE_ORDER; id <= SAMPLE_COLOUR; id++)
        writer_block(&seed, type_table_find(sample->types, id)->payload);
    writer_block_end(&seed, start);
    writer_bytes(&seed, sample->parts.data, sample->parts.size);
    fuzz_add_seed(corpus, &seed);
    sample_teardown(&state);
}

const struct fuzz_target fuzz_values = {"values", run_values, seed_values};
