# Each folder NAME here is a C# program for .NET 8 and later, optimized, with a portable PDB. The
# target app.NAME builds it, together with common/, as APPS_DIR/NAME/NAME.dll.
# A folder that needs more than that has an add_app line below, or a file app.cmake, which is
# included in place of that line and must define the target. add_app takes:
#   FROM folder       where the sources are, if not in NAME
#   DEBUG             not optimized
#   WEB               uses ASP.NET Core
#   LIBRARY           has no entry point
#   RUNTIME_ASYNC     the runtime suspends its async methods; implies FRAMEWORK 11
#   FRAMEWORK major   needs this version of .NET or a later one
#   USES name...      references these libraries, which are copied beside it
#   OPTIONS option... for the compiler
set(build_app ${PROJECT_SOURCE_DIR}/deploy/build-app)
file(GLOB common_sources CONFIGURE_DEPENDS common/*.cs)
add_custom_target(apps ALL)

function(add_app name)
  cmake_parse_arguments(PARSE_ARGV 1 app "DEBUG;WEB;LIBRARY;RUNTIME_ASYNC" "FROM;FRAMEWORK" "USES;OPTIONS")
  if(NOT app_FROM)
    set(app_FROM ${name})
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${app_FROM}/*.cs)
  if(NOT app_LIBRARY AND NOT IS_ABSOLUTE ${app_FROM})
    list(APPEND sources ${common_sources})
  endif()

  set(flags "")
  foreach(flag debug web library)
    string(TOUPPER ${flag} keyword)
    if(app_${keyword})
      list(APPEND flags --${flag})
    endif()
  endforeach()
  if(app_RUNTIME_ASYNC)
    list(APPEND flags --runtime-async --framework 11)
  endif()
  if(app_FRAMEWORK)
    list(APPEND flags --framework ${app_FRAMEWORK})
  endif()

  set(libraries "")
  set(copy_libraries "")
  foreach(library IN LISTS app_USES)
    set(stem ${APPS_DIR}/${library}/${library})
    list(APPEND libraries app.${library} ${stem}.dll)
    list(APPEND app_OPTIONS -reference:${stem}.dll)
    list(APPEND copy_libraries
        COMMAND ${CMAKE_COMMAND} -E copy ${stem}.dll ${stem}.pdb ${APPS_DIR}/${name})
  endforeach()

  set(output ${APPS_DIR}/${name}/${name}.dll)
  add_custom_command(OUTPUT ${output}
      COMMAND ${build_app} ${flags} ${output} ${app_OPTIONS} ${sources}
      ${copy_libraries}
      DEPENDS ${build_app} ${sources} ${libraries}
      COMMENT "Building C# app ${name}" VERBATIM)
  add_custom_target(app.${name} DEPENDS ${output})
  add_dependencies(apps app.${name})
endfunction()

add_app(idle FRAMEWORK 6)
add_app(shapes_debug FROM shapes DEBUG)
add_app(locals_runtime_async FROM locals RUNTIME_ASYNC)
add_app(shapes_10 FRAMEWORK 10)
add_app(properties_14 FRAMEWORK 10)
add_app(names_library LIBRARY)
add_app(names_embedded FROM names_library LIBRARY
    OPTIONS -debug:embedded -pathmap:${PROJECT_SOURCE_DIR}=/_,${PROJECT_BINARY_DIR}=/_/build)
add_app(names USES names_library)
add_app(values WEB)
add_app(conditions WEB)
add_app(hosted WEB)
add_app(stacks_plugin LIBRARY)
add_app(stacks USES stacks_plugin)
add_app(cpu USES stacks_plugin)
add_app(incidents_library LIBRARY)
add_app(incidents USES incidents_library)
add_app(memory_plugin LIBRARY)
add_app(tempest_plugin LIBRARY)
add_app(tempest USES tempest_plugin)
add_app(shop FROM ${PROJECT_SOURCE_DIR}/deploy/shop WEB)
add_app(soak_hook LIBRARY)
add_app(customers FROM ${PROJECT_SOURCE_DIR}/deploy/shop/customers)

file(GLOB recipes CONFIGURE_DEPENDS */app.cmake)
foreach(recipe IN LISTS recipes)
  include(${recipe})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cs)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH name)
  if(NOT name STREQUAL common AND NOT TARGET app.${name}
      AND NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}/app.cmake)
    add_app(${name})
  endif()
endforeach()
