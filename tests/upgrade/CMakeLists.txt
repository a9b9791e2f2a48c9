add_executable(upgrade upgrade.c)
target_compile_definitions(upgrade PRIVATE EARLIER_AGENT="${PROJECT_BINARY_DIR}/earlier/clrprobe")
target_link_libraries(upgrade PRIVATE e2e_support)
add_dependencies(upgrade clrprobe app.tempest app.tempest_plugin)
