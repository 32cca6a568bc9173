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

add_subdirectory(html_report)

file(GLOB sources CONFIGURE_DEPENDS *.cpp command_line/*.cpp)
add_executable(shim_ctl ${sources})
add_executable(Shim::shim_ctl ALIAS shim_ctl)
target_link_libraries(shim_ctl PRIVATE shim_editing shim_html_report shim_process shim_units
  CLI11::CLI11)
target_link_options(shim_ctl PRIVATE LINKER:--gc-sections)
shim_place(shim_ctl bin)
add_subdirectory(compare)
add_subdirectory(gui)

# CLI11 is slow to optimise, and only these files include it.
file(GLOB option_sources command_line/*_options.cpp)
set_source_files_properties(main.cpp ${option_sources} PROPERTIES COMPILE_OPTIONS -O0)
