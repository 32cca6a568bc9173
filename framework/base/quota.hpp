// Disk quotas, which a file system's free space does not show.
#pragma once

#include "base/files.hpp"

namespace shim {

// What the quotas of the user and of a new file's group leave at that path, whose end need not
// exist. UINT64_MAX if there is none, or it cannot be asked for.
uint64_t quota_bytes(const Path& path);

}  // namespace shim
