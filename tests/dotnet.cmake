# Finds .NET for the tests, and installs nothing. For N in 6 and 8 to 11, DOTNET_N is a `dotnet`
# that has that runtime, and DOTNET_N_VERSION the full version. dotnet_missing lists what is absent.
function(ask_prerequisites variable what)
  execute_process(
      COMMAND bash -c [[source "$0" && "$@"]] ${PROJECT_SOURCE_DIR}/tests/prerequisites.sh ${ARGN}
      RESULT_VARIABLE failed OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(${variable} "${answer}" PARENT_SCOPE)
  if(failed)
    set(dotnet_missing ${dotnet_missing} ${what} PARENT_SCOPE)
  endif()
endfunction()

set(dotnet_missing "")
foreach(major 6 8 9 10 11)
  ask_prerequisites(DOTNET_${major} "the .NET ${major} runtime" find_dotnet ${major})
  ask_prerequisites(DOTNET_${major}_VERSION "" find_dotnet_version ${major})
endforeach()
foreach(major 8 10 11)
  ask_prerequisites(DOTNET_${major}_REFERENCES "the .NET ${major} SDK"
      find_dotnet_references ${major} Microsoft.NETCore.App)
endforeach()
# The C# compiler of each SDK, as real code to probe.
foreach(major 8 10)
  ask_prerequisites(DOTNET_${major}_COMPILER "the .NET ${major} SDK"
      dotnet_newest "sdk/${major}.*/Roslyn/bincore/csc.dll")
endforeach()
ask_prerequisites(DOTNET_11_COMPILER "a compiler for .NET 11" find_dotnet_compiler 11)
