#include "report/builder.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "report/layout.hpp"

namespace shim::report {
namespace {

constexpr shim_section kAdvice{sizeof kAdvice, 0, SHIM_SECTION_ADVICE, "Findings", "advice"};

const char* or_else(const char* text, const char* fallback = "") {
  return text != nullptr ? text : fallback;
}

// "host_wait_ns" is "host wait".
std::string title_of(std::string key) {
  key.resize(key.size() - (key.ends_with("_ns") ? 3 : 0));
  std::ranges::replace(key, '_', ' ');
  return key;
}

Json content_of(const shim_value& value) {
  if (value.unit < SHIM_UNIT_BOOLEAN) {
    return or_else(value.text);
  }
  if (value.unit == SHIM_UNIT_BOOLEAN) {
    return value.integer != 0;
  }
  return value.unit < SHIM_UNIT_BYTES_PER_S ? Json(value.integer) : Json(value.number);
}

// Two instances of a plugin have the same titles.
void name_instances(std::span<Json> parts) {
  std::map<std::string, std::set<std::string>> plugins;
  for (const Json& part : parts) {
    plugins[part["id"].string()].insert(part["plugin"].string());
  }
  for (Json& part : parts) {
    if (plugins[part["id"].string()].size() > 1) {
      part.member("title") = format("{} ({})", part["title"].string(), part["plugin"].string());
      part.erase("untitled");
    }
  }
}

}  // namespace

Builder::Builder(Demand demand, Json trust)
    : demand_(std::move(demand)),
      view_(demand_.view({})),
      json_(Json::Object{{"report_version", kVersion}, {"trust", std::move(trust)}}),
      frames_{{Frame::kContainer, &json_}} {
  for (const char* key : {"report_version", "trust", "advice", "layout", "moved_keys",
                          "written_files", "unwritten_files"}) {
    owners_[key] = {};
  }
}

bool Builder::wants(const shim_section& section) {
  if (section.id == nullptr) {
    throw Error("a section needs an id");
  }
  has_model_ = true;
  known_sections_.emplace_back(section.id);
  const bool is_wanted = demand_.wants(section, view_);
  if (!is_wanted) {
    std::ranges::copy(split(or_else(section.keys), ','), std::back_inserter(unwanted_keys_));
  }
  return is_wanted;
}

void Builder::begin_author(Author author) {
  while (frames_.size() > 1) {
    end();
  }
  author_ = std::move(author);
  is_later_instance_ = !libraries_.insert(author_.library).second;
  own_section_ = nullptr;
}

std::string Builder::free_key(const Json& object, const std::string& key, bool is_stated) {
  const bool is_top = &object == &json_;
  const auto is_taken = [&](const std::string& some) {
    return is_top ? !owners_.try_emplace(some, author_).second : object.has(some);
  };
  // Which instance has the plain key must not depend on whether the first had anything to say.
  const bool yields = is_top && is_later_instance_ && (is_stated || !open_sections_.empty());
  if (!yields && !is_taken(key)) {
    return key;
  }
  std::string other = format("{}@{}", key, author_.instance);
  for (int number = 2; is_taken(other); ++number) {
    other = format("{}@{}#{}", key, author_.instance, number);
  }
  // A plugin's second instance is bound to repeat the keys of its first.
  const Author& owner = is_top && !yields ? owners_[key] : author_;
  const bool is_expected =
      yields || (owner.library == author_.library && owner.instance != author_.instance);
  if (moved_.insert(other).second) {
    moved_keys_.emplace_back(
        Json::Object{{"key", key}, {"plugin", author_.instance}, {"to", other}});
  }
  if (!is_expected) {
    warn(format("the report's key '{}' was taken, so that of {} is '{}'", key, author_.instance,
                other));
  }
  return other;
}

std::pair<Json*, Json> Builder::place(const char* key, Json value, bool is_stated) {
  Json& parent = *frames_.back().value;
  if (frames_.back().kind == Frame::kTable) {
    throw Error("a table holds only rows");
  }
  if (parent.is_array()) {
    Json& added = parent.append(std::move(value));
    return {&added, parent.items().size() - 1};
  }
  std::string own_key = free_key(parent, or_else(key), is_stated);
  Json::Object& members = parent.edit_members();
  members.push_back({own_key, std::move(value)});
  return {&members.back().value, std::move(own_key)};
}

void Builder::add(const char* key, Json value) { place(key, std::move(value)); }

void Builder::begin(const char* key, Json container) {
  if (frames_.back().value == &json_ && container.is_object() &&
      std::string_view(or_else(key)) == "trust") {
    has_model_ = true;
    frames_.push_back({Frame::kContainer, &json_.member(key), key});
    return;
  }
  auto [value, step] = place(key, std::move(container));
  frames_.push_back({Frame::kContainer, value, std::move(step)});
}

Builder::Frame* Builder::innermost(int kind) {
  const auto found = std::find_if(frames_.rbegin(), frames_.rend(),
                                  [kind](const Frame& frame) { return frame.kind == kind; });
  return found != frames_.rend() ? &*found : nullptr;
}

std::string Builder::open_keys() const {
  std::string keys;
  for (const Frame& frame : frames_) {
    if (frame.step.is_string()) {
      keys.append(keys.empty() ? "" : ".").append(frame.step.string());
    }
  }
  return keys;
}

// From within `start`, or for null from the report itself.
Json Builder::path_from(const Frame* start, Json last_step) const {
  Json::Array path{std::move(last_step)};
  for (auto frame = frames_.rbegin(); frame != frames_.rend() && &*frame != start; ++frame) {
    if (!frame->step.is_null()) {
      path.insert(path.begin(), frame->step);
    }
  }
  return path;
}

bool Builder::begin_section(const shim_section& section) {
  if (innermost(Frame::kTable) != nullptr) {
    throw Error("a section cannot begin in a table");
  }
  if (!wants(section)) {
    return false;
  }
  Json& added = sections_.emplace_back(Json::Object{{"id", section.id},
                                                    {"title", or_else(section.title, section.id)},
                                                    {"plugin", author_.instance}});
  add_flags(added, section.flags);
  added.member("blocks") = Json::Array();
  open_sections_.push_back(&added);
  frames_.push_back({Frame::kSection, frames_.back().value});
  return true;
}

Json& Builder::section() {
  if (!open_sections_.empty()) {
    return *open_sections_.back();
  }
  if (own_section_ == nullptr) {
    known_sections_.push_back(author_.instance);
    own_section_ = &sections_.emplace_back(Json::Object{
        {"id", author_.instance}, {"title", author_.instance}, {"plugin", author_.instance}});
  }
  return *own_section_;
}

void Builder::add_line(const char* text) {
  section().member("blocks").append(Json::Object{{"type", "line"}, {"text", or_else(text)}});
}

void Builder::add_note(const char* text, uint32_t flags) {
  has_model_ = true;
  add_flags(
      section().member("blocks").append(Json::Object{{"type", "note"}, {"text", or_else(text)}}),
      flags);
}

Json Builder::make_block(const char* type, Json path, const char* title, uint32_t flags,
                         const char* compared_as) {
  has_model_ = true;
  const std::string& key = path.items().back().string();
  const std::string keys = dotted(path, "_");
  Json block =
      Json::Object{{"type", type},
                   {"title", title != nullptr ? title : title_of(key.substr(0, key.find('@')))},
                   {"path", path}};
  add_flags(block, flags & ~uint32_t{SHIM_UNCOMPARED});
  const bool is_compared =
      compared_as != nullptr || (flags & (SHIM_EXTRA | SHIM_DETAIL | SHIM_UNCOMPARED)) == 0;
  if (is_compared && innermost(Frame::kRow) == nullptr && !section()["uncompared"].boolean()) {
    const bool is_moved = keys.find('@') != std::string::npos;
    block.member("compared_as") = compared_as == nullptr ? keys
                                  : is_moved ? format("{}@{}", compared_as, author_.instance)
                                             : compared_as;
  }
  return block;
}

// Rows mostly have the same cells in the same order.
Json* Builder::find_column(Frame& table, const Json& path) {
  Json::Array& columns = table.layout->member("columns").edit_items();
  for (size_t step = 0; step < columns.size(); ++step) {
    const size_t index = (table.next_column + step) % columns.size();
    if (columns[index]["path"] == path) {
      table.next_column = index + 1;
      return &columns[index];
    }
  }
  return nullptr;
}

// After the row's previous cell, since earlier rows may have lacked it.
Json& Builder::add_column(Frame& table, Json column) {
  Json::Array& columns = table.layout->member("columns").edit_items();
  return *columns.insert(columns.begin() + static_cast<ptrdiff_t>(table.next_column++),
                         std::move(column));
}

void Builder::add_value(const shim_value& value) {
  if (value.key == nullptr || !frames_.back().value->is_object()) {
    throw Error("a value needs a key, and an object or a row to be in");
  }
  const bool is_unknown = (value.flags & SHIM_UNKNOWN) != 0;
  const Json path =
      path_from(innermost(Frame::kRow),
                is_unknown ? value.key : place(value.key, content_of(value), true).second);
  Frame* table = innermost(Frame::kTable);
  if (Json* known = table != nullptr ? find_column(*table, path) : nullptr) {
    add_flags(*known, value.flags & SHIM_UNKNOWN);
    return;
  }
  Json block = make_block("value", path, value.title, value.flags, value.compared_as);
  block.member("unit") = unit_name(value.unit);
  if (value.unit <= SHIM_UNIT_ID) {
    block.erase("compared_as");
  }
  table != nullptr ? add_column(*table, std::move(block))
                   : section().member("blocks").append(std::move(block));
}

void Builder::begin_table(const shim_table& table) {
  if (table.key == nullptr || !frames_.back().value->is_object()) {
    throw Error("a table needs a key, and an object or a row to be in");
  }
  Frame* outer = innermost(Frame::kTable);
  auto [rows, step] = place(table.key, Json::Array(), true);
  const Json path = path_from(innermost(Frame::kRow), step);
  Frame frame{Frame::kTable, rows, std::move(step)};
  frame.layout = outer != nullptr ? find_column(*outer, path) : nullptr;
  if (frame.layout == nullptr) {
    frame.own_layout =
        make_block("table", path, or_else(table.title), table.flags, table.compared_as);
    frame.own_layout.member("columns") = Json::Array();
    frame.layout = outer != nullptr ? &add_column(*outer, std::move(frame.own_layout)) : nullptr;
  }
  Frame& added = frames_.emplace_back(std::move(frame));
  added.layout = outer != nullptr ? added.layout : &added.own_layout;
  added.most_rows = demand_.most_rows(*added.layout, open_keys(), outer != nullptr, view_);
}

bool Builder::begin_row() {
  Frame& table = frames_.back();
  if (table.kind != Frame::kTable) {
    throw Error("a row needs a table");
  }
  const size_t rows = table.value->items().size();
  if (rows >= table.most_rows && (rows == 0 || (*table.layout)["sorted"].boolean())) {
    ++table.refused_rows;
    return false;
  }
  // A tree's rows refer to each other, so they stay until its end.
  if (constexpr size_t kBatch = 256;
      rows / 2 >= std::max(table.most_rows, kBatch) && !(*table.layout)["tree"].boolean()) {
    table.refused_rows += trim_rows(table.value->edit_items(), *table.layout, table.most_rows);
  }
  table.next_column = 0;
  Json::Object cells;
  cells.reserve(rows != 0 ? table.value->items().back().members().size() : 0);
  frames_.push_back({Frame::kRow, &table.value->append(std::move(cells))});
  return true;
}

void Builder::end() {
  if (frames_.size() == 1) {
    return;
  }
  Frame& frame = frames_.back();
  if (frame.kind == Frame::kSection) {
    open_sections_.pop_back();
  } else if (frame.kind == Frame::kRow) {
    frame.value->edit_members().shrink_to_fit();
  } else if (frame.kind == Frame::kTable) {
    const Json& layout = *frame.layout;
    if (frame.value->items().size() > frame.most_rows ||
        !(layout["sorted"].boolean() || is_ordered(layout))) {
      frame.refused_rows += trim_rows(frame.value->edit_items(), layout, frame.most_rows);
    }
    if (frame.refused_rows != 0 && demand_.purpose != Purpose::kCheck &&
        demand_.purpose != Purpose::kDiff) {
      count_left_out(*frames_[frames_.size() - 2].value,
                     Json::Object{{"path", Json::Array{frame.step}}}, frame.refused_rows);
    }
    if (frame.layout == &frame.own_layout) {
      section().member("blocks").append(std::move(frame.own_layout));
    }
  }
  frames_.pop_back();
}

void Builder::add_finding(const shim_finding& finding) {
  if (finding.id == nullptr || finding.title == nullptr) {
    throw Error("a finding needs an id and a title");
  }
  has_model_ = true;
  findings_.emplace_back(Json::Object{{"id", finding.id},
                                      {"title", finding.title},
                                      {"stake_ns", finding.stake_ns},
                                      {"simulated", (finding.flags & SHIM_SIMULATED) != 0},
                                      {"evidence", split(or_else(finding.evidence), '\n')},
                                      {"suggestion", or_else(finding.suggestion)},
                                      {"plugin", author_.instance}});
}

void Builder::warn(std::string message) {
  has_model_ = true;
  if (known_warnings_.insert(message).second) {
    warnings_.push_back(std::move(message));
  }
}

void Builder::report_findings(bool has_all_findings) {
  if (!has_model_ || !wants(kAdvice) || (findings_.empty() && !has_all_findings)) {
    return;
  }
  std::ranges::stable_sort(findings_, std::greater(),
                           [](const Json& finding) { return finding["stake_ns"].integer(); });
  name_instances(findings_);
  Json::Object& members = json_.edit_members();
  members.insert(members.begin() + 2, {"advice", std::move(findings_)});
  sections_.push_front(advice_section());
}

Json Builder::finish(const Json& trust, bool has_all_findings) {
  begin_author({});
  report_findings(has_all_findings);
  check_sections(demand_.sections, known_sections_);
  for (const auto& [key, value] : trust.members()) {
    json_.member("trust").member(key) = value;
  }
  for (std::string& warning : warnings_) {
    json_.member("trust").member("warnings").append(std::move(warning));
  }
  if (!moved_keys_.empty()) {
    json_.member("moved_keys") = std::move(moved_keys_);
  }
  // So that a misspelt metric is told what there could have been.
  for (const std::string& keys : demand_.purpose == Purpose::kCheck ? unwanted_keys_ : Strings()) {
    const std::string key = keys.substr(0, keys.find('.'));
    if (!demand_.reads(key)) {
      json_.member(key);
    }
  }
  Json::Array layout(std::make_move_iterator(sections_.begin()),
                     std::make_move_iterator(sections_.end()));
  std::ranges::stable_sort(layout, {}, [](const Json& section) {
    return std::pair(section["id"].string() != SHIM_SECTION_TRUST, !section["leads"].boolean());
  });
  name_instances(layout);
  json_.member("layout") = std::move(layout);
  return std::move(json_);
}

}  // namespace shim::report
