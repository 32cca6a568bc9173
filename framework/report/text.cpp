#include "report/text.hpp"

#include <algorithm>
#include <shim/support/units.hpp>
#include <utility>

#include "report/cells.hpp"
#include "report/layout.hpp"

namespace shim::report {
namespace {

class Writer {
 public:
  Writer(const Json& report, const View& view, size_t most_rows)
      : report_(report), view_(view), most_rows_(most_rows) {}

  Strings write() {
    const Json::Array& sections = report_["layout"].items();
    auto section = sections.begin();
    for (; section != sections.end() && (*section)["id"].string() == SHIM_SECTION_TRUST;
         ++section) {
      add_section(*section);
    }
    add_trust(section != sections.begin());
    std::for_each(section, sections.end(), [this](const Json& each) { add_section(each); });
    return std::move(lines_);
  }

 private:
  void add(std::string_view line) {
    if (std::exchange(wants_gap_, false) && !lines_.empty() && !lines_.back().empty() &&
        !line.empty()) {
      lines_.emplace_back();
    }
    if (!title_.empty()) {
      lines_.push_back(printable(std::exchange(title_, "")));
    }
    lines_.push_back(printable(line));
    has_open_figures_ = false;
  }

  void add_rest(size_t rows, const std::string& flag) {
    if (rows != 0) {
      add(format("and {} more; 'shim_ctl report {}' shows them", rows, flag));
    }
  }

  template <class Add>
  void add_first(const Json::Array& items, size_t most, const char* noun, Add add_item) {
    const size_t shown = view_.rows == SIZE_MAX ? items.size() : std::min(items.size(), most);
    std::for_each_n(items.begin(), shown, add_item);
    if (shown < items.size()) {
      add(format("  {}: {} more; 'shim_ctl report --all' shows them", noun, items.size() - shown));
    }
  }

  // The part that the host knows.
  void add_trust(bool has_section) {
    const Json& trust = report_["trust"];
    wants_gap_ = false;
    if (const int64_t lost = trust["lost_events"].integer(); lost > 0 && !has_section) {
      add(format("  warning: {} lost", count_of(lost, "event was", "events were")));
    }
    if (trust["exit"].has("signal")) {
      add(format("  the program was killed by {}", trust["exit"]["signal"].string()));
    } else if (const int64_t status = trust["exit"]["status"].integer(); status > 0) {
      add(format("  the program exited with status {}", status));
    }
    add_first(trust["warnings"].items(), 8, "warning",
              [this](const Json& warning) { add("  warning: " + warning.string()); });
    add_first(trust["unseen"].items(), 3, "unseen", [this](const Json& unseen) {
      add(format("  unseen: {}: {}", unseen["what"].string(), unseen["why"].string()));
      add(format("    to see it, {}", unseen["remedy"].string()));
    });
  }

  void add_findings(const Json::Array& findings) {
    constexpr size_t kMostInSummary = 3;
    const size_t most = view_.is_summary() ? kMostInSummary : SIZE_MAX;
    if (findings.empty() && !view_.is_summary()) {
      add("no advice: nothing that Shim looks for costs this run a notable time");
    }
    for (size_t index = 0; index < std::min(findings.size(), most); ++index) {
      const Json& finding = findings[index];
      const int64_t stake_ns = finding["stake_ns"].integer();
      const int64_t elapsed_ns = report_["elapsed_ns"].integer();
      add(format(
          "{}. {}: about {} at stake{}{}", index + 1, finding["title"].string(),
          show_duration(stake_ns), finding["simulated"].boolean() ? " (simulated)" : "",
          elapsed_ns > 0 ? format(", {} of the run", show_percent(stake_ns, elapsed_ns)) : ""));
      Strings facts = finding["evidence"].strings();
      facts.resize(std::min<size_t>(facts.size(), view_.is_summary() ? 1 : SIZE_MAX));
      facts.push_back(finding["suggestion"].string());
      for (const std::string& fact : facts) {
        if (!fact.empty()) {
          add("   " + fact);
        }
      }
    }
    add_rest(findings.size() - std::min(findings.size(), most), "--show advice");
  }

