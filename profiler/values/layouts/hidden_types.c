#include "profiler/values/layouts/hidden_types.h"

#include "profiler/runtime/modules.h"
#include "profiler/runtime/types/types.h"
#include "profiler/shared/base/word_list.h"
#include "profiler/shared/image/rows.h"
#include "profiler/shared/secrets/secret_names.h"
#include "profiler/values/reading/redaction.h"

#include <string.h>

#define EXTENSIONS "Microsoft.Extensions."
#define CRYPTOGRAPHY "System.Security.Cryptography"

struct row {
    const char *namespace_name;
    const char *names; /* NULL for all */
};

static const struct row keys[] = {
    {CRYPTOGRAPHY, NULL},
    {"Internal.Cryptography", NULL},
    {"System.Security", " SecureString "},
    {"System.Net", " NetworkCredential "},
    {"Microsoft.IdentityModel.Tokens", " SecurityKey "},
    {"System.IdentityModel.Tokens", " SecurityKey "},
    {"Microsoft.AspNetCore.DataProtection", " Secret "},
    {"Azure", " AzureKeyCredential AzureSasCredential AzureNamedKeyCredential "},
    {"Org.BouncyCastle.Crypto", " AsymmetricKeyParameter "},
    {"Org.BouncyCastle.Crypto.Parameters", " KeyParameter "},
};

static const struct row harmless[] = {
    {"System", " Exception "},
    {CRYPTOGRAPHY, " HashAlgorithmName Oid OidCollection AsnEncodedData KeySizes "
                   "RSAEncryptionPadding RSASignaturePadding "},
};

static const struct row services[] = {
    {EXTENSIONS "Logging", " Logger Logger`1 LoggerFactory "},
    {EXTENSIONS "DependencyInjection", " ServiceProvider "},
    {EXTENSIONS "DependencyInjection.ServiceLookup", " ServiceProviderEngineScope "},
    {EXTENSIONS "Configuration", " ConfigurationRoot ConfigurationManager ConfigurationProvider "},
    {EXTENSIONS "Options", " OptionsFactory`1 OptionsMonitor`1 OptionsManager`1 "},
    {EXTENSIONS "Http", " DefaultHttpClientFactory "},
    {EXTENSIONS "Caching.Memory", " MemoryCache "},
    {EXTENSIONS "Hosting.Internal", " Host ApplicationLifetime "},
    {"Microsoft.EntityFrameworkCore", " DbContext DbSet`1 DbContextOptions "},
    {"Microsoft.AspNetCore.Mvc.ModelBinding.Metadata", " DefaultModelMetadataProvider "},
    {"Microsoft.AspNetCore.Mvc.Abstractions", " ActionDescriptor "},
    {"Microsoft.AspNetCore.Routing", " LinkGenerator "},
    {"System.Data.Common", " DbConnection DbDataSource DbTransaction DbDataReader "},
    {"System.Net.Http", " HttpMessageInvoker HttpMessageHandler "},
    {"System.Text.Json", " JsonSerializerOptions "},
    {"System.Diagnostics", " ActivitySource DiagnosticSource "},
    {"System.Diagnostics.Metrics", " Meter Instrument "},
    {"Serilog.Core", " Logger "},
    {"Serilog.Extensions.Logging", " SerilogLogger SerilogLoggerFactory "},
    {"NLog", " Logger "},
    {"Autofac.Core.Lifetime", " LifetimeScope "},
    {"AutoMapper", " Mapper MapperConfiguration "},
    {"MediatR", " Mediator "},
    {"StackExchange.Redis", " ConnectionMultiplexer RedisBase "},
};

static bool is_listed(const struct type *type, const struct row *rows, size_t count)
{
    struct type_row row;
    if (!type->module || !metadata_type(type->module->metadata, type->token, &row))
        return false;
    const char *namespace_name = type_namespace(type);
    for (size_t i = 0; i < count; i++)
        if (strcmp(rows[i].namespace_name, namespace_name) == 0 &&
            (!rows[i].names || word_list_has(rows[i].names, row.name)))
            return true;
    return false;
}

bool hidden_types_holds_key(const struct lineage *lineage)
{
    bool holds_key = false;
    for (uint32_t i = 0; i < lineage->count; i++) {
        if (is_listed(lineage->types[i], harmless, COUNT_OF(harmless)))
            return false;
        holds_key |= is_listed(lineage->types[i], keys, COUNT_OF(keys));
    }
    return holds_key && !secret_names_allow(redaction_rules(), "key material");
}

bool hidden_types_is_service(const struct type *type)
{
    return is_listed(type, services, COUNT_OF(services));
}
