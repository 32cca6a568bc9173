#include "report/junit.hpp"

#include <boost/property_tree/detail/xml_parser_utils.hpp>
#include <map>

namespace shim::compare {
namespace {

// XML has no way to write control characters or bytes that are not UTF-8.
std::string xml_text(const std::string& text) {
  return boost::property_tree::xml_parser::encode_char_entities(one_line(text));
}

std::string xml_lines(Strings lines) {
  for (std::string& line : lines) {
    line = xml_text(line);
  }
  return join(lines, "\n");
}

std::string problem(const char* kind, const Strings& lines) {
  return format("      <{0} message=\"{1}\">{2}</{0}>\n", kind, xml_text(join(lines, "; ")),
                xml_lines(lines));
}

class Suite {
 public:
  explicit Suite(const Path& rules)
      : name_(xml_text(rules)), class_name_(xml_text("shim." + rules.stem().string())) {}

  void add_case(const std::string& name, const std::string& elements) {
    const int number = ++seen_[name];  // some CI systems keep one case of each name
    cases_ +=
        format("    <testcase name=\"{}{}\" classname=\"{}\">\n{}    </testcase>\n", xml_text(name),
               number == 1 ? "" : format(" ({})", number), class_name_, elements);
    ++case_count_;
  }

  std::string document(size_t failures, size_t errors, const std::string& messages) const {
    return format(R"(<?xml version="1.0" encoding="utf-8"?>
<testsuites>
  <testsuite name="{}" tests="{}" failures="{}" errors="{}">
{}    <system-err>{}</system-err>
  </testsuite>
</testsuites>
)",
                  name_, case_count_, failures, errors, cases_, xml_lines(split(messages, '\n')));
  }

 private:
  std::string name_;
  std::string class_name_;
  std::map<std::string, int> seen_;
  std::string cases_;
  size_t case_count_ = 0;
};

}  // namespace

std::string junit_of_results(const Path& rules, const std::vector<Result>& results,
                             const std::string& trust) {
  Suite suite(rules);
  size_t failures = 0;
  for (const Result& result : results) {
    std::string elements;
    if (!result.breaches.empty()) {
      ++failures;
      elements += problem("failure", result.breaches);
    }
    if (result.value) {
      elements +=
          format("      <system-out>{}</system-out>\n", xml_lines(split(result.line(), '\n')));
    }
    suite.add_case(result.name, elements);
  }
  return suite.document(failures, 0, trust);
}

std::string junit_of_error(const Path& rules, const std::string& message) {
  Suite suite(rules);
  suite.add_case("input", problem("error", split(message, '\n')));
  return suite.document(0, 1, "");
}

}  // namespace shim::compare
