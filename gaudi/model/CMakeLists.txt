# The model of a Gaudi that HwTrace and RecipeDumper share.
foreach(arch gaudi gaudi2 gaudi3)
  set(path "${PROJECT_SOURCE_DIR}/gaudi/chips/${arch}.json")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" ${arch})
endforeach()
configure_file(built_in_chips.cpp.in built_in_chips.cpp @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gaudi_model STATIC ${sources} "${CMAKE_CURRENT_BINARY_DIR}/built_in_chips.cpp")
target_include_directories(gaudi_model PUBLIC ..)
target_include_directories(gaudi_model SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
target_link_libraries(gaudi_model PUBLIC Shim::api_synapse PRIVATE shim_common Boost::headers)
set_target_properties(gaudi_model PROPERTIES CXX_VISIBILITY_PRESET hidden)
