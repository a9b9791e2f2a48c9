/* Shares ReJIT with the vendor. The runtime keeps one current version of each method's IL, and asks
 * for the IL again whenever either of us has the method recompiled, even as a mere inliner. A
 * vendor may answer only once, so its answers are kept and given again. Where both would rewrite a
 * method, the vendor's IL wins. */
#pragma once

#include "profiler/chain/forwarding.h"
#include "profiler/runtime/corprof.h"

struct rejit_request {
    uint32_t count;
    const runtime_module_id *modules;
    const uint32_t *methods;
};

/* The vendor's calls. `flags` are those of RequestReJITWithInliners, or 0 for RequestReJIT. */
hresult shared_rejit_request(struct rejit_request request, uint32_t flags);
hresult shared_rejit_revert(struct rejit_request request, hresult *statuses);
hresult shared_rejit_set_body(const struct com_call *call);
hresult shared_rejit_set_map(const struct com_call *call);

/* The runtime's GetReJITParameters, for both of us. */
hresult shared_rejit_provide_il(struct method_def method, struct function_control *control);
/* The vendor's share of ReJITCompilationStarted and Finished, and of ReJITError. */
hresult shared_rejit_tell_of_compilation(const struct com_call *call);
hresult shared_rejit_tell_of_error(const struct com_call *call);
