# It comes with a version of Npgsql that is too old for `requests`.
set(old_npgsql ${APPS_DIR}/neighbour/old/Npgsql.dll)
add_custom_command(OUTPUT ${old_npgsql} VERBATIM
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/copy-assemblies ${APPS_DIR}/neighbour/old
        Npgsql/4.1.2/lib/netstandard2.1/Npgsql.dll)
add_app(neighbour WEB)
add_custom_command(OUTPUT ${APPS_DIR}/neighbour/neighbour.dll APPEND DEPENDS ${old_npgsql})
