# Without CMake's CUDA language, whose default architecture newer toolkits refuse.
add_custom_command(OUTPUT roots.o
  COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -O2 -Xcompiler -fPIC
    -c "${CMAKE_CURRENT_SOURCE_DIR}/roots.cu" -o roots.o
  DEPENDS roots.cu
  VERBATIM)
add_executable(roots roots.o)
set_target_properties(roots PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(roots PRIVATE CUDA::cudart_static)
