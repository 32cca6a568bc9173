# A shipped plugin is built like anyone's: the framework's headers are not on its include path.
function(shim_ship_plugin name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  shim_add_plugin(${name} SOURCES ${sources} SCHEME ${PROJECT_SOURCE_DIR}/schemes/${name}.json)
  shim_place(${name} lib/shim/plugins)
endfunction()

shim_ship_plugin(host_profiler)
target_compile_options(host_profiler PRIVATE -fno-tree-slp-vectorize) # as for the dispatcher
shim_ship_plugin(fault_injector)
shim_ship_plugin(call_logger)
target_link_libraries(call_logger PRIVATE fmt::fmt-header-only)
shim_ship_plugin(trace_analyzer)
target_include_directories(trace_analyzer SYSTEM PRIVATE ${SHIM_UTF8_INCLUDE_DIR})
target_link_libraries(trace_analyzer PRIVATE gaudi_profiler fmt::fmt-header-only ${SHIM_XLSX_LIBRARY})
