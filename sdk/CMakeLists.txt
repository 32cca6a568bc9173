add_library(shim_sdk INTERFACE)
add_library(Shim::sdk ALIAS shim_sdk)
target_include_directories(shim_sdk INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")

include(cmake/ShimFunctions.cmake)
add_subdirectory(support)
