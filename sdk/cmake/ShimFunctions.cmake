# shim_add_plugin(<name> SOURCES <file>... SCHEME <file> [SHARED_LIBSTDCXX])
#
# Builds lib<name>.so with the scheme embedded, and fails the build if Shim could not use it.
# The C++ library is linked in, so that the plugin does not force its version on the program;
# SHARED_LIBSTDCXX is for a plugin that passes C++ objects to other shared libraries.
function(shim_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SHARED_LIBSTDCXX" "SCHEME" "SOURCES")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES OR NOT arg_SCHEME)
    message(FATAL_ERROR "usage: shim_add_plugin(<name> SOURCES <file>... SCHEME <file>)")
  endif()
  get_filename_component(arg_SCHEME "${arg_SCHEME}" ABSOLUTE)

  _shim_name_source(embedder ${name}_scheme/scheme)
  add_custom_command(OUTPUT "${embedder}"
    COMMAND Shim::shim_embed_scheme "${arg_SCHEME}" "${embedder}"
    DEPENDS "${arg_SCHEME}"
    COMMENT "Checking the scheme of ${name}"
    VERBATIM)

  add_library(${name} MODULE ${arg_SOURCES} "${embedder}")
  _shim_make_loadable(${name})
  if(CMAKE_CXX_COMPILER_LOADED)
    target_compile_features(${name} PRIVATE cxx_std_20)
  endif()
  if(NOT arg_SHARED_LIBSTDCXX)
    target_link_options(${name} PRIVATE $<$<LINK_LANGUAGE:CXX>:-static-libstdc++>)
  endif()
endfunction()

# shim_add_adapter(<name> OVERLAY <file> [INCLUDE_DIRECTORIES <folder>...] [DEPENDS <file>...]
#                  [SOURCES <file>...] [VARIANT <variant>])
#
# Generates and builds libshim_<name>.so as the target shim_<name>. Plugins that want the typed
# header <shim/api/<name>.h> link Shim::api_<name>. The overlay's "name" must be <name>.
# SOURCES are those of its companion. With a VARIANT, all these names end in <name>_<variant>.
function(shim_add_adapter name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OVERLAY;VARIANT" "INCLUDE_DIRECTORIES;DEPENDS;SOURCES")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_OVERLAY)
    message(FATAL_ERROR "usage: shim_add_adapter(<name> OVERLAY <file>)")
  endif()
  get_filename_component(arg_OVERLAY "${arg_OVERLAY}" ABSOLUTE)
  list(TRANSFORM arg_INCLUDE_DIRECTORIES PREPEND -I OUTPUT_VARIABLE flags)
  if(arg_VARIANT)
    string(APPEND name _${arg_VARIANT})
    list(PREPEND flags --variant=${arg_VARIANT})
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}_adapter")
  set(generated "${folder}/shim_${name}.c")
  if(arg_SOURCES)
    list(APPEND generated "${folder}/shim_companion.h")
  endif()
  add_custom_command(OUTPUT ${generated} "${folder}/include/shim/api/${name}.h"
    COMMAND Shim::shim_generate "${arg_OVERLAY}" "${folder}" ${flags}
    DEPENDS Shim::shim_generate "${arg_OVERLAY}" ${arg_DEPENDS}
    COMMENT "Generating the adapter ${name}"
    VERBATIM)

  add_library(shim_api_${name} INTERFACE)
  add_custom_target(shim_generate_${name} DEPENDS "${folder}/include/shim/api/${name}.h")
  add_dependencies(shim_api_${name} shim_generate_${name})
  if(NOT TARGET Shim::api_${name})  # as it is for an overlay that extends a shipped one
    add_library(Shim::api_${name} ALIAS shim_api_${name})
  endif()
  target_include_directories(shim_api_${name} SYSTEM INTERFACE
    "${folder}/include" ${arg_INCLUDE_DIRECTORIES})
  target_link_libraries(shim_api_${name} INTERFACE Shim::sdk)

  add_library(shim_${name} MODULE ${generated} ${arg_SOURCES})
  get_filename_component(overlay_folder "${arg_OVERLAY}" DIRECTORY)
  target_include_directories(shim_${name} SYSTEM PRIVATE "${folder}" "${folder}/include")
  target_compile_options(shim_${name} PRIVATE "-iquote${overlay_folder}")
  target_link_options(shim_${name} PRIVATE $<$<LINK_LANGUAGE:CXX>:-static-libstdc++>)
  _shim_make_loadable(shim_${name})
  target_link_libraries(shim_${name} PRIVATE shim_api_${name})
  set_source_files_properties("${folder}/shim_${name}.c" PROPERTIES
    COMPILE_OPTIONS "-Wno-conversion;-Wno-shadow")
endfunction()

# shim_add_written_adapter(<name> SOURCES <file>... [LIBRARIES <soname glob>...]
#                          [VARIABLES <variable>...] [EXPORTS <symbol glob>...] [ONLY_ON_REQUEST])
#
# Builds libshim_<name>.so as the target shim_<name>, from sources that define shim_adapter_entry.
# Shim loads it when one of the LIBRARIES appears. A runtime loads it through the first of the
# VARIABLES, which Shim sets unless any of them names another tool, and looks for the EXPORTS.
function(shim_add_written_adapter name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "ONLY_ON_REQUEST" "" "SOURCES;LIBRARIES;VARIABLES;EXPORTS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "usage: shim_add_written_adapter(<name> SOURCES <file>...)")
  endif()
  set(on_by_default true)
  if(arg_ONLY_ON_REQUEST)
    set(on_by_default false)
  endif()
  list(PREPEND arg_EXPORTS shim_adapter_entry)
  set(exports "${CMAKE_CURRENT_BINARY_DIR}/${name}_adapter/exports.map")
  file(CONFIGURE OUTPUT "${exports}" @ONLY CONTENT "{ global: @arg_EXPORTS@; local: *; };")

  add_library(shim_${name} MODULE ${arg_SOURCES})
  _shim_add_manifest(${name} API ${name} ON_BY_DEFAULT ${on_by_default}
    LIBRARIES ${arg_LIBRARIES} VARIABLES ${arg_VARIABLES})
  target_link_options(shim_${name} PRIVATE $<$<LINK_LANGUAGE:CXX>:-static-libstdc++>)
  _shim_make_loadable(shim_${name} "${exports}")
endfunction()

# shim_add_headerless_adapter(<name> LIBRARIES <soname glob>... [FUNCTIONS <glob>...] [API <api>])
#
# Builds libshim_<name>.so as the target shim_<name>. It has no code: it makes Shim intercept those
# exports of the LIBRARIES as --library does, under the API's name, which is <name> by default.
function(shim_add_headerless_adapter name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "API" "LIBRARIES;FUNCTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_LIBRARIES)
    message(FATAL_ERROR "usage: shim_add_headerless_adapter(<name> LIBRARIES <soname glob>...)")
  endif()
  if(NOT arg_API)
    set(arg_API ${name})
  endif()
  _shim_name_source(entry ${name}_adapter/entry)
  file(CONFIGURE OUTPUT "${entry}" CONTENT [[
#include <shim/source.h>
static shim_binding none;
SHIM_EXTERN SHIM_EXPORT const shim_adapter shim_adapter_entry;
const shim_adapter shim_adapter_entry = {sizeof(shim_adapter), SHIM_ABI_MAJOR, SHIM_ABI_MINOR, &none, 0, NULL};
]])
  add_library(shim_${name} MODULE "${entry}")
  _shim_add_manifest(${name} API ${arg_API} ON_BY_DEFAULT true
    LIBRARIES ${arg_LIBRARIES} EXPORTS ${arg_FUNCTIONS})
  _shim_make_loadable(shim_${name})
endfunction()

# The path of a generated source that is both C and C++, in a language that the project has.
function(_shim_name_source variable stem)
  if(CMAKE_C_COMPILER_LOADED)
    set(${variable} "${CMAKE_CURRENT_BINARY_DIR}/${stem}.c" PARENT_SCOPE)
  else()
    set(${variable} "${CMAKE_CURRENT_BINARY_DIR}/${stem}.cpp" PARENT_SCOPE)
  endif()
endfunction()

# What Shim reads of the adapter shim_<name> without loading it. It has only the lists that are named.
function(_shim_add_manifest name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "API;ON_BY_DEFAULT" "LIBRARIES;VARIABLES;EXPORTS")
  set(lists "")
  foreach(key LIBRARIES VARIABLES EXPORTS)
    if(key IN_LIST ARGN)
      list(TRANSFORM arg_${key} REPLACE ".+" "\"\\0\"")
      list(JOIN arg_${key} ", " items)
      string(TOLOWER ${key} member)
      string(APPEND lists " \"${member}\": [${items}],")
    endif()
  endforeach()
  _shim_name_source(manifest ${name}_adapter/manifest)
  file(CONFIGURE OUTPUT "${manifest}" @ONLY CONTENT [[
#include <shim/base.h>
#define QUOTED(...) #__VA_ARGS__
#define EXPANDED(...) QUOTED(__VA_ARGS__)
SHIM_EXTERN const char shim_manifest[];
__attribute__((section(".shim_adapter"))) const char shim_manifest[] = EXPANDED(
    {"name": "@arg_API@", "abi_major": SHIM_ABI_MAJOR, "abi_minor": SHIM_ABI_MINOR,
    @lists@) "\"on_by_default\": @arg_ON_BY_DEFAULT@}";
]])
  target_sources(shim_${name} PRIVATE "${manifest}")
  target_link_options(shim_${name} PRIVATE LINKER:--undefined=shim_manifest)
endfunction()

# One export, unless a version script follows, and no symbol left for the program to supply.
function(_shim_make_loadable target)
  list(APPEND ARGN "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map")
  list(GET ARGN 0 exports)
  target_link_libraries(${target} PRIVATE Shim::sdk pthread dl rt) # apart from libc before glibc 2.34
  set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${exports}"
    LINKER:--gc-sections LINKER:--no-undefined LINKER:--as-needed)
  _shim_share_sanitizer(${target})
endfunction()

# With -fsanitize=address, clang leaves its runtime for the program to supply unless it is told.
function(_shim_share_sanitizer target)
  foreach(language C CXX)
    if(CMAKE_${language}_COMPILER_ID STREQUAL "Clang" AND NOT SHIM_SANITIZE)
      if(NOT DEFINED _SHIM_CLANG_RUNTIME)
        execute_process(COMMAND "${CMAKE_${language}_COMPILER}" -print-runtime-dir
          OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
        set(_SHIM_CLANG_RUNTIME "${folder}" CACHE INTERNAL "")
      endif()
      set(is_on "$<IN_LIST:-fsanitize=address,$<TARGET_PROPERTY:COMPILE_OPTIONS>>")
      if(CMAKE_${language}_FLAGS MATCHES "-fsanitize=[a-z,]*address")
        set(is_on 1)
      endif()
      target_link_options(${target} PRIVATE
        "$<${is_on}:-shared-libasan>" "$<${is_on}:LINKER:-rpath=${_SHIM_CLANG_RUNTIME}>")
    endif()
  endforeach()
endfunction()
