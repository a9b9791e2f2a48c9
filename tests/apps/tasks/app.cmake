add_app(tasks)
add_app(tasks_11 FROM tasks RUNTIME_ASYNC)
