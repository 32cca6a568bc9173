#include "results/html/page.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "console/page_files.hpp"

namespace shim::ctl {
namespace {

// Without '<', no text can end its script element or begin a comment.
std::string json_for_script(const Json& value) {
  return boost::replace_all_copy(to_json(value), "<", "\\u003c");
}

std::string data_url(std::string_view script) {
  std::string url = "data:text/javascript;charset=utf-8,";
  for (const char letter : script) {
    const bool is_special = std::string_view("%#?\n\r\t").find(letter) != std::string_view::npos;
    url += is_special ? format("%{:02X}", int{letter}) : std::string(1, letter);
  }
  return url;
}

// The map holds the modules themselves, so they import each other with no bundler and no request.
Json import_map() {
  Json imports;
  for (const PageFile& file : page_files()) {
    if (file.name.ends_with(".js")) {
      imports.member(format("report/{}", file.name)) = data_url(file.text);
    }
  }
  return Json::Object{{"imports", imports}};
}

}  // namespace

std::string make_page(const Json& data) {
  constexpr std::string_view kPlace = "<!-- The style, the modules and the data go here. -->";
  std::string page(page_file("page.html"));
  return page.replace(
      page.find(kPlace), kPlace.size(),
      format("<style>\n{}{}{}{}</style>\n"
             "<script type=\"importmap\">{}</script>\n"
             "<script type=\"application/json\" id=\"data\">{}</script>",
             page_file("base.css"), page_file("page.css"), page_file("tables.css"),
             page_file("charts.css"), json_for_script(import_map()), json_for_script(data)));
}

}  // namespace shim::ctl
