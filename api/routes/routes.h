/* The route table. openapi.json describes the same routes, and a test compares the two. */
#pragma once

#include "api/routes/request.h"
#include "api/routes/response.h"
#include "api/security/access_control.h"

struct route {
    const char *method, *pattern; /* a pattern has at most one {variable} */
    enum access access;
    bool (*handle)(const struct request *, struct response *, struct error *);
    const char *parameters[REQUEST_MAX_PARAMETERS];
};

extern const struct route routes[];
extern const size_t route_count;

/* Finds the route and fills the request's subject. Without one it returns NULL, and fills the
 * response's `allow` if the path is known for other methods. HEAD counts as GET. */
const struct route *routes_find(const char *method, const char *path, struct request *request,
                                struct response *response, struct error *err);
