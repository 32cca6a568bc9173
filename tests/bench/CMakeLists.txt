add_library(tiny SHARED tiny.c)
add_executable(caller caller.c)
target_link_libraries(caller PRIVATE tiny)
add_executable(nested nested.c)
add_library(floor MODULE floor.c)
shim_add_adapter(tiny OVERLAY tiny.json INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR} DEPENDS tiny.h)
shim_add_plugin(empty SOURCES empty_plugin.cpp SCHEME empty_plugin.json)

add_executable(launcher launcher.cpp)
target_link_libraries(launcher PRIVATE synapse_kit)

add_executable(bench bench.cpp calls.cpp gui.cpp hpcc.cpp import.cpp ranks.cpp sampler.cpp simulator.cpp summary.cpp)
target_link_libraries(bench PRIVATE test_support shim_trace)
add_dependencies(bench caller nested floor shim_tiny empty launcher)
