// The lines and inlined functions at a module's addresses, from its debug information.
#pragma once

#include <elfutils/libdwfl.h>

#include <map>

#include "capture/reader/stack_table.hpp"

namespace shim::symbols {

class SourceLines {
 public:
  // `module` must outlive this.
  explicit SourceLines(Dwfl_Module* module);

  // Never empty. The last place, which is the real function's, has no name.
  SourcePlaces at(uint64_t address);

  // Of the real function. It has no name. `end` is that of the function's symbol, since GCC 10
  // begins the debug information only behind a patchable entry.
  SourcePlace definition_at(uint64_t address, uint64_t end);

 private:
  // Entries of the debug information, by the code that they cover.
  class Ranges {
   public:
    void add(Dwarf_Die entry);
    // The one that has the address, or else the first that begins before `end`.
    Dwarf_Die* find(uint64_t address, uint64_t end = 0);

   private:
    std::map<uint64_t, std::pair<uint64_t, Dwarf_Die>> by_start_;
  };

  Ranges& functions_of(Dwarf_Die& unit);

  Dwarf_Addr bias_ = 0;
  Ranges units_;
  std::map<const void*, Ranges> functions_;  // by unit
};

}  // namespace shim::symbols
