# Two adapters, so that stacks have Python's frames also where nobody wants its calls.
function(shim_ship_python_adapter name folder)
  shim_sources_of(sources python python/${folder})
  shim_add_written_adapter(${name} SOURCES ${sources} LIBRARIES symbol:_PyEval_EvalFrameDefault
    EXPORTS shim_adapter_leave ${ARGN})
  target_include_directories(shim_${name} PRIVATE ..)
  target_include_directories(shim_${name} SYSTEM PRIVATE ${SHIM_UTF8_INCLUDE_DIR})
  target_link_libraries(shim_${name} PRIVATE Shim::support shim_runtime_redirect)
  shim_place(shim_${name} lib/shim/adapters)
endfunction()

shim_ship_python_adapter(cpython stacks)
shim_ship_python_adapter(python calls ONLY_ON_REQUEST)
