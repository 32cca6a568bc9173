# One program holds every target. It is libFuzzer's in the build of `./dev fuzz`, and elsewhere it
# replays the seeds and what fuzzing has found.
add_executable(shim_fuzz targets.cpp dwarf.cpp perf_map.cpp settings.cpp traces.cpp unwind.cpp)
target_compile_definitions(shim_fuzz PRIVATE SHIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(shim_fuzz PRIVATE shim_capture_live shim_dwarf_types shim_process shim_report shim_runtime_modules)
if(SHIM_SANITIZE STREQUAL "fuzz")
  target_link_options(shim_fuzz PRIVATE -fsanitize=fuzzer)
  # This build has no plugins, so it borrows the ordinary one's.
  target_compile_definitions(shim_fuzz PRIVATE
    SHIM_ANALYZER="${PROJECT_SOURCE_DIR}/build/lib/shim/plugins/libtrace_analyzer.so")
  return()
endif()
target_sources(shim_fuzz PRIVATE replay.cpp)
target_compile_definitions(shim_fuzz PRIVATE SHIM_ANALYZER="$<TARGET_FILE:trace_analyzer>")

add_custom_target(fuzz_seed_programs)
add_dependencies(fuzz_seed_programs
  awkward burner calls gaudi_ranks leaky linked shim_sample shim_tool single_instance sources stacks symbols typed)
if(TARGET teams)
  add_dependencies(fuzz_seed_programs teams)
endif()

foreach(target capture chrome config csv dwarf elf hltv perf_map ranges rules scheme unwind)
  add_test(NAME "fuzz target ${target}" COMMAND sh -c [["$0" "$1" "$2" "$3" && "$4" "--target=$2" "$3" "$5"]]
    "${CMAKE_CURRENT_SOURCE_DIR}/seeds.py" "${PROJECT_BINARY_DIR}" ${target} seeds/${target}
    $<TARGET_FILE:shim_fuzz> "${CMAKE_CURRENT_SOURCE_DIR}/findings/${target}")
endforeach()
