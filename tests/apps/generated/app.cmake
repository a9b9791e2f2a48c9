add_app(generated_host LIBRARY)
add_app(generated_plugin LIBRARY USES generated_host)
add_app(generated WEB USES generated_host generated_plugin)
