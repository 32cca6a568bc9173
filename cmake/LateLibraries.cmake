# Libraries that few commands need. Loading them all would take a third of shim_ctl's start.

# Package tools learn of those libraries from this file, which nothing loads.
file(CONFIGURE OUTPUT late_libraries.c CONTENT "const int shim_late_libraries = 1;\n")
add_library(shim_late_libraries MODULE "${PROJECT_BINARY_DIR}/late_libraries.c")
target_link_options(shim_late_libraries PRIVATE LINKER:--no-as-needed)
shim_place(shim_late_libraries libexec/shim)

# The target shim_late_<name> stands in for `library`, which is a target or a file. It defines the
# functions whose names match `pattern`, and the first call of one loads the library.
function(shim_load_late name library pattern)
  set(file ${library})
  if(TARGET ${library})
    get_target_property(type ${library} TYPE)
    if(type STREQUAL "INTERFACE_LIBRARY")
      get_target_property(file ${library} INTERFACE_LINK_LIBRARIES)
      list(GET file 0 file)
    else()
      get_target_property(file ${library} IMPORTED_LOCATION)
    endif()
  endif()
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p "${file}" OUTPUT_VARIABLE headers ERROR_QUIET)
  if(NOT headers MATCHES "SONAME +([^\n]+)") # as of a static library
    add_library(shim_late_${name} INTERFACE)
    target_link_libraries(shim_late_${name} INTERFACE ${library})
    return()
  endif()
  set(text "#define SHIM_LATE_SONAME \"${CMAKE_MATCH_1}\"\n#include \"late/stubs.hpp\"\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  execute_process(COMMAND ${CMAKE_NM} -D --defined-only "${file}" OUTPUT_VARIABLE symbols
    COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " T (${pattern})[A-Za-z0-9_]*(@@[^\n]+)?\n" functions "${symbols}")
  list(TRANSFORM functions REPLACE " T ([^@\n]+)@*([^\n]*)\n" "SHIM_LATE_FUNCTION(\"\\1\", \"\\2\")")
  list(JOIN functions ";\n" functions)
  file(CONFIGURE OUTPUT late_${name}.cpp CONTENT "${text}${functions};\n")
  add_library(shim_late_${name} STATIC "${PROJECT_BINARY_DIR}/late_${name}.cpp")
  target_include_directories(shim_late_${name} PRIVATE "${SHIM_ARCH_DIR}")
  # The assembly names a local function, which link-time optimisation may put elsewhere.
  target_compile_options(shim_late_${name} PRIVATE -fno-lto)
  if(TARGET ${library})
    target_include_directories(shim_late_${name} SYSTEM
      INTERFACE $<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>)
  endif()
  cmake_path(GET file PARENT_PATH folder)
  target_link_directories(shim_late_${name} INTERFACE "${folder}") # for the run path
  target_link_libraries(shim_late_libraries PRIVATE ${library})
endfunction()
