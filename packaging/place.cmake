# CPack reads this for each kind of package. Under /usr, the tree's libSynapse.so and hl-prof-config
# would take the place of the vendor's.
if(CPACK_GENERATOR MATCHES "DEB|RPM")
  set(CPACK_PACKAGING_INSTALL_PREFIX /opt/shim-framework)
  set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/links.cmake")
endif()
