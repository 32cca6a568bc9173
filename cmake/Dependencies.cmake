set(Boost_USE_STATIC_LIBS ON) # its soname changes with every release
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
find_package(RapidJSON 1.1 CONFIG REQUIRED)
find_package(valijson CONFIG REQUIRED)
find_package(fmt 9 CONFIG REQUIRED)
find_package(CLI11 2.1 CONFIG REQUIRED)
find_path(SHIM_UTF8_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
find_library(SHIM_XLSX_LIBRARY xlsxwriter REQUIRED)
find_package(LibArchive 3.4 REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_library(SHIM_CSV_LIBRARY csv REQUIRED)

file(GLOB llvm_prefixes /usr/lib/llvm-*)
find_path(SHIM_CLANG_INCLUDE_DIR clang-c/Index.h HINTS ${llvm_prefixes} PATH_SUFFIXES include REQUIRED)
find_library(SHIM_CLANG_LIBRARY clang HINTS "${SHIM_CLANG_INCLUDE_DIR}/../lib" REQUIRED)

# Optional
find_package(OpenCL QUIET)
find_package(PkgConfig QUIET)
pkg_check_modules(SHIM_openmpi QUIET IMPORTED_TARGET ompi-c)
pkg_check_modules(SHIM_mpich QUIET IMPORTED_TARGET mpich)
find_package(doctest 2.4 CONFIG QUIET)
