pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(e2e_support STATIC ${sources} ${PROJECT_SOURCE_DIR}/agent/support/file.c)
target_link_libraries(e2e_support PUBLIC shared PkgConfig::CMOCKA PkgConfig::CURL PkgConfig::JANSSON)
target_compile_definitions(e2e_support PUBLIC
    CLRPROBE_PROGRAM="${CLRPROBE_PROGRAM}"
    SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}")

ask_prerequisites(gcdump_package dotnet-gcdump nuget_package dotnet-gcdump 10.0.750501)
set_property(SOURCE heap.c APPEND PROPERTY
    COMPILE_DEFINITIONS DOTNET_GCDUMP="${gcdump_package}/tools/net8.0/any/dotnet-gcdump.dll")
