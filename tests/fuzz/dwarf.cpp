// The signatures in a library's debug information.
#include <elf.h>

#include <cstring>

#include "capture/symbols/signatures/signatures.hpp"
#include "loader/elf_file.hpp"
#include "targets.hpp"

namespace shim::fuzz {
namespace {

Json exported_addresses(const ElfFile& file) {
  const std::string symbols = file.section(".dynsym").value_or("");
  const std::string names = file.section(".dynstr").value_or("");
  Json wanted = Json::Array();
  Elf64_Sym symbol{};
  for (size_t at = 0; at + sizeof symbol <= symbols.size(); at += sizeof symbol) {
    std::memcpy(&symbol, &symbols[at], sizeof symbol);
    if (symbol.st_name < names.size()) {
      wanted.append(Json::Object{{"symbol", &names[symbol.st_name]}, {"address", symbol.st_value}});
    }
  }
  return wanted;
}

void require_within(const Json& fields, const Json& types, size_t type_count, const Json& bytes) {
  for (const Json& field : fields.items()) {
    const auto type = static_cast<size_t>(field["type"].number());
    require(type < type_count, "a type comes before its use");
    require(field["offset"].number() + types.items()[type]["bytes"].number() <= bytes.number(),
            "a field lies within what holds it");
  }
}

void require_within(const Json& pieces, const Json& bytes) {
  for (const Json& piece : pieces.items()) {
    require(piece["offset"].number() + piece["bytes"].number() <= bytes.number(),
            "a piece lies within its value");
  }
}

}  // namespace

void try_dwarf(const Input& input) {
  const Path path = input.save_as("library.so");
  const Json found = signatures::read_signatures(path, exported_addresses(ElfFile(path)));
  const Json& types = found["types"];
  for (size_t index = 0; index < types.items().size(); ++index) {
    require_within(types.items()[index]["fields"], types, index, types.items()[index]["bytes"]);
  }
  for (const Json& function : found["functions"].items()) {
    require_within(function["params"], types, types.items().size(), function["args_size"]);
    require_within(function["args_pieces"], function["args_size"]);
    require_within(function["result_pieces"],
                   types.items().at(static_cast<size_t>(function["result"].number()))["bytes"]);
  }
}

}  // namespace shim::fuzz
