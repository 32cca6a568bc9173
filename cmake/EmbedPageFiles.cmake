# Writes page_files() into OUTPUT, with each of FILES as it is.
set(entries "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(READ "${path}" text)
  string(APPEND entries "{\"${name}\", R\"page_file(${text})page_file\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"console/page_files.hpp\"
std::span<const shim::ctl::PageFile> shim::ctl::page_files() {
static const PageFile files[]{\n${entries}};
return files;
}\n")
