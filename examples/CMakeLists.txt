add_executable(heat heat.c)
target_link_libraries(heat PRIVATE OpenCL::OpenCL)
add_executable(pipeline pipeline.c)
target_link_libraries(pipeline PRIVATE OpenCL::OpenCL)

add_subdirectory(mpi)
add_subdirectory(plugins)
add_subdirectory(synapse)
