# Random methods that log their own variables. Another seed gives other methods.
set(LOGGED_SEED 1 CACHE STRING "The seed of the methods of the test app `logged`")
set(LOGGED_METHODS 30 CACHE STRING "How many methods the test app `logged` has")
add_app(logged_generator)
set(generator ${APPS_DIR}/logged_generator/logged_generator.dll)
set(subjects ${APPS_DIR}/logged_generator/Subjects.cs)
add_custom_command(OUTPUT ${subjects}
    COMMAND ${CMAKE_COMMAND} -E env DOTNET_EnableDiagnostics=0
        ${DOTNET_10} ${generator} ${LOGGED_SEED} ${LOGGED_METHODS} ${subjects}
    DEPENDS app.logged_generator ${generator} COMMENT "Generating the methods of logged" VERBATIM)

function(add_logged name)
  add_app(${name} FROM logged ${ARGN} OPTIONS ${subjects})
  add_custom_command(OUTPUT ${APPS_DIR}/${name}/${name}.dll APPEND DEPENDS ${subjects})
endfunction()

add_logged(logged)
add_logged(logged_debug DEBUG FRAMEWORK 10)
add_logged(logged_runtime_async RUNTIME_ASYNC)
