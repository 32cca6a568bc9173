# The settings of the portable build, for `cmake -C`. SHIM_PORTABLE is the folder that `toolchain` has filled.
set(conda "${SHIM_PORTABLE}/conda")
set(CMAKE_C_COMPILER "${conda}/bin/x86_64-conda-linux-gnu-gcc" CACHE FILEPATH "")
set(CMAKE_CXX_COMPILER "${conda}/bin/x86_64-conda-linux-gnu-g++" CACHE FILEPATH "")
set(CMAKE_PREFIX_PATH "${SHIM_PORTABLE}/own;${conda}" CACHE STRING "")
set(CMAKE_LIBRARY_ARCHITECTURE x86_64-linux-gnu CACHE STRING "") # where Debian has the rest
set(SHIM_CLANG_INCLUDE_DIR "${conda}/include" CACHE PATH "")
set(SHIM_CLANG_LIBRARY "${conda}/lib/libclang.so" CACHE FILEPATH "")

# Debian's headers serve for APIs and header-only libraries. They come last, behind glibc 2.28's.
foreach(language C CXX)
  set(CMAKE_${language}_FLAGS "-idirafter /usr/include" CACHE STRING "")
endforeach()
# The machine's libstdc++ may be old, and the program may bring its own.
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS
    "-static-libstdc++ ${SHIM_PORTABLE}/own/lib/for_libstdc++.o -Wl,--exclude-libs,libstdc++.a,--as-needed,--allow-shlib-undefined"
    CACHE STRING "" FORCE)
endforeach()
