# Hands the objects of real packages to a probed method.
set(libraries "")
set(commands "")
foreach(package IN ITEMS Npgsql/8.0.9/net8.0 Npgsql.EntityFrameworkCore.PostgreSQL/8.0.11/net8.0
    Microsoft.EntityFrameworkCore/8.0.34/net8.0 Microsoft.EntityFrameworkCore.Abstractions/8.0.34/net8.0
    Microsoft.EntityFrameworkCore.Relational/8.0.34/net8.0 Google.Protobuf/3.28.3/net5.0
    Microsoft.IdentityModel.Tokens/8.2.1/net8.0 Microsoft.IdentityModel.Logging/8.2.1/net8.0
    Microsoft.IdentityModel.Abstractions/8.2.1/net8.0)
  string(REPLACE / ";" words ${package})
  list(GET words 0 library)
  list(APPEND libraries ${APPS_DIR}/libraries/${library}.dll)
  list(APPEND commands
      COMMAND ${CMAKE_CURRENT_LIST_DIR}/../service/copy-library ${words} ${APPS_DIR}/libraries)
endforeach()
add_custom_command(OUTPUT ${libraries} ${commands} COMMENT "Copying the packages of libraries" VERBATIM)

list(TRANSFORM libraries PREPEND -reference: OUTPUT_VARIABLE references)
add_app(libraries WEB OPTIONS -nowarn:1701,1702 ${references})
add_custom_command(OUTPUT ${APPS_DIR}/libraries/libraries.dll APPEND DEPENDS ${libraries})
