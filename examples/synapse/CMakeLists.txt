add_library(synapse_kit INTERFACE)
target_include_directories(synapse_kit INTERFACE .)
target_link_libraries(synapse_kit INTERFACE Shim::synapse)

foreach(name network all_reduce instrumented)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE synapse_kit)
  add_dependencies(${name} shim shim_synapse) # so that HABANA_PROFILE=1 has what it needs
endforeach()

add_library(my_kernels MODULE my_kernels.c)
target_link_libraries(my_kernels PRIVATE Shim::synapse_headers)

set_target_properties(network all_reduce instrumented my_kernels PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples"
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
