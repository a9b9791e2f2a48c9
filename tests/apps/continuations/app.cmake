add_app(continuations RUNTIME_ASYNC)
