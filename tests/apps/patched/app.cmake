# Harmony is built for each version of .NET, and has no build for 11.
ask_prerequisites(HARMONY Harmony nuget_package Lib.Harmony 2.4.3)

# Harmony never gives a method back, so each order of steps gets methods of its own.
set(tills "using System.Runtime.CompilerServices;\n")
foreach(number RANGE 39)
  string(APPEND tills "public static class Till${number} {
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Total(int value) => Math.Abs(value) + 1;
    public static int Tax(int value) => value + 1;
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    public static int Gross(int value) => value < 0 ? throw new ArgumentException() : Tax(value);
    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static int Both() => Total(1) + 10 * Gross(1);
}\n")
endforeach()
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/tills.cs CONTENT "${tills}")

foreach(major 8 9 10)
  set(name patched_${major})
  set(library ${APPS_DIR}/${name}/0Harmony.dll)
  add_custom_command(OUTPUT ${library}
      COMMAND ${CMAKE_COMMAND} -E copy ${HARMONY}/lib/net${major}.0/0Harmony.dll ${library} VERBATIM)
  add_app(${name} FROM patched
      OPTIONS -reference:${HARMONY}/lib/net8.0/0Harmony.dll ${CMAKE_CURRENT_BINARY_DIR}/tills.cs)
  add_custom_command(OUTPUT ${APPS_DIR}/${name}/${name}.dll APPEND
      DEPENDS ${library} ${CMAKE_CURRENT_BINARY_DIR}/tills.cs)
endforeach()
