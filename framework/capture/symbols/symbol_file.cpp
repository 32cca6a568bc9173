#include "capture/symbols/symbol_file.hpp"

#include "base/json.hpp"

namespace shim::symbols {
namespace {

constexpr size_t kMostBytes = 256 << 20;
constexpr size_t kNumbersInPlace = 3;

// [address, function, file, line, function, file, line...], with strings by their indexes.
SourcePlaces read_places(const Json::Array& row, const Json::Array& strings, const Path& path) {
  const auto string_at = [&](const Json& index) {
    if (static_cast<uint64_t>(index.integer()) >= strings.size()) {
      throw Error("{}:{}: there is no string {}", path.string(), index.line(), index.integer());
    }
    return strings[static_cast<size_t>(index.integer())].string();
  };
  SourcePlaces places;
  for (size_t at = 1; at + kNumbersInPlace <= row.size(); at += kNumbersInPlace) {
    places.push_back(
        {string_at(row[at]), string_at(row[at + 1]), static_cast<uint32_t>(row[at + 2].integer())});
  }
  return places;
}

}  // namespace

KnownSymbols read_symbol_file(const Path& path) {
  const Json file = read_json(path, kMostBytes);
  KnownSymbols known;
  for (const Json& module : file["modules"].items()) {
    auto& by_address = known[{module["path"].string(),
                              {module["bytes"].integer(), module["modified_ns"].integer()}}];
    for (const Json& row : module["addresses"].items()) {
      if (!row.items().empty()) {
        by_address[static_cast<uint64_t>(row.items()[0].integer())] =
            read_places(row.items(), file["strings"].items(), path);
      }
    }
  }
  return known;
}

void write_symbol_file(const Path& path, const KnownSymbols& known) {
  Json strings = Json::Array();
  std::map<std::string_view, size_t> indexes;
  const auto index_of = [&](const std::string& text) {
    const auto [entry, is_new] = indexes.try_emplace(text, indexes.size());
    if (is_new) {
      strings.append(text);
    }
    return entry->second;
  };
  Json modules = Json::Array();
  for (const auto& [module, by_address] : known) {
    Json rows = Json::Array();
    for (const auto& [address, places] : by_address) {
      Json& row = rows.append(Json::Array());
      row.append(address);
      for (const SourcePlace& place : places) {
        row.append(index_of(place.function));
        row.append(index_of(place.file));
        row.append(place.line);
      }
    }
    modules.append(Json::Object{{"path", module.first},
                                {"bytes", module.second.bytes},
                                {"modified_ns", module.second.modified_ns},
                                {"addresses", std::move(rows)}});
  }
  const std::string text =
      to_json(Json::Object{{"modules", std::move(modules)}, {"strings", std::move(strings)}});
  write_whole_file(path, [&](const File& file) { file.write(text); });
}

}  // namespace shim::symbols
