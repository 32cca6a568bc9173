# Functions for defining the targets.

# The build tree is laid out like an installed one, so the same relative paths serve both.
set(SHIM_PREFIX "${PROJECT_BINARY_DIR}")

# The product, without tests and examples.
add_custom_target(shim_all ALL)

# Options that make a library quicker to load, since every process of a run pays for that: two
# mappings in place of four, and packed relocations where the linker and glibc (2.36) know them.
set(SHIM_QUICK_LOADING LINKER:-z,noseparate-code)
include(CheckLinkerFlag)
include(CheckSourceCompiles)
check_linker_flag(C "LINKER:--fatal-warnings,-z,pack-relative-relocs" SHIM_LINKER_PACKS_RELOCATIONS)
check_source_compiles(C [[
#include <features.h>
int main(void) { return sizeof(char[__GLIBC_PREREQ(2, 36) ? 1 : -1]); }
]] SHIM_GLIBC_READS_PACKED_RELOCATIONS)
if(SHIM_LINKER_PACKS_RELOCATIONS AND SHIM_GLIBC_READS_PACKED_RELOCATIONS)
  list(APPEND SHIM_QUICK_LOADING LINKER:-z,pack-relative-relocs)
endif()

# Puts a target into a folder of the prefix, in the build tree and when installed.
# CMake's own run path for a build tree ends in an empty entry, which is the working directory.
function(shim_place target folder)
  set_target_properties(${target} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH_USE_LINK_PATH ON
    RUNTIME_OUTPUT_DIRECTORY "${SHIM_PREFIX}/${folder}"
    LIBRARY_OUTPUT_DIRECTORY "${SHIM_PREFIX}/${folder}"
    ARCHIVE_OUTPUT_DIRECTORY "${SHIM_PREFIX}/${folder}")
  if(target STREQUAL "shim" OR folder MATCHES "^lib/shim/(adapters|plugins)$")
    target_link_options(${target} PRIVATE ${SHIM_QUICK_LOADING})
  endif()
  add_dependencies(shim_all ${target})
  if(SHIM_INSTALL)
    install(TARGETS ${target} DESTINATION ${folder})
  endif()
endfunction()

# The C++ sources of these folders, without the unit tests that lie among them.
function(shim_sources_of variable)
  list(TRANSFORM ARGN APPEND "/*.cpp")
  list(TRANSFORM ARGN REPLACE "^\\./" "")
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

function(shim_add_folders target)
  shim_sources_of(sources ${ARGN})
  target_sources(${target} PRIVATE ${sources})
endfunction()

# For code that no call and no long trace waits for. It builds in three quarters of the time.
function(shim_favour_size)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Os>)
  endforeach()
endfunction()

# Gives `target` a C string named `symbol` with the content of a file in schemes/.
function(shim_embed_text target symbol name)
  set(path "${PROJECT_SOURCE_DIR}/schemes/${name}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" text)
  file(CONFIGURE OUTPUT ${symbol}.cpp @ONLY CONTENT
    "namespace shim {\nextern const char* const @symbol@ = R\"json(@text@)json\";\n}\n")
  target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${symbol}.cpp")
endfunction()

# The targets that compile something, in a folder and below it.
function(shim_compiled_targets variable folder)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  set(found "")
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(NOT type MATCHES "UTILITY|INTERFACE")
      list(APPEND found ${target})
    endif()
  endforeach()
  get_directory_property(folders DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(each IN LISTS folders)
    shim_compiled_targets(below "${each}")
    list(APPEND found ${below})
  endforeach()
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# Whether a target is part of what is installed, and not a test or an example.
function(shim_is_product variable target)
  get_target_property(folder ${target} SOURCE_DIR)
  file(RELATIVE_PATH place "${PROJECT_SOURCE_DIR}" "${folder}")
  if(place MATCHES "^(tests|examples)" AND NOT place STREQUAL "examples/synapse/runtime")
    set(${variable} OFF PARENT_SCOPE)
  else()
    set(${variable} ON PARENT_SCOPE)
  endif()
endfunction()
