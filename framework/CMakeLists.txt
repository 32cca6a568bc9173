# Each part is a library that links what it may use, and no more. runtime/stacks is shim_runtime_stacks.
function(shim_add_part folder)
  string(REPLACE "/" "_" target shim_${folder})
  shim_sources_of(sources ${folder})
  add_library(${target} STATIC ${sources})
  target_link_libraries(${target} PUBLIC ${ARGN})
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden)
endfunction()

add_library(shim_arch STATIC)
shim_add_folders(shim_arch "${SHIM_ARCH_DIR}")
target_include_directories(shim_arch PUBLIC "${SHIM_ARCH_DIR}/internal")

shim_add_part(base Shim::support shim_arch)
target_include_directories(shim_base PUBLIC .)
target_include_directories(shim_base SYSTEM
  PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>
  PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
target_compile_definitions(shim_base PUBLIC SHIM_VERSION="${PROJECT_VERSION}" BOOST_DLL_USE_STD_FS)
# With a fixed separator, fmt does not bring C++'s locales into every program.
set_source_files_properties(base/text.cpp PROPERTIES
  COMPILE_DEFINITIONS "FMT_HEADER_ONLY;FMT_STATIC_THOUSANDS_SEPARATOR=','")

shim_add_part(config shim_base)
target_link_libraries(shim_config PRIVATE valijson)
target_include_directories(shim_config SYSTEM PRIVATE ${SHIM_UTF8_INCLUDE_DIR})
# valijson defines RapidJSON's assertion in its own way, and patterns have their own limit of states.
set_source_files_properties(config/validator.cpp config/pattern.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
shim_embed_text(shim_config kGeneralSettingsScheme general_settings.json)
shim_embed_text(shim_config kDefaultTemplateText ../templates/default.json)
shim_embed_text(shim_config kSchemeSchema schemas/scheme.schema.json)
shim_embed_text(shim_config kConfigSchema schemas/config.schema.json)
shim_embed_text(shim_config kOverlaySchema schemas/overlay.schema.json)

add_executable(shim_embed_scheme config/embedder/main.cpp)
add_executable(Shim::shim_embed_scheme ALIAS shim_embed_scheme)
target_link_libraries(shim_embed_scheme PRIVATE shim_config)
target_link_options(shim_embed_scheme PRIVATE LINKER:--gc-sections)
shim_place(shim_embed_scheme libexec/shim)

shim_add_part(loader shim_config Boost::headers)
target_link_libraries(shim_loader PRIVATE shim_with_libiberty)
shim_embed_text(shim_loader kUnadaptedLibraries lists/unadapted_libraries.json)
shim_add_part(editing shim_loader)

add_executable(shim_check loader/checker/main.cpp)
target_link_libraries(shim_check PRIVATE shim_loader)
target_link_options(shim_check PRIVATE LINKER:--gc-sections)
shim_place(shim_check libexec/shim)

shim_add_part(capture/format shim_base)
shim_add_part(capture/reader shim_capture_format)
# Kept out of libshim.so, which must need no library that the program might not have.
shim_add_part(capture/symbols shim_capture_reader)
target_link_libraries(shim_capture_symbols PRIVATE shim_late_dw shim_late_elf shim_with_libiberty)

add_library(shim_dwarf_types STATIC capture/symbols/signatures/signatures.cpp capture/symbols/signatures/types.cpp)
target_link_libraries(shim_dwarf_types PUBLIC shim_base PRIVATE ${SHIM_DW_LIBRARY} ${SHIM_ELF_LIBRARY})
add_executable(shim_signatures capture/symbols/signatures/main.cpp)
target_link_libraries(shim_signatures PRIVATE shim_dwarf_types)
target_link_options(shim_signatures PRIVATE LINKER:--gc-sections)
shim_place(shim_signatures libexec/shim)

shim_add_part(capture/live shim_capture_symbols)

shim_add_part(capture/seal shim_capture_reader)
target_link_libraries(shim_capture_seal PRIVATE ZLIB::ZLIB shim_with_libisal)

shim_add_part(injector shim_capture_format)
target_link_libraries(shim_injector PRIVATE shim_late_dw shim_late_elf)

shim_add_part(runtime/recorder shim_capture_format)
shim_add_part(runtime/modules shim_base)
shim_add_part(runtime/stacks shim_runtime_modules shim_runtime_recorder)
shim_add_part(runtime/redirect shim_base)
shim_add_part(runtime/functions shim_capture_format shim_runtime_modules shim_runtime_redirect)
shim_add_part(runtime/dispatch shim_loader shim_capture_reader shim_runtime_functions shim_runtime_stacks)
# Packing neighbouring stores into vectors costs more than it saves on the path of every call.
set_source_files_properties(runtime/dispatch/invoke.cpp runtime/dispatch/split_calls.cpp
  PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
set_source_files_properties(runtime/dispatch/function_hooks.cpp
  PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
set_source_files_properties(runtime/dispatch/quick_opaque_calls.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "-O2;-mno-sse;-mno-mmx;-fno-sanitize=all")

add_library(shim_stubs MODULE "${SHIM_ARCH_DIR}/stub_room/room.cpp")
target_include_directories(shim_stubs PRIVATE "${SHIM_ARCH_DIR}/internal")
target_link_libraries(shim_stubs PRIVATE Shim::sdk)
target_link_options(shim_stubs PRIVATE -nostartfiles LINKER:--as-needed LINKER:-z,nodelete)
shim_place(shim_stubs lib/shim)

shim_add_part(formats shim_config shim_capture_seal shim_capture_symbols)
shim_add_folders(shim_formats formats/chrome formats/csv formats/files formats/folded formats/gaudi_csv
  formats/imported formats/tau formats/timeline)
target_link_libraries(shim_formats PRIVATE ZLIB::ZLIB shim_with_libisal)
function(shim_add_optional_format folder library)
  target_link_libraries(shim_formats PRIVATE shim_with_${library})
  string(TOUPPER SHIM_WITH_${library} switch)
  if(${switch})
    shim_add_folders(shim_formats formats/${folder})
  endif()
endfunction()
shim_add_optional_format(chrome/import simdjson)
shim_add_optional_format(gaudi_csv/import libcsv)
shim_add_optional_format(hltv libarchive)
shim_add_optional_format(otf2 otf2)
shim_add_optional_format(perfetto protozero)
shim_add_optional_format(sqlite sqlite)

shim_add_part(report shim_loader)
target_include_directories(shim_report SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
shim_embed_text(shim_report kRulesSchema schemas/rules.schema.json)
shim_embed_text(shim_report kFirstLayout lists/report_1_layout.json)
shim_add_part(process shim_report shim_formats)

# The C++ library is linked in so that the program may bring its own. libgcc stays shared, since
# exceptions and cancellation unwind through both.
function(shim_add_loaded_library name kind exports)
  add_library(${name} ${kind} ${ARGN})
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  target_link_options(${name} PRIVATE -static-libstdc++
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${exports}"
    LINKER:--gc-sections LINKER:--no-undefined LINKER:--as-needed LINKER:-z,now LINKER:-z,nodelete)
  shim_place(${name} lib)
endfunction()

function(shim_add_host name exports)
  shim_add_loaded_library(${name} SHARED ${exports} ${ARGN})
  target_link_libraries(${name} PRIVATE shim_runtime_dispatch INTERFACE Shim::sdk)
  # So that all of libc is there when its functions are redirected.
  target_link_options(${name} PRIVATE LINKER:--push-state,--no-as-needed,-lpthread,-ldl,-lrt,--pop-state)
  add_dependencies(${name} shim_check shim_signatures shim_stubs)
endfunction()

shim_add_loaded_library(shim_planning MODULE runtime/planning/planning.map runtime/planning/planning.cpp)
target_link_libraries(shim_planning PRIVATE shim_loader)

shim_sources_of(sources runtime/session)
shim_add_host(shim runtime/session/libshim.map ${sources})
add_dependencies(shim shim_planning)

shim_add_host(shim_test_host testing/test_host.map testing/test_host.cpp)
add_library(Shim::test_host ALIAS shim_test_host)
target_link_libraries(shim_test_host PRIVATE shim_process)
target_compile_features(shim_test_host INTERFACE cxx_std_20)

add_executable(shim_exercise testing/exercise.c)
target_link_libraries(shim_exercise PRIVATE shim_test_host)
set_target_properties(shim_exercise PROPERTIES INSTALL_RPATH $ORIGIN/../../lib)
shim_place(shim_exercise libexec/shim)

shim_sources_of(sources generator)
add_executable(shim_generate ${sources})
add_executable(Shim::shim_generate ALIAS shim_generate)
target_include_directories(shim_generate SYSTEM PRIVATE ${SHIM_CLANG_INCLUDE_DIR})
target_link_libraries(shim_generate PRIVATE shim_config Boost::headers ${SHIM_CLANG_LIBRARY})
shim_place(shim_generate libexec/shim)

shim_favour_size(shim_editing shim_embed_scheme shim_generate shim_test_host)

add_subdirectory(adapters)
