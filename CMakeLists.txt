cmake_minimum_required(VERSION 3.22)
project(clrprobe VERSION 0.2.0 LANGUAGES C ASM)

option(BUILD_TESTING "Build the tests, which need cmocka, libcurl and .NET" ON)
option(CLRPROBE_WERROR "Treat warnings as errors" OFF)
set(CLRPROBE_SANITIZE "" CACHE STRING
    "Sanitizers for the agent and the tests, such as address,undefined. Never for the profiler.")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# As .NET names it. A source whose name ends in the other one is left out.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(architecture arm64)
  set(other_architecture x64)
  # Text and numbers then come out as they do on x86-64.
  add_compile_options(-fsigned-char -ffp-contract=off)
else()
  set(architecture x64)
  set(other_architecture arm64)
endif()

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
                    -Wvla -Wundef -fstack-protector-strong $<$<BOOL:${CLRPROBE_WERROR}>:-Werror>)
add_link_options(LINKER:-z,now,-z,relro,-z,noexecstack)

# Everything that runs outside the app links this.
add_library(host_options INTERFACE)
target_link_libraries(host_options INTERFACE Threads::Threads)
target_link_options(host_options INTERFACE -pie)
if(CLRPROBE_SANITIZE)
  target_compile_options(host_options INTERFACE
      -fsanitize=${CLRPROBE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(host_options INTERFACE -fsanitize=${CLRPROBE_SANITIZE})
else()
  # Fortified calls need optimization, and would hide from the sanitizers.
  target_compile_options(host_options INTERFACE -fstack-clash-protection
      "$<$<NOT:$<CONFIG:Debug>>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=2>")
endif()

add_subdirectory(profiler)
add_subdirectory(agent)
add_subdirectory(api)
add_subdirectory(web)
add_subdirectory(agent/cli)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

install(FILES docs/clrprobe.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

# `cpack` in the build folder makes a .deb and a tarball, for the distribution that it runs on.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The clrprobe authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "shows what a running .NET process is doing, and with which values")
set(CPACK_PACKAGE_DESCRIPTION "It attaches a profiler with no restart, code change or privileges, and serves
arguments, stacks and profiles over HTTPS.")
set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
string(REPLACE x64 amd64 CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${architecture})
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
