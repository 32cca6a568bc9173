cmake_minimum_required(VERSION 3.25)
project(Shim VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Runs a chain of plugins around every API call of an unmodified program")

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "Shim runs on x86-64 Linux only")
endif()

option(SHIM_BUILD_TESTS "Build the tests, examples and benchmark" ${PROJECT_IS_TOP_LEVEL})
option(SHIM_INSTALL "Add install rules and packages" ${PROJECT_IS_TOP_LEVEL})
option(SHIM_WERROR "Make compiler warnings errors" OFF)

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(sdk)
add_subdirectory(gaudi/synapse)
add_subdirectory(framework)
add_subdirectory(shim_ctl)
add_subdirectory(gaudi/model)
add_subdirectory(gaudi/profiler)
add_subdirectory(plugins)
include(cmake/Install.cmake)
if(SHIM_INSTALL)
  include(cmake/Packages.cmake)
endif()

if(SHIM_BUILD_TESTS AND NOT (doctest_FOUND AND OpenCL_FOUND))
  message(STATUS "Shim: leaving out the tests and examples, which need doctest and OpenCL")
elseif(SHIM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