  // Those that follow each other share lines.
  void add_figure(const Json& figure, const Json& section) {
    constexpr size_t kWidth = 80;
    const Json& value = at(report_, figure["path"]);
    if (figure["optional"].boolean() && value.number() == 0 && !value.boolean() &&
        value.string().empty()) {
      return;
    }
    std::string text = format("{} {}", figure["title"].string(),
                              value.is_null() ? "unknown" : show_value(value, figure, true));
    if (figure["part"].boolean() && value.is_number()) {
      double whole = 0;
      for (const Json& block : section["blocks"].items()) {
        whole += block["part"].boolean() ? at(report_, block["path"]).number() : 0;
      }
      text += format(" ({})",
                     show_value(value.number() / whole, Json::Object{{"unit", "ratio"}}, true));
    }
    if (has_open_figures_ && lines_.back().size() + text.size() < kWidth) {
      lines_.back() += printable("; " + text);
    } else {
      add("  " + text);
    }
    has_open_figures_ = true;
  }

  void add_table(const Json& table, const Json& section, bool follows_table) {
    const TableText text =
        show_table(report_, table, section["simulated"].boolean(), view_, most_rows_);
    wants_gap_ |= follows_table && !text.lines.empty();
    std::ranges::for_each(text.lines, [this](const std::string& line) { add(line); });
    const bool has_extras =
        view_.is_summary() && std::ranges::any_of(section["blocks"].items(), [](const Json& block) {
          return block["extra"].boolean();
        });
    add_rest(text.hidden_rows, has_extras ? "--show " + section["id"].string() : "--all");
  }

  void add_section(const Json& section) {
    const std::string& id = section["id"].string();
    const bool is_chosen =
        !section["detail"].boolean() &&
        (section["always"].boolean() || view_.shows(id, !section["extra"].boolean()));
    const size_t lines_before = lines_.size();
    wants_gap_ = true;
    has_open_figures_ = false;
    bool follows_table = false;
    for (const Json& block : section["blocks"].items()) {
      const std::string& type = block["type"].string();
      if (type == "line") {
        add(block["text"].string());
      }
      if (type == "line" || !is_chosen || !is_shown(block, view_) ||
          (block["if_named"].boolean() && !view_.names(id))) {
        continue;
      }
      const size_t lines = lines_.size();
      if (lines == lines_before && !section["untitled"].boolean()) {
        title_ = section["title"].string() + ":";
      }
      if (type == "note") {
        add((block["caveat"].boolean() ? "  " : "") + block["text"].string());
      } else if (type == "value") {
        add_figure(block, section);
      } else if (type == "findings") {
        add_findings(at(report_, block["path"]).items());
      } else {
        add_table(block, section, follows_table);
        follows_table |= lines_.size() > lines;
      }
      title_.clear();
    }
  }

  const Json& report_;
  const View& view_;
  size_t most_rows_;
  Strings lines_;
  std::string title_;  // until the section has a line
  bool wants_gap_ = false;
  bool has_open_figures_ = false;
};

}  // namespace

Strings text_lines(const Json& report, const View& view) {
  constexpr size_t kLinesBesideRows = 9;  // with the default rows, a screen of 24
  constexpr size_t kFewestRows = 3;
  Strings lines = Writer(report, view, view.rows).write();
  for (size_t rows = std::min(view.rows, lines.size());
       view.is_summary() && lines.size() - std::min(lines.size(), kLinesBesideRows) > view.rows &&
       rows > kFewestRows;) {
    rows -= std::max<size_t>(rows / 16, 1);
    lines = Writer(report, view, rows).write();
  }
  return lines;
}

}  // namespace shim::report
