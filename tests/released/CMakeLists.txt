# Each folder holds what was made with one release, and never changes. See README.md.
shim_add_plugin(shortener SOURCES 1/plugin.c SCHEME 1/scheme.json)
shim_add_plugin(marker SOURCES 1/plugin.cpp SCHEME 1/scheme.json)
add_executable(released_program 1/program.c)
foreach(target shortener marker released_program)
  target_include_directories(${target} BEFORE PRIVATE 1/include)
endforeach()
target_include_directories(marker SYSTEM PRIVATE 1/generated)

# The same source on today's headers.
shim_add_plugin(marker_rebuilt SOURCES 1/plugin.cpp SCHEME 1/scheme.json)
target_link_libraries(marker_rebuilt PRIVATE Shim::api_posix)

# They have the name of the C plugin, so they must lie apart from it.
set_target_properties(marker marker_rebuilt PROPERTIES LIBRARY_OUTPUT_DIRECTORY cpp)

add_library(shelf SHARED 2/shelf.c)
add_executable(shelf_program 2/program.c)
target_compile_options(shelf_program PRIVATE -finstrument-functions)
target_link_libraries(shelf_program PRIVATE shelf)
configure_file(2/generated/shim_shelf.c.txt shim_shelf.c COPYONLY) # under a name that lint leaves
add_library(shelf_adapter MODULE "${CMAKE_CURRENT_BINARY_DIR}/shim_shelf.c")
target_compile_options(shelf_adapter PRIVATE -w)
_shim_make_loadable(shelf_adapter)
shim_add_plugin(clerk SOURCES 2/plugin.cpp SCHEME 2/scheme.json)
foreach(target shelf_program shelf_adapter clerk)
  target_include_directories(${target} BEFORE PRIVATE 2/include 2)
  target_include_directories(${target} SYSTEM PRIVATE 2/generated)
endforeach()

# The same overlay and source on today's generator and headers.
shim_add_adapter(shelf OVERLAY 2/overlay.json INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}/2")
shim_add_plugin(clerk_rebuilt SOURCES 2/plugin.cpp SCHEME 2/scheme.json)
target_link_libraries(clerk_rebuilt PRIVATE Shim::api_shelf)

set_target_properties(clerk shelf_adapter PROPERTIES LIBRARY_OUTPUT_DIRECTORY as_built)
set_target_properties(clerk_rebuilt shim_shelf PROPERTIES LIBRARY_OUTPUT_DIRECTORY rebuilt)
set_target_properties(clerk_rebuilt PROPERTIES OUTPUT_NAME clerk)
set_target_properties(shelf_adapter PROPERTIES OUTPUT_NAME shim_shelf)
