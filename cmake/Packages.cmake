# Distributions already have a "shim": a boot loader.
set(CPACK_PACKAGE_NAME shim-framework)
set(CPACK_PACKAGE_VENDOR "The Shim authors")
set(CPACK_PACKAGE_CONTACT "The Shim authors")
set(CPACK_PACKAGE_DESCRIPTION
  "A plugin framework, its SDK, and plugins that time, log and disturb a program's API calls.")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_GENERATOR TGZ DEB RPM)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, cmake, make, libclang-dev")

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_LICENSE MIT)
set(CPACK_RPM_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION}")
# Only `shim_ctl wrap`, `gui` and `top` need these, whose sonames differ between distributions.
set(CPACK_RPM_SPEC_MORE_DEFINE "%global __requires_exclude ^(libclang|libcpp-httplib|libncursesw|libtinfo).*$")
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION /usr/lib/cmake /usr/lib/pkgconfig /usr/libexec
  /usr/share/man /usr/share/man/man1 /usr/share/bash-completion
  /usr/share/bash-completion/completions)

include(CPack)
