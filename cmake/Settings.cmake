if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -ffunction-sections -fdata-sections
  $<$<BOOL:${SHIM_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wno-restrict) # GCC 12 sees overlaps in std::string that are not there
else()
  add_compile_options(-Wno-sign-conversion) # as in GCC's -Wconversion
endif()

# The build tree is laid out like an installed one, so the same relative paths serve both.
set(SHIM_PREFIX "${PROJECT_BINARY_DIR}")

# The product, without tests and examples.
add_custom_target(shim_all ALL)

# Puts a target into a folder of the prefix, in the build tree and when installed.
# CMake's own run path for a build tree ends in an empty entry, which is the working directory.
function(shim_place target folder)
  set_target_properties(${target} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH_USE_LINK_PATH ON
    RUNTIME_OUTPUT_DIRECTORY "${SHIM_PREFIX}/${folder}"
    LIBRARY_OUTPUT_DIRECTORY "${SHIM_PREFIX}/${folder}")
  add_dependencies(shim_all ${target})
  if(SHIM_INSTALL)
    install(TARGETS ${target} RUNTIME DESTINATION ${folder} LIBRARY DESTINATION ${folder})
  endif()
endfunction()
