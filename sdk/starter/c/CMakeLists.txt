cmake_minimum_required(VERSION 3.18)
project(starter_name C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

find_package(Shim REQUIRED HINTS [==[STARTER_PREFIX]==])

shim_add_plugin(starter_name SOURCES plugin.c SCHEME scheme.json)
target_link_libraries(starter_name PRIVATE Shim::api_posix) # for <shim/api/posix.h>

enable_testing()
add_executable(starter_name_test plugin_test.c)
target_link_libraries(starter_name_test PRIVATE Shim::test_host Shim::api_posix)
add_test(NAME unit COMMAND starter_name_test $<TARGET_FILE:starter_name>)
add_test(NAME conformance COMMAND Shim::shim_ctl test-plugin $<TARGET_FILE:starter_name>)
