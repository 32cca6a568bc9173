// Exporters and importers in C++; see <shim/format.h>. A plugin's constructor offers a function for
// each format of its scheme. To give up, that function throws an exception with the cause.
#pragma once

#include <shim/format.h>

#include <concepts>
#include <optional>
#include <shim/plugin.hpp>
#include <span>
#include <string>
#include <string_view>

namespace shim {

// See shim_export.
class Export {
 public:
  explicit Export(const shim_export* file) : file_(file) {}

  const shim_run& run() const { return *file_->run(file_); }

  // `take(const shim_event&)` returns whether the format has a place for the event.
  template <class Take>
  void for_each_event(Take take) const {
    struct Reading {
      Take& take;
      std::exception_ptr failure;
    } reading{take, nullptr};
    const auto step = [](void* data, const shim_event* event) -> bool {
      auto& state = *static_cast<Reading*>(data);
      try {
        return !state.failure && state.take(*event);
      } catch (...) {
        state.failure = std::current_exception();
        return false;
      }
    };
    file_->read(file_, step, &reading);
    if (reading.failure) {
      std::rethrow_exception(reading.failure);
    }
  }

  const Export& operator<<(std::string_view bytes) const {
    file_->write(file_, bytes.data(), bytes.size());
    return *this;
  }

  // In decimal.
  template <std::integral Number>
  requires(sizeof(Number) > 1) const Export& operator<<(Number number) const {
    return *this << std::to_string(number);
  }

 private:
  const shim_export* file_;
};

// What shim_import.add_event takes of a shim_event.
struct ImportedEvent {
  const shim_track* track;
  const shim_name* name;
  int64_t start_ns;
  int64_t duration_ns = 0;
  shim_event_type type = SHIM_EVENT_CALL;
  shim_kind kind = SHIM_KIND_UNKNOWN;
  bool is_unfinished = false;
  double value = 0;
  std::span<const shim_attribute> attributes{};
  std::span<const shim_flow> flows{};
};

// See shim_import.
class Import {
 public:
  explicit Import(const shim_import* file) : file_(file) {}

  const char* path() const { return file_->path; }
  size_t read(void* bytes, size_t count) const { return file_->read(file_, bytes, count); }
  void set_line(uint64_t number) const { file_->set_line(file_, number); }

  // Valid until the next reading.
  std::optional<std::string_view> read_line() {
    if (!file_->read_line(file_, &line_)) {
      return std::nullopt;
    }
    return std::string_view(line_.text, line_.length);
  }
  bool is_line_ended() const { return line_.is_ended; }

  void warn(const std::string& message) const { file_->warn(file_, message.c_str()); }
  void add_lost(uint64_t count) const { file_->add_lost(file_, count); }

  const shim_process* process(uint32_t pid, const std::string& command) const {
    return checked(file_->add_process(file_, pid, command.c_str()));
  }
  void update(const shim_process& changed) const { file_->update_process(file_, &changed); }

  const shim_track* track(shim_track description) const {
    description.size = sizeof description;
    return checked(file_->add_track(file_, &description));
  }
  const shim_track* thread(const shim_process* process, uint32_t id,
                           const std::string& name) const {
    return track({0, 0, process, name.c_str(), "", id, 0, "", "", ""});
  }
  const shim_track* lane(const shim_process* process, const std::string& name) const {
    return thread(process, 0, name);
  }

  const shim_name* name(const std::string& api, const std::string& name,
                        uint64_t traits = 0) const {
    return checked(file_->add_name(file_, api.c_str(), name.c_str(), traits));
  }

  void add(const ImportedEvent& given) const {
    shim_event event{};
    event.size = sizeof event;
    event.type = static_cast<uint16_t>(given.type);
    event.kind = static_cast<uint16_t>(given.kind);
    event.flags = given.is_unfinished ? uint32_t{SHIM_EVENT_UNFINISHED} : 0;
    event.name = given.name;
    event.track = given.track;
    event.start_ns = given.start_ns;
    event.duration_ns = given.duration_ns;
    event.value = given.value;
    event.attributes = given.attributes.data();
    event.attribute_count = given.attributes.size();
    event.flows = given.flows.data();
    event.flow_count = given.flows.size();
    file_->add_event(file_, &event);
  }

 private:
  // The host has the cause already.
  template <class Item>
  static const Item* checked(const Item* item) {
    return item != nullptr ? item : throw std::runtime_error("the import has failed");
  }

  const shim_import* file_;
  shim_line line_{};
};

template <class Table, class RawFile, class File, class Body>
void offer_format(Host& host, const std::string& extension, Body body) {
  struct Offer {
    const shim_host* host;
    Body body;
  };
  const auto run = [](void* data, const RawFile* raw) {
    Offer& offer = *static_cast<Offer*>(data);
    File file(raw);
    contain(offer.host, [&] { offer.body(file); });
  };
  if (host.raw()->stage == SHIM_STAGE_FORMATS) {
    void* offer = host.keep(Offer{host.raw(), std::move(body)});
    host.offer_extension(extension.c_str(), host.keep(Table{sizeof(Table), offer, run}));
  }
}

// `write` takes a const Export&. In a plugin's other stages, these two do nothing.
template <class Write>
void offer_exporter(Host& host, const std::string& name, Write write) {
  offer_format<shim_exporter, shim_export, Export>(host, SHIM_EXPORTER + name, std::move(write));
}

// `read` takes an Import&.
template <class Read>
void offer_importer(Host& host, const std::string& name, Read read) {
  offer_format<shim_importer, shim_import, Import>(host, SHIM_IMPORTER + name, std::move(read));
}

}  // namespace shim

// For a plugin that has only formats.
#define SHIM_FORMAT_PLUGIN(Plugin) SHIM_PROCESS_PLUGIN(Plugin)
