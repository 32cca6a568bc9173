add_library(synapse_headers INTERFACE)
add_library(Shim::synapse_headers ALIAS synapse_headers)
target_include_directories(synapse_headers INTERFACE include)

shim_sources_of(sources api core kernels)
add_library(synapse SHARED ${sources})
add_library(Shim::synapse ALIAS synapse)
set_target_properties(synapse PROPERTIES OUTPUT_NAME Synapse SOVERSION 1 CXX_VISIBILITY_PRESET hidden)
target_include_directories(synapse PRIVATE .)
target_include_directories(synapse SYSTEM PRIVATE
  $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES> ${RAPIDJSON_INCLUDE_DIRS})
target_compile_definitions(synapse PRIVATE SHIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(synapse PUBLIC synapse_headers PRIVATE Shim::support Boost::headers)
set_source_files_properties(kernels/matrix.cpp kernels/window.cpp PROPERTIES COMPILE_OPTIONS -O3)
set_source_files_properties(core/failure.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY)
# nodelete: the devices' threads may outlive a dlclose.
target_link_options(synapse PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LINKER:--gc-sections LINKER:--no-undefined LINKER:--as-needed LINKER:-z,nodelete)
shim_place(synapse lib)
