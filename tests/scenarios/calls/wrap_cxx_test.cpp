// shim_ctl wrap, on C++ headers.
#include <shim/support/function_globs.hpp>

#include "support/profile.hpp"

namespace shim::test {
namespace {

struct WrappingCxx : Profile {
  Json wrap(const Strings& words) const {
    const Outcome outcome = ctl(Strings{"wrap", "-o", ".", "--json"} + words);
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
    CHECK(outcome.err.empty());
    return outcome.json();
  }

  Json wrap_shapes(const Strings& words = {}) const {
    return wrap(Strings{source("tests/fixtures/shapes.hpp"), "--name", "shapes", "--library",
                        fixture("libshapes.so")} +
                words);
  }

  // ltrace's calls by the program, of the library's functions and not of its inline ones.
  void compare_with_ltrace(const std::string& name, const std::string& header, const Strings& flags,
                           const std::string& program) {
    const Json summary =
        wrap(Strings{header, "--name", name, "--library", format("lib{}.so", name), "--outermost"} +
             flags);
    const Outcome built = run({"c++", "-fno-devirtualize", "-I/usr/include/jsoncpp",
                               write("main.cpp", program), "-l" + name});
    REQUIRE_MESSAGE(built.wait_status == 0, built.err);
    CHECK(succeed({"--adapter", summary["adapter"].string()}, {"./a.out"}).out ==
          run({"./a.out"}).out);
    run({"ltrace", "-o", "ltrace.txt", "-e", "_ZN*@MAIN", "./a.out"});
    const std::string traced = read_text(*this / "ltrace.txt");
    std::map<std::string, int64_t> counts;
    for (const std::string& symbol : summary["wrapped"].strings()) {
      if (const size_t count = lines_with(traced, "->" + symbol + "(").size(); count != 0) {
        counts[readable_function(symbol)] += static_cast<int64_t>(count);
      }
    }
    CHECK(counts.size() > 4);
    for (const auto& [function, count] : counts) {
      CHECK(format("{} {}", function, events(function).size()) == format("{} {}", function, count));
    }
  }
};

}  // namespace

TEST_CASE_FIXTURE(WrappingCxx, "wrap passes C++ values on unchanged, and shows them") {
  const Json summary = wrap_shapes();
  Strings left_out;
  for (const Json& function : summary["unwrapped"].items()) {
    left_out.push_back(function["name"].string() + ": " + function["reason"].string());
  }
  const std::string halve =
      "shapes::halve(std::optional<double>): how 'std::optional<double>' is passed by value is not "
      "known";
  CHECK(left_out == Strings{"shapes::Counted::Counted(int): it is inline",
                            "shapes::Counted::Counted(shapes::Counted const&): it is inline",
                            "shapes::Shape::corners() const: it is inline", halve,
                            "shapes::print(char const*, ...): it takes variable arguments",
                            "shapes::twice: it is a template"});

  const Outcome outcome =
      succeed({"--adapter", "libshim_shapes.so", "-t", "log", "--set", "CallLogger.apis=shapes"},
              {fixture("shapes_user")});
  CHECK(outcome.out == "52 43 1 corners: 3ft\n42 1500 3\n11 22 33 7\n16 5 7.5 104 1.5\nthrown\n");
  CHECK_HAS(outcome.err, "corners=4, side=2.5)");
  CHECK_HAS(outcome.err, "unit=kFoot)");
  CHECK_HAS(outcome.err, "(value=1.5, unit=\"km\") = 1500");
  CHECK_HAS(outcome.err, "by={x=10, y=20}, mark=30)");
  CHECK_HAS(outcome.err, "times=2) = 104");
  CHECK(calls("shapes::scale(int)") == 1);
  CHECK(calls("shapes_version") == 1);
  CHECK(calls("shapes::Shape::girth() const") == 3);  // two of them through the virtual table
  CHECK(events("shapes::fail(std::string)").at(0).is_unfinished);
}

TEST_CASE_FIXTURE(WrappingCxx, "wrap chooses C++ functions as people write them, also in rules") {
  write("rules.json",
        R"json({"rules": [{"functions": ["Shape::Shape"], "numbers": {"sides": "corners"}}]})json");
  const Json summary = wrap_shapes({"--overlay", "rules.json", "--functions",
                                    "shapes::scale(double, const char*),Shape::Shape"});
  CHECK(summary["wrapped"].items().size() == 3);
  succeed({"--adapter", "libshim_shapes.so"}, {fixture("shapes_user")});
  CHECK(events("shapes::Shape::Shape(int, double)").at(0).attributes["sides"] == Json(4));
  CHECK(events("shapes::scale(int)").empty());

  const Outcome missed =
      ctl({"wrap", source("tests/fixtures/shapes.hpp"), "--name", "shapes", "--library",
           "libshapes.so", "-o", ".", "--functions", "Shape::area"});
  CHECK_HAS(missed.err, "matches 'Shape::area'");
}

TEST_CASE_FIXTURE(WrappingCxx, "typed hooks change C++ calls, in each form of a constructor") {
  const Outcome outcome =
      succeed({"--adapter", fixture("libshim_shapes.so"), "-p", fixture("libshapes_hooks.so")},
              {fixture("shapes_user")});
  CHECK_HAS(outcome.out, "82 53 1 corners: 13ft\n42 8 3\n");
  CHECK_LACKS(outcome.err, "warning");
}

TEST_CASE_FIXTURE(WrappingCxx, "wrap says in which language a header does not parse") {
  const Strings flags{"--name", "kit", "--library", "libkit.so", "-o", "."};
  write("kit.hpp",
        "namespace kit { class Box { public: void open(Lid lid); }; }\nnamespace more {}\n");
  const std::string errors = ctl(Strings{"wrap", "kit.hpp"} + flags).err;
  CHECK_HAS(errors, "does not parse as C++");
  CHECK_HAS(errors, "kit.hpp:1:47: error: unknown type name 'Lid'");
  write("both.h",
        "#ifdef __cplusplus\nint open(int lid);\n#else\nint kit_open(int lid);\n#endif\n");
  CHECK(ctl(Strings{"wrap", "both.h", "--json"} + flags).json()["wrapped"].strings() ==
        Strings{"kit_open"});
  CHECK(ctl(Strings{"wrap", "both.h", "--json", "--language", "c++20"} + flags)
            .json()["wrapped"]
            .strings() == Strings{"_Z4openi"});
}

TEST_CASE_FIXTURE(WrappingCxx, "wrap on tinyxml2.h counts what ltrace counts") {
  compare_with_ltrace("tinyxml2", "tinyxml2.h", {}, R"(#include <tinyxml2.h>
    int main() {
      tinyxml2::XMLDocument document;
      document.Parse("<a><b x='1.5'/><b x='2'/><b x='4'/></a>");
      for (auto* b = document.RootElement()->FirstChildElement(); b; b = b->NextSiblingElement()) {
        printf("%g\n", b->DoubleAttribute("x", 0.25) + b->DoubleAttribute("y", 0.25));
      }
    })");
}

// At exit, libc would call the destructor of a value of the library's, which ltrace does not see.
TEST_CASE_FIXTURE(WrappingCxx, "wrap on jsoncpp's value.h counts what ltrace counts") {
  compare_with_ltrace("jsoncpp", "json/value.h", {"-I", "/usr/include/jsoncpp"}, R"(
    #include <json/value.h>
    int main() {
      Json::Value list;
      for (int index = 0; index < 5; ++index) list.append(Json::Value(index + 0.5));
      printf("%s %g\n", list.toStyledString().c_str(), list.get(9, 1.25).asDouble());
      try { list.asString(); } catch (const Json::LogicError&) { puts("thrown"); }
      fflush(stdout);
      _Exit(0);
    })");
}

}  // namespace shim::test
