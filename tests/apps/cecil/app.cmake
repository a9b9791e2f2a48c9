# Runs Mono.Cecil, whose package has its PDB.
ask_prerequisites(cecil_package "Mono.Cecil" nuget_package Mono.Cecil 0.11.6)
set(cecil_stem ${cecil_package}/lib/netstandard2.0/Mono.Cecil)
add_app(cecil OPTIONS -reference:${cecil_stem}.dll)
add_custom_command(OUTPUT ${APPS_DIR}/cecil/cecil.dll APPEND
    COMMAND ${CMAKE_COMMAND} -E copy ${cecil_stem}.dll ${cecil_stem}.pdb ${APPS_DIR}/cecil)
