# Builds empty stand-ins for glibc's libraries from imports.txt, for the profiler to link against.
# The profiler then asks for old symbol versions only, so one file loads under glibc 2.17 and later,
# and under musl, which ignores versions. With -z defs the list is also an allowlist.
set(imports_file ${CMAKE_CURRENT_LIST_DIR}/imports.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${imports_file})

function(add_libc_stub name soname)
  file(STRINGS ${imports_file} lines REGEX "^${soname} ")
  set(source "")
  set(versions "")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE " +" ";" symbols "${line}")
    list(POP_FRONT symbols library version)
    if(architecture STREQUAL arm64)
      set(version GLIBC_2.17) # the first for it
    endif()
    list(APPEND versions ${version})
    foreach(symbol IN LISTS symbols)
      string(APPEND source "void ${symbol}(void) {}\n")
      string(APPEND members_${version} " ${symbol};")
    endforeach()
  endforeach()

  # glibc has this in its loader, whose name musl does not know. With no version, both find it.
  if(architecture STREQUAL arm64 AND name STREQUAL libc)
    string(APPEND source "unsigned long __stack_chk_guard;\n")
  endif()

  list(REMOVE_DUPLICATES versions)
  set(script "")
  foreach(version IN LISTS versions)
    string(APPEND script "${version} { global:${members_${version}} };\n")
  endforeach()

  set(stem ${CMAKE_CURRENT_BINARY_DIR}/stubs/${name})
  file(CONFIGURE OUTPUT ${stem}.c CONTENT "${source}")
  file(CONFIGURE OUTPUT ${stem}.map CONTENT "${script}")
  add_library(stub_${name} SHARED ${stem}.c)
  set_target_properties(stub_${name} PROPERTIES NO_SONAME ON LINK_DEPENDS ${stem}.map
      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stubs)
  target_compile_options(stub_${name} PRIVATE -w -fno-builtin -fno-stack-protector)
  target_link_options(stub_${name} PRIVATE -nostdlib
      LINKER:-soname,${soname},--version-script,${stem}.map)
endfunction()

set(CMAKE_SKIP_BUILD_RPATH ON)
add_libc_stub(libc libc.so.6)
add_libc_stub(libpthread libpthread.so.0)
add_libc_stub(libdl libdl.so.2)
