#include "compare/junit.hpp"

#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <map>
#include <sstream>

namespace shim::ctl {
namespace {

using Tree = boost::property_tree::ptree;

// XML has no way to write control characters or bytes that are not UTF-8.
std::string xml_lines(Strings lines) {
  for (std::string& line : lines) {
    line = one_line(line);
  }
  return join(lines, "\n");
}

void set(Tree& element, const std::string& attribute, const std::string& text) {
  element.put("<xmlattr>." + attribute, one_line(text));
}

Tree& add_case(Tree& cases, const Path& rules, const std::string& name) {
  Tree& added = cases.add_child("testcase", {});
  set(added, "name", name);
  set(added, "classname", "shim." + rules.stem().string());
  return added;
}

void add_problem(Tree& test_case, const char* kind, const Strings& lines) {
  set(test_case.add(kind, xml_lines(lines)), "message", join(lines, "; "));
}

std::string write(Tree suite, const Path& rules, size_t failures, size_t errors) {
  set(suite, "name", rules.string());
  set(suite, "tests", std::to_string(suite.count("testcase")));
  set(suite, "failures", std::to_string(failures));
  set(suite, "errors", std::to_string(errors));
  Tree document;
  document.add_child("testsuites.testsuite", suite);
  std::ostringstream text;
  write_xml(text, document, boost::property_tree::xml_writer_make_settings<std::string>(' ', 2));
  return text.str();
}

}  // namespace

std::string junit_of_results(const Path& rules, const std::vector<Result>& results,
                             const std::string& trust) {
  Tree suite;
  size_t failures = 0;
  std::map<std::string, int> seen;  // some CI systems keep one case of each name
  for (const Result& result : results) {
    const int number = ++seen[result.name];
    Tree& test_case =
        add_case(suite, rules, number == 1 ? result.name : format("{} ({})", result.name, number));
    if (!result.breaches.empty()) {
      ++failures;
      add_problem(test_case, "failure", result.breaches);
    }
    if (result.value) {
      test_case.add("system-out", xml_lines(split(result.line(), '\n')));
    }
  }
  suite.add("system-err", xml_lines(split(trust, '\n')));
  return write(suite, rules, failures, 0);
}

std::string junit_of_error(const Path& rules, const std::string& message) {
  Tree suite;
  add_problem(add_case(suite, rules, "input"), "error", split(message, '\n'));
  return write(suite, rules, 0, 1);
}

}  // namespace shim::ctl
