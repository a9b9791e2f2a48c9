# Lists the page's files for api/routes/page.c, which embeds them. Nothing here needs Node.
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
    src/*.js styles/* vendor/*)
list(APPEND files index.html)

# The page tells framework frames from the app's by the agent's own list, also in an export file.
set(names_file ${PROJECT_SOURCE_DIR}/agent/methods/framework_names.inc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${names_file})
file(STRINGS ${names_file} names REGEX "^\"")
list(JOIN names "" names)
string(REGEX REPLACE ",$" "" names "${names}")
file(CONFIGURE OUTPUT framework.json CONTENT "[${names}]\n")

set(sources ${CMAKE_CURRENT_BINARY_DIR}/framework.json)
set(rows "PAGE_FILE(page_framework, \"framework.json\", \"${sources}\")\n")
foreach(file IN LISTS files)
  string(MAKE_C_IDENTIFIER page_${file} name)
  list(APPEND sources ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  string(APPEND rows "PAGE_FILE(${name}, \"${file}\", \"${CMAKE_CURRENT_SOURCE_DIR}/${file}\")\n")
endforeach()
file(CONFIGURE OUTPUT page_files.inc CONTENT "${rows}" @ONLY)

set_source_files_properties(../api/routes/page.c TARGET_DIRECTORY api PROPERTIES
    INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR} OBJECT_DEPENDS "${sources}")
