#include "agent/kinds/requests/libraries.h"

#include "profiler/shared/base/macros.h"

#define HOSTING "Microsoft.AspNetCore.Hosting"
#define DIAGNOSTICS "Microsoft.AspNetCore.Diagnostics"

#define KESTREL "context.HttpContext._features.Collection"
#define METADATA ".Metadata._items"
#define MVC_METHOD                                                                                 \
    METADATA "['Microsoft.AspNetCore.Mvc.Controllers.ControllerActionDescriptor'].MethodInfo"
#define GRPC_METHOD METADATA "['Grpc.AspNetCore.Server.GrpcMethodMetadata']"

#define ENDPOINT_READS(endpoint, is_early)                                                         \
    {DATUM_ROUTE, endpoint ".RoutePattern.RawText", is_early},                                     \
        {DATUM_HANDLER_TYPE, endpoint MVC_METHOD ".m_declaringType", is_early},                    \
        {DATUM_HANDLER_NAME, endpoint MVC_METHOD ".m_name", is_early},                             \
        {DATUM_HANDLER_TYPE, endpoint GRPC_METHOD ".ServiceType", is_early},                       \
        {DATUM_HANDLER_NAME, endpoint GRPC_METHOD ".Method.Name", is_early},                       \
        {DATUM_HANDLER_TYPE, endpoint METADATA "[0].m_declaringType", is_early},                   \
        {DATUM_HANDLER_NAME, endpoint METADATA "[0].m_name", is_early},                            \
        {DATUM_HANDLER_TYPE, endpoint ".RequestDelegate.CachedMethod.m_declaringType", is_early},  \
    {                                                                                              \
        DATUM_HANDLER_ROW, endpoint ".RequestDelegate.MethodRowBits", is_early                     \
    }

/* Kestrel knows of a response's last byte only if that is written through its stream. This is false
 * over HTTP/2, where the client waits for the end of the stream. */
#define HAS_SENT_WHOLE_RESPONSE                                                                    \
    "!this._connectionAborted && "                                                                 \
    "(this._requestProcessingStatus == HeadersCommitted || this._requestProcessingStatus == "      \
    "HeadersFlushed) && "                                                                          \
    "this._http1Output._unflushedBytes == 0 && "                                                   \
    "(this._responseBytesWritten == this.HttpResponseHeaders._contentLength || "                   \
    "this.Method == Head || this._statusCode == 204 || this._statusCode == 304)"

/* A call of Log arrives even if no provider wants its level. Serilog judges that by itself, and has
 * a row of its own. */
#define WANTED_BY(i)                                                                               \
    "(this.MessageLoggers[" #i "] != null && !(logLevel < this.MessageLoggers[" #i "].MinLevel) "  \
    "&& this.MessageLoggers[" #i "].Logger.$type != 'SerilogLogger')"

#define SQL_CLIENT_READS                                                                           \
    {DATUM_KEY, "sqlCommand.ObjectID"}, {DATUM_TEXT, "sqlCommand._commandText"},                   \
    {                                                                                              \
        DATUM_PARAMETERS, "sqlCommand._parameters"                                                 \
    }

/* A method that returns another's task is avoided, since following that costs every task of the app
 * a little. Parameters are read from the field, since the property makes them on first use. */
