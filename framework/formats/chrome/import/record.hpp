// One event as the file states it.
#pragma once

#include <memory>
#include <vector>

#include "formats/files/numbers.hpp"

namespace shim::chrome {

struct Argument {
  std::string_view key;
  std::string_view text;  // a string's content, or else the value's JSON
  std::optional<int64_t> number;
};

// A string and a number with the same digits are alike here. What is absent is empty.
struct Fields {
  std::string_view phase;
  std::string_view category;
  std::string_view name;
  std::string_view pid;
  std::string_view tid;
  std::string_view time;
  std::string_view duration;
  std::string_view id;
  std::string_view scope;
  std::string_view bind_id;
  std::string_view form;  // see forms.hpp
  bool is_id_local = false;
  bool binds_to_enclosing = false;
  bool has_flow_in = false;
  bool has_flow_out = false;
  bool has_members = false;
};

struct Record : Fields {
  // Empty if there is none.
  const Argument& argument(std::string_view key) const;

  std::vector<Argument> arguments;
};

class RecordParser {
 public:
  RecordParser();
  ~RecordParser();

  // `json` is an object from a JsonInput. The record lasts as long as it, or until the next call.
  // Throws an Error with the cause alone.
  Record& parse(std::string_view json);

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace shim::chrome
