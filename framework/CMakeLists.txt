# Each part is a library that links what it may use, and no more.
function(shim_add_part name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/startup\\.cpp$")
  add_library(shim_${name} STATIC ${sources})
  target_link_libraries(shim_${name} PUBLIC ${ARGN})
  set_target_properties(shim_${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
endfunction()

shim_add_part(base Shim::sdk shim_common)
target_include_directories(shim_base PUBLIC .)
target_include_directories(shim_base SYSTEM
  PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>
  PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
target_compile_definitions(shim_base PUBLIC SHIM_VERSION="${PROJECT_VERSION}" BOOST_DLL_USE_STD_FS)

shim_add_part(config shim_base)
target_link_libraries(shim_config PRIVATE valijson)
shim_add_part(loader shim_config Boost::headers)
target_link_libraries(shim_loader PRIVATE shim_common)
shim_add_part(editing shim_loader)
shim_add_part(trace shim_base)
shim_add_part(stacks shim_trace)
# libgcc reads the unwind tables for us. The shared one does not export that, so its static form is
# linked with every other name made local: exceptions must go on using the program's.
add_custom_command(OUTPUT unwind_tables.o VERBATIM
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -u __frame_state_for -o libgcc_eh.o -lgcc_eh
  COMMAND ${CMAKE_OBJCOPY} libgcc_eh.o unwind_tables.o
    --redefine-sym __frame_state_for=shim_frame_state_for -G shim_frame_state_for
    --redefine-sym _Unwind_Find_FDE=shim_find_unwind_entry -G shim_find_unwind_entry)
target_sources(shim_stacks PRIVATE unwind_tables.o)
shim_add_part(redirect shim_base)
shim_add_part(dispatch shim_loader shim_redirect shim_stacks)
# Packing neighbouring stores into vectors costs more than it saves on the path of every call.
set_source_files_properties(dispatch/invoke.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
# Kept out of libshim.so, which must need no library that the program might not have.
shim_add_part(symbols shim_trace)
target_link_libraries(shim_symbols PRIVATE ${SHIM_DW_LIBRARY} ${SHIM_ELF_LIBRARY})
shim_add_part(formats shim_config shim_symbols)
target_link_libraries(shim_formats PRIVATE ${SHIM_CSV_LIBRARY} LibArchive::LibArchive
  SQLite::SQLite3)
target_include_directories(shim_formats SYSTEM PRIVATE ${SHIM_PROTOZERO_INCLUDE_DIR})
if(SHIM_otf2_FOUND)
  file(GLOB sources CONFIGURE_DEPENDS formats/otf2/*.cpp)
  target_sources(shim_formats PRIVATE ${sources})
  target_link_libraries(shim_formats PRIVATE PkgConfig::SHIM_otf2)
  set_source_files_properties(formats/export.cpp PROPERTIES COMPILE_DEFINITIONS SHIM_HAS_OTF2)
else()
  message(STATUS "Shim: leaving out the export to OTF2, which needs libotf2 3")
endif()
file(GLOB chrome_sources CONFIGURE_DEPENDS formats/chrome/*.cpp)
target_sources(shim_formats PRIVATE ${chrome_sources})
target_link_libraries(shim_formats PRIVATE simdjson::simdjson ZLIB::ZLIB)
shim_add_part(process shim_loader shim_formats)

# Gives `target` a C string named `symbol` with the content of a file in schemes/.
function(shim_embed_text target symbol name)
  set(path "${PROJECT_SOURCE_DIR}/schemes/${name}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" text)
  file(CONFIGURE OUTPUT ${symbol}.cpp @ONLY CONTENT
    "namespace shim {\nextern const char* const @symbol@ = R\"json(@text@)json\";\n}\n")
  target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${symbol}.cpp")
endfunction()

shim_embed_text(shim_config kGeneralSettingsScheme general_settings.json)
shim_embed_text(shim_config kSchemeSchema scheme.schema.json)
shim_embed_text(shim_config kConfigSchema config.schema.json)
shim_embed_text(shim_config kOverlaySchema overlay.schema.json)

# The C++ library is linked in so that the program may bring its own. libgcc stays shared, since
# exceptions and cancellation unwind through both.
function(shim_add_host name source exports)
  add_library(${name} SHARED ${source})
  target_link_libraries(${name} PRIVATE shim_dispatch INTERFACE Shim::sdk)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  target_link_options(${name} PRIVATE -static-libstdc++
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${exports}"
    LINKER:--gc-sections LINKER:--no-undefined LINKER:--as-needed LINKER:-z,now LINKER:-z,nodelete)
  shim_place(${name} lib)
endfunction()

shim_add_host(shim dispatch/startup.cpp dispatch/libshim.map)

shim_add_host(shim_test_host testing/test_host.cpp testing/test_host.map)
add_library(Shim::test_host ALIAS shim_test_host)
target_link_libraries(shim_test_host PRIVATE shim_process)
target_compile_features(shim_test_host INTERFACE cxx_std_20)

add_executable(shim_exercise testing/exercise.c)
target_link_libraries(shim_exercise PRIVATE shim_test_host)
set_target_properties(shim_exercise PROPERTIES INSTALL_RPATH $ORIGIN/../../lib)
shim_place(shim_exercise libexec/shim)

add_subdirectory(apis)
