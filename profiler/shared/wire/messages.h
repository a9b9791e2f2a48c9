/* What travels over the profiler's socket. The profiler greets each connection with a hello; after
 * that the agent asks and the profiler answers, in order, with MESSAGE_OK or MESSAGE_ERROR.
 *
 * A resident profiler is never upgraded, so: numbers here never change, fields are only appended,
 * readers ignore bytes that they do not know, and a new ability gets a capability bit.
 * What a *_read function gives points into the payload. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"
#include "profiler/shared/wire/attach.h"

enum {
    WIRE_VERSION = 1,
    CAPTURE_SLOT_COUNT = 32,
    CAPTURE_LABEL_BYTES = 32,
    MVID_BYTES = 16,
    MODULE_READ_MAX_BYTES = 1 << 20,
    PDB_BESIDE_PROGRAM = 0, /* no module has this id */
};

enum message_type {
    MESSAGE_HELLO = 1, /* struct hello */
    MESSAGE_OK,
    MESSAGE_ERROR, /* struct error */

    /* Makes this connection the one controller; all that follow need it. When the controller
     * leaves, every capture ends and every type definition is forgotten.
     * Carries the ring's memory, struct redaction_words, and a u64 of the capabilities that the
     * agent wants used, which older agents leave out. */
    MESSAGE_TAKE_CONTROL,
    /* Answer: a struct module_info for each loaded module, to the end of the payload. */
    MESSAGE_LIST_MODULES,
    /* u32 module id. Answer: a descriptor of the module's file, in flat layout, whose metadata the
     * profiler found to match what is loaded. On an error, use MESSAGE_READ_MODULE. */
    MESSAGE_OPEN_MODULE,
    /* u32 module id, u32 offset, u32 size. Answer: those bytes of the image in the app's memory,
     * laid out as MODULE_MAPPED says; fewer where the headers or a section end. */
    MESSAGE_READ_MODULE,
    /* Carries the counters' memory, struct start_request and the kind's request.
     * Answer, once armed: struct clock_pair and the kind's reply. */
    MESSAGE_START_CAPTURE,
    /* u8 slot. By the answer, the probes are gone and RECORD_CAPTURE_END is in the ring. A slot
     * that has ended already is no error. The agent reuses a slot only after that record. */
    MESSAGE_STOP_CAPTURE,
    /* u32 module id or PDB_BESIDE_PROGRAM, and a file name that ends in ".pdb". Answer: a
     * descriptor of that file in the module's folder. ERR_UNSUPPORTED says that the module has no
     * folder, and ERR_FORBIDDEN that the file is there but cannot be opened. */
    MESSAGE_OPEN_PDB,
    /* A u8 enum feature_setting for each feature, or nothing to change none. Answer: the runtime's
     * event mask as a u64, and a struct feature_state for each feature. All go back to
     * SETTING_AUTO when the controller leaves. */
    MESSAGE_CHANGE_FEATURES,
    /* Answer: struct vitals, in a block. */
    MESSAGE_READ_VITALS,
    /* Answer: struct gc_totals, in a block that is empty while `gc` is not enabled. Then a
     * block for `exceptions`, likewise: a u64 count of those whose type is not listed, and for up
     * to EXCEPTION_TOTALS_MAX_TYPES types a string and a u64 count. */
    MESSAGE_READ_TOTALS,
    /* Ends all captures. After the answer, the socket closes once the runtime has let go of us. */
    MESSAGE_DETACH,

    /* u32 id from a native frame. Answer: a descriptor of the ELF file that is now at its path, and
     * the build id of the loaded one, which may be empty. */
    MESSAGE_OPEN_NATIVE_FILE = 32,

    /* Lets an app go on that waits as its first assembly loads: see STARTUP_WAIT_MARK. */
    MESSAGE_LET_START = 49,
};

enum profiler_mode {
    PROFILER_ATTACHED = 1,
    PROFILER_STARTUP,
    PROFILER_OBSERVER, /* notification-only, beside another profiler */
};

