/* The rows of libraries.c that fit one process, as the methods of a capture. What does not fit is
 * named in a warning. A zeroed one is empty. */
#pragma once

#include "agent/kinds/requests/libraries.h"
#include "agent/recording/recording.h"
#include "profiler/shared/base/vector.h"
#include "profiler/shared/wire/requests.h"

struct library_probe {
    const struct library_row *row;
    enum datum data[LIBRARY_MAX_READS]; /* by the place of a path in its selection */
};

struct library_probes {
    struct VECTOR(struct library_probe) probes; /* by method index */
    size_t room;      /* 0 unless more may be added, and they then never move */
    size_t first_new; /* of the last preparation */
    bool is_prepared;
    uint64_t unloaded_rows; /* a bit for each */
};

/* Lets library_probes_prepare be called again, for the libraries that have loaded since. */
MUST_USE bool library_probes_make_room(struct library_probes *self, struct error *err);
/* Appends the profiler's request, up to its share of overhead. */
MUST_USE bool library_probes_prepare(struct library_probes *self, struct recording *recording,
                                     struct value_limits limits, struct writer *request,
                                     struct error *err);
void library_probes_free(struct library_probes *self);

bool library_probes_have(const struct library_probes *self, enum role role);

/* Warns unless the method is armed. */
void library_probes_note_status(const struct library_probes *self, struct recording *recording,
                                uint32_t index, struct method_status status);
/* Warns of the libraries that the app has loaded since, whose calls are not seen. */
void library_probes_note_latecomers(struct library_probes *self, struct recording *recording);

/* What the parts of a call hold. Each reader is one value, or is empty. */
struct call_data {
    struct reader values[DATUM_COUNT]; /* a call's own exception is DATUM_ERROR too */
    struct reader trace_id, fingerprints;
    struct request_part request;
};

/* Adds to `data`, which starts zeroed, so that it can take a call's entry and its exit. */
void library_probes_read(const struct library_probe *probe, struct reader parts,
                         struct call_data *data);
