#include "formats/export_many.hpp"

#include <shim/device.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "formats/event_spool.hpp"
#include "formats/sink.hpp"

namespace shim {
namespace {

// Finds the selections that hold an event, without trying each.
class Router {
 public:
  void add(const Selection& selection) {
    const auto [entry, is_new] = series_.try_emplace(selection, series_.size());
    if (!is_new) {
      return;
    }
    Routes& routes = by_process_[selection.process];
    if (selection.window == 0) {
      routes.whole.push_back(&*entry);
      return;
    }
    if (selection.has_device) {
      routes.by_window.emplace(selection.window, &*entry);
    }
    if (const int64_t from_ns = std::max<int64_t>(selection.from_ns, 0);
        selection.has_host && selection.to_ns >= from_ns) {
      const uint64_t longest_ns =
          std::bit_ceil(static_cast<uint64_t>(selection.to_ns - from_ns) + 1) - 1;
      routes.by_length[static_cast<int64_t>(longest_ns)].emplace(from_ns, &*entry);
    }
  }

  size_t series_count() const { return series_.size(); }
  size_t series_of(const Selection& selection) const { return series_.at(selection); }

  void route(const shim_event& event, EventSpool& spool) const {
    for (const shim_process* process :
         {event.track->process, static_cast<const shim_process*>(nullptr)}) {
      if (const auto routes = by_process_.find(process); routes != by_process_.end()) {
        route(event, routes->second, spool);
      }
    }
  }

 private:
  using Route = const std::pair<const Selection, size_t>*;
  using Index = std::multimap<int64_t, Route>;

  struct Routes {
    std::vector<Route> whole;
    Index by_window;
    // By their longest length and then their start, which bounds how far back to look.
    std::map<int64_t, Index> by_length;
  };

  template <class Visit>
  static void for_each_between(const Index& index, int64_t first, int64_t last, Visit visit) {
    for (auto entry = index.lower_bound(first); entry != index.end() && entry->first <= last;
         ++entry) {
      visit(entry->second);
    }
  }

  static void route(const shim_event& event, const Routes& routes, EventSpool& spool) {
    for (const Route route : routes.whole) {
      if (route->first.wants_side_of(event)) {
        spool.add(route->second, event);
      }
    }
    if (is_device(*event.track)) {
      const int64_t window = number_attribute(event, SHIM_KEY_WINDOW);
      for_each_between(routes.by_window, window, window,
                       [&](Route route) { spool.add(route->second, event); });
    } else if (event.type != SHIM_EVENT_TOTALS) {
      for (const auto& [longest_ns, index] : routes.by_length) {
        for_each_between(index, event.start_ns - longest_ns, event.start_ns + event.duration_ns,
                         [&](Route route) {
                           if (route->first.to_ns >= event.start_ns) {
                             spool.add(route->second, event);
                           }
                         });
      }
    }
  }

  std::map<Selection, size_t> series_;
  std::map<const shim_process*, Routes> by_process_;
};

class Batch {
 public:
  Batch(RunReader& run, const std::vector<ExportRequest>& requests) : run_(run) {
    for (const ExportRequest& request : requests) {
      if (!spans_run(request.selection)) {
        router_.add(request.selection);
      }
    }
    try {
      fill_spool();
    } catch (const std::exception& error) {
      spool_failure_ = error.what();
      spool_.reset();
    }
  }

  void feed(const Selection& selection, const TakeEvent& take) {
    if (spans_run(selection)) {
      run_.for_each([&](const shim_event& event) {
        if (selection.wants_side_of(event)) {
          take(event);
        }
        return true;
      });
    } else if (spool_) {
      spool_->replay(router_.series_of(selection), take);
    } else {
      throw Error("{}", spool_failure_);
    }
  }

 private:
  // Reading the captures again costs less than spooling all that they hold.
  bool spans_run(const Selection& selection) const {
    return selection.window == 0 &&
           (selection.process == nullptr || run_.tables().processes().size() == 1);
  }

  void fill_spool() {
    if (router_.series_count() != 0) {
      EventSpool& spool = spool_.emplace(router_.series_count());
      run_.for_each([&](const shim_event& event) {
        router_.route(event, spool);
        return true;
      });
    }
  }

  RunReader& run_;
  Router router_;
  std::optional<EventSpool> spool_;
  std::string spool_failure_;
};

}  // namespace

std::vector<ExportOutcome> export_many(RunReader& run, const std::vector<ExportRequest>& requests) {
  Batch batch(run, requests);
  std::vector<ExportOutcome> outcomes;
  for (const ExportRequest& request : requests) {
    ExportOutcome& outcome = outcomes.emplace_back(ExportOutcome{request.path, ""});
    try {
      if (request.path.has_parent_path()) {
        make_directories(request.path.parent_path());
      }
      outcome.is_simulated = export_selection(run, request, [&](const TakeEvent& take) {
                               batch.feed(request.selection, take);
                             }).is_simulated;
    } catch (const std::exception& error) {
      const std::string said = format("cannot write {}: ", request.path.string());
      outcome.failure =
          (std::string_view(error.what()).starts_with(said) ? "" : said) + error.what();
    }
  }
  return outcomes;
}

}  // namespace shim
