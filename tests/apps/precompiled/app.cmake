file(GLOB_RECURSE precompiled_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cs)
set(output ${APPS_DIR}/precompiled_11/precompiled_11.dll)
add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_CURRENT_LIST_DIR}/build ${APPS_DIR} ${architecture} 8 10 11
    DEPENDS ${CMAKE_CURRENT_LIST_DIR}/build ${build_app} ${precompiled_sources} ${common_sources}
    COMMENT "Building and precompiling C# app precompiled" VERBATIM)
add_custom_target(app.precompiled DEPENDS ${output})
add_dependencies(apps app.precompiled)
