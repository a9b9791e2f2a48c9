pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto>=3)

# All but the command line, which stands above api/.
file(GLOB_RECURSE agent_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(FILTER agent_sources EXCLUDE REGEX "^cli/")
add_library(agent STATIC ${agent_sources})
target_link_libraries(agent
    PUBLIC shared PkgConfig::JANSSON PkgConfig::SQLITE PkgConfig::ZLIB PkgConfig::LIBELF
    PkgConfig::CRYPTO m)
