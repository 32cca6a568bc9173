# The descriptions of CUDA's functions are generated from CUPTI's headers, and the rest is written.
add_library(shim_cupti_headers INTERFACE)
target_include_directories(shim_cupti_headers SYSTEM INTERFACE ${SHIM_CUPTI_INCLUDE_DIRS})

set(folder "${CMAKE_CURRENT_BINARY_DIR}/cuda_adapter")
list(TRANSFORM SHIM_CUPTI_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE flags)
add_custom_command(OUTPUT "${folder}/shim_cuda.c" "${folder}/include/shim/api/cuda.h"
  COMMAND shim_generate "${CMAKE_CURRENT_LIST_DIR}/overlay.json" "${folder}" ${flags}
  DEPENDS shim_generate cuda/overlay.json
  COMMENT "Describing the functions of CUDA"
  VERBATIM)
set_source_files_properties("${folder}/shim_cuda.c" PROPERTIES
  COMPILE_OPTIONS "-Wno-conversion;-Wno-shadow")

add_library(shim_api_cuda INTERFACE "${folder}/include/shim/api/cuda.h")
add_library(Shim::api_cuda ALIAS shim_api_cuda)
target_include_directories(shim_api_cuda SYSTEM INTERFACE "${folder}/include")
target_link_libraries(shim_api_cuda INTERFACE Shim::sdk shim_cupti_headers)
set_property(GLOBAL APPEND PROPERTY SHIM_APIS cuda)

shim_ship_written_adapter(cuda VARIABLES CUDA_INJECTION64_PATH EXPORTS InitializeInjection
  LIBRARIES libcupti* libcuda.so*)
target_sources(shim_cuda PRIVATE "${folder}/shim_cuda.c")
target_link_libraries(shim_cuda PRIVATE shim_api_cuda shim_runtime_redirect)

# CUPTI's folder is seldom on the loader's path. LD_LIBRARY_PATH still comes first.
get_target_property(cupti CUDA::cupti IMPORTED_LOCATION)
cmake_path(GET cupti PARENT_PATH cupti_folder)
target_compile_definitions(shim_cuda PRIVATE SHIM_CUPTI_SONAME="libcupti.so.${CUDAToolkit_VERSION_MAJOR}")
target_link_options(shim_cuda PRIVATE LINKER:--enable-new-dtags)
set_target_properties(shim_cuda PROPERTIES INSTALL_RPATH "${cupti_folder}")
