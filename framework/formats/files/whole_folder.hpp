// Writing a format that is several files in a folder.
#pragma once

#include "base/files.hpp"

namespace shim {

// Lists the folder's entries that have the format's names. Calls `refuse_foreign` for one that is
// not from an earlier export.
using FindEarlierExport = std::vector<Path> (*)(const Path& folder);

// `write` fills an empty folder, whose entries then take the place of the earlier export's. All
// else in `path` is left alone.
void write_whole_folder(const Path& path, FindEarlierExport find_earlier,
                        const std::function<void(const Path& folder)>& write);

// Whether it is a regular file, and no link, with the mark in its first 4 KiB.
bool has_mark(const Path& path, std::string_view mark);

[[noreturn]] void refuse_foreign(const Path& path);

}  // namespace shim
