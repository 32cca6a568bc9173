function(shim_ship_adapter name)
  shim_add_adapter(${name} OVERLAY ${name}/overlay.json ${ARGN})
  set_property(GLOBAL APPEND PROPERTY SHIM_OVERLAYS ${name})
  cmake_parse_arguments(arg "" VARIANT "" ${ARGN})
  if(arg_VARIANT)
    string(APPEND name _${arg_VARIANT})
  endif()
  shim_place(shim_${name} lib/shim/adapters)
  set_property(GLOBAL APPEND PROPERTY SHIM_APIS ${name})
endfunction()

function(shim_ship_written_adapter name)
  shim_sources_of(sources ${name})
  shim_add_written_adapter(${name} SOURCES ${sources} ${ARGN})
  target_include_directories(shim_${name} PRIVATE ..)
  target_link_libraries(shim_${name} PRIVATE Shim::support)
  shim_place(shim_${name} lib/shim/adapters)
endfunction()

foreach(api posix allocator paths exec clocks mappings)
  shim_ship_adapter(${api} DEPENDS ${api}/${api}_functions.h)
endforeach()

get_target_property(synapse_folder synapse_headers INTERFACE_INCLUDE_DIRECTORIES)
file(GLOB synapse_headers ${synapse_folder}/*)
shim_ship_adapter(synapse INCLUDE_DIRECTORIES ${synapse_folder} DEPENDS ${synapse_headers})

function(shim_ship_headerless_adapter name)
  shim_add_headerless_adapter(${name} ${ARGN})
  shim_place(shim_${name} lib/shim/adapters)
endfunction()

# The vendor's libraries. Only the reference library is libSynapse.so.1. The vendor's exports HCCL's
# functions too, which go on to those that end in _impl, as hl-thunk's do to _original.
set(vendors_synapse libSynapse.so libSynapse.so.1?* libSynapse.so.[!1]*)
shim_ship_headerless_adapter(synapse_vendor API synapse LIBRARIES ${vendors_synapse} FUNCTIONS syn[A-Z]* !_Z*)
shim_ship_headerless_adapter(hccl LIBRARIES ${vendors_synapse} libhccl.so* libhcl.so*
  FUNCTIONS hccl[A-Z]* !*_impl !*_Original !_Z*)
shim_ship_headerless_adapter(hlthunk LIBRARIES libhl-thunk.so* FUNCTIONS hlthunk_* !*_original !_Z*)
shim_ship_headerless_adapter(scal LIBRARIES libscal.so* FUNCTIONS scal_* !_Z*)

if(OpenCL_INCLUDE_DIR)
  shim_ship_adapter(opencl SOURCES opencl/companion.c INCLUDE_DIRECTORIES ${OpenCL_INCLUDE_DIR})
else()
  message(STATUS "Shim: leaving out the OpenCL adapter, as its headers were not found")
endif()

if(SHIM_HIP_INCLUDE_DIR)
  shim_ship_adapter(hip INCLUDE_DIRECTORIES ${SHIM_HIP_INCLUDE_DIR} DEPENDS hip/later_functions.h)
else()
  message(STATUS "Shim: leaving out the HIP adapter, as hip/hip_runtime_api.h was not found")
endif()

if(SHIM_LEVEL_ZERO_INCLUDE_DIR)
  shim_ship_adapter(level_zero SOURCES level_zero/companion.c INCLUDE_DIRECTORIES ${SHIM_LEVEL_ZERO_INCLUDE_DIR})
else()
  message(STATUS "Shim: leaving out the Level Zero adapter, as level_zero/ze_api.h was not found")
endif()

if(TARGET CUDA::cupti)
  include(cuda/adapter.cmake)
else()
  message(STATUS "Shim: leaving out CUDA, as no toolkit of version 12 or later with CUPTI was found")
endif()

shim_ship_written_adapter(pthread LIBRARIES libc.so.6 ONLY_ON_REQUEST)

# The libraries are those from before Kokkos 3.7.
shim_ship_written_adapter(kokkos VARIABLES KOKKOS_TOOLS_LIBS KOKKOS_PROFILE_LIBRARY EXPORTS kokkosp_*
  LIBRARIES libkokkoscore.so.3.[0-6] libtrilinos_kokkoscore.so.1[23]*)

if(SHIM_OMPT_HEADER)
  shim_ship_written_adapter(openmp VARIABLES OMP_TOOL_LIBRARIES EXPORTS ompt_start_tool
    LIBRARIES libgomp.so* libgomp-*.so*)
  # It lies among clang's own headers, which another compiler must not find.
  configure_file(${SHIM_OMPT_HEADER} ompt/omp-tools.h COPYONLY)
  target_include_directories(shim_openmp SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/ompt)
  target_link_libraries(shim_openmp PRIVATE shim_runtime_redirect)
else()
  message(STATUS "Shim: leaving out the OpenMP adapter, as omp-tools.h was not found")
endif()

if(SHIM_NVTX_INCLUDE_DIR)
  shim_ship_written_adapter(nvtx VARIABLES NVTX_INJECTION64_PATH
    EXPORTS InitializeInjectionNvtx2 InitializeInjectionNvtxExtension)
  target_include_directories(shim_nvtx SYSTEM PRIVATE ${SHIM_NVTX_INCLUDE_DIR} ${SHIM_UTF8_INCLUDE_DIR})
else()
  message(STATUS "Shim: leaving out the NVTX adapter, as nvtx3/nvToolsExt.h was not found")
endif()

shim_ship_written_adapter(roctx LIBRARIES libroctx64.so* libroctx64-*.so* librocprofiler-sdk-roctx*.so*
  EXPORTS shim_adapter_leave)
target_link_libraries(shim_roctx PRIVATE shim_runtime_redirect)

if(SHIM_OPENACC_INCLUDE_DIR)
  # The last is NVIDIA's runtime.
  shim_ship_written_adapter(openacc EXPORTS acc_register_library LIBRARIES libgomp.so* libgomp-*.so* libacchost.so*)
  # They lie among GCC's own headers, which another compiler must not find.
  foreach(header acc_prof.h openacc.h)
    configure_file(${SHIM_OPENACC_INCLUDE_DIR}/${header} openacc_headers/${header} COPYONLY)
  endforeach()
  target_include_directories(shim_openacc SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/openacc_headers)
  target_link_libraries(shim_openacc PRIVATE shim_runtime_redirect)
else()
  message(STATUS "Shim: leaving out the OpenACC adapter, as acc_prof.h was not found")
endif()

include(mpi/adapter.cmake)
include(python/adapter.cmake)
