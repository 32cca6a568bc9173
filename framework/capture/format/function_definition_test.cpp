#include "capture/format/function_definition.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace shim::capture {

TEST_CASE("a list of functions gives back what it took, and nothing more if it is cut anywhere") {
  std::mt19937_64 random(7);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  std::vector<ListedFunction> functions;
  std::vector<size_t> ends;
  std::string list;
  for (size_t bits = 0; bits <= 64; ++bits) {
    functions.push_back({std::string_view("function").substr(bits % 8),
                         static_cast<uint8_t>(bits % 5),
                         bits == 0 ? 0 : (random() | uint64_t{1} << 63) >> (64 - bits)});
    functions.back().append_to(list);
    ends.push_back(list.size());
  }
  list.append(7, '\0');
  for (size_t cut = 0; cut <= list.size(); ++cut) {
    std::string_view rest = std::string_view(list).substr(0, cut);
    size_t count = 0;
    for (; const auto taken = ListedFunction::take(rest); ++count) {
      const ListedFunction& given = functions.at(count);
      REQUIRE((taken->name == given.name && taken->kind == given.kind &&
               taken->traits == given.traits));
    }
    REQUIRE(count == static_cast<size_t>(std::ranges::upper_bound(ends, cut) - ends.begin()));
  }
}

}  // namespace shim::capture
