// The README, docs/ and --help agree with each other and with the product.
#include <algorithm>

#include "formats/export.hpp"
#include "support/profile.hpp"

namespace shim::test {
namespace {

std::string page(const std::string& name) { return read_text(source("docs/" + name + ".md")); }

Strings prose_of(const Path& path) {
  Strings lines;
  bool is_code = false;
  for (const std::string& line : split(read_text(path), '\n')) {
    is_code = is_code != line.starts_with("```");
    if (!is_code) {
      lines.push_back(line);
    }
  }
  return lines;
}

// As GitHub makes them of the headings.
Strings anchors_of(const Path& path) {
  Strings anchors;
  for (const std::string& line : prose_of(path)) {
    if (line.starts_with('#')) {
      std::string anchor = lower_case(line.substr(line.find(' ') + 1));
      std::ranges::replace(anchor, ' ', '-');
      std::erase_if(anchor, [](unsigned char letter) {
        return std::isalnum(letter) == 0 && letter != '-' && letter != '_';
      });
      anchors.push_back(anchor);
    }
  }
  return anchors;
}

bool leads_somewhere(const Path& path, const std::string& link) {
  const size_t mark = link.find('#');
  const Path target = mark == 0 ? path : path.parent_path() / link.substr(0, mark);
  return is_present(target) &&
         (mark == std::string::npos || contains(anchors_of(target), link.substr(mark + 1)));
}

Strings broken_links_of(const Path& path) {
  Strings broken;
  const std::string text = join(prose_of(path), "\n");
  for (size_t start = 0; (start = text.find("](", start)) != std::string::npos;) {
    start += 2;
    const std::string link = text.substr(start, text.find(')', start) - start);
    if (!link.starts_with("https:") && !leads_somewhere(path, link)) {
      broken.push_back(link);
    }
  }
  return broken;
}

// Those of `names` that `text` lacks in the given form.
Strings missing(const std::string& text, const Strings& names, const char* form) {
  REQUIRE(!names.empty());
  Strings absent = names;
  std::erase_if(absent, [&](const std::string& name) {
    return text.find(shim::format(fmt::runtime(form), name)) != std::string::npos;
  });
  return absent;
}

Strings stems_in(const Path& folder, const char* extension) {
  Strings stems;
  for (const Path& path : list_directory(folder, extension)) {
    stems.push_back(path.stem());
  }
  return stems;
}

}  // namespace

TEST_CASE_FIXTURE(Sandbox, "the manual's links lead somewhere, and every page is listed") {
  CHECK(broken_links_of(write("a.md", "# A `b`\n[x](#a-b) [y](a.md#c) [z](b.md)")) ==
        Strings{"a.md#c", "b.md"});
  CHECK(broken_links_of(source("README.md")) == Strings{});
  for (const char* folder : {"docs", "docs/guides"}) {
    for (const Path& path : list_directory(source(folder), ".md")) {
      CHECK_MESSAGE(broken_links_of(path) == Strings{}, path.string());
    }
  }
  CHECK(missing(page("reference"), stems_in(source("docs"), ".md"), "({}.md)") ==
        Strings{"reference"});
  CHECK(missing(read_text(source("README.md")), stems_in(source("docs/guides"), ".md"),
                "(docs/guides/{}.md)") == Strings{});
}

TEST_CASE_FIXTURE(Sandbox, "the manual names every command, plugin, template, API and format") {
  const auto listed = [this](const char* script) { return split(shell(script).out, '\n'); };
  const Strings commands =
      listed(R"(shim_ctl --help | sed -n '/^Subcommands/,/^$/s/^  \([a-z-]\+\).*/\1/p')");
  CHECK(missing(page("running"), commands, "`{}`") == Strings{});
  for (const std::string& command : commands) {
    CHECK_HAS(ctl({command, "--help"}).out, "Example");
  }
  CHECK(missing(page("plugins"), listed("shim_ctl plugins | grep -o '^[A-Z][A-Za-z]*'"),
                "| [{}](") == Strings{});
  CHECK(missing(page("configuration"), stems_in(source("templates"), ".json"), "| `{}` |") ==
        Strings{});
  CHECK(missing(page("formats"), export_formats(), "| `{}` |") == Strings{});

  Strings apis = stems_in(source("framework/adapters"), "");
  std::erase(apis, "CMakeLists");
  CHECK(missing(page("adapters"), apis, "`{}`") == Strings{});
}

TEST_CASE_FIXTURE(Sandbox, "the manual and the help name every section of the report") {
  const Json scheme = parse_json(read_text(source("schemes/trace_analyzer.json")), "the scheme");
  const Json& show = scheme["fields"].items().at(0);
  REQUIRE(show["id"].string() == "show");
  Strings sections = show["options"].strings();
  std::erase(sections, "all");
  std::erase(sections, "summary");
  CHECK(missing(page("analyzer"), sections, "`{}`") == Strings{});
  const std::string help = ctl({"report", "--help"}).out;
  CHECK(missing(help.substr(help.find("The summary has")), sections, "{}") == Strings{});
}

}  // namespace shim::test
