# What the agent shares with the profiler, built with the agent's options.
file(GLOB shared_sources CONFIGURE_DEPENDS shared/*/*.c)
add_library(shared STATIC ${shared_sources})
target_link_libraries(shared PUBLIC host_options)

# The whole profiler with the tests' options, so that unit tests run its parts under sanitizers.
file(GLOB_RECURSE profiler_sources CONFIGURE_DEPENDS *.c)
list(FILTER profiler_sources EXCLUDE REGEX "_${other_architecture}\\.c$")
set(guest_sources ${profiler_sources})
list(REMOVE_ITEM guest_sources ${shared_sources})
if(BUILD_TESTING)
  add_library(profiler_parts STATIC ${guest_sources})
  target_link_libraries(profiler_parts PUBLIC shared)
  # ThreadSanitizer can't follow fences, and gcc warns of that.
  if(CLRPROBE_SANITIZE STREQUAL thread)
    target_compile_options(profiler_parts PUBLIC $<$<C_COMPILER_ID:GNU>:-Wno-tsan>)
  endif()
endif()

# libclrprobe.so, which loads into the app. Fortified calls are missing from musl.
include(link/libc_stubs.cmake)
add_library(profiler MODULE ${profiler_sources})
set_target_properties(profiler PROPERTIES OUTPUT_NAME clrprobe C_VISIBILITY_PRESET hidden)
# A probe passes through a dozen small files. Linked as one program, it takes a fifth less time.
target_compile_options(profiler PRIVATE $<$<C_COMPILER_ID:GNU>:-flto>)
target_link_options(profiler PRIVATE $<$<C_COMPILER_ID:GNU>:-flto=auto>)
target_compile_options(profiler PRIVATE -U_FORTIFY_SOURCE -ffunction-sections -fdata-sections)
if(architecture STREQUAL x64)
  # gcc clears a probe's state with `rep stos`, whose start-up is a twentieth of a recorded call.
  target_compile_options(profiler PRIVATE
      "$<$<C_COMPILER_ID:GNU>:-mmemset-strategy=vector_loop:256:noalign,libcall:-1:noalign>")
else()
  # libgcc's routines for atomics import a private name of glibc's.
  target_compile_options(profiler PRIVATE -mno-outline-atomics)
endif()
# Tests load it optimized, as it ships. clang-tidy reads its sources once, through the other targets.
target_compile_options(profiler PRIVATE $<$<BOOL:${BUILD_TESTING}>:-O2>)
set_target_properties(profiler PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_options(profiler PRIVATE -nostdlib LINKER:-z,defs,--gc-sections,--no-as-needed)
target_link_libraries(profiler PRIVATE stub_libdl stub_libpthread stub_libc gcc)
