# Each NAME_test.c is the program e2e.NAME, and a test e2e.NAME.netN for each version of .NET:
# 8, 10 and 11, unless runtimes_NAME says otherwise. A file NAME.cmake is included once the target
# exists. It can add to the target, and set runtimes_NAME and time_limit_NAME, in seconds.
set(runtimes_arguments 8 9 10 11)
set(runtimes_hooks 8 9 10 11)
if(architecture STREQUAL arm64)
  set(runtimes_hooks "") # the engine is refused, which e2e.modes checks
endif()
foreach(name api command_line commands connections containers demo formats install manual replicas
    store tls together tokens)
  set(runtimes_${name} 10)
endforeach()
if(CMAKE_CROSSCOMPILING)
  set(runtimes_containers "") # its sandboxes have no emulator
  set(runtimes_demo "") # nor has its script
endif()
set(runtimes_published "") # it needs NuGet, so it is run by hand
set(runtimes_heap_limit "") # it makes a cgroup, so it is run by hand

execute_process(COMMAND id -u OUTPUT_VARIABLE uid OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT uid EQUAL 0)
  set(launcher_containers sudo) # it runs the app and the agent as different users
endif()

# tests/run configures before every run, so the limit follows the variable.
if(DEFINED ENV{CLRPROBE_LARGE} OR CMAKE_CROSSCOMPILING)
  set(time_limit 1800)
else()
  set(time_limit 300)
endif()

file(GLOB settings CONFIGURE_DEPENDS *.cmake)
file(GLOB tests CONFIGURE_DEPENDS *_test.c)
foreach(source IN LISTS tests)
  string(REGEX REPLACE ".*/([^/]+)_test\\.c$" "\\1" name ${source})
  add_executable(e2e.${name} ${source})
  target_link_libraries(e2e.${name} PRIVATE e2e_support)
  if(NOT DEFINED runtimes_${name})
    set(runtimes_${name} 8 10 11)
  endif()
  set(time_limit_${name} ${time_limit})
  if(${CMAKE_CURRENT_SOURCE_DIR}/${name}.cmake IN_LIST settings)
    include(${CMAKE_CURRENT_SOURCE_DIR}/${name}.cmake)
  endif()
  foreach(runtime IN LISTS runtimes_${name})
    add_test(NAME e2e.${name}.net${runtime}
        COMMAND ${launcher_${name}} ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:e2e.${name}> ${runtime})
    set_tests_properties(e2e.${name}.net${runtime}
        PROPERTIES LABELS e2e TIMEOUT ${time_limit_${name}})
  endforeach()
endforeach()

foreach(path DOTNET_8_COMPILER DOTNET_10_COMPILER DOTNET_8_REFERENCES)
  target_compile_definitions(e2e.compiler PRIVATE ${path}="${${path}}")
  target_compile_definitions(e2e.symbols PRIVATE ${path}="${${path}}")
endforeach()

target_compile_definitions(e2e.command_line PRIVATE PROGRAM_FILE="$<TARGET_FILE:clrprobe>")
target_compile_definitions(e2e.install PRIVATE SYSROOT="${CMAKE_SYSROOT}")

add_library(other_profiler MODULE other_profiler.c ../stub_profiler/stub_profiler.c)
add_dependencies(e2e.modes other_profiler)
target_compile_definitions(e2e.modes PRIVATE OTHER_PROFILER="$<TARGET_FILE:other_profiler>")
add_dependencies(e2e.cpu other_profiler)
target_compile_definitions(e2e.cpu PRIVATE OTHER_PROFILER="$<TARGET_FILE:other_profiler>")

ask_prerequisites(PROMTOOL promtool find_promtool)
target_compile_definitions(e2e.masks PRIVATE PROMTOOL="${PROMTOOL}")

add_subdirectory(rigged_profiler)
