// A finished run, as a C++ process hook sees it.
#pragma once

#include <shim/events.h>

#include <exception>
#include <shim/event.hpp>
#include <shim/report.hpp>

namespace shim {

// Passes every event that `read(step, data)` gives to `visit`, and then throws what that threw.
template <class Read, class Visit>
void visit_events(Read read, Visit visit) {
  struct Reading {
    Visit& visit;
    std::exception_ptr failure;
  } reading{visit, nullptr};
  const auto step = [](void* data, const shim_event* event) {
    auto& state = *static_cast<Reading*>(data);
    try {
      state.visit(*event);
      return true;
    } catch (...) {
      state.failure = std::current_exception();
      return false;
    }
  };
  read(+step, &reading);
  if (reading.failure) {
    std::rethrow_exception(reading.failure);
  }
}

// These are in <shim/saving.hpp>.
class PartArchive;
template <class Analysis>
// NOLINTNEXTLINE(readability-redundant-declaration): saving.hpp may come before or after
void transfer_part(Analysis& part, const shim_saved& saved, bool is_loading);

// In a plugin's constructor: has `analysis.add(const shim_event&)` called for every event before
// the process hook, in a pass that all plugins share. Inside the program it does nothing.
// If the analysis has `merge(Analysis&&)`, the host may give some processes to parts, and merge
// those. A part is what `analysis.make_part()` returns, or else a default-constructed one.
// If it has `bool add_groups(shim::Groups)`, that is offered many calls at once.
// With SHIM_SAVED of <shim/saving.hpp> too, parts can be saved. It may then have `settle(bool)` and
// `contents()`, as in shim_analysis.
template <class Analysis>
void analyse(Host& host, Analysis& analysis, uint32_t flags = 0) {
  struct Part {
    const shim_host* host;
    Analysis* analysis;
  };
  if (host.in_program()) {
    return;
  }
  const auto* events = host.extension<shim_events>(SHIM_EXTENSION_EVENTS);
  if (events->size <= offsetof(shim_events, analyse)) {
    throw std::runtime_error("its analysis needs a Shim with ABI 1.1");
  }
  const auto add = [](void* to, const shim_event* event) {
    const Part& part = *static_cast<Part*>(to);
    contain(part.host, [&] { part.analysis->add(*event); });
  };
  shim_analysis raw{};
  raw.size = sizeof raw;
  raw.flags = flags;
  raw.whole = host.keep(Part{host.raw(), &analysis});
  raw.add = add;
  if constexpr (requires { analysis.merge(std::move(analysis)); }) {
    raw.begin_part = [](void* of) -> void* {
      const Part& whole = *static_cast<Part*>(of);
      Part* part = nullptr;
      contain(whole.host, [&] {
        if constexpr (requires { whole.analysis->make_part(); }) {
          part = new Part{whole.host, new Analysis(whole.analysis->make_part())};
        } else {
          part = new Part{whole.host, new Analysis()};
        }
      });
      return part;
    };
    raw.merge = [](void* into, void* given) {
      const std::unique_ptr<Part> part(static_cast<Part*>(given));
      const std::unique_ptr<Analysis> other(part->analysis);
      contain(part->host, [&] { static_cast<Part*>(into)->analysis->merge(std::move(*other)); });
    };
  }
  if constexpr (requires(PartArchive & archive) { analysis.transfer(archive); }) {
    raw.save = [](void* given, const shim_saved* to) {
      const Part& part = *static_cast<Part*>(given);
      contain(part.host, [&] { transfer_part(*part.analysis, *to, false); });
    };
    raw.load = [](void* given, const shim_saved* from) {
      const Part& part = *static_cast<Part*>(given);
      contain(part.host, [&] { transfer_part(*part.analysis, *from, true); });
    };
  }
  if constexpr (requires { analysis.settle(true); }) {
    raw.settle = [](void* given, bool has_all) {
      const Part& part = *static_cast<Part*>(given);
      contain(part.host, [&] { part.analysis->settle(has_all); });
    };
  }
  if constexpr (requires { analysis.add_groups(Groups()); }) {
    raw.add_groups = [](void* to, const shim_event* const* groups, uint64_t count) {
      const Part& part = *static_cast<Part*>(to);
      bool is_taken = false;
      contain(part.host, [&] { is_taken = part.analysis->add_groups({groups, count}); });
      return is_taken;
    };
  }
  if constexpr (requires { analysis.contents(); }) {
    raw.contents = analysis.contents();
  }
  events->analyse(host.raw(), &raw);
}

// See shim_events.
class Run {
 public:
  explicit Run(const Host& host)
      : host_(host.raw()),
        table_(host.extension<shim_events>(SHIM_EXTENSION_EVENTS)),
        report_(host) {}

  const shim_run& info() const { return *table_->run(host_); }
  std::span<const shim_process* const> processes() const {
    const shim_run& run = info();
    return {run.processes, run.process_count};
  }
  const Report& report() const { return report_; }

  // Calls `visit(const shim_event&)` for every event.
  template <class Visit>
  void for_each_event(Visit visit) const {
    visit_events([this](auto step, void* data) { table_->read(host_, step, data); },
                 std::move(visit));
  }

  // The same, but `visit` must also count each event's repeats_of.
  template <class Visit>
  void for_each_group(Visit visit) const {
    visit_events([this](auto step, void* data) { table_->read_grouped(host_, step, data); },
                 std::move(visit));
  }

  void add_event(const char* lane, const char* name, shim_event event) const {
    event.size = sizeof event;
    table_->add(host_, lane, name, &event);
  }

  bool export_to(const char* format, const char* path) const {
    return table_->export_to(host_, format, path);
  }

  void write_later(shim_file file) const {
    file.size = sizeof file;
    table_->write_later(host_, &file);
  }

 private:
  const shim_host* host_;
  const shim_events* table_;
  Report report_;
};

}  // namespace shim
