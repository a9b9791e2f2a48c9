# fuzz.replay needs no clang, and is part of the suite. tests/fuzz/run builds the fuzzer itself.
file(GLOB targets CONFIGURE_DEPENDS *_targets.c)
add_library(fuzz_targets OBJECT fuzz.c ${targets})
target_link_libraries(fuzz_targets PUBLIC unit_helpers)

add_executable(fuzz.replay replay.c)
target_link_libraries(fuzz.replay PRIVATE fuzz_targets)
add_test(NAME fuzz.replay COMMAND fuzz.replay)
set_tests_properties(fuzz.replay PROPERTIES LABELS unit TIMEOUT 120)

if(CLRPROBE_SANITIZE MATCHES fuzzer-no-link)
  add_executable(fuzz engine.c)
  target_link_libraries(fuzz PRIVATE fuzz_targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzz fuzz.replay app.conditions app.locals app.names app.names_embedded
      app.machines_fs app.machines_fs_debug app.machines_cs_debug_same_stripped)
endif()
