// valijson, behind one source file because it is slow to compile.
#pragma once

#include <map>

#include "base/json.hpp"

namespace shim {

// valijson's first complaint about each value that fails, keyed as "[Plugins][0][name]".
// Only our own schemas come here: valijson crashes on some patterns and on circular references.
std::map<std::string, std::string> find_violations(const Json& value, const Json& schema);

}  // namespace shim
