add_app(memory USES memory_plugin)
add_app(memory_debug FROM memory DEBUG USES memory_plugin)
add_app(memory_async FROM memory RUNTIME_ASYNC USES memory_plugin)
