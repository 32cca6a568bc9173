# One program holds every target. It is libFuzzer's in the build of `./dev fuzz`, and elsewhere it
# replays the seeds and what fuzzing has found.
add_executable(shim_fuzz targets.cpp settings.cpp traces.cpp
  "$<FILTER:$<TARGET_OBJECTS:shim_compare>,INCLUDE,/(amounts|kRulesSchema|metric|rules)\\.cpp>")
target_include_directories(shim_fuzz PRIVATE "${PROJECT_SOURCE_DIR}/shim_ctl")
target_compile_definitions(shim_fuzz PRIVATE SHIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(shim_fuzz PRIVATE shim_loader shim_formats shim_units)
if(SHIM_SANITIZE STREQUAL "fuzz")
  target_link_options(shim_fuzz PRIVATE -fsanitize=fuzzer)
  return()
endif()
target_sources(shim_fuzz PRIVATE replay.cpp)

add_custom_target(fuzz_seed_programs)
add_dependencies(fuzz_seed_programs
  awkward calls gaudi_ranks linked shim_sample shim_tool single_instance sources)

foreach(target capture chrome config csv elf hltv ranges rules scheme)
  add_test(NAME "fuzz target ${target}" COMMAND sh -c [["$0" "$1" "$2" "$3" && "$4" "--target=$2" "$3" "$5"]]
    "${CMAKE_CURRENT_SOURCE_DIR}/seeds.py" "${PROJECT_BINARY_DIR}" ${target} seeds/${target}
    $<TARGET_FILE:shim_fuzz> "${CMAKE_CURRENT_SOURCE_DIR}/findings/${target}")
endforeach()
