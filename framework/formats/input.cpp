#include "formats/input.hpp"

#include <algorithm>
#include <array>

#include "capture/format/format.hpp"
#include "capture/reader/capture_source.hpp"
#include "capture/seal/seal.hpp"
#include "capture/symbols/symbol_file.hpp"
#include "capture/symbols/symbolizer.hpp"
#include "formats/chrome/import/import.hpp"
#include "formats/files/unpacked_file.hpp"
#include "formats/gaudi_csv/gaudi_csv.hpp"
#include "formats/gaudi_csv/import/import.hpp"
#include "formats/hltv/hltv.hpp"
#include "formats/libraries.hpp"

namespace shim {
namespace {

// Any JSON, since only reading it all can tell more.
bool is_chrome_json(std::string_view head) {
  head = without_byte_order_mark(head);
  const size_t first = head.find_first_not_of(" \n\r\t");
  return first != std::string_view::npos && (head[first] == '{' || head[first] == '[');
}

bool is_gaudi_csv(std::string_view head) { return !gaudi_csv::find_heading(head).empty(); }

// No plugin may take these over, though it may take other JSON.
bool is_surely_known(std::string_view head) {
  const auto has = [head](const char* key) { return head.find(key) != std::string_view::npos; };
  return is_chrome_json(head) ? has("\"traceEvents\"") || has("\"ph\"") : is_gaudi_csv(head);
}

// Another tool's kind of trace.
struct Importer {
  bool (*recognises)(std::string_view head);
  const FormatLibrary* library;
  std::unique_ptr<EventSource> (*open)(const Path& path, RunFacts& facts);
};

// JSON is first, since its text may hold the headings that a CSV is known by.
constexpr std::array<Importer, 2> kImporters{
    {{is_chrome_json, &kSimdjson, kSimdjson.if_built(import_chrome_json)},
     {is_gaudi_csv, &kLibcsv, kLibcsv.if_built(import_gaudi_csv)}}};

bool is_chrome_trace(const Path& file) {
  const std::string head = read_head(file);
  const std::string text = is_gzip(head) ? read_unpacked_head(file) : head;
  return is_chrome_json(text) &&
         (is_surely_known(text) || text.find("\"distributedInfo\"") != std::string::npos);
}

RunReader open_folder(const Path& folder) {
  std::optional<RunFolder> run;
  std::vector<Path> traces;
  try {
    run = RunFolder::locate(folder);
  } catch (const Error&) {
    std::ranges::copy_if(list_directory(folder, ""), std::back_inserter(traces),
                         [](const Path& path) {
                           return std::filesystem::is_regular_file(path) && is_chrome_trace(path);
                         });
    if (traces.empty()) {
      throw;
    }
  }
  return run ? open_sealed(std::move(*run)) : open_ranks(traces);
}

}  // namespace

RunReader open_ranks(const std::vector<Path>& files) {
  for (const Path& file : files) {
    if (std::filesystem::is_directory(file) || !is_chrome_trace(file)) {
      throw Error("{}: not a Chrome trace; only the traces of a job's ranks can be read together",
                  file.string());
    }
  }
  if constexpr (kSimdjson.is_built) {
    // The files stand as its captures, so that no output replaces one.
    return {{std::filesystem::absolute(files.front()).parent_path(), files, {}, {}},
            [&](RunFacts& facts) {
              return files.size() == 1 ? import_chrome_json(files.front(), facts)
                                       : import_chrome_job(files, facts);
            }};
  }
  kSimdjson.refuse("read", files.front());
}

RunReader open_run(const RunFolder& folder) {
  return {folder, [&](RunFacts& facts) {
            facts.cache = RunCache::of(folder, folder.directory / symbols::kSymbolFileName);
            return open_captures(folder, facts, symbols::open_symbolizer(folder, facts),
                                 Cores::wanted());
          }};
}

RunReader open_sealed(RunFolder folder) {
  Strings broken = capture::find_broken_seals(folder);
  if (folder.team != nullptr) {
    broken = folder.team->gather_lists(broken);
  }
  std::ranges::move(broken, std::back_inserter(folder.warnings));
  return open_run(folder);
}

RunReader open_imported(const Path& input, const OpenSource& open) {
  return {{std::filesystem::absolute(input).parent_path(), {}, {}, {}}, open};
}

RunReader open_input(const Path& input, const AskPlugins& ask_plugins) {
  if (std::filesystem::is_directory(input)) {
    return open_folder(input);
  }
  const std::string head = read_head(input);
  if (head.starts_with(std::string_view(capture::kFileMagic.data(), capture::kFileMagic.size()))) {
    return open_sealed(RunFolder::locate(input));
  }
  if (is_hltv(input, head)) {
    if constexpr (kLibarchive.is_built) {
      return open_sealed(unpack_hltv(input, head));
    }
    kLibarchive.refuse("read", input);
  }
  const std::string text = is_gzip(head) ? read_unpacked_head(input) : head;
  const PluginChoice choice =
      ask_plugins && !text.empty() && !is_surely_known(text) ? ask_plugins(text) : PluginChoice{};
  if (choice.open) {
    return open_imported(input, choice.open);
  }
  for (const Importer& importer : kImporters) {
    if (importer.recognises(text)) {
      if (!importer.library->is_built) {
        importer.library->refuse("read", input);
      }
      return open_imported(input, [&](RunFacts& facts) { return importer.open(input, facts); });
    }
  }
  if (text.empty()) {
    throw Error("{}: the file is {}", input.string(),
                head.empty() ? "empty" : "empty, or cut short before its first slice");
  }
  if (is_gzip(head)) {
    throw Error("{}: it is gzipped, but holds no Chrome trace in UTF-8 JSON, and no event CSV{}",
                input.string(), choice.hint);
  }
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
    throw Error("{}: UTF-16 text; save the file as UTF-8", input.string());
  }
  throw Error(
      "{}: not a Shim capture, an .hltv archive, a Chrome trace in JSON or a Gaudi event CSV "
      "(which has the columns Name, Engine, Event type and Timestamp[usec]){}",
      input.string(), choice.hint);
}

}  // namespace shim
