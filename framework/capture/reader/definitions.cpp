#include "capture/reader/definitions.hpp"

#include <shim/stack.h>

#include <charconv>

#include "capture/format/attribute_set.hpp"
#include "capture/format/function_definition.hpp"
#include "capture/format/generated_code.hpp"
#include "capture/format/script_word.hpp"
#include "capture/format/windows.hpp"

namespace shim::capture {
namespace {

constexpr uint64_t kGeneratedModule = UINT64_MAX;  // no record has this id

// Strings with NULs between them. Past the last they are empty.
struct Pieces {
  std::string_view take() {
    const std::string_view piece = rest.substr(0, rest.find('\0'));
    rest.remove_prefix(std::min(rest.size(), piece.size() + 1));
    return piece;
  }

  uint64_t take_number() {
    const std::string_view digits = take();
    uint64_t number = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return number;
  }

  std::string_view rest;
};

}  // namespace

Definitions::Definitions(const CaptureIndex& index, const File& file, EventTables& tables,
                         StackTable& stacks, const shim_process* process)
    : Definitions(index, tables, stacks, process,
                  [&file, chunk = ChunkBuffer()](ChunkPlace place) mutable -> const ChunkBuffer& {
                    chunk.load(file, place);
                    return chunk;
                  }) {}

Definitions::Definitions(const CaptureIndex& index, EventTables& tables, StackTable& stacks,
                         const shim_process* process,
                         const std::function<const ChunkBuffer&(ChunkPlace)>& load,
                         FunctionLists* known)
    : process_(process), stacks_(stacks), known_lists_(known), unknown_{tables.name("?", "?")} {
  modules_[kGeneratedModule] =
      stacks_.module(format("{}{}", kGeneratedCodeOn, text_of(index.header.host_name)),
                     {index.header.pid, index.header.start.unix_ns});
  for (const ChunkPlace& place : index.definitions) {
    std::span words = load(place).words();
    while (!words.empty() && words.front() != 0) {
      add(Record::take(words), tables);
    }
    looks_damaged_ = looks_damaged_ || ChunkBuffer::has_hole(words);
  }
  known_lists_ = nullptr;
}

void Definitions::add(const Record& record, EventTables& tables) {
  const std::string_view text = record.text();
  switch (record.code) {
    case kFunction:
    case kFunctionWithTraits:
      add_function(record, tables);
      break;
    case kFunctionList:
      add_function_list(record, tables);
      break;
    case kName:
      names_.set(record.b, tables.intern(text));
      share_keys_.note(record.b, text);
      break;
    case kText:
      texts_.set(record.b, tables.intern(text));
      break;
    case kInstance:
      instances_.set(record.b, tables.intern(text));
      break;
    case kThreadName:
      thread_names_[record.b] = tables.intern(text);
      break;
    case kWarning:
      warnings_.emplace_back(text);
      break;
    case kFollower:
      followers_.emplace_back(text);
      break;
    case kLane:
      add_lane(record, tables);
      break;
    case kHostTrack:
      add_host_track(record, tables);
      break;
    case kModule:
      modules_[record.b] = read_module(record);
      break;
    case kCodeModule:
      code_modules_[record.b] = read_module(record);
      break;
    case kScriptFunction:
      add_script_function(record);
      break;
    case kAttributeSet:
      add_attribute_set(record);
      break;
    case kApi:
      tables.add_api(process_, text);
      break;
    case kRank:
      tables.set_rank(process_, static_cast<int32_t>(record.b),
                      record.body.empty() ? 0 : static_cast<uint32_t>(record.body[0]));
      break;
    case kSettledMessage:
      if (record.body.size() >= 2) {
        settled_messages_[record.body[0]] = record.body[1];
      }
      break;
    default:
      break;
  }
}

void Definitions::add_function(Record record, EventTables& tables) {
  uint64_t traits = 0;
  if (record.code == kFunctionWithTraits && !record.body.empty()) {
    traits = record.body.front();
    record.body = record.body.subspan(1);
  }
  Pieces pieces{record.text()};
  const std::string_view api = pieces.take();
  const SourcePlace recorded{std::string(pieces.take()), std::string(pieces.take()),
                             static_cast<uint32_t>(pieces.take_number())};
  const SourcePlace place = look_up(pieces.take_number(), recorded);
  const auto kind = static_cast<uint8_t>(record.b >> 16);
  const shim_name* name = tables.name(api, place.function, kind, traits, place.file, place.line);
  if (set_function((record.b & 0xFFFF) | record.b >> 24 << 16, {name, kind})) {
    tables.add_api(process_, name->api);
  }
}

void Definitions::add_function_list(const Record& record, EventTables& tables) {
  const std::string_view body(reinterpret_cast<const char*>(record.body.data()),
                              record.body.size_bytes());
  FunctionLists alone;
  FunctionLists& lists = known_lists_ != nullptr ? *known_lists_ : alone;
  auto list = lists.find(body);
  if (list == lists.end()) {
    list = lists.try_emplace(std::string(body)).first;
    Pieces pieces{body};
    const std::string_view api = pieces.take();
    while (const auto listed = ListedFunction::take(pieces.rest)) {
      list->second.push_back(
          {tables.name(api, listed->name, listed->kind, listed->traits, "", 0), listed->kind});
    }
  }
  size_t id = record.b;
  for (const Function& function : list->second) {
    if (set_function(id, function) && id == record.b) {
      tables.add_api(process_, function.name->api);
    }
    ++id;
  }
}

bool Definitions::set_function(size_t id, Function function) {
  // Ids are given in order, so a damaged one cannot take much memory.
  if (id == 0 || id > functions_.size() + UINT16_MAX) {
    return false;
  }
  functions_.resize(std::max(functions_.size(), id + 1));
  functions_[id] = function;
  return true;
}

void Definitions::add_lane(const Record& record, EventTables& tables) {
  Pieces pieces{record.text()};
  const std::string_view recorder = pieces.take();
  lanes_[record.b & 0xFFFFFF] = tables.device_track(
      process_, recorder,
      {record.b >> 24, pieces.take(), pieces.take(), pieces.take(), pieces.take()});
}

void Definitions::add_host_track(Record record, EventTables& tables) {
  if (record.body.empty()) {
    return;
  }
  const auto thread_id = static_cast<uint32_t>(record.body.front());
  record.body = record.body.subspan(1);
  const std::string_view text = record.text();
  const size_t separator = std::min(text.size(), text.find('\0'));
  lanes_[record.b] = tables.track(process_, text.substr(0, separator), thread_id,
                                  text.substr(std::min(text.size(), separator + 1)));
}

const Module* Definitions::read_module(Record record) {
  if (record.body.size_bytes() <= sizeof(ModuleStamp)) {
    return nullptr;
  }
  const ModuleStamp stamp{static_cast<int64_t>(record.body[0]),
                          static_cast<int64_t>(record.body[1])};
  record.body = record.body.subspan(2);
  return stacks_.module(record.text(), stamp);
}

// Debug information has more than the process could read.
SourcePlace Definitions::look_up(uint64_t code, SourcePlace recorded) const {
  const auto module = code_modules_.find(code >> kModuleAddressBits);
  if (module == code_modules_.end() || module->second == nullptr) {
    return recorded;
  }
  const SourcePlace found = stacks_.definition(*module->second, code % kUnnamedCode);
  const SourcePlace& place = found.file.empty() ? recorded : found;
  const bool takes_name = (code & kUnnamedCode) != 0 && !found.function.empty();
  return {takes_name ? found.function : recorded.function, place.file, place.line};
}

void Definitions::add_attribute_set(const Record& record) {
  // Ids are given in order. The sets behind a few lost ones still serve.
  const size_t lost = record.b - sets_.size() - 1;
  const bool is_too_large = record.body.size() > SHIM_MAX_SET_ATTRIBUTES;
  looks_damaged_ |= lost != 0 || is_too_large;
  if (lost > UINT8_MAX || is_too_large) {
    return;
  }
  sets_.resize(record.b);
  std::vector<shim_attribute>& set = sets_.back();
  set.reserve(record.body.size());
  for (const uint64_t word : record.body) {
    const bool is_text = code_of(word) == SHIM_RECORD_TEXT_ID;
    const shim_attribute attribute{name(code_of(word >> 16)), is_text ? text(b_of(word)) : nullptr,
                                   is_text ? 0 : b_of(word)};
    const auto earlier = std::ranges::find(set, attribute.key, &shim_attribute::key);
    (earlier != set.end() ? *earlier : set.emplace_back()) = attribute;
  }
}

void Definitions::add_script_function(Record record) {
  if (!record.body.empty()) {
    const auto flags = static_cast<uint32_t>(record.body.front());
    record.body = record.body.subspan(1);
    Pieces pieces{record.text()};
    const std::string_view name = pieces.take();
    script_functions_[record.b] = &stacks_.script_function(name, pieces.take(), flags);
  }
}

const shim_frame* Definitions::stack(std::span<const uint64_t> words) const {
  const shim_frame* frame = nullptr;
  for (size_t index = std::min<size_t>(words.size(), SHIM_MAX_STACK_FRAMES); index-- > 0;) {
    if (ScriptWord::is(words[index])) {
      const auto [id, line] = ScriptWord::of(words[index]);
      const auto known = script_functions_.find(id);
      frame = stacks_.script_frame(
          known != script_functions_.end() ? *known->second : stacks_.script_function("?", "", 0),
          line, frame);
      continue;
    }
    if (const SourcePlace code =
            words[index] >> kModuleAddressBits == 0
                ? stacks_.definition(*modules_.at(kGeneratedModule), words[index])
                : SourcePlace();
        !code.function.empty()) {
      // An interpreter may name a function both ways, and its own frame has the line.
      if (index == 0 || !ScriptWord::is(words[index - 1])) {
        frame =
            stacks_.script_frame(stacks_.script_function(code.function, code.file, 0), 0, frame);
      }
      continue;
    }
    const auto module = modules_.find(words[index] >> kModuleAddressBits);
    frame = stacks_.frame(module != modules_.end() ? module->second : nullptr,
                          words[index] % (uint64_t{1} << kModuleAddressBits), frame);
  }
  return frame;
}

}  // namespace shim::capture
