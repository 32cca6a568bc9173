# The model of a Gaudi, which HwTrace and RecipeDumper share.
foreach(arch gaudi gaudi2 gaudi3)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS chips/${arch}.json)
  file(READ chips/${arch}.json ${arch})
endforeach()
configure_file(model/built_in_chips.cpp.in built_in_chips.cpp @ONLY)

add_library(gaudi_model STATIC "${CMAKE_CURRENT_BINARY_DIR}/built_in_chips.cpp")
shim_add_folders(gaudi_model model)
target_include_directories(gaudi_model SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
target_link_libraries(gaudi_model PRIVATE Shim::support Boost::headers)

# The Gaudi profiler's API and files.
add_library(gaudi_profiler STATIC)
shim_add_folders(gaudi_profiler profiler)

foreach(target gaudi_model gaudi_profiler)
  target_include_directories(${target} PUBLIC .)
  target_link_libraries(${target} PUBLIC Shim::api_synapse)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden)
endforeach()
