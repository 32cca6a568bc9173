# A shipped plugin is built like anyone's: the framework's headers are not on its include path.
# The further arguments are its subfolders.
function(shim_ship_plugin name)
  list(TRANSFORM ARGN REPLACE ".+" "${name}/\\0/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp ${ARGN})
  shim_add_plugin(${name} SOURCES ${sources} SCHEME ${PROJECT_SOURCE_DIR}/schemes/${name}.json)
  shim_place(${name} lib/shim/plugins)
endfunction()

shim_ship_plugin(host_profiler)
target_compile_options(host_profiler PRIVATE -fno-tree-slp-vectorize) # as for the dispatcher
target_link_libraries(host_profiler PRIVATE gaudi_profiler)
shim_ship_plugin(hw_trace)
target_link_libraries(hw_trace PRIVATE gaudi_model gaudi_profiler)
shim_ship_plugin(recipe_dumper)
target_link_libraries(recipe_dumper PRIVATE gaudi_model fmt::fmt-header-only)
add_subdirectory(recipe_dumper/opencl)
shim_ship_plugin(device_trace) # also with no API to trace, since the templates name it
if(TARGET Shim::api_opencl)
  file(GLOB opencl_sources CONFIGURE_DEPENDS device_trace/opencl/*.cpp)
  target_sources(device_trace PRIVATE ${opencl_sources})
  target_compile_definitions(device_trace PRIVATE SHIM_WITH_OPENCL)
  target_link_libraries(device_trace PRIVATE Shim::api_opencl)
endif()
shim_ship_plugin(fault_injector)
shim_ship_plugin(call_logger)
target_link_libraries(call_logger PRIVATE fmt::fmt-header-only)
shim_ship_plugin(trace_analyzer device host mpi nodes tools)
# Loading two fields of an event that was just stored as one vector stalls.
set_source_files_properties(trace_analyzer/trace_analyzer.cpp trace_analyzer/mpi/ranks.cpp
  PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
target_include_directories(trace_analyzer PRIVATE trace_analyzer)
target_include_directories(trace_analyzer SYSTEM PRIVATE ${SHIM_UTF8_INCLUDE_DIR})
target_link_libraries(trace_analyzer PRIVATE gaudi_profiler fmt::fmt ${SHIM_XLSX_LIBRARY})
