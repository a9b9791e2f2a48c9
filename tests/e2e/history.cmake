target_link_libraries(e2e.history PRIVATE m)
