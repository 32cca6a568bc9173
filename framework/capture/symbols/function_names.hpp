// The names of a module's functions, from its symbol tables.
#pragma once

#include <elfutils/libdwfl.h>

#include <string>
#include <vector>

namespace shim::symbols {

// As the programmer wrote it: demangled, and without the marks of versions and compilers' copies.
std::string readable_name(std::string_view symbol);

class FunctionNames {
 public:
  // `module` must outlive this. A function with no symbol is named by `file_name` and its start.
  FunctionNames(Dwfl_Module* module, std::string file_name);

  std::string at(uint64_t address) const;
  // Of the symbol that has the address, or else the address itself.
  uint64_t end_of(uint64_t address) const;

  struct Symbol {
    uint64_t start;
    uint64_t bytes;
    std::string_view name;
    bool is_stub = false;  // that jumps to the function of this name
  };
  const std::vector<Symbol>& symbols() const { return symbols_; }

 private:
  void read_symbols(Dwfl_Module* module, Elf* elf);
  void read_unwind_index(Elf* elf);

  std::string file_name_;
  std::vector<Symbol> symbols_;
  std::vector<uint64_t> starts_;  // of all functions that have unwind tables
};

}  // namespace shim::symbols
