add_executable(upgrade upgrade.c)
target_compile_definitions(upgrade PRIVATE EARLIER_AGENT="${PROJECT_SOURCE_DIR}/build/bench/earlier/clrprobe")
target_link_libraries(upgrade PRIVATE e2e_support)
add_dependencies(upgrade clrprobe app.tempest app.tempest_plugin)
