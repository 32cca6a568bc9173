# What the framework, the plugins and shim_ctl would each write for themselves. It knows nothing of Shim.
add_library(shim_common STATIC files.cpp text.cpp)
target_include_directories(shim_common PUBLIC include)
target_include_directories(shim_common SYSTEM PRIVATE ${SHIM_UTF8_INCLUDE_DIR})

# Apart, since nothing that is loaded into a program may link fmt.
add_library(shim_units STATIC units.cpp)
target_link_libraries(shim_units PUBLIC shim_common PRIVATE fmt::fmt)

set_target_properties(shim_common shim_units PROPERTIES CXX_VISIBILITY_PRESET hidden)
