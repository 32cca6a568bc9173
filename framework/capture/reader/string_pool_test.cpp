#include "capture/reader/string_pool.hpp"

#include <doctest/doctest.h>

#include <set>
#include <string>

namespace shim::test {

TEST_CASE("a pool gives equal texts one address, however it has grown, and others another") {
  StringPool pool;
  std::vector<std::string> texts{"", "a", std::string("a\0b", 3), std::string(100'000, 'a')};
  // So many that some share their hash.
  for (int number = 0; number < 300'000; ++number) {
    texts.push_back(std::to_string(number));
  }
  std::vector<const char*> copies(texts.size());
  std::ranges::transform(texts, copies.begin(), [&](auto& text) { return pool.intern(text); });
  size_t faults = 0;
  for (size_t index = 0; index < texts.size(); ++index) {
    const std::string& text = texts[index];
    const bool is_right = pool.intern(text) == copies[index] &&
                          std::memcmp(copies[index], text.c_str(), text.size() + 1) == 0;
    faults += is_right ? 0 : 1;
  }
  CHECK(faults == 0);
  CHECK(std::set(copies.begin(), copies.end()).size() == texts.size());
}

}  // namespace shim::test
