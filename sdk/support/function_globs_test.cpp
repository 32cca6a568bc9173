#include <doctest/doctest.h>

#include <shim/support/function_globs.hpp>

namespace shim {

TEST_CASE("a C++ function is matched as people write its name") {
  const std::string append = "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE6appendEPKc";
  const std::string push = "_ZNSt6vectorIiSaIiEE9push_backERKi";
  CHECK(readable_function(append) == "std::string::append(char const*)");
  CHECK(readable_function(push) == "std::vector<int>::push_back(int const&)");
  for (const char* glob :
       {"std::string::append", "string::append", "std::basic_string::append", "*append*",
        "std::string::append(const char *)", "std::string::append(*)", "_ZNSt*6appendE*", "!f"}) {
    CHECK_MESSAGE(FunctionGlobs(glob).matches_name(append), std::string(glob));
  }
  for (const char* glob : {"append", "ring::append", "::string::append", "std::string::append(int)",
                           "std::*,!*::append"}) {
    CHECK_MESSAGE(!FunctionGlobs(glob).matches_name(append), std::string(glob));
  }
  CHECK(!FunctionGlobs("std::string::append(char const*)").matches_name(append + "m"));
  CHECK(FunctionGlobs("std::vector::push_back").matches_name(push));
  CHECK(FunctionGlobs("std::vector<int, std::allocator<int> >::push_back").matches_name(push));
  CHECK(FunctionGlobs("operator new[]").matches_name("_Znam"));
  CHECK(!FunctionGlobs("operator new").matches_name("_Znam"));
  CHECK(FunctionGlobs("std::ostream::operator<<").matches_name("_ZNSolsEi"));
  CHECK(FunctionGlobs("A::operator()").matches_name("_ZN1AclEi"));
  CHECK(FunctionGlobs("[a-d]eflate*").matches_name("deflateEnd"));
}

TEST_CASE("a list of functions is split outside C++ names") {
  CHECK(split_function_names("a, f(int, char),g<1,2>,A::operator<,A::operator,,b") ==
        Strings{"a", "f(int, char)", "g<1,2>", "A::operator<", "A::operator,", "b"});
  CHECK(split_function_names("open (,close") == Strings{"open (", "close"});
}

}  // namespace shim
