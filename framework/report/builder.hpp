// Gathers what plugins report into one JSON document with its layout.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "report/demand.hpp"

namespace shim::report {

struct Author {
  std::string instance;
  Path library;
};

// See shim_report. Its members throw an Error if they are misused.
class Builder {
 public:
  // `trust` has what the host knows of the run.
  Builder(Demand demand, Json trust);

  const View& view() const { return view_; }
  void prefer(const View& view) { view_ = demand_.view(view); }
  bool wants(const shim_section& section);

  // Whatever the last one left open is ended.
  void begin_author(Author author);

  void add_line(const char* text);
  void add(const char* key, Json value);
  void begin(const char* key, Json container);
  void end();

  bool begin_section(const shim_section& section);
  void begin_table(const shim_table& table);
  bool begin_row();
  void add_value(const shim_value& value);
  void add_note(const char* text, uint32_t flags);
  void add_finding(const shim_finding& finding);
  void warn(std::string message);

  // False if there are only free-form results.
  bool has_model() const { return has_model_; }

  // `trust` replaces what was given at first. Without `has_all_findings`, an empty list of findings
  // would mislead. Throws an Error if --show names a section that nobody knows.
  Json finish(const Json& trust, bool has_all_findings);

 private:
  struct Frame {
    enum { kContainer, kSection, kTable, kRow } kind;
    Json* value;
    Json step{};  // its key or index; null for a section and for the report itself
    // Of a table.
    Json own_layout{};
    Json* layout = nullptr;  // its own, or the column that it is in an outer table
    size_t most_rows = 0;
    size_t refused_rows = 0;
    size_t next_column = 0;
  };

  std::pair<Json*, Json> place(const char* key, Json value, bool is_stated = false);
  std::string free_key(const Json& object, const std::string& key, bool is_stated);
  std::string open_keys() const;
  Frame* innermost(int kind);
  Json path_from(const Frame* start, Json last_step) const;
  Json& section();
  Json make_block(const char* type, Json path, const char* title, uint32_t flags,
                  const char* compared_as);
  Json* find_column(Frame& table, const Json& path);
  Json& add_column(Frame& table, Json column);
  void report_findings(bool has_all_findings);

  Demand demand_;
  View view_;
  Author author_;
  bool is_later_instance_ = false;  // of its plugin
  std::set<Path> libraries_;
  Json json_;
  std::deque<Frame> frames_;
  std::deque<Json> sections_;
  std::vector<Json*> open_sections_;
  Json* own_section_ = nullptr;           // the author's, for what is in no other
  std::map<std::string, Author> owners_;  // of the keys at the top
  Strings known_sections_;
  Strings unwanted_keys_;
  Json::Array findings_;
  Json::Array moved_keys_;
  std::set<std::string> moved_;
  Strings warnings_;
  std::set<std::string> known_warnings_;
  bool has_model_ = false;
};

}  // namespace shim::report
