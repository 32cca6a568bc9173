# The configuration editor's back end is part of shim_ctl.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(shim_ctl PRIVATE ${sources})
target_include_directories(shim_ctl PRIVATE ..)

if(SHIM_GUI)
  add_subdirectory(server)
endif()
