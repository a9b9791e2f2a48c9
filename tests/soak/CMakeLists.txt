# It is preloaded into the shop, so it has no sanitizer.
add_library(census MODULE census.c)
target_compile_options(census PRIVATE -fno-builtin)

add_executable(soak levels.c main.c rules.c steps.c)
target_compile_definitions(soak PRIVATE CENSUS_LIBRARY="$<TARGET_FILE:census>")
target_link_libraries(soak PRIVATE e2e_support)
add_dependencies(soak clrprobe census app.shop app.customers app.soak_hook)
