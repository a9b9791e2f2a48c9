add_app(awaiting RUNTIME_ASYNC)
