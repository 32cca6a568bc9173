add_library(shim_support STATIC)
add_library(Shim::support ALIAS shim_support)
shim_add_folders(shim_support .)
target_include_directories(shim_support PUBLIC include "${SHIM_ARCH_DIR}/include")
target_include_directories(shim_support SYSTEM PRIVATE ${SHIM_UTF8_INCLUDE_DIR})
target_compile_features(shim_support PUBLIC cxx_std_20)
# Only headers, since what is loaded into a program must not force a library on it.
target_link_libraries(shim_support PUBLIC Shim::sdk PRIVATE fmt::fmt-header-only Boost::headers)
# One object for each file, so that a plugin takes only what it uses.
set_target_properties(shim_support PROPERTIES CXX_VISIBILITY_PRESET hidden UNITY_BUILD OFF)
shim_place(shim_support lib)
