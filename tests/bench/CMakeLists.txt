add_library(tiny SHARED tiny.c)
add_executable(caller caller.c)
target_link_libraries(caller PRIVATE tiny)
add_executable(allocating allocating.cpp)
add_executable(nested nested.c)
add_library(floor MODULE floor.c)
shim_add_adapter(tiny OVERLAY tiny.json INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR} DEPENDS tiny.h)
shim_add_plugin(empty SOURCES empty_plugin.cpp SCHEME empty_plugin.json)

add_executable(launcher launcher.cpp)
target_link_libraries(launcher PRIVATE synapse_kit)

add_executable(bench bench.cpp calls.cpp gui.cpp hpcc.cpp import.cpp leaks.cpp names.cpp ranks.cpp
  runtimes.cpp sampler.cpp simulator.cpp summary.cpp)
target_sources(bench PRIVATE python.cpp)
set_target_properties(bench PROPERTIES UNITY_BUILD OFF) # each part has constants of the same names
target_link_libraries(bench PRIVATE test_support shim_capture_reader)
add_dependencies(bench allocating caller nested floor shim_tiny empty launcher)

find_package(OpenMP QUIET COMPONENTS C)
if(OpenMP_C_FOUND)
  add_executable(constructs constructs.c)
  target_link_libraries(constructs PRIVATE OpenMP::OpenMP_C)
  add_dependencies(bench constructs)
  if(TARGET shim_nvtx)
    target_compile_definitions(constructs PRIVATE WITH_NVTX)
    target_include_directories(constructs SYSTEM PRIVATE ${SHIM_NVTX_INCLUDE_DIR})
  endif()
endif()
