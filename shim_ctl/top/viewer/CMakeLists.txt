# A program of its own, so that shim_ctl starts without the terminal library.
if(NOT SHIM_ncurses_FOUND)
  message(STATUS "Shim: leaving out 'shim_ctl top', which needs ncursesw")
  return()
endif()
shim_sources_of(sources .)
add_executable(shim_top ${sources})
target_link_libraries(shim_top PRIVATE shim_console shim_capture_live PkgConfig::SHIM_ncurses)
target_link_options(shim_top PRIVATE LINKER:--gc-sections)
shim_favour_size(shim_top)
shim_place(shim_top libexec/shim)

# Its macros have names such as "erase" and "lines".
set_source_files_properties(screen.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
