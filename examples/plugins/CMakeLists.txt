# Plugins that are built as a third party would: cmake -B build -DCMAKE_PREFIX_PATH=<Shim's prefix>
cmake_minimum_required(VERSION 3.18)
project(shim_example_plugins C CXX)

if(NOT TARGET Shim::sdk)
  find_package(Shim REQUIRED)
endif()

shim_add_plugin(failure_log SOURCES failure_log.c SCHEME failure_log.json)

shim_add_plugin(small_writes SOURCES small_writes.cpp SCHEME small_writes.json)
target_link_libraries(small_writes PRIVATE Shim::api_posix)

shim_add_plugin(retry SOURCES retry.cpp SCHEME retry.json)

shim_add_plugin(reopens SOURCES reopens.cpp SCHEME reopens.json)
target_link_libraries(reopens PRIVATE Shim::support)

shim_add_plugin(path_map SOURCES path_map.cpp SCHEME path_map.json)
target_link_libraries(path_map PRIVATE Shim::api_paths)

# It uses the calendar of <chrono>.
if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 11)
  shim_add_plugin(fake_time SOURCES fake_time.cpp SCHEME fake_time.json)
endif()

shim_add_plugin(busiest_files SOURCES busiest_files.cpp SCHEME busiest_files.json)

shim_add_plugin(speedscope SOURCES speedscope.cpp SCHEME speedscope.json)
target_link_libraries(speedscope PRIVATE Shim::support)

shim_add_plugin(strace SOURCES strace.cpp SCHEME strace.json)
