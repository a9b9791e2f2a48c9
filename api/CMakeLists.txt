pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(GNUTLS REQUIRED IMPORTED_TARGET gnutls)
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl)

file(GLOB_RECURSE api_sources CONFIGURE_DEPENDS *.c)
add_library(api STATIC ${api_sources})
target_link_libraries(api PUBLIC agent PkgConfig::MICROHTTPD PkgConfig::GNUTLS PkgConfig::CURL)
target_compile_definitions(api PUBLIC CLRPROBE_VERSION="${PROJECT_VERSION}")

set(openapi ${CMAKE_CURRENT_SOURCE_DIR}/openapi.json)
set_source_files_properties(routes/openapi.c PROPERTIES
    COMPILE_DEFINITIONS OPENAPI_PATH="${openapi}" OBJECT_DEPENDS ${openapi})
