# Stands for the build's cmake_install.cmake, so that a test which installs Shim gets the archive's tree.
foreach(folder bin include lib libexec share)
  file(COPY "${CMAKE_CURRENT_LIST_DIR}/${folder}" DESTINATION "${CMAKE_INSTALL_PREFIX}")
endforeach()
