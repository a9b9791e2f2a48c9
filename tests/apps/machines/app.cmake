# One program in each language of the SDK: machines_LANGUAGE, with _debug if it is not optimized.
# They are compiled for .NET 8. The F# of SDK 10 makes no state machines unless it optimizes, and
# that of SDK 8 does.
add_app(machines_harness FROM common LIBRARY)
add_app(machines_cs FROM machines)
add_app(machines_cs_debug FROM machines DEBUG)
add_app(machines_runtime_async FROM machines RUNTIME_ASYNC)

set(harness ${APPS_DIR}/machines_harness/machines_harness.dll)
file(GLOB references ${DOTNET_8_REFERENCES}/*.dll)
list(APPEND references ${harness})
list(TRANSFORM references PREPEND -r:)

# Runs a command that writes the assembly of the app `name`, and puts `libraries` beside it.
function(add_machines name)
  cmake_parse_arguments(PARSE_ARGV 1 app "" "" "LIBRARIES;DEPENDS;COMMAND")
  set(stem ${APPS_DIR}/${name}/${name})
  add_custom_command(OUTPUT ${stem}.dll
      COMMAND ${CMAKE_COMMAND} -E make_directory ${APPS_DIR}/${name}
      COMMAND ${CMAKE_COMMAND} -E env DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
          DOTNET_EnableDiagnostics=0 DOTNET_gcServer=0 ${app_COMMAND}
      COMMAND ${CMAKE_COMMAND} -E copy ${harness} ${app_LIBRARIES} ${APPS_DIR}/${name}
      COMMAND ${CMAKE_COMMAND} -E copy ${APPS_DIR}/machines_cs/machines_cs.runtimeconfig.json
          ${stem}.runtimeconfig.json
      DEPENDS app.machines_harness app.machines_cs ${app_DEPENDS}
      COMMENT "Building app ${name}" VERBATIM)
  add_custom_target(app.${name} DEPENDS ${stem}.dll)
  add_dependencies(apps app.${name})
  set(libraries_of_${name} ${app_LIBRARIES} PARENT_SCOPE)
endfunction()

foreach(major 8 10)
  string(REGEX REPLACE "/Roslyn/.*" "" sdk_${major} "${DOTNET_${major}_COMPILER}")
  string(REGEX REPLACE "/sdk/[^/]*$" "/dotnet" host_${major} "${sdk_${major}}")
endforeach()

macro(add_visual_basic name optimize)
  add_machines(${name} DEPENDS machines/Till.vb
      COMMAND ${host_10} ${sdk_10}/Roslyn/bincore/vbc.dll -nologo -noconfig -nostdlib -deterministic
          -warnaserror -optioninfer+ -debug:portable -optimize${optimize} "-define:_MyType=\"Empty\""
          -vbruntime:${DOTNET_8_REFERENCES}/Microsoft.VisualBasic.dll ${references}
          -out:${APPS_DIR}/${name}/${name}.dll ${CMAKE_CURRENT_SOURCE_DIR}/machines/Till.vb)
endmacro()

# Warning 3511 says that a task has no state machine, which one of them is written to have.
macro(add_fsharp name source major optimize)
  add_machines(${name} DEPENDS machines/${source} LIBRARIES ${sdk_${major}}/FSharp/FSharp.Core.dll
      COMMAND ${host_${major}} ${sdk_${major}}/FSharp/fsc.dll --nologo --noframework --deterministic+
          --targetprofile:netcore --warnaserror+ --nowarn:3511 --debug:portable
          --optimize${optimize} --tailcalls${optimize} ${references}
          -r:${sdk_${major}}/FSharp/FSharp.Core.dll
          -o:${APPS_DIR}/${name}/${name}.dll ${CMAKE_CURRENT_SOURCE_DIR}/machines/${source})
endmacro()

# The arguments are those of tests/apps/obfuscator.
macro(add_obfuscated from names attributes)
  set(name ${from}_${names}_${attributes})
  add_machines(${name} LIBRARIES ${libraries_of_${from}}
      DEPENDS app.${from} ${APPS_DIR}/${from}/${from}.dll
          app.obfuscator ${APPS_DIR}/obfuscator/obfuscator.dll
      COMMAND ${host_10} ${APPS_DIR}/obfuscator/obfuscator.dll ${APPS_DIR}/${from}/${from}.dll
          ${APPS_DIR}/${name}/${name}.dll ${names} ${attributes})
endmacro()

add_visual_basic(machines_vb +)
add_visual_basic(machines_vb_debug -)
add_fsharp(machines_fs Till.fs 10 +)
add_fsharp(machines_fs_debug Till.fs 10 -)
add_fsharp(machines_fs_8_debug Till.fs 8 -)
add_fsharp(unions Unions.fs 10 +)
add_obfuscated(machines_cs same kept)
add_obfuscated(machines_cs odd stale)
add_obfuscated(machines_cs_debug same stripped)
add_obfuscated(machines_vb odd stripped)
add_obfuscated(machines_fs same stripped)
add_obfuscated(machines_fs_debug odd stripped)
