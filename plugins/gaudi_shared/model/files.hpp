// The program's names in files, and those files on disk.
#pragma once

#include <filesystem>
#include <shim/host.hpp>

namespace gaudi {

// Short, and of letters, digits, '_', '-' and inner dots alone.
std::string safe_file_name(std::string_view name);

// Replaces the file, raising no signal in the program. A failure is logged.
void write_file(const shim::Host& host, const std::filesystem::path& path, std::string_view text);

}  // namespace gaudi