enum capture_kind {
    CAPTURE_ARGUMENTS = 1,
    CAPTURE_STACKS,
    CAPTURE_CPU,
    CAPTURE_EXCEPTIONS,
    CAPTURE_ALLOCATIONS,
    CAPTURE_CONTENTION,
    CAPTURE_GC,
    CAPTURE_TRACE,
    CAPTURE_REQUESTS,
    CAPTURE_LOCALS, /* its capability also stands for the watches of `arguments` and `exceptions` */
    CAPTURE_HEAP,
    CAPTURE_OBJECTS,
    CAPTURE_STATICS,
    CAPTURE_TASKS,

    CAPTURE_LOADS = 19,    /* see loads.h; its capability also stands for MESSAGE_LET_START */
    CAPTURE_MORE_REQUESTS, /* see requests.h */
};

/* Bit N of the low half says that capture kind N is known. */
#define CAPABILITY_OF_KIND(kind) (UINT64_C(1) << (kind))

/* The profiler finds out which calls it cannot reach. If the agent names this ability too, a
 * capture of calls is not yet armed by the answer to its start: a RECORD_METHOD_STATE follows for
 * each method whose state has changed, and then RECORD_ARMED. */
#define CAPABILITY_COVERAGE (UINT64_C(1) << 32)
/* It estimates what a capture's probes cost, and ends a capture that is over its budget. */
#define CAPABILITY_OVERHEAD (UINT64_C(1) << 33)
/* It redacts secrets by their shapes and types, and its paths follow getters. */
#define CAPABILITY_SHAPES (UINT64_C(1) << 34)

struct hello {
    uint32_t version;
    uint64_t capabilities;
    uint8_t cookie[COOKIE_BYTES];
    uint8_t mode;        /* enum profiler_mode */
    bool has_controller; /* another connection is in control */
    const char *arch;
    /* The library of a chained profiler, and why it does not run. Each is empty if there is none.
     */
    const char *chained, *chain_failure;
};

enum {
    CHAINED_TEXT_BYTES = 512
};

void hello_write(struct writer *out, const struct hello *hello);
MUST_USE bool hello_read(struct reader *in, struct hello *hello);

void wire_error_write(struct writer *out, const struct error *err);
/* Always fills err, and returns false. */
bool wire_error_read(struct reader *in, struct error *err);

/* The operator's changes to the built-in list. Each reader holds zero-ended strings. */
struct redaction_words {
    struct reader redact, unredact;
};

void redaction_words_write(struct writer *out, const struct redaction_words *words);
MUST_USE bool redaction_words_read(struct reader *in, struct redaction_words *words);

enum module_flag {
    MODULE_MAPPED = 1,      /* in memory, sections lie at their RVAs rather than as in the file */
    MODULE_COLLECTIBLE = 2, /* it can be unloaded, and its methods cannot be probed */
};

/* Modules made with Reflection.Emit have no image, and are not listed. */
struct module_info {
    uint32_t id; /* never reused within a process */
    uint32_t flags;
    uint8_t mvid[MVID_BYTES];
    const char *name; /* the assembly's simple name */
};

void module_info_write(struct writer *out, const struct module_info *module);
MUST_USE bool module_info_read(struct reader *in, struct module_info *module);

struct start_request {
    uint8_t slot; /* the agent's choice, below CAPTURE_SLOT_COUNT */
    uint8_t kind; /* enum capture_kind */
    uint32_t duration_ms;
    uint32_t counter_rows;
    char label[CAPTURE_LABEL_BYTES]; /* the agent's name for it; ends with a zero byte */
};

void start_request_write(struct writer *out, const struct start_request *request);
MUST_USE bool start_request_read(struct reader *in, struct start_request *request);

/* One instant on the app's two clocks. Records use the monotonic one. */
struct clock_pair {
    int64_t monotonic_ns, wall_ns;
};

void clock_pair_write(struct writer *out, const struct clock_pair *clocks);
MUST_USE bool clock_pair_read(struct reader *in, struct clock_pair *clocks);
