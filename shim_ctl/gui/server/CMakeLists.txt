# A program of its own, so that shim_ctl starts without the HTTP library's many dependencies.
if(NOT SHIM_NPM OR NOT SHIM_httplib_FOUND)
  message(STATUS "Shim: leaving out the GUI, which needs Node with npm, and cpp-httplib")
  return()
endif()

set(web "${PROJECT_SOURCE_DIR}/shim_ctl/web")
set(here "${CMAKE_CURRENT_BINARY_DIR}")
configure_file("${web}/package.json" package.json COPYONLY)
configure_file("${web}/package-lock.json" package-lock.json COPYONLY)
if("${here}/package-lock.json" IS_NEWER_THAN "${here}/node_modules/.package-lock.json")
  execute_process(COMMAND "${SHIM_NPM}" ci --omit=dev --ignore-scripts --no-audit --no-fund
    WORKING_DIRECTORY "${here}" RESULT_VARIABLE status OUTPUT_QUIET)
  if(NOT status EQUAL 0)
    message(WARNING "Shim: leaving out the GUI, because 'npm ci' failed")
    return()
  endif()
endif()

file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS "${web}/gui/*" "${web}/base.css")
add_custom_command(OUTPUT "${here}/main.js" "${here}/main.css"
  COMMAND "${CMAKE_COMMAND}" -E env "NODE_PATH=${here}/node_modules"
    "${here}/node_modules/.bin/esbuild" "${web}/gui/main.tsx" --bundle --minify --format=esm
    --jsx=automatic --jsx-import-source=preact --log-level=warning "--outdir=${here}"
  DEPENDS ${page_sources} "${web}/package-lock.json"
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(shim_gui ${sources} ../../output.cpp)
shim_embed_page(shim_gui "${web}/gui/index.html" "${here}/main.js" "${here}/main.css")
target_include_directories(shim_gui PRIVATE ../..)
target_link_libraries(shim_gui PRIVATE shim_config PkgConfig::SHIM_httplib)
target_link_options(shim_gui PRIVATE LINKER:--gc-sections)
shim_place(shim_gui libexec/shim)

# Serving one user takes no time, but optimising the HTTP library's header does.
set_source_files_properties(server.cpp PROPERTIES COMPILE_OPTIONS -O0)
