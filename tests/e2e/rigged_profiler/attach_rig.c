#include "tests/e2e/rigged_profiler/attach_rig.h"

#include "agent/processes/attach.h"
#include "agent/support/file.h"
#include "tests/support/fixture.h"

#include <sys/resource.h>

void attach_rig(const struct app *app, struct sidecar *sidecar)
{
    assert_int_equal(prlimit(app->child->pid, RLIMIT_CORE, &(struct rlimit){0}, NULL), 0);
    wait_until(doc_length(sidecar_get(sidecar, "/v1/processes"), "processes") == 1);
    struct discovery found;
    struct writer library = {0};
    struct error err = {.detail = "the app was not found"};
    bool attached = discovery_run(&app->tmpdir, 1, &found, &err) && found.count == 1 &&
                    file_read(RIGGED_PROFILER, 64 << 20, &library, &err) &&
                    attach_profiler(found.processes, writer_contents(&library), -1, &err);
    discovery_free(&found);
    writer_free(&library);
    if (!attached)
        failf("%s", err.detail);
}
