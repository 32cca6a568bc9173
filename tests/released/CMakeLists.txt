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
