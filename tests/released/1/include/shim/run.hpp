// A finished run, as a C++ process hook sees it.
#pragma once

#include <shim/events.h>

#include <exception>
#include <shim/event.hpp>
#include <shim/host.hpp>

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

// See shim_report.
class Report {
 public:
  explicit Report(const Host& host)
      : host_(host.raw()), table_(host.extension<shim_report>(SHIM_EXTENSION_REPORT)) {}

  void line(const std::string& text) const { table_->add_line(host_, text.c_str()); }

  template <class T>
  void add(const char* key, const T& value) const {
    if constexpr (std::is_same_v<T, bool>) {
      table_->add_boolean(host_, key, value);
    } else if constexpr (std::is_integral_v<T>) {
      table_->add_integer(host_, key, static_cast<int64_t>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      table_->add_number(host_, key, value);
    } else {
      table_->add_string(host_, key, std::string(value).c_str());
    }
  }

  // What `fill` adds goes into the new object or list.
  template <class Fill>
  void object(const char* key, Fill fill) const {
    table_->begin_object(host_, key);
    fill();
    table_->end(host_);
  }

  template <class Fill>
  void list(const char* key, Fill fill) const {
    table_->begin_list(host_, key);
    fill();
    table_->end(host_);
  }

 private:
  const shim_host* host_;
  const shim_report* table_;
};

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
