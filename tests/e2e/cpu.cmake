# Bound at once, since lazy binding needs more stack than this code leaves.
add_library(delicate_code MODULE delicate_code.c)
target_compile_options(delicate_code PRIVATE -fno-sanitize=all)
target_link_options(delicate_code PRIVATE -fno-sanitize=all LINKER:-z,now)
add_dependencies(e2e.cpu delicate_code)
target_compile_definitions(e2e.cpu PRIVATE DELICATE_CODE="$<TARGET_FILE:delicate_code>")
