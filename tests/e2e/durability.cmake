set(runtimes_durability 10)

add_library(mock_disk MODULE mock_disk.c)
add_dependencies(e2e.durability mock_disk)
target_compile_definitions(e2e.durability PRIVATE MOCK_DISK="$<TARGET_FILE:mock_disk>")
