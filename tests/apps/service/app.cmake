# The service is built once for each version of .NET, as service_8 and so on, with the packages that
# an app of that version would use. Npgsql has none for .NET 11, so that of 10 serves there.
set(serilog Serilog/4.3.1 Serilog.AspNetCore/8.0.3 Serilog.Extensions.Hosting/8.0.0
    Serilog.Extensions.Logging/8.0.0 Serilog.Sinks.File/7.0.0)
add_custom_target(app.service)

function(add_service major libraries_major ef_version npgsql_version provider_version)
  set(name service_${major})
  set(libraries "")
  set(commands "")
  foreach(package IN ITEMS Npgsql/${npgsql_version}
      Npgsql.EntityFrameworkCore.PostgreSQL/${provider_version}
      Microsoft.EntityFrameworkCore/${ef_version}
      Microsoft.EntityFrameworkCore.Abstractions/${ef_version}
      Microsoft.EntityFrameworkCore.Relational/${ef_version} LISTS serilog)
    set(framework net${libraries_major}.0)
    if(package IN_LIST serilog)
      set(framework net8.0)
    endif()
    cmake_path(GET package PARENT_PATH library)
    cmake_path(GET package FILENAME version)
    list(APPEND libraries ${APPS_DIR}/${name}/${library}.dll)
    list(APPEND commands COMMAND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/copy-library
        ${library} ${version} ${framework} ${APPS_DIR}/${name})
  endforeach()
  add_custom_command(OUTPUT ${libraries} ${commands}
      COMMENT "Copying the packages of ${name}" VERBATIM)

  list(TRANSFORM libraries PREPEND -reference: OUTPUT_VARIABLE references)
  # Warnings 1701 and 1702 say that a library was built for an earlier .NET. The SDK hides them too.
  add_app(${name} FROM service WEB ${ARGN} OPTIONS -nowarn:1701,1702 ${references})
  add_custom_command(OUTPUT ${APPS_DIR}/${name}/${name}.dll APPEND DEPENDS ${libraries})
  add_dependencies(app.service app.${name})
endfunction()

add_service(8 8 8.0.34 8.0.9 8.0.11)
add_service(10 10 10.0.12 10.0.3 10.0.3 FRAMEWORK 10)
add_service(11 10 10.0.12 10.0.3 10.0.3 RUNTIME_ASYNC)
