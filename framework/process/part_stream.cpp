#include "process/part_stream.hpp"

#include <link.h>

#include "capture/reader/packing.hpp"
#include "capture/reader/stack_table.hpp"
#include "process/blame.hpp"

namespace shim {
namespace {

constexpr size_t kSavedKinds = SHIM_SAVED_FRAME + 1;

// The part of a plugin's library that cannot be written, where its literals are.
class Literals {
 public:
  explicit Literals(const void* code) : code_(reinterpret_cast<uintptr_t>(code)) {
    dl_iterate_phdr([](dl_phdr_info* library, size_t /*size*/,
                       void* self) { return static_cast<Literals*>(self)->take(*library) ? 1 : 0; },
                    this);
  }

  // 0 for any other text.
  uint64_t place_of(const char* text) const {
    const auto address = reinterpret_cast<uintptr_t>(text);
    return holds(address) ? address - base_ : 0;
  }
  const char* at(uint64_t place) const {
    return holds(base_ + place) ? reinterpret_cast<const char*>(base_ + place) : nullptr;
  }

 private:
  bool take(const dl_phdr_info& library) {
    base_ = library.dlpi_addr;
    segments_.clear();
    for (const ElfW(Phdr) & segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0) {
        segments_.emplace_back(base_ + segment.p_vaddr, segment.p_memsz);
      }
    }
    return holds(code_);
  }

  bool holds(uintptr_t address) const {
    return std::ranges::any_of(segments_, [address](const auto& segment) {
      return address - segment.first < segment.second;
    });
  }

  uintptr_t code_;
  uintptr_t base_ = 0;
  std::vector<std::pair<uintptr_t, uint64_t>> segments_;  // with their sizes
};

struct SavedBlock {
  // For each new reference, its kind and then its fields. A text among those is a reference too.
  std::vector<uint64_t> fields;
  Strings texts;
  std::string bytes;
};

// Our exceptions must not cross the plugin, so they wait until it has returned.
template <class Self>
class SavedStream : public shim_saved {
 protected:
  SavedStream() : shim_saved{} {
    size = sizeof(shim_saved);
    write = [](const shim_saved*, const void*, uint64_t) {};
    refer = [](const shim_saved*, uint32_t, const void*) { return uint64_t{0}; };
    read = [](const shim_saved*, void*, uint64_t) { return uint64_t{0}; };
    resolve = [](const shim_saved*, uint32_t, uint64_t) -> const void* { return nullptr; };
    keep_text = [](const shim_saved*, const char*, uint64_t) -> const char* { return nullptr; };
  }

  template <auto Member, class Result, class... Arguments>
  static Result shielded(const shim_saved* saved, Arguments... arguments) {
    auto& self = const_cast<Self&>(static_cast<const Self&>(*saved));
    try {
      return self.failure_ ? Result() : (self.*Member)(arguments...);
    } catch (const std::exception&) {
      self.failure_ = std::current_exception();
      return Result();
    }
  }

  void throw_failure() const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

 private:
  std::exception_ptr failure_;
};

class PartWriter : public SavedStream<PartWriter> {
 public:
  // It begins with all names and tracks, so that the loader's get the order that a reading gives.
  PartWriter(EventTables& tables, const Instance& instance, const BlockSink& sink)
      : sink_(sink), literals_(instance.code()) {
    write = shielded<&PartWriter::put, void, const void*, uint64_t>;
    refer = shielded<&PartWriter::reference, uint64_t, uint32_t, const void*>;
    std::vector<std::tuple<uint32_t, uint32_t, const void*>> known;
    const bool were_fixed = tables.fix_indexes(true);
    for (const shim_name& name : tables.names()) {
      known.emplace_back(SHIM_SAVED_NAME, name.index, &name);
    }
    for (const auto& [key, track] : tables.tracks()) {
      known.emplace_back(SHIM_SAVED_TRACK, track.index, &track);
    }
    tables.fix_indexes(were_fixed);
    std::sort(known.begin(), known.end());
    for (const auto& [kind, index, thing] : known) {
      reference(kind, thing);
    }
  }

  void finish() {
    throw_failure();
    sink_(pack(block_));
  }

 private:
  void put(const void* bytes, uint64_t count) {
    constexpr size_t kBlockBytes = 1 << 18;
    block_.bytes.append(static_cast<const char*>(bytes), count);
    if (block_.bytes.size() >= kBlockBytes) {
      sink_(pack(std::exchange(block_, {})));
    }
  }

