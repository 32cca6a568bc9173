// Adds a table and a finding to the report: the files that are opened again and again.
// They appear in the summary, the JSON, the page, `diff` and `check`.
#include <map>
#include <shim/plugin.hpp>
#include <shim/saving.hpp>
#include <shim/support/globs.hpp>
#include <shim/support/units.hpp>

struct Files {
  struct Use {
    uint64_t opens = 0;
    int64_t time_ns = 0;
  };

  void add(const shim_event& event) {
    if (event.type != SHIM_EVENT_CALL || event.kind != SHIM_KIND_IO ||
        shim::find_attribute(event, "error") != nullptr) {
      return;
    }
    if (const char* file = shim::text_attribute(event, "file"); *file != '\0') {
      Use& use = uses[file];
      use.opens += opening.matches(event.name->name) ? 1U : 0U;
      use.time_ns += event.self_ns;
    }
  }

  // Optional. It lets Shim read a run's processes apart.
  void merge(Files&& other) {
    for (const auto& [file, use] : other.uses) {
      uses[file].opens += use.opens;
      uses[file].time_ns += use.time_ns;
    }
  }

  shim::GlobList opening{{"open*", "__open*", "fopen*"}};
  std::map<std::string_view, Use> uses;

  // Optional too. With it, a second report need not read the run, and hosts can share the reading.
  SHIM_SAVED_EXCEPT((opening), uses);
};

class Reopens {
 public:
  explicit Reopens(shim::Host& host) : wanted_(host.setting<std::vector<std::string>>("files")) {
    shim::analyse(host, files_);
  }

  void process(const shim::Run& run) {
    std::erase_if(files_.uses, [this](const auto& entry) {
      return entry.second.opens < 2 || !wanted_.matches(entry.first.data());
    });
    const shim::Report& report = run.report();
    report.section({"reopens", "Files that are opened again"}, [&] {
      report.table("reopens", files_.uses, [&](const auto& entry) {
        report.name("file", entry.first);
        report.count({"opens", SHIM_COUNTS}, entry.second.opens);
        report.time({"time_ns", SHIM_WEIGHS}, entry.second.time_ns);
      });
    });
    for (const auto& [file, use] : files_.uses) {
      if (use.opens >= 100) {
        report.finding({.id = "reopened-file",
                        .title = "A file is opened again and again",
                        .stake_ns = use.time_ns - use.time_ns / static_cast<int64_t>(use.opens),
                        .suggestion = "Keep it open, or keep what was read from it.",
                        .evidence = {std::string(file) + " was opened " +
                                     shim::show_count(use.opens) + " times"}});
      }
    }
  }

 private:
  shim::GlobList wanted_;
  Files files_;
};

SHIM_PROCESS_PLUGIN(Reopens);
