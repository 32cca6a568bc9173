# The adapters are made from Shim's own declarations, and so need no MPI.
shim_sources_of(mpi_companion mpi)
set(mpi_overlay ${CMAKE_CURRENT_LIST_DIR}/overlay.json)
file(GLOB mpi_declarations ${CMAKE_CURRENT_LIST_DIR}/declared/*.h)
set(mpi_arguments SOURCES ${mpi_companion} DEPENDS ${mpi_declarations}
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_LIST_DIR}/declared)

shim_ship_adapter(mpi VARIANT abi ${mpi_arguments})
target_link_libraries(shim_mpi_abi PRIVATE Boost::headers Shim::support)

foreach(mpi openmpi mpich)
  shim_add_adapter(mpi OVERLAY ${mpi_overlay} VARIANT ${mpi} ${mpi_arguments})
  target_link_libraries(shim_mpi_${mpi} PRIVATE Boost::headers Shim::support)
  shim_place(shim_mpi_${mpi} lib/shim/adapters)
  if(NOT SHIM_${mpi}_FOUND)
    message(STATUS "Shim: leaving out the typed header for ${mpi}, as pkg-config does not find it")
    continue()
  endif()
  # A plugin includes the real mpi.h, whose types and names differ from release to release.
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/mpi_${mpi}_typed)
  set(header ${folder}/include/shim/api/mpi_${mpi}.h)
  list(TRANSFORM SHIM_${mpi}_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE flags)
  add_custom_command(OUTPUT ${header}
    COMMAND Shim::shim_generate ${mpi_overlay} ${folder} --variant=${mpi} ${flags}
    DEPENDS Shim::shim_generate ${mpi_overlay}
    COMMENT "Generating the typed header for ${mpi}"
    VERBATIM)
  add_library(shim_typed_mpi_${mpi} INTERFACE ${header})
  target_include_directories(shim_typed_mpi_${mpi} SYSTEM INTERFACE
    ${folder}/include ${SHIM_${mpi}_INCLUDE_DIRS})
  add_dependencies(shim_all shim_typed_mpi_${mpi})
  set_property(GLOBAL APPEND PROPERTY SHIM_APIS mpi_${mpi})
  set_property(GLOBAL PROPERTY SHIM_HEADER_OF_mpi_${mpi} ${header})
endforeach()