const struct library_row library_rows[] = {
    {HOSTING,
     "requests",
     ROLE_BEGIN,
     {"HostingApplication.CreateContext"},
     .reads = {{DATUM_VERB, "contextFeatures._methodText"},
               {DATUM_VERB, "contextFeatures.Method"},
               {DATUM_PATH, "contextFeatures.Path"},
               {DATUM_QUERY, "contextFeatures.QueryString"}}},
    {HOSTING,
     "requests",
     ROLE_END,
     {"HostingApplication.DisposeContext"},
     .reads = {{DATUM_STATUS, "context.HttpContext.Response.StatusCode"},
               {DATUM_ABORTED, KESTREL "._connectionAborted"},
               {DATUM_PROGRESS, KESTREL "._requestProcessingStatus"},
               {DATUM_WRITTEN, KESTREL "._preventRequestAbortedCancellation"},
               {DATUM_KEY, KESTREL ".ConnectionIdFeature"},
               {DATUM_ERROR, "exception"},
               {DATUM_VERB, KESTREL "._methodText", true},
               {DATUM_VERB, KESTREL ".Method", true},
               {DATUM_PATH, KESTREL ".Path", true},
               {DATUM_QUERY, KESTREL ".QueryString", true},
               ENDPOINT_READS(KESTREL "._endpoint", true)}},
    {"Microsoft.AspNetCore.Server.Kestrel.Core",
     "whether a client left before its response was whole",
     ROLE_CLOSED,
     {"HttpProtocol.CancelRequestAbortedToken"},
     HAS_SENT_WHOLE_RESPONSE,
     .reads = {{DATUM_KEY, "this.ConnectionIdFeature"}}},
    {"Microsoft.AspNetCore.Routing",
     "routes",
     ROLE_ROUTE,
     {"EndpointRoutingMiddleware.SetRoutingAndContinue"},
     .reads = {{DATUM_STATUS, "httpContext._features.Collection.StatusCode"},
               ENDPOINT_READS("httpContext._features.Collection._endpoint", false)}},
    {"Microsoft.AspNetCore.Mvc.RazorPages",
     "the handlers of pages",
     ROLE_HANDLER,
     {"DefaultPageHandlerMethodSelector.Select"},
     .reads = {{DATUM_HANDLER_TYPE, "$return.MethodInfo.m_declaringType"},
               {DATUM_HANDLER_NAME, "$return.MethodInfo.m_name"}}},
    {DIAGNOSTICS,
     "the errors behind UseExceptionHandler",
     ROLE_ERROR,
     {"ExceptionHandlerMiddlewareImpl.HandleException"},
     .reads = {{DATUM_ERROR, "edi.SourceException"}}},
    {DIAGNOSTICS,
     "the errors behind the developer's page",
     ROLE_ERROR,
     {"DiagnosticsLoggerExtensions.UnhandledException"},
     .reads = {{DATUM_ERROR, "exception"}}},
    {"Grpc.AspNetCore.Server",
     "the errors of gRPC calls",
     ROLE_ERROR,
     {"HttpContextServerCallContext.ProcessHandlerError"},
     .reads = {{DATUM_ERROR, "ex"}}},

    {"Npgsql",
     "its SQL",
     ROLE_SQL,
     {"Npgsql.NpgsqlCommand.ExecuteReader(bool, *)",
      "Npgsql.NpgsqlCommand.ExecuteReader(CommandBehavior, bool, *)"},
     .reads = {{DATUM_TEXT, "this._commandText"},
               {DATUM_PARAMETERS, "this._parameters"},
               {DATUM_BATCH, "this.InternalBatchCommands"}}},
    {"Npgsql",
     "the failures of later statements",
     ROLE_SQL_FAILED,
     {"Npgsql.NpgsqlDataReader.NextResult(bool, *)"},
     "$exception != null",
     .reads = {{DATUM_TEXT, "this.Command._commandText"}}},
    {"Npgsql",
     "commits",
     ROLE_SQL,
     {"Npgsql.NpgsqlTransaction.Commit(bool, CancellationToken)"},
     .reads = {{DATUM_NONE, "async"}},
     .statement = "COMMIT"},
    {"Npgsql",
     "rollbacks",
     ROLE_SQL,
     {"Npgsql.NpgsqlTransaction.Rollback(bool, CancellationToken)"},
     .reads = {{DATUM_NONE, "async"}},
     .statement = "ROLLBACK"},
    {"Microsoft.Data.Sqlite",
     "its SQL",
     ROLE_SQL,
     {"Microsoft.Data.Sqlite.SqliteCommand.ExecuteReader(CommandBehavior)"},
     .reads = {{DATUM_TEXT, "this._commandText"}, {DATUM_PARAMETERS, "this._parameters"}}},
    {"Microsoft.Data.Sqlite",
     "the failures of later statements",
     ROLE_SQL_FAILED,
     {"Microsoft.Data.Sqlite.SqliteDataReader.NextResult()"},
     "$exception != null",
     .reads = {{DATUM_TEXT, "this._command._commandText"}}},
    {"MySqlConnector",
     "its SQL",
     ROLE_SQL,
     {"CommandExecutor.ExecuteReaderAsync"},
     .reads = {{DATUM_TEXT, "commandListPosition.m_commands.CommandText"},
               {DATUM_PARAMETERS, "commandListPosition.m_commands.m_parameterCollection"},
               {DATUM_BATCH, "commandListPosition.m_commands"}},
     .has_backslash_escapes = true},
    {"MySqlConnector",
     "the failures of later statements",
     ROLE_SQL_FAILED,
     {"MySqlConnector.MySqlDataReader.NextResultAsync(IOBehavior, *)"},
     "$exception != null",
     .reads = {{DATUM_TEXT, "this.Command.CommandText"}}},
    {"Microsoft.Data.SqlClient",
     "its SQL",
     ROLE_SQL_BEGIN,
     {"WriteCommandBefore"},
     .reads = {SQL_CLIENT_READS}},
    {"Microsoft.Data.SqlClient",
     "the ends of its commands",
     ROLE_SQL_END,
     {"WriteCommandAfter"},
     .reads = {{DATUM_KEY, "sqlCommand.ObjectID"}}},
    {"Microsoft.Data.SqlClient",
     "the failures of its commands",
     ROLE_SQL_END,
     {"WriteCommandError"},
     .reads = {{DATUM_KEY, "sqlCommand.ObjectID"}, {DATUM_ERROR, "ex"}}},

    {"System.Net.Http",
     "outgoing HTTP calls",
     ROLE_HTTP,
     {"HttpConnectionPool.SendWithVersionDetectionAndRetryAsync"},
     .reads = {{DATUM_VERB, "request.Method"},
               {DATUM_URL, "request.RequestUri"},
               {DATUM_STATUS, "$return.StatusCode"}}},

    {"Microsoft.Extensions.Logging",
     "log messages",
     ROLE_LOG,
     {"Microsoft.Extensions.Logging.Logger.Log"},
     WANTED_BY(0) "||" WANTED_BY(1) "||" WANTED_BY(2) "||" WANTED_BY(
         3) "|| this.MessageLoggers.Length > 4",
     .reads = {{DATUM_LEVEL, "logLevel"},
               {DATUM_CATEGORY, "this._categoryName"},
               {DATUM_STATE, "state"},
               {DATUM_ERROR, "exception"}}},
    {"Serilog.Extensions.Logging",
     "log messages",
     ROLE_LOG,
     {"SerilogLogger.PrepareWrite", "SerilogLogger.Write"},
     .reads = {{DATUM_LEVEL, "level"},
               {DATUM_CATEGORY, "this._logger._enricher._eventProperty.Value.Value"},
               {DATUM_STATE, "state"},
               {DATUM_ERROR, "exception"}}},
};
const size_t library_row_count = COUNT_OF(library_rows);
