file(GLOB parts CONFIGURE_DEPENDS requests/*.c)
target_sources(e2e.requests PRIVATE ${parts})
add_dependencies(e2e.requests app.bakery app.neighbour)
