# The library is left out of the app's folder, so that loading it raises AssemblyResolve.
add_app(stalls_library LIBRARY)
set(stalls_library ${APPS_DIR}/stalls_library/stalls_library.dll)
add_app(stalls OPTIONS -reference:${stalls_library})
add_dependencies(app.stalls app.stalls_library)
