# Distributions already have a "shim": a boot loader.
set(CPACK_PACKAGE_NAME shim-framework)
set(CPACK_PACKAGE_VENDOR "The Shim authors")
set(CPACK_PACKAGE_CONTACT "The Shim authors")
set(CPACK_PACKAGE_DESCRIPTION
  "A plugin framework, its SDK, and plugins that time, log and disturb a program's API calls.")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_GENERATOR TGZ DEB RPM)
set(CPACK_PROJECT_CONFIG_FILE "${PROJECT_SOURCE_DIR}/packaging/place.cmake")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_LICENSE MIT)
set(CPACK_RPM_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION}")
set(CPACK_RPM_PACKAGE_AUTOPROV OFF) # its libraries are on nobody's path
set(CPACK_RPM_PACKAGE_RELOCATABLE OFF)
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION /opt /usr/share/man /usr/share/man/man1
  /usr/share/bash-completion /usr/share/bash-completion/completions)
set(CPACK_RPM_SPEC_MORE_DEFINE "%global _build_id_links none")

if(SHIM_PORTABLE)
  find_package(Python3 3.10 REQUIRED)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
    \"${Python3_EXECUTABLE}\" \"${PROJECT_SOURCE_DIR}/packaging/bundle.py\"
    \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\" \"${SHIM_PORTABLE}\" \"${PROJECT_SOURCE_DIR}\")")
  set(CPACK_PACKAGE_FILE_NAME shim-framework-${PROJECT_VERSION}-portable-x86_64)
  set(CPACK_THREADS 0)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28)")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, cmake, make")
  set(CPACK_RPM_PACKAGE_AUTOREQ OFF)
  set(CPACK_RPM_PACKAGE_REQUIRES "libc.so.6(GLIBC_2.28)(64bit), libgcc_s.so.1()(64bit)")
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, cmake, make, libclang-dev")
  # Only `shim_ctl wrap`, `gui` and `top` need the last four, whose sonames differ between distributions.
  string(APPEND CPACK_RPM_SPEC_MORE_DEFINE
    "\n%global __requires_exclude ^(libshim|libclang|libcpp-httplib|libncursesw|libtinfo).*$")
endif()

include(CPack)
