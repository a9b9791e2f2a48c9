set(PEERS_DIR ${PROJECT_BINARY_DIR}/peers)

file(GLOB sources CONFIGURE_DEPENDS *.c scale/*.c)
add_executable(bench ${sources})
target_link_libraries(bench PRIVATE e2e_support agent m)
target_compile_definitions(bench PRIVATE PEERS_DIR="${PEERS_DIR}"
    RELEASED_AGENT="${PROJECT_BINARY_DIR}/earlier/clrprobe")
add_dependencies(bench clrprobe app.bench app.stacks app.cpu app.calls app.shop app.scale
    app.service app.incidents app.memory)

add_library(bare_hooks MODULE bare_hooks/bare_hooks.c ../stub_profiler/stub_profiler.c)
add_dependencies(bench bare_hooks)
target_compile_definitions(bench PRIVATE BARE_HOOKS="$<TARGET_FILE:bare_hooks>")

# The peers come from NuGet, so only tests/bench/run builds them.
set(quietly ${CMAKE_COMMAND} -E env DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1
    DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1)
foreach(tool dotnet-trace dotnet-stack)
  add_custom_command(OUTPUT ${PEERS_DIR}/${tool} VERBATIM COMMAND ${quietly}
      ${DOTNET_10} tool update ${tool} --version 10.0.750501 --tool-path ${PEERS_DIR})
  list(APPEND peers ${PEERS_DIR}/${tool})
endforeach()
file(GLOB harmony_sources CONFIGURE_DEPENDS harmony/* ../apps/bench/*.cs ../apps/common/*.cs)
add_custom_command(OUTPUT ${APPS_DIR}/harmony/harmony.dll DEPENDS ${harmony_sources} VERBATIM
    COMMAND ${quietly} ${DOTNET_8} build ${CMAKE_CURRENT_SOURCE_DIR}/harmony -c Release -v quiet
        --disable-build-servers --artifacts-path ${PEERS_DIR}/harmony -o ${APPS_DIR}/harmony)

# Each version of the OpenTelemetry SDK needs the System.Diagnostics.DiagnosticSource of its day.
function(add_telemetry major sdk aspnetcore http)
  set(folder ${PEERS_DIR}/telemetry_${major})
  set(assemblies "")
  set(references "")
  foreach(package OpenTelemetry/${sdk} OpenTelemetry.Api/${sdk}
      OpenTelemetry.Api.ProviderBuilderExtensions/${sdk}
      OpenTelemetry.Instrumentation.AspNetCore/${aspnetcore} OpenTelemetry.Instrumentation.Http/${http})
    cmake_path(GET package PARENT_PATH name)
    list(APPEND assemblies ${package}/lib/net${major}.0/${name}.dll)
    list(APPEND references -reference:${folder}/${name}.dll)
  endforeach()
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/telemetry/Telemetry.cs)
  add_custom_command(OUTPUT ${folder}/telemetry.dll DEPENDS ${source} VERBATIM
      COMMAND ${PROJECT_SOURCE_DIR}/tests/apps/copy-assemblies ${folder} ${assemblies}
      COMMAND ${PROJECT_SOURCE_DIR}/deploy/build-app --framework ${major} --web --library
          ${folder}/telemetry.dll ${references} ${source})
  set(peers ${peers} ${folder}/telemetry.dll PARENT_SCOPE)
endfunction()
add_telemetry(8 1.8.1 1.8.1 1.8.1)
add_telemetry(10 1.15.3 1.15.2 1.15.1)
add_custom_target(peers DEPENDS ${peers} ${APPS_DIR}/harmony/harmony.dll)

# These are slow to compile, so only tests/bench/run builds them too.
set(SCALE_LIBRARIES ${APPS_DIR}/scale_libraries)
target_compile_definitions(bench PRIVATE SCALE_LIBRARIES="${SCALE_LIBRARIES}")
function(add_scale_library name count)
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/scale/build-library)
  add_custom_command(OUTPUT ${SCALE_LIBRARIES}/${name}.dll DEPENDS ${script} VERBATIM
      COMMAND ${script} ${SCALE_LIBRARIES} ${name} ${count})
  set(scale_libraries ${scale_libraries} ${SCALE_LIBRARIES}/${name}.dll PARENT_SCOPE)
endfunction()
add_scale_library(Part0000 1)
add_scale_library(Classes300 300)
add_scale_library(Classes3000 3000)
add_custom_target(scale_libraries DEPENDS ${scale_libraries})

# Only that it still runs. Its figures mean nothing under sanitizers.
add_test(NAME bench.runs COMMAND bench --rounds 2 --json record.object)
set_tests_properties(bench.runs PROPERTIES TIMEOUT 300)