  uint64_t reference(uint32_t kind, const void* thing) {
    if (thing == nullptr || kind == SHIM_SAVED_PROCESS) {
      return thing == nullptr ? 0 : static_cast<const shim_process*>(thing)->index + 1;
    }
    auto& numbers = numbers_.at(kind);
    if (const auto found = numbers.find(thing); found != numbers.end()) {
      return found->second;
    }
    const std::vector<uint64_t> fields = describe(kind, thing);
    block_.fields.push_back(kind);
    block_.fields.insert(block_.fields.end(), fields.begin(), fields.end());
    return numbers.emplace(thing, numbers.size() + 1).first->second;
  }

  uint64_t text(const char* given) { return reference(SHIM_SAVED_TEXT, given); }

  std::vector<uint64_t> describe(uint32_t kind, const void* thing) {
    if (kind == SHIM_SAVED_TEXT) {
      const uint64_t place = literals_.place_of(static_cast<const char*>(thing));
      if (place == 0) {
        block_.texts.emplace_back(static_cast<const char*>(thing));
      }
      return {place};
    }
    if (kind == SHIM_SAVED_TRACK) {
      const auto& track = *static_cast<const shim_track*>(thing);
      return {track.process->index + uint64_t{1},
              text(track.name),
              text(track.recorder),
              track.thread_id,
              track.flags,
              text(track.device),
              text(track.model),
              text(track.unit)};
    }
    if (kind == SHIM_SAVED_NAME) {
      const auto& name = *static_cast<const shim_name*>(thing);
      return {text(name.api), text(name.name), name.traits, text(name.file), name.line};
    }
    if (kind == SHIM_SAVED_MODULE) {
      const auto& module = static_cast<const Module&>(*static_cast<const shim_module*>(thing));
      return {text(module.path), static_cast<uint64_t>(module.stamp.bytes),
              static_cast<uint64_t>(module.stamp.modified_ns)};
    }
    return describe(*static_cast<const shim_frame*>(thing));
  }

  // The functions at one address are looked up together. One of them goes by how deeply it is
  // inlined.
  std::vector<uint64_t> describe(const shim_frame& frame) {
    if ((frame.flags & SHIM_FRAME_SCRIPT) != 0) {
      return {frame.flags, reference(SHIM_SAVED_FRAME, frame.caller), text(frame.function),
              text(frame.file), frame.line};
    }
    const shim_frame* real = &frame;
    uint64_t depth = 0;
    for (; real->is_inlined; real = real->caller) {
      ++depth;
    }
    return {0, reference(SHIM_SAVED_FRAME, real->caller),
            reference(SHIM_SAVED_MODULE, frame.module), frame.address, depth};
  }

  const BlockSink& sink_;
  Literals literals_;
  SavedBlock block_;
  std::array<std::unordered_map<const void*, uint64_t>, kSavedKinds> numbers_;
};

class PartReader : public SavedStream<PartReader> {
 public:
  PartReader(RunFacts& facts, const Instance& instance, const BlockSource& source)
      : facts_(facts), source_(source), literals_(instance.code()) {
    read = shielded<&PartReader::take, uint64_t, void*, uint64_t>;
    resolve = shielded<&PartReader::find, const void*, uint32_t, uint64_t>;
    keep_text = shielded<&PartReader::keep, const char*, const char*, uint64_t>;
    things_.fill({nullptr});
    for (const shim_process& process : facts.tables.processes()) {
      things_[SHIM_SAVED_PROCESS].push_back(&process);
    }
    for (const shim_process& process : facts.programs.without_capture()) {
      things_[SHIM_SAVED_PROCESS].push_back(&process);
    }
  }

  void finish() {
    throw_failure();
    while (next_block()) {
    }
  }

 private:
  uint64_t take(void* bytes, uint64_t most) {
    uint64_t count = 0;
    while (count < most && (!rest_.empty() || next_block())) {
      const size_t some = rest_.copy(static_cast<char*>(bytes) + count, most - count);
      rest_.remove_prefix(some);
      count += some;
    }
    return count;
  }

  const void* find(uint32_t kind, uint64_t reference) {
    if (kind >= kSavedKinds || reference >= things_[kind].size()) {
      throw Error("a saved part refers to something that this run does not have");
    }
    return things_[kind][reference];
  }

  const char* keep(const char* bytes, uint64_t count) {
    return facts_.tables.intern({bytes, count});
  }

  bool next_block() {
    const std::string packed = has_ended_ ? "" : source_();
    has_ended_ = packed.empty();
    if (!has_ended_) {
      unpack(packed, block_);
      rest_ = block_.bytes;
      for (next_field_ = next_text_ = 0; next_field_ < block_.fields.size();) {
        const uint64_t kind = field();
        const void* thing = define(kind);
        things_.at(kind).push_back(thing);
      }
    }
    return !has_ended_;
  }

