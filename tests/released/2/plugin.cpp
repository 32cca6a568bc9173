// A plugin built on the headers of ABI 1.1: a check of its settings, a hook that wraps, attributes,
// an analysis that is merged and saved, a table, a finding and an exporter.
#include <shim/api/shelf.h>

#include <algorithm>
#include <map>
#include <optional>
#include <shim/attributes.hpp>
#include <shim/format.hpp>
#include <shim/plugin.hpp>
#include <shim/saving.hpp>

struct Counts {
  void add(const shim_event& event) {
    if (const char* owner = shim::text_attribute(event, "owner"); *owner != '\0') {
      ++calls[owner];
    }
  }

  void merge(Counts&& other) {
    for (const auto& [owner, count] : other.calls) {
      calls[owner] += count;
    }
  }

  std::map<std::string, uint64_t> calls;
  SHIM_SAVED(calls);
};

class Clerk {
 public:
  static void check(shim::SettingsCheck& settings) {
    if (settings.setting<int>("least_calls") < 0) {
      settings.reject("least_calls", "no owner has so few");
    }
  }

  explicit Clerk(shim::Host& host)
      : titles_(host.setting<std::map<std::string, std::string>>("titles")),
        least_calls_(host.setting<uint64_t>("least_calls")) {
    if (!host.in_program()) {
      shim::analyse(host, counts_);
      shim::offer_exporter(host, "owners", export_owners);
    } else if (host.setting<std::string>("mode") == "split") {
      for (const auto& owner : host.setting<std::vector<shim::SettingValue>>("owners")) {
        owners_.emplace(owner["most_bytes"].as<size_t>(), owner["name"].as<std::string>());
      }
      owner_.emplace(host, "owner");
      host.wrap<shim::shelf::shelf_put>([this, &host](auto& call) { put(host, call); });
    }
  }

  void process(const shim::Run& run) {
    std::erase_if(counts_.calls, [this](const auto& entry) { return entry.second < least_calls_; });
    const shim::Report& report = run.report();
    report.section({"owners", "Calls by owner"}, [&] {
      report.table("owners", counts_.calls, [&](const auto& entry) {
        report.name("owner", titles_.emplace(entry.first, entry.first).first->second);
        report.count({"calls", SHIM_WEIGHS}, entry.second);
      });
    });
    if (counts_.calls.size() > 1) {
      report.finding({.id = "shared-shelf",
                      .title = "The shelf has several owners",
                      .stake_ns = 1'000'000'000,
                      .suggestion = "Give each its own.",
                      .evidence = {std::to_string(counts_.calls.size()) + " owners"}});
    }
  }

 private:
  static void export_owners(const shim::Export& out) {
    out.for_each_event([&out](const shim_event& event) {
      const char* owner = shim::text_attribute(event, "owner");
      if (*owner != '\0') {
        out << owner << "\n";
      }
      return *owner != '\0';
    });
  }

  template <class Call>
  void put(const shim::Host& host, Call& call) {
    const size_t bytes = call.args().bytes;
    if (const auto owner = owners_.lower_bound(bytes); owner != owners_.end()) {
      owner_->set(call, owner->second.c_str());
    }
    const size_t first = std::min(bytes, host.real<shim::shelf::shelf_room>()());
    call.args().bytes = first;
    call.proceed();
    if (first < bytes) {
      call.args().text += first;
      call.args().bytes = bytes - first;
      call.proceed();
      call.result() += static_cast<long>(first);
    }
  }

  std::map<std::string, std::string> titles_;
  uint64_t least_calls_;
  std::map<size_t, std::string> owners_;
  std::optional<shim::Attribute> owner_;
  Counts counts_;
};

SHIM_PLUGIN(Clerk);
