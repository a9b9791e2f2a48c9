# It warms two services up, and each has 20,000 methods to compile.
math(EXPR time_limit_service "2 * ${time_limit}")
add_dependencies(e2e.service app.service)
