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

list(APPEND flags "-fdebug-prefix-map=${PROJECT_BINARY_DIR}=.") # for the compiler cache
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND flags -Og) # much quicker to build
endif()

function(shim_instrument target)
  if(NOT SHIM_SANITIZE_ONLY OR target MATCHES "^(${SHIM_SANITIZE_ONLY})$")
    target_compile_options(${target} PRIVATE ${flags})
    target_link_options(${target} PUBLIC ${checks})
  endif()
  # The sanitizer's runtime stands in for __cxa_throw, and finds the real one only in a shared library.
  get_property(options TARGET ${target} PROPERTY LINK_OPTIONS)
  list(FILTER options EXCLUDE REGEX "-static-libstdc")
  set_property(TARGET ${target} PROPERTY LINK_OPTIONS ${options})
endfunction()

# The programs under tests/ and examples/ stand for the user's, and stay as they are. Only
# ThreadSanitizer has to be in them, to see their threads begin.
shim_compiled_targets(targets "${PROJECT_SOURCE_DIR}")
foreach(target IN LISTS targets)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(type ${target} TYPE)
  get_target_property(libraries ${target} LINK_LIBRARIES)
  file(RELATIVE_PATH place "${PROJECT_SOURCE_DIR}" "${folder}")
  if("-static" IN_LIST libraries)
    continue()
  endif()
  shim_is_product(is_product ${target})
  if(is_product OR place STREQUAL "tests/fuzz"
     OR (type STREQUAL "MODULE_LIBRARY" AND "Shim::sdk" IN_LIST libraries)
     OR (SHIM_SANITIZE STREQUAL "thread" AND place MATCHES "^tests/fixtures(/opencl|/cuda)?$"))
    shim_instrument(${target})
  endif()
endforeach()

# RapidJSON 1.1 adds to a null pointer to see that its stack must grow, which clang reports.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set_property(SOURCE framework/base/json_text.cpp framework/config/validator.cpp
    framework/formats/chrome/import/json_input.cpp DIRECTORY framework
    APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
endif()
