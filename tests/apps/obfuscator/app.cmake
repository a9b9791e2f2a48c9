ask_prerequisites(cecil "Mono.Cecil" nuget_package Mono.Cecil 0.11.6)
set(cecil ${cecil}/lib/netstandard2.0/Mono.Cecil.dll)
add_app(obfuscator OPTIONS -reference:${cecil})
add_custom_command(OUTPUT ${APPS_DIR}/obfuscator/obfuscator.dll APPEND
    COMMAND ${CMAKE_COMMAND} -E copy ${cecil} ${APPS_DIR}/obfuscator)
