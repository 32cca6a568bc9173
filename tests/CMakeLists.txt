include(doctest)

add_library(test_support STATIC support/process.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC shim_base)
target_compile_definitions(test_support PRIVATE
  SHIM_BUILD_DIR="${PROJECT_BINARY_DIR}" SHIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_subdirectory(bench)
add_subdirectory(fixtures)
add_subdirectory(released)
add_subdirectory(fuzz)

add_library(test_main OBJECT support/main.cpp support/profile.cpp)
target_link_libraries(test_main PUBLIC test_support shim_process doctest::doctest)
# The tests wait for other processes, and build faster so.
target_compile_options(test_main PUBLIC -O0)
if(SHIM_PORTABLE) # on other systems, they take the archive's libraries
  target_link_options(test_main INTERFACE "LINKER:-rpath,${SHIM_PREFIX}/lib/shim/bundled")
endif()

# The program <label>_tests, of every *_test.cpp in these folders. `ctest -L` takes the label.
function(shim_add_tests label)
  list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/*_test.cpp")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX "/sdk/starter/")
  add_executable(${label}_tests ${sources})
  target_link_libraries(${label}_tests PRIVATE test_main shim_report shim_runtime_recorder shim_with_capstone
    Shim::test_host Shim::api_posix Shim::api_sample synapse_kit gaudi_model)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # With a recent clang, doctest names each test after its line, which two files may share.
    set_target_properties(${label}_tests PROPERTIES UNITY_BUILD OFF)
  endif()
  doctest_discover_tests(${label}_tests PROPERTIES SKIP_RETURN_CODE 77 LABELS ${label})
endfunction()

file(GLOB subjects CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/scenarios" scenarios/*)
foreach(subject IN LISTS subjects)
  shim_add_tests(${subject} tests/scenarios/${subject})
endforeach()

shim_add_tests(unit sdk framework plugins shim_ctl examples)
# A plugin exports nothing of itself, so its tests take its objects.
target_sources(unit_tests PRIVATE $<TARGET_OBJECTS:trace_analyzer>)
target_include_directories(unit_tests PRIVATE "${PROJECT_SOURCE_DIR}/plugins/trace_analyzer")
target_link_libraries(unit_tests PRIVATE shim_capture_live shim_runtime_modules
  $<TARGET_PROPERTY:trace_analyzer,LINK_LIBRARIES>)

add_executable(skipping fixtures/skipping.cpp)
target_link_libraries(skipping PRIVATE test_main)
