#include <doctest/doctest.h>

#include <shim/support/text.hpp>

namespace shim {

TEST_CASE("a cut never goes through a letter") {
  CHECK(first_bytes("abc", 5) == "abc");
  CHECK(first_bytes("aé€", 2) == "a");
  CHECK(first_bytes("aé€", 5) == "aé");
  CHECK(first_bytes("😀!", 3).empty());
  CHECK(first_bytes("\x80\x80\x80\x80\x80\x80", 5).size() == 5);
  CHECK(first_bytes("\x80\x80", 1).size() == 1);
  CHECK(shortened("€€€€€€€€€€€€€€€") == "€€€€€€...€€€€€€€");
}

TEST_CASE("only the names of C++ are demangled") {
  CHECK(demangled("_Z4stepPfi") == "step(float*, int)");
  CHECK(demangled("f") == "f");
  CHECK(demangled("_Zero") == "_Zero");
}

}  // namespace shim
