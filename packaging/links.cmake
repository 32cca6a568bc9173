# All that the .deb and the .rpm have outside their own folder.
foreach(file bin/shim_ctl share/man/man1/shim_ctl.1 share/bash-completion/completions/shim_ctl)
  set(link "${CPACK_TEMPORARY_DIRECTORY}/usr/${file}")
  cmake_path(GET link PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  file(RELATIVE_PATH target "${folder}" "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/${file}")
  file(CREATE_LINK "${target}" "${link}" SYMBOLIC)
endforeach()
