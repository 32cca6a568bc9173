// One event as the file states it.
#pragma once

#include <memory>
#include <memory_resource>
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

  // What is worked out beside the parsing, so that collecting has less to do.
  std::optional<int64_t> time_ns;
  std::optional<int64_t> duration_ns;
  std::vector<Argument> declared;  // further arguments, if it turns out to be PyTorch's
};

// For the texts of records that are not in the file as they stand.
class RecordTexts {
 public:
  char* allocate(size_t bytes) { return static_cast<char*>(memory_.allocate(bytes, 1)); }

  std::string_view keep(std::string_view text) {
    char* copy = allocate(text.size());
    return {copy, text.copy(copy, text.size())};
  }

  void clear() { memory_.release(); }

 private:
  static constexpr size_t kFirstBytes = 64 << 10;

  std::pmr::monotonic_buffer_resource memory_{kFirstBytes};
};

class RecordParser {
 public:
  RecordParser();
  ~RecordParser();

  // `json` is an object, with JsonInput's padding. The record lasts as long as it and `texts` do.
  // Throws an Error with the cause alone.
  void parse(std::string_view json, Record& record, RecordTexts& texts);

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace shim::chrome
