# The bakery is built once for each version of .NET, as bakery_8 and so on. Each build has other
# versions of the libraries that `requests` probes, so that three of each are tried.
add_custom_target(app.bakery)

# Takes PACKAGE/VERSION/FOLDER, for a package whose assembly has its name, or else the whole path.
function(add_bakery major)
  cmake_parse_arguments(PARSE_ARGV 1 bakery "" "ANALYZERS" "AS;PACKAGES")
  set(name bakery_${major})
  set(assemblies "")
  set(libraries "")
  foreach(package IN LISTS bakery_PACKAGES ITEMS Dapper/2.1.89/lib/net8.0 Serilog/4.3.1/lib/net8.0
      Serilog.Sinks.File/7.0.0/lib/net8.0 Microsoft.SqlServer.Server/1.0.0/lib/netstandard2.0)
    string(REGEX REPLACE "^([^/]+)(/.*[0-9])$" "\\1\\2/\\1.dll" assembly ${package})
    cmake_path(GET assembly FILENAME file)
    list(APPEND assemblies ${assembly})
    list(APPEND libraries ${APPS_DIR}/${name}/${file})
  endforeach()
  add_custom_command(OUTPUT ${libraries}
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/copy-assemblies ${APPS_DIR}/${name} ${assemblies}
      COMMENT "Copying the packages of ${name}" VERBATIM)

  # The generator of [LoggerMessage] methods comes with one framework or the other.
  ask_prerequisites(generator "" dotnet_newest
      packs/*.App.Ref/${major}.*/analyzers/dotnet/${bakery_ANALYZERS}/Microsoft.Extensions.Logging.Generators.dll)
  list(TRANSFORM libraries PREPEND -reference: OUTPUT_VARIABLE references)
  # Warnings 1701 and 1702 say that a library was built for an earlier .NET. The SDK hides them too.
  add_app(${name} FROM bakery WEB ${bakery_AS}
      OPTIONS -nowarn:1701,1702 -analyzer:${generator} ${references})
  add_custom_command(OUTPUT ${APPS_DIR}/${name}/${name}.dll APPEND DEPENDS ${libraries})
  add_dependencies(app.bakery app.${name})
endfunction()

add_bakery(8 ANALYZERS roslyn4.4/cs PACKAGES
    Npgsql/8.0.9/lib/net8.0
    Npgsql.EntityFrameworkCore.PostgreSQL/8.0.11/lib/net8.0
    Microsoft.EntityFrameworkCore/8.0.34/lib/net8.0
    Microsoft.EntityFrameworkCore.Abstractions/8.0.34/lib/net8.0
    Microsoft.EntityFrameworkCore.Relational/8.0.34/lib/net8.0
    Microsoft.Data.Sqlite.Core/8.0.34/lib/net8.0/Microsoft.Data.Sqlite.dll
    SQLitePCLRaw.core/2.1.13/lib/netstandard2.0
    SQLitePCLRaw.provider.sqlite3/2.1.11/lib/net6.0
    MySqlConnector/2.3.7/lib/net8.0
    Microsoft.Data.SqlClient/5.2.3/runtimes/unix/lib/net8.0
    Grpc.AspNetCore.Server/2.71.0/lib/net8.0
    Grpc.Core.Api/2.71.0/lib/netstandard2.1
    Grpc.Net.Common/2.71.0/lib/net8.0
    Serilog.Extensions.Logging/8.0.0/lib/net8.0)

set(since_10
    Npgsql/10.0.3/lib/net10.0
    Npgsql.EntityFrameworkCore.PostgreSQL/10.0.3/lib/net10.0
    Microsoft.EntityFrameworkCore/10.0.12/lib/net10.0
    Microsoft.EntityFrameworkCore.Abstractions/10.0.12/lib/net10.0
    Microsoft.EntityFrameworkCore.Relational/10.0.12/lib/net10.0
    SQLitePCLRaw.core/3.0.5/lib/net8.0
    SQLitePCLRaw.provider.sqlite3/3.0.5/lib/net8.0
    Grpc.AspNetCore.Server/2.85.0/lib/net10.0
    Grpc.Core.Api/2.85.0/lib/netstandard2.1
    Grpc.Net.Common/2.85.0/lib/net10.0
    Serilog.Extensions.Logging/10.0.0/lib/net10.0)
add_bakery(10 ANALYZERS cs AS FRAMEWORK 10 PACKAGES ${since_10}
    Microsoft.Data.Sqlite.Core/10.0.12/lib/net8.0/Microsoft.Data.Sqlite.dll
    MySqlConnector/2.6.2/lib/net10.0
    Microsoft.Data.SqlClient/6.1.8/runtimes/unix/lib/net9.0)
add_bakery(11 ANALYZERS cs AS RUNTIME_ASYNC PACKAGES ${since_10}
    Microsoft.Data.Sqlite.Core/11.0.0/lib/net10.0/Microsoft.Data.Sqlite.dll
    MySqlConnector/3.0.0/lib/net11.0
    Microsoft.Data.SqlClient/7.1.2/runtimes/unix/lib/net9.0
    Microsoft.Data.SqlClient.Extensions.Abstractions/7.1.2/lib/netstandard2.0
    Microsoft.Data.SqlClient.Internal.Logging/7.1.2/lib/netstandard2.0)
