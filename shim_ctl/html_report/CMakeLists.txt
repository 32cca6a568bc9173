file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB page_files CONFIGURE_DEPENDS
  ../web/base.css ../web/report/*.css ../web/report/*.html ../web/report/*.js)

add_library(shim_html_report OBJECT ${sources})
shim_embed_page(shim_html_report ${page_files})
target_include_directories(shim_html_report PUBLIC ..)
target_link_libraries(shim_html_report PRIVATE shim_common shim_process)
