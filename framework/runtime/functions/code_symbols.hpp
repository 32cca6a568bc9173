// The functions of one file, by address, and their names as people write them.
#pragma once

#include "runtime/functions/code_file.hpp"

namespace shim::functions {

struct CodeSymbol {
  uint64_t start;
  const char* name;
  const char* file;  // empty if it is not known
  uint32_t bytes;
  uint32_t line;
};

class CodeSymbols {
 public:
  // From its symbol table, which has a file's bare name for static functions. `file` must stay.
  explicit CodeSymbols(const CodeFile& file);
  // From what "shim_ctl list-functions" has printed.
  explicit CodeSymbols(std::string listing);
  CodeSymbols(const CodeSymbols&) = delete;
  CodeSymbols& operator=(const CodeSymbols&) = delete;

  // The one that holds the address, or null.
  const CodeSymbol* at(uint64_t address) const;

 private:
  void sort();

  std::string listing_;
  std::vector<CodeSymbol> symbols_;
};

struct Spelling {
  explicit Spelling(std::string_view symbol);

  std::string name;
  std::string short_name;  // see shim_origin; empty for none
};

}  // namespace shim::functions
