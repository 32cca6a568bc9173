# A program of its own, so that shim_ctl starts without the HTTP library's many dependencies.
set(web "${PROJECT_SOURCE_DIR}/shim_ctl/web")
set(esbuild "${web}/node_modules/.bin/esbuild")
set(here "${CMAKE_CURRENT_BINARY_DIR}")
if(NOT SHIM_httplib_FOUND)
  message(STATUS "Shim: leaving out the editor, which needs cpp-httplib")
  return()
elseif(NOT EXISTS "${esbuild}" OR NOT EXISTS "${web}/node_modules/preact")
  message(STATUS "Shim: leaving out the editor, which needs 'npm ci --omit=dev' in ${web}")
  return()
endif()

file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS "${web}/gui/*" "${web}/base.css")
add_custom_command(OUTPUT "${here}/main.js" "${here}/main.css"
  COMMAND "${esbuild}" "${web}/gui/main.tsx" --bundle --minify --format=esm
    --jsx=automatic --jsx-import-source=preact --log-level=warning "--outdir=${here}"
  DEPENDS ${page_sources} "${web}/package-lock.json"
  VERBATIM)

shim_sources_of(sources .)
add_executable(shim_gui ${sources})
shim_embed_page(shim_gui "${web}/gui/index.html" "${here}/main.js" "${here}/main.css")
target_link_libraries(shim_gui PRIVATE shim_console PkgConfig::SHIM_httplib)
target_link_options(shim_gui PRIVATE LINKER:--gc-sections)
shim_favour_size(shim_gui)
shim_place(shim_gui libexec/shim)

# Serving one user takes no time, but optimising the HTTP library's header does.
set_source_files_properties(server.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
