# What the plugins share of the Gaudi profiler's behaviour.
add_library(gaudi_profiler STATIC profiler_api.cpp trace_buffer.cpp trace_files.cpp)
target_include_directories(gaudi_profiler PUBLIC ..)
target_link_libraries(gaudi_profiler PUBLIC Shim::api_synapse)
set_target_properties(gaudi_profiler PROPERTIES CXX_VISIBILITY_PRESET hidden)
