ask_prerequisites(counters_package dotnet-counters nuget_package dotnet-counters 10.0.750501)
target_compile_definitions(e2e.counters PRIVATE
    DOTNET_COUNTERS="${counters_package}/tools/net8.0/any/dotnet-counters.dll")
target_link_libraries(e2e.counters PRIVATE m)
