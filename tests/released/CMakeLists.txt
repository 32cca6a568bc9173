# Each folder holds what was made with one release, and never changes. See README.md.
shim_add_plugin(shortener SOURCES 1/plugin.c SCHEME 1/scheme.json)
add_executable(released_program 1/program.c)
foreach(target shortener released_program)
  target_include_directories(${target} BEFORE PRIVATE 1/include)
endforeach()