  uint64_t field() { return block_.fields.at(next_field_++); }
  uint32_t small_field() { return static_cast<uint32_t>(field()); }

  template <class Thing>
  const Thing* thing(uint32_t kind) {
    return static_cast<const Thing*>(find(kind, field()));
  }
  const char* text() { return thing<char>(SHIM_SAVED_TEXT); }

  // Braces fix the order in which the fields are taken.
  const void* define(uint64_t kind) {
    if (kind == SHIM_SAVED_TEXT) {
      const uint64_t place = field();
      return place != 0 ? literals_.at(place) : facts_.tables.intern(block_.texts.at(next_text_++));
    }
    if (kind == SHIM_SAVED_TRACK) {
      const shim_track track{0,
                             0,
                             thing<shim_process>(SHIM_SAVED_PROCESS),
                             text(),
                             text(),
                             small_field(),
                             small_field(),
                             text(),
                             text(),
                             text()};
      return (track.flags & SHIM_TRACK_DEVICE) == 0
                 ? facts_.tables.track(track.process, track.recorder, track.thread_id, track.name)
                 : facts_.tables.device_track(
                       track.process, track.recorder,
                       {track.flags, track.device, track.model, track.unit, track.name});
    }
    if (kind == SHIM_SAVED_NAME) {
      return facts_.tables.adopt({0, 0, text(), text(), field(), text(), small_field()});
    }
    if (kind == SHIM_SAVED_MODULE) {
      const char* path = text();
      const shim_module* module = facts_.stacks->module(
          path, {static_cast<int64_t>(field()), static_cast<int64_t>(field())});
      return module;
    }
    return define_frame();
  }

  const shim_frame* define_frame() {
    StackTable& stacks = *facts_.stacks;
    const uint32_t flags = small_field();
    const auto* caller = thing<shim_frame>(SHIM_SAVED_FRAME);
    if (flags != 0) {
      const char* function = text();
      const char* file = text();
      return stacks.script_frame(stacks.script_function(function, file, flags), small_field(),
                                 caller);
    }
    const auto* module = static_cast<const Module*>(thing<shim_module>(SHIM_SAVED_MODULE));
    std::vector<const shim_frame*> inmost_first{stacks.frame(module, field(), caller)};
    while (inmost_first.back()->is_inlined) {
      inmost_first.push_back(inmost_first.back()->caller);
    }
    // Another host may have had more debug information.
    return inmost_first
        .rbegin()[static_cast<ptrdiff_t>(std::min<uint64_t>(field(), inmost_first.size() - 1))];
  }

  RunFacts& facts_;
  const BlockSource& source_;
  Literals literals_;
  SavedBlock block_;
  size_t next_field_ = 0;
  size_t next_text_ = 0;
  std::string_view rest_;  // of the block's bytes
  bool has_ended_ = false;
  std::array<std::vector<const void*>, kSavedKinds> things_;
};

void call_plugin(const Instance* instance, const std::function<void()>& call) {
  if (!instance->has_failed()) {
    Blame::point_at(instance);
    call();
    Blame::point_at(nullptr);
  }
}

}  // namespace

void* PassEntry::begin_part() const {
  void* part = nullptr;
  call_plugin(instance, [&] { part = analysis.begin_part(analysis.whole); });
  return part;
}

void PassEntry::merge(void* part) const {
  call_plugin(instance, [&] { analysis.merge(analysis.whole, part); });
}

void PassEntry::merge_parts() {
  for (void* part : std::span(parts).subspan(1)) {
    merge(part);
  }
  parts.resize(1);
}

void PassEntry::settle(bool has_all) const {
  if (analysis.settle != nullptr) {
    call_plugin(instance, [&] { analysis.settle(analysis.whole, has_all); });
  }
}

void PassEntry::save(RunReader& run, const BlockSink& sink) const {
  PartWriter writer(run.facts().tables, *instance, sink);
  call_plugin(instance, [&] { analysis.save(analysis.whole, &writer); });
  writer.finish();
}

void PassEntry::load(RunReader& run, const BlockSource& source) const {
  merge(load_part(run, source));
}

void* PassEntry::load_part(RunReader& run, const BlockSource& source) const {
  PartReader reader(run.facts(), *instance, source);
  void* part = begin_part();
  call_plugin(instance, [&] { analysis.load(part, &reader); });
  reader.finish();
  run.facts().stacks->end_pass();
  return part;
}

}  // namespace shim
