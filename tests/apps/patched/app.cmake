# Harmony is built for each version of .NET, and has no build for 11.
ask_prerequisites(HARMONY Harmony nuget_package Lib.Harmony 2.4.3)
foreach(major 8 9 10)
  set(name patched_${major})
  set(library ${APPS_DIR}/${name}/0Harmony.dll)
  add_custom_command(OUTPUT ${library}
      COMMAND ${CMAKE_COMMAND} -E copy ${HARMONY}/lib/net${major}.0/0Harmony.dll ${library} VERBATIM)
  add_app(${name} FROM patched OPTIONS -reference:${HARMONY}/lib/net8.0/0Harmony.dll)
  add_custom_command(OUTPUT ${APPS_DIR}/${name}/${name}.dll APPEND DEPENDS ${library})
endforeach()
