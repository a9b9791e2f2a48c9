set(runtimes_coverage 8 9 10 11)

add_library(coverage_rig MODULE coverage_rig.c $<TARGET_OBJECTS:profiler>)
set_target_properties(coverage_rig PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_options(coverage_rig PRIVATE -fno-lto LINKER:--wrap=safe_read)
target_link_libraries(coverage_rig PRIVATE Threads::Threads)
add_dependencies(e2e.coverage coverage_rig)
target_compile_definitions(e2e.coverage PRIVATE COVERAGE_RIG="$<TARGET_FILE:coverage_rig>")
