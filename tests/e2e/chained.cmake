add_library(mock_vendor MODULE mock_vendor.c)
add_dependencies(e2e.chained mock_vendor)
ask_prerequisites(coverage_package dotnet-coverage nuget_package dotnet-coverage 18.12.0)
target_compile_definitions(e2e.chained PRIVATE MOCK_VENDOR="$<TARGET_FILE:mock_vendor>"
    DOTNET_COVERAGE_FOLDER="${coverage_package}/tools/net8.0/any")
