# A shipped plugin is built like anyone's: the framework's headers are not on its include path.
function(shim_ship_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" SUBFOLDERS)
  list(TRANSFORM arg_SUBFOLDERS PREPEND ${name}/)
  shim_sources_of(sources ${name} ${arg_SUBFOLDERS})
  shim_add_plugin(${name} SOURCES ${sources} SCHEME ${PROJECT_SOURCE_DIR}/schemes/${name}.json
    ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE Shim::support)
  shim_place(${name} lib/shim/plugins)
endfunction()

add_subdirectory(gaudi_shared)

shim_ship_plugin(host_profiler)
target_compile_options(host_profiler PRIVATE -fno-tree-slp-vectorize) # as for the dispatcher
target_link_libraries(host_profiler PRIVATE gaudi_profiler)
shim_ship_plugin(hw_trace)
target_link_libraries(hw_trace PRIVATE gaudi_model gaudi_profiler)
shim_ship_plugin(recipe_dumper)
target_link_libraries(recipe_dumper PRIVATE gaudi_model fmt::fmt-header-only)
shim_favour_size(recipe_dumper)
add_subdirectory(recipe_dumper/opencl)
shim_ship_plugin(device_trace) # also with no API to trace, since the templates name it
target_include_directories(device_trace PRIVATE device_trace)
if(TARGET Shim::api_opencl)
  shim_add_folders(device_trace device_trace/opencl)
  target_compile_definitions(device_trace PRIVATE SHIM_WITH_OPENCL)
  target_link_libraries(device_trace PRIVATE Shim::api_opencl)
endif()
if(TARGET shim_cupti_headers)
  shim_add_folders(device_trace device_trace/cuda)
  target_compile_definitions(device_trace PRIVATE SHIM_WITH_CUDA)
  target_link_libraries(device_trace PRIVATE shim_cupti_headers)
endif()
shim_ship_plugin(fault_injector)
shim_ship_plugin(trigger)
shim_ship_plugin(sampler)
target_link_libraries(sampler PRIVATE Boost::headers)
shim_ship_plugin(leak_checker SUBFOLDERS scan)
target_include_directories(leak_checker PRIVATE leak_checker)
shim_ship_plugin(call_logger)
target_link_libraries(call_logger PRIVATE fmt::fmt-header-only)
# It takes strings from libfmt, and is never loaded into a program.
shim_ship_plugin(trace_analyzer SHARED_LIBSTDCXX
  SUBFOLDERS device host leaks mpi nodes openmp samples tools workload)
# Loading two fields of an event that was just stored as one vector stalls.
set_source_files_properties(trace_analyzer/trace_analyzer.cpp trace_analyzer/mpi/ranks.cpp
  PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
target_include_directories(trace_analyzer PRIVATE trace_analyzer)
target_link_libraries(trace_analyzer PRIVATE gaudi_profiler fmt::fmt shim_with_capstone shim_with_xlsxwriter
  shim_late_elf)
if(NOT SHIM_WITH_XLSXWRITER)
  set_source_files_properties(trace_analyzer/nodes/workbook.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
