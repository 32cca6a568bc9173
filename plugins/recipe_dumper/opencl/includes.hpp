// The files that a source includes, so that its dump builds on another machine.
#pragma once

#include <map>
#include <string>

namespace recipe_dumper::opencl {

// Contents by the name under which one -I folder would offer them.
using Includes = std::map<std::string, std::string>;

// Follows every #include line, whatever #if is around it, through the -I folders of `options`.
// Leaves out names that a macro gives, absolute ones, and those that lead out of their -I folder.
void find_includes(std::string_view source, const std::string& options, Includes& found);

}  // namespace recipe_dumper::opencl
