# The unwinder, judged by the processor at every instruction. It is built for each libc.
set(sources stepper.c stand_ins.c jit_shapes_x64.S
            ${PROJECT_SOURCE_DIR}/profiler/shared/base/reader.c)
foreach(file call_frame_program call_sites_x64 cursor eh_frame frame_shapes_x64 frame_steps_x64
    own_stack unwinder)
  list(APPEND sources ${PROJECT_SOURCE_DIR}/profiler/kinds/cpu/${file}.c)
endforeach()
set(options -O2 -fno-builtin -fno-omit-frame-pointer)

add_executable(stepper ${sources})
target_compile_options(stepper PRIVATE ${options})
target_link_libraries(stepper PRIVATE Threads::Threads)
add_test(NAME stepper.glibc COMMAND stepper)

find_program(MUSL_GCC musl-gcc REQUIRED)
set(for_musl ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stepper-musl)
file(GLOB headers ${PROJECT_SOURCE_DIR}/profiler/kinds/cpu/*.h *.h)
add_custom_command(OUTPUT ${for_musl}
    COMMAND ${MUSL_GCC} ${options} -D_GNU_SOURCE -I${PROJECT_SOURCE_DIR} -Wl,--eh-frame-hdr
            ${sources} -o ${for_musl}
    DEPENDS ${sources} ${headers} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
add_custom_target(stepper_musl ALL DEPENDS ${for_musl})
add_test(NAME stepper.musl COMMAND ${for_musl})
