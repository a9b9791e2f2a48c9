#include "agent/conditions/known_types.h"

#include "profiler/shared/base/macros.h"
#include "profiler/shared/base/word_list.h"

#include <string.h>

#define GENERIC "System.Collections.Generic"
#define OBJECT_MODEL "System.Collections.ObjectModel"

static const struct known_type known_types[] = {
    {"System", " Object ValueType Enum ", .sort = SORT_OPEN},
    {"System", " Boolean ", .sort = SORT_BOOL},
    {"System", " Char ", .sort = SORT_CHAR},
    {"System",
     " SByte Byte Int16 UInt16 Int32 UInt32 Int64 UInt64 IntPtr UIntPtr Int128 UInt128 Half Single "
     "Double Decimal ",
     .sort = SORT_NUMBER},
    {"System", " TimeSpan ", .sort = SORT_DURATION},
    {"System", " Guid DateTime DateTimeOffset DateOnly TimeOnly ", .sort = SORT_SPELLED},
    {"System", " String Uri ", .sort = SORT_TEXT},
    {"System.Text", " StringBuilder ", .sort = SORT_TEXT},
    {"Microsoft.AspNetCore.Http", " PathString QueryString ", .sort = SORT_TEXT,
     .members = " HasValue "},
    {"System.Net", " IPAddress ", .sort = SORT_TEXT},
    {"System.Net.Http", " HttpMethod ", .sort = SORT_TEXT},
    {"System.Numerics", " BigInteger ", .sort = SORT_NUMBER, .members = " _sign _bits "},
    {"System.Text.Json", " JsonElement JsonDocument ", .sort = SORT_OPEN},
    {"System.Text.Json.Nodes", " JsonNode JsonObject JsonArray JsonValue ", .sort = SORT_OPEN},
    {"Microsoft.FSharp.Core", " FSharpOption`1 FSharpValueOption`1 ", .sort = SORT_OPEN,
     .traits = KNOWN_NULLABLE},
    {"Microsoft.FSharp.Collections", " FSharpList`1 FSharpSet`1 ", .sort = SORT_LIST},
    {"Microsoft.FSharp.Collections", " FSharpMap`2 ", .sort = SORT_MAP},
    {"Google.Protobuf", " ByteString ", .sort = SORT_OPEN},
    {"Google.Protobuf.Collections", " RepeatedField`1 ", .sort = SORT_LIST},
    {"Google.Protobuf.Collections", " MapField`2 ", .sort = SORT_MAP},
    {"System.Collections.Concurrent", " ConcurrentQueue`1 ConcurrentStack`1 ", .sort = SORT_LIST},
    {"System.Linq", " ILookup`2 ", .sort = SORT_OPEN},
    {"System.Data.Common", " DbParameterCollection ", .sort = SORT_LIST},
    {"System", " Type RuntimeType ", .sort = SORT_TYPE},
    {"System", " Nullable`1 ", .sort = SORT_OPEN, .traits = KNOWN_NULLABLE},
    {"Microsoft.Extensions.Primitives", " StringValues ", .sort = SORT_OPEN, .members = " Count "},

    {"System", " Span`1 ReadOnlySpan`1 Memory`1 ReadOnlyMemory`1 ArraySegment`1 ",
     .sort = SORT_LIST, .traits = KNOWN_SPAN},
    {"System", " Array ", .sort = SORT_LIST},
    {GENERIC, " List`1 HashSet`1 Queue`1 Stack`1 LinkedList`1 IList`1 IReadOnlyList`1 ",
     .sort = SORT_LIST},
    {"System.Collections.Immutable", " ImmutableArray`1 ", .sort = SORT_LIST},
    {GENERIC, " Dictionary`2 OrderedDictionary`2 SortedList`2 IDictionary`2 IReadOnlyDictionary`2 ",
     .sort = SORT_MAP},
    {"System.Collections", " ArrayList ", .sort = SORT_LIST},
    {"System.Collections", " Hashtable SortedList ", .sort = SORT_MAP},
    {GENERIC, " SortedSet`1 ", .sort = SORT_LIST},
    {GENERIC, " SortedDictionary`2 ", .sort = SORT_MAP},
    {"System.Collections.Immutable", " ImmutableList`1 ImmutableHashSet`1 ImmutableSortedSet`1 ",
     .sort = SORT_LIST},
    {"System.Collections.Immutable", " ImmutableDictionary`2 ImmutableSortedDictionary`2 ",
     .sort = SORT_MAP},
    {"System.Collections.Frozen", " FrozenSet`1 ", .sort = SORT_LIST},
    {"System.Collections.Frozen", " FrozenDictionary`2 ", .sort = SORT_MAP},
    {OBJECT_MODEL, " Collection`1 ReadOnlyCollection`1 ReadOnlySet`1 ", .sort = SORT_LIST},
    {OBJECT_MODEL, " ReadOnlyDictionary`2 ", .sort = SORT_MAP},
    {"System.Collections.Concurrent", " ConcurrentDictionary`2 ", .sort = SORT_MAP},
    {"System.Net.Http.Headers", " HttpHeaders ", .sort = SORT_MAP},
    {"Microsoft.AspNetCore.Http",
     " IHeaderDictionary HeaderDictionary IQueryCollection QueryCollection ", .sort = SORT_MAP},

    {"Microsoft.AspNetCore.Http", " HttpContext ", .sort = SORT_OBJECT, .traits = KNOWN_SUMMARY,
     .members = " Method Path StatusCode Request Response User "},
    {"Microsoft.AspNetCore.Http", " HttpRequest ", .sort = SORT_OBJECT, .traits = KNOWN_SUMMARY,
     .members = " Method Path StatusCode PathBase QueryString Scheme Headers HttpContext "},
    {"Microsoft.AspNetCore.Http", " HttpResponse ", .sort = SORT_OBJECT, .traits = KNOWN_SUMMARY,
     .members = " StatusCode Headers HttpContext "},
    {"System.Net.Http", " HttpRequestMessage HttpResponseMessage HttpContent ", .sort = SORT_OBJECT,
     .members = " Headers Content "},
    {"System.Net.Http", " ByteArrayContent ", .sort = SORT_OBJECT, .members = " Headers Body "},
    {"System.Net.Http.Json", " JsonContent ", .sort = SORT_OBJECT, .members = " Headers "},
    {"System.Net.Http.Headers", " MediaTypeHeaderValue ", .sort = SORT_OBJECT,
     .members = " Parameters "},
    {"System.Data.Common", " DbCommand DbBatchCommand ", .sort = SORT_OBJECT,
     .traits = KNOWN_SUMMARY, .members = " CommandText Parameters "},
    {"System.Data.Common", " DbParameter ", .sort = SORT_OBJECT, .traits = KNOWN_SUMMARY,
     .members = " ParameterName Value "},
    {"System.Security.Claims", " ClaimsPrincipal ", .sort = SORT_OBJECT,
     .members = " Identity Identities "},
    {"System.Security.Claims", " ClaimsIdentity ", .sort = SORT_OBJECT,
     .members = " Name IsAuthenticated Claims "},
    {"System.Security.Principal", " IIdentity ", .sort = SORT_OPEN,
     .members = " Name IsAuthenticated AuthenticationType "},
    {"System", " Delegate ", .sort = SORT_OBJECT, .traits = KNOWN_SUMMARY, .members = " Target "},
    {"System.Threading", " CancellationToken ", .sort = SORT_OBJECT, .traits = KNOWN_SUMMARY,
     .members = " IsCancellationRequested CanBeCanceled "},
    {"System.Threading.Tasks", " Task Task`1 ValueTask ValueTask`1 ", .sort = SORT_OBJECT,
     .traits = KNOWN_SUMMARY, .members = " Status "},
};

const struct known_type *known_type_named(const char *namespace_name, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(known_types); i++)
        if (strcmp(known_types[i].namespace_name, namespace_name) == 0 &&
            word_list_has(known_types[i].names, name))
            return &known_types[i];
    return NULL;
}
