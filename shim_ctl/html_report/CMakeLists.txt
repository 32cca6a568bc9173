file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB page_files CONFIGURE_DEPENDS
  ../web/report/*.css ../web/report/*.html ../web/report/*.js)

set(embedded "${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp")
add_custom_command(OUTPUT "${embedded}"
  COMMAND "${CMAKE_COMMAND}" "-DFILES=${page_files}" "-DOUTPUT=${embedded}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake"
  DEPENDS embed.cmake ${page_files}
  VERBATIM)

add_library(shim_html_report OBJECT ${sources} "${embedded}")
target_include_directories(shim_html_report PUBLIC ..)
target_link_libraries(shim_html_report PRIVATE shim_process)
