# Instruments the targets, once all are defined, as SHIM_SANITIZE asks. See docs/building.md.
set(address_checks -fsanitize=address,undefined,float-cast-overflow -fno-sanitize=vptr)
if(SHIM_SANITIZE STREQUAL "address")
  set(checks ${address_checks})
elseif(SHIM_SANITIZE STREQUAL "thread")
  set(checks -fsanitize=thread)
elseif(SHIM_SANITIZE STREQUAL "fuzz")
  set(checks ${address_checks} -fsanitize=fuzzer-no-link)
else()
  message(FATAL_ERROR "SHIM_SANITIZE is '${SHIM_SANITIZE}', and must be address, thread or fuzz")
endif()

# Instrumented code draws false warnings, so warnings are left to the ordinary build.
set(flags ${checks} -fno-sanitize-recover=all -O1 -g1 -fno-omit-frame-pointer -w -D_GLIBCXX_ASSERTIONS)

# These two halve GCC's time: less optimisation, and the standard headers compiled once.
add_custom_target(shim_standard_headers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND flags -Og -fPIC)
  set(headers algorithm array chrono deque filesystem functional map memory optional set span string
    unordered_map variant vector)
  list(JOIN headers ">\n#include <" headers)
  set(header "${PROJECT_BINARY_DIR}/standard_headers.hpp")
  file(CONFIGURE OUTPUT "${header}" CONTENT "#include <${headers}>\n")
  add_custom_command(OUTPUT "${header}.gch" DEPENDS "${header}" VERBATIM
    COMMAND ${CMAKE_CXX_COMPILER} -std=gnu++20 -DNDEBUG ${flags} "${header}")
  target_sources(shim_standard_headers PRIVATE "${header}.gch")
  list(APPEND flags "$<$<COMPILE_LANGUAGE:CXX>:-include${header}>")
endif()

function(shim_instrument target)
  if(NOT SHIM_SANITIZE_ONLY OR target MATCHES "^(${SHIM_SANITIZE_ONLY})$")
    target_compile_options(${target} PRIVATE ${flags})
    target_link_options(${target} PUBLIC ${checks})
    add_dependencies(${target} shim_standard_headers)
  endif()
  # The sanitizer's runtime stands in for __cxa_throw, and finds the real one only in a shared library.
  get_property(options TARGET ${target} PROPERTY LINK_OPTIONS)
  list(FILTER options EXCLUDE REGEX "-static-libstdc")
  set_property(TARGET ${target} PROPERTY LINK_OPTIONS ${options})
endfunction()

# The programs under tests/ and examples/ stand for the user's, and stay as they are. Only
# ThreadSanitizer has to be in them, to see their threads begin.
function(shim_instrument_folder folder)
  file(RELATIVE_PATH place "${PROJECT_SOURCE_DIR}" "${folder}")
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    get_target_property(libraries ${target} LINK_LIBRARIES)
    if(type MATCHES "UTILITY|INTERFACE" OR "-static" IN_LIST libraries)
      continue()
    endif()
    if(NOT place MATCHES "^(tests|examples)" OR place STREQUAL "tests/fuzz"
       OR (type STREQUAL "MODULE_LIBRARY" AND "Shim::sdk" IN_LIST libraries)
       OR (SHIM_SANITIZE STREQUAL "thread" AND place MATCHES "^tests/fixtures(/opencl|/cuda)?$"))
      shim_instrument(${target})
    endif()
  endforeach()
  get_directory_property(folders DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(each IN LISTS folders)
    shim_instrument_folder("${each}")
  endforeach()
endfunction()

shim_instrument_folder("${PROJECT_SOURCE_DIR}")

# RapidJSON 1.1 adds to a null pointer to see that its stack must grow, which clang reports.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set_property(SOURCE framework/base/json_text.cpp framework/config/validator.cpp
    framework/formats/chrome/json_input.cpp DIRECTORY framework
    APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
endif()
