# The profiler as the program carries it: with its symbols, for crash dumps, but no debug data.
set(carried_profiler ${CMAKE_CURRENT_BINARY_DIR}/libclrprobe.so)
add_custom_command(OUTPUT ${carried_profiler}
    COMMAND ${CMAKE_OBJCOPY} --strip-debug $<TARGET_FILE:profiler> ${carried_profiler}
    DEPENDS profiler VERBATIM)
set_source_files_properties(profiler_library.c PROPERTIES
    COMPILE_DEFINITIONS PROFILER_PATH="${carried_profiler}" OBJECT_DEPENDS ${carried_profiler})

set(scripts ${CMAKE_CURRENT_SOURCE_DIR}/completion.bash ${CMAKE_CURRENT_SOURCE_DIR}/completion.zsh)
set_source_files_properties(completion.c PROPERTIES
    COMPILE_DEFINITIONS SCRIPT_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}" OBJECT_DEPENDS "${scripts}")
install(FILES completion.bash RENAME clrprobe
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completion.zsh RENAME _clrprobe DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

file(GLOB cli_sources CONFIGURE_DEPENDS *.c)
add_executable(clrprobe ${cli_sources})
target_link_libraries(clrprobe PRIVATE api)
install(TARGETS clrprobe)
