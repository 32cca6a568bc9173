#include "loader/tool_variables.hpp"

#include "base/environment.hpp"

namespace shim {

std::string describe_rival_tool(const PlannedAdapter& adapter) {
  for (const std::string& variable : adapter.variables) {
    const std::string value = environment(variable.c_str());
    // Some take a list, in which the user may have put the adapter too.
    if (!value.empty() && value.find(adapter.path.filename()) == std::string::npos) {
      return format("the API {} is not recorded, since {} names another tool: {}", adapter.name,
                    variable, value);
    }
  }
  return {};
}

}  // namespace shim
