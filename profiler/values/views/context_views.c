/* ASP.NET Core's HttpContext, with its request and its response. What they tell is in the server's
 * features. */
#include "profiler/values/reading/properties.h"
#include "profiler/values/reading/view.h"
#include "profiler/values/views/views.h"

#include <string.h>

#define ASP_NET "Microsoft.AspNetCore.Http"

enum {
    STATUS_OK = 200,
    KESTREL_HEADERS_COMMITTED = 4, /* of RequestProcessingStatus */
};

struct feature {
    struct field_name in_kestrel;
    struct field_name side, cached; /* the context's request or response, or no name for itself */
};

static struct feature request = {.in_kestrel.name = "_currentIHttpRequestFeature",
                                 .side.name = "_request",
                                 .cached.name = "Request"};
static struct feature response = {.in_kestrel.name = "_currentIHttpResponseFeature",
                                  .side.name = "_response",
                                  .cached.name = "Response"};
static struct feature user = {.in_kestrel.name = "_currentIHttpAuthenticationFeature",
                              .cached.name = "Authentication"};

static struct field_name features = {.name = "_features"};

static struct value server_of(struct reading *reading, struct value context)
{
    static struct field_name all = {.name = VIEW_BACKING("Collection")};
    return value_field_object(reading, value_field(reading, context, &features), &all);
}

static struct value context_of(struct reading *reading, struct value owner)
{
    bool is_side = strcmp(owner.layout->parts[0]->field_name, "_context") == 0;
    return is_side ? view_part(reading, owner, 0) : owner;
}

/* Kestrel's connection has a field for each feature. With another server, a feature is only found
 * once the app has used it, and so it has been cached. */
static struct value feature_of(struct reading *reading, struct value owner, struct feature *feature)
{
    static const struct layout unused =
        LAYOUT_OF_PROBLEM("the app has not asked its server for it yet");
    static struct field_name cache = {.name = "Cache"};
    struct value context = context_of(reading, owner), server = server_of(reading, context);
    if (value_is_absent(server))
        return server.layout == &layout_null ? value_of(&unused) : server;
    if (layout_field(server.layout, &feature->in_kestrel))
        return value_field(reading, server, &feature->in_kestrel);
    struct value side =
        feature->side.name ? value_field(reading, context, &feature->side) : context;
    struct value found =
        value_field(reading, value_field(reading, value_field(reading, side, &features), &cache),
                    &feature->cached);
    return found.layout == &layout_null && feature != &user ? value_of(&unused) : found;
}

/* Kestrel names the usual methods by an enum, whose values are these. */
static struct value http_method(struct reading *reading, struct value owner)
{
    static struct field_name text = {.name = "_methodText"},
                             method = {.name = VIEW_BACKING("Method")};
    DEFINE_LITERAL(get, u"GET");
    DEFINE_LITERAL(put, u"PUT");
    DEFINE_LITERAL(delete, u"DELETE");
    DEFINE_LITERAL(post, u"POST");
    DEFINE_LITERAL(head, u"HEAD");
    DEFINE_LITERAL(trace, u"TRACE");
    DEFINE_LITERAL(patch, u"PATCH");
    DEFINE_LITERAL(connect, u"CONNECT");
    DEFINE_LITERAL(options, u"OPTIONS");
    static const struct literal *const verbs[] = {&get,   &put,   &delete,  &post,   &head,
                                                  &trace, &patch, &connect, &options};
    struct value feature = feature_of(reading, owner, &request);
    struct value spelled = value_field(reading, feature, &text);
    if (spelled.layout == &layout_string)
        return spelled;
    struct value stored = value_field(reading, feature, &method);
    int64_t number;
    if (stored.layout->kind != LAYOUT_ENUM || !value_integer(reading, stored, &number))
        return stored;
    return (uint64_t)number < COUNT_OF(verbs) ? value_of_literal(verbs[number]) : stored;
}

/* A server may implement a feature's property explicitly, or have others of the same name. */
#define DEFINE_PROPERTY(function, feature, interface, property)                                    \
    static struct value function(struct reading *reading, struct value owner)                      \
    {                                                                                              \
        static struct member_query query = {property,                                              \
                                            .declarer_name = ASP_NET ".Features." interface};      \
        return value_property(reading, feature_of(reading, owner, &(feature)), &query);            \
    }

DEFINE_PROPERTY(path, request, "IHttpRequestFeature", "Path")
DEFINE_PROPERTY(path_base, request, "IHttpRequestFeature", "PathBase")
DEFINE_PROPERTY(query_string, request, "IHttpRequestFeature", "QueryString")
DEFINE_PROPERTY(scheme, request, "IHttpRequestFeature", "Scheme")
DEFINE_PROPERTY(request_headers, request, "IHttpRequestFeature", "Headers")
DEFINE_PROPERTY(status_code, response, "IHttpResponseFeature", "StatusCode")
DEFINE_PROPERTY(response_headers, response, "IHttpResponseFeature", "Headers")
DEFINE_PROPERTY(principal, user, "Authentication.IHttpAuthenticationFeature", "User")

/* Every response starts as 200, so that counts as set only once the headers are final. */
static struct value set_status_code(struct reading *reading, struct value owner)
{
    static struct field_name progress = {.name = "_requestProcessingStatus"};
    struct value server = server_of(reading, context_of(reading, owner));
    struct value status = status_code(reading, owner);
    int64_t code, stage = 0;
    if (!value_integer(reading, status, &code) ||
        (layout_field(server.layout, &progress) &&
         !value_integer(reading, value_field(reading, server, &progress), &stage)))
        return value_of(reading->failure);
    return code != STATUS_OK || stage >= KESTREL_HEADERS_COMMITTED ? status
                                                                   : value_of(&layout_null);
}

static const struct member of_context[] = {
    {"Method", .compute = http_method},
    {"Path", .compute = path},
    {"StatusCode", .compute = set_status_code, .optional = true},
    {"User", .compute = principal},
};

static const struct member of_request[] = {
    {"Method", .compute = http_method},
    {"Path", .compute = path},
    {"StatusCode", .compute = set_status_code, .optional = true},
    {"PathBase", .compute = path_base},
    {"QueryString", .compute = query_string},
    {"Scheme", .compute = scheme},
    {"Headers", .compute = request_headers},
};

static const struct member of_response[] = {
    {"StatusCode", .compute = status_code},
    {"Headers", .compute = response_headers},
};

const struct view context_views[] = {
    {ASP_NET, "DefaultHttpContext", LAYOUT_OBJECT, .parts = {{"_features", FIELD_ANY}},
     VIEW_SUMMARY(of_context), .unshown_count = 1},
    {ASP_NET, "DefaultHttpRequest", LAYOUT_OBJECT, .parts = {{"_context", FIELD_REFERENCE}},
     VIEW_SUMMARY(of_request), .unshown_count = 4},
    {ASP_NET, "DefaultHttpResponse", LAYOUT_OBJECT, .parts = {{"_context", FIELD_REFERENCE}},
     VIEW_SUMMARY(of_response)},
    {0},
};
