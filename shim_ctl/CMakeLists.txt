# Gives the target page_files(), with these files.
function(shim_embed_page target)
  set(script "${PROJECT_SOURCE_DIR}/cmake/EmbedPageFiles.cmake")
  set(embedded "${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp")
  add_custom_command(OUTPUT "${embedded}"
    COMMAND "${CMAKE_COMMAND}" "-DFILES=${ARGN}" "-DOUTPUT=${embedded}" -P "${script}"
    DEPENDS "${script}" ${ARGN}
    VERBATIM)
  target_sources(${target} PRIVATE "${embedded}")
endfunction()

# What the programs of this folder share.
add_library(shim_console STATIC gui/start.cpp)
shim_add_folders(shim_console console)
target_include_directories(shim_console PUBLIC .)
target_link_libraries(shim_console PUBLIC shim_config)

shim_sources_of(sources attach command_line compare config gui live replay results results/html run sdk windows)
list(FILTER sources EXCLUDE REGEX "/gui/start\\.cpp$")

# CLI11 is slow to compile and slower to optimise, so the files that include it are built as one.
# They are linked last, or their slow copies of std::string and the like would serve everybody.
set(includes_cli11 "/(command_line|options)\\.cpp$")
set(parsers ${sources})
list(FILTER parsers INCLUDE REGEX ${includes_cli11})
list(FILTER sources EXCLUDE REGEX ${includes_cli11})
add_library(shim_command_line STATIC main.cpp top/options.cpp ${parsers})
target_compile_options(shim_command_line PRIVATE -O0)
target_link_libraries(shim_command_line PRIVATE shim_console shim_process CLI11::CLI11)
set_target_properties(shim_command_line PROPERTIES UNITY_BUILD ${SHIM_UNITY} UNITY_BUILD_BATCH_SIZE 0)

add_library(shim_quick_strings OBJECT quick_strings.cpp)
add_executable(shim_ctl $<TARGET_OBJECTS:shim_quick_strings> ${sources})
add_executable(Shim::shim_ctl ALIAS shim_ctl)
file(GLOB page_files CONFIGURE_DEPENDS web/base.css web/report/*.css web/report/*.html web/report/*.js)
shim_embed_page(shim_ctl ${page_files})
target_link_libraries(shim_ctl PRIVATE shim_editing shim_injector shim_runtime_recorder shim_process
  shim_report shim_formats shim_loader shim_console shim_config shim_capture_reader shim_base
  shim_command_line)
target_link_options(shim_ctl PRIVATE LINKER:--gc-sections
  LINKER:--undefined=shim_note_transient,--export-dynamic-symbol=shim_note_transient)
shim_place(shim_ctl bin)
add_dependencies(shim_ctl shim_check)
shim_favour_size(shim_console shim_ctl)

add_subdirectory(hl_prof_config)
add_subdirectory(replay/player)
add_subdirectory(top/viewer)
if(SHIM_GUI)
  add_subdirectory(gui/server)
endif()
