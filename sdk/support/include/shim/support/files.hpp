// Writing a file for the user, and naming it.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace shim {

// Readers see the old content or all of the new, since `write` is given the path of a draft. Links
// and permissions are kept, and a device or pipe is simply written to. Any failure becomes a
// std::runtime_error that names `path`.
void write_whole_file(const std::filesystem::path& path,
                      const std::function<void(const std::filesystem::path& draft)>& write);

// TMPDIR, or /tmp. The standard library's function would refuse a missing one without naming it.
std::filesystem::path temporary_folder();

// Relative to the working directory, if it is below it.
std::string short_path(const std::filesystem::path& path);

}  // namespace shim
