# Compiles the standard headers once for the product, which saves a second in each unit.
set(headers algorithm array atomic chrono cmath cstring deque filesystem functional map memory mutex
  optional set span stdexcept string unordered_map variant vector)
list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
shim_compiled_targets(targets "${PROJECT_SOURCE_DIR}")

# Programs and libraries are compiled with different flags, so each kind needs its own.
set(empty "${PROJECT_BINARY_DIR}/standard_headers.cpp")
file(CONFIGURE OUTPUT "${empty}" CONTENT "int main() {}\n")
add_executable(shim_headers_for_programs EXCLUDE_FROM_ALL "${empty}")
add_library(shim_headers_for_libraries OBJECT EXCLUDE_FROM_ALL "${empty}")
target_precompile_headers(shim_headers_for_programs PRIVATE ${headers})
target_precompile_headers(shim_headers_for_libraries PRIVATE ${headers})

foreach(target IN LISTS targets)
  get_target_property(sources ${target} SOURCES)
  get_target_property(options ${target} COMPILE_OPTIONS)
  get_target_property(type ${target} TYPE)
  shim_is_product(is_product ${target})
  if(NOT is_product OR "-O0" IN_LIST options OR NOT sources MATCHES "\\.cpp")
    continue()
  elseif(type STREQUAL "EXECUTABLE")
    target_precompile_headers(${target} REUSE_FROM shim_headers_for_programs)
  else()
    target_precompile_headers(${target} REUSE_FROM shim_headers_for_libraries)
  endif()
endforeach()
