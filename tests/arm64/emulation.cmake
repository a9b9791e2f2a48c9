# Gives the tests scripts that start the program and .NET under qemu, so that the kernel need not
# know of arm64. ARM64_DOTNETS lists the installations, each a folder named dotnet-VERSION.
find_program(QEMU qemu-aarch64 REQUIRED)
add_compile_definitions(EMULATED)

# The process is named after the file that was executed, so that is a link with the program's name.
function(emulate variable folder program)
  cmake_path(GET program FILENAME name)
  set(folder ${PROJECT_BINARY_DIR}/emulated/${folder})
  file(CONFIGURE OUTPUT ${folder}/${name} CONTENT "#!/bin/sh
${ARGN}
exec '${folder}/qemu/${name}' -L '${CMAKE_SYSROOT}' '${program}' \"$@\"\n" @ONLY)
  file(CHMOD ${folder}/${name} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  file(MAKE_DIRECTORY ${folder}/qemu)
  file(CREATE_LINK ${QEMU} ${folder}/qemu/${name} SYMBOLIC)
  set(${variable} ${folder}/${name} PARENT_SCOPE)
endfunction()

cmake_path(GET DOTNET_10 PARENT_PATH machine_dotnet)
emulate(CLRPROBE_PROGRAM clrprobe ${CLRPROBE_PROGRAM})
foreach(root ${ARM64_DOTNETS})
  string(REGEX MATCH "dotnet-(([0-9]+)[^/]*)$" name ${root})
  set(DOTNET_${CMAKE_MATCH_2}_VERSION ${CMAKE_MATCH_1})
  # qemu 7 does not notice code that is written through a second mapping, and keeps a table of every
  # page that is reserved, which for the GC would be 256 GB.
  emulate(DOTNET_${CMAKE_MATCH_2} ${name} ${root}/dotnet
      "export DOTNET_EnableWriteXorExecute=0 DOTNET_GCRegionRange=200000000")
  # Tests look for the framework and the SDK beside `dotnet`.
  file(CREATE_LINK ${root}/shared ${PROJECT_BINARY_DIR}/emulated/${name}/shared SYMBOLIC)
  file(CREATE_LINK ${machine_dotnet}/sdk ${PROJECT_BINARY_DIR}/emulated/${name}/sdk SYMBOLIC)
endforeach()
