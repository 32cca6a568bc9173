add_library(test_support STATIC support/process.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC shim_base)
target_compile_definitions(test_support PRIVATE
  SHIM_BUILD_DIR="${PROJECT_BINARY_DIR}" SHIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_subdirectory(bench)
