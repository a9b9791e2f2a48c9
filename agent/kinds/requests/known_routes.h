/* The routes that the app is known to have, by which a path is judged that no route of its own
 * explains. They come from the requests so far, and from the texts in the app's assemblies, since
 * the first request may already be such a one. A zeroed set is empty. */
#pragma once

#include "agent/kinds/requests/route_secrets.h"
#include "agent/methods/catalog.h"

struct known_routes {
    struct route_set set;
    struct numbering searched; /* the ids of modules */
};

/* Adds what looks like a route with a secret, in the modules that it has not searched yet. */
void known_routes_search(struct known_routes *self, struct catalog *catalog,
                         const struct secret_names *rules);
void known_routes_free(struct known_routes *self);
