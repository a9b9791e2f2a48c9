# The profiler's own objects with a rig, for the tests that take its guards away.
add_library(rigged_profiler MODULE rig.c other_runtime.c other_signal.c stalls.c faulty_copies.c
    $<TARGET_OBJECTS:profiler>)
set_target_properties(rigged_profiler PROPERTIES C_VISIBILITY_PRESET hidden)
target_compile_options(rigged_profiler PRIVATE -U_FORTIFY_SOURCE)
# The linker can wrap no call that link-time optimization has already resolved.
target_compile_options(profiler PRIVATE $<$<C_COMPILER_ID:GNU>:-ffat-lto-objects>)
target_link_options(rigged_profiler PRIVATE -fno-lto
    LINKER:--wrap=all_threads_copy,--wrap=image_guard_allows,--wrap=resolver_module_unloading
    LINKER:--wrap=timer_signal_prepare,--wrap=__libc_current_sigrtmin,--wrap=own_stack_from
    LINKER:--wrap=rejit_provide_il,--wrap=runtime_adopt,--wrap=module_method_body
    LINKER:--wrap=places_find,--wrap=old_frames_await,--wrap=own_thread_start
    LINKER:--wrap=metadata_name,--wrap=layout_requests_drain,--wrap=process_copy_start)
target_link_libraries(rigged_profiler PRIVATE Threads::Threads)

add_library(attach_rig STATIC attach_rig.c)
target_link_libraries(attach_rig PRIVATE agent e2e_support)
target_link_libraries(e2e.resolver PRIVATE attach_rig)
target_link_libraries(e2e.newer_runtime PRIVATE attach_rig)
target_link_libraries(e2e.stalls PRIVATE attach_rig)
target_link_libraries(e2e.cpu PRIVATE attach_rig)
foreach(user attach_rig e2e.rejection e2e.newer_runtime)
  add_dependencies(${user} rigged_profiler)
  target_compile_definitions(${user} PRIVATE RIGGED_PROFILER="$<TARGET_FILE:rigged_profiler>")
endforeach()
