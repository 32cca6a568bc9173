#include "process/process_stage.hpp"

#include <shim/early.h>

#include "capture/reader/journal.hpp"
#include "process/blame.hpp"
#include "process/plugin_formats.hpp"
#include "process/run_description.hpp"
#include "process/shared_pass.hpp"
#include "report/builder.hpp"
#include "report/text.hpp"

namespace shim {
namespace {

// What the host knows of it.
Json trust_of(const RunReader& run) {
  Json trust = Json::Object{{"lost_events", run.lost_events()}};
  if (const int32_t status = status_in(run.ending()); status >= 0) {
    trust.member("exit").member("status") = status;
  } else if (const std::string signal = signal_in(run.ending()); !signal.empty()) {
    trust.member("exit").member("signal") = signal;
  }
  trust.member("filter") = run.filter_text();
  trust.member("warnings") = run.warnings();
  trust.member("unseen") = json_of(run.unseen());
  return trust;
}

class ProcessStage : public Stage {
 public:
  ProcessStage(RunReader& run, const Plan& plan, shim_occasion occasion,
               const report::Demand& demand)
      : Stage(SHIM_STAGE_PROCESS, run.folder().directory, plan.general),
        run_(run),
        occasion_(occasion),
        purpose_(demand.purpose),
        builder_(demand, trust_of(run)),
        formats_(plan),
        saved_(run, plan, report_.failures) {
    offer_events();
    offer_report();
  }

  Report process(const std::vector<PlannedPlugin>& plugins) {
    load(plugins);
    const Blame blame;
    const auto earlier_failures = std::ssize(report_.failures);
    pass_.read(run_, saved_);
    if (const Team* team = run_.folder().team; team != nullptr && !team->leads()) {
      destroy_instances();
      return {};
    }
    std::sort(report_.failures.begin() + earlier_failures, report_.failures.end());
    for (Instance& instance : instances()) {
      Blame::point_at(&instance);
      builder_.begin_author({instance.name(), instance.library()});
      run_.fix_indexes(!pass_.has(instance));
      pass_.merge(instance, run_);
      instance.notify(&shim_plugin::process);
    }
    Blame::point_at(nullptr);
    run_.fix_indexes(true);
    report_.json = builder_.finish(trust_of(run_), !run_.has_holes());
    report_.lines = report::text_lines(report_.json, builder_.view());
    if (!builder_.has_model() && purpose_ != report::Purpose::kPage) {
      for (const char* key : {"report_version", "trust", "layout"}) {
        report_.json.erase(key);
      }
    }
    write_requested_files();
    destroy_instances();
    return std::move(report_);
  }

  void lend(const std::vector<PlannedPlugin>& plugins,
            const std::function<void(SharedPass&, SavedParts&)>& work) {
    load(plugins);
    work(pass_, saved_);
  }

  void on_failure(Instance& instance, const std::string& message) override {
    const std::lock_guard lock(failures_mutex_);
    report_.failures.push_back(
        printable(format("the plugin {} failed: {}", instance.name(), message)));
    run_.warn(report_.failures.back());
  }

 private:
  static ProcessStage& of(const shim_host* host) {
    return static_cast<ProcessStage&>(Instance::of(host).stage());
  }

  // Our own exceptions must not cross into the plugin.
  template <class Body>
  static auto shielded(const shim_host* host, Body body) {
    using Result = decltype(body(of(host)));
    try {
      return Instance::of(host).has_failed() ? Result() : body(of(host));
    } catch (const std::exception& error) {
      Instance::of(host).fail(error.what());
      return Result();
    }
  }

  static bool export_to(const shim_host* host, const char* format_name, const char* path) {
    ProcessStage& stage = of(host);
    const bool were_fixed = stage.run_.fix_indexes(true);
    bool is_written = false;
    try {
      export_run(stage.run_, format_name, path,
                 stage.formats_.exporter(format_name, stage.occasion_));
      is_written = true;
    } catch (const std::exception& error) {
      host->log(host, error.what());
    }
    stage.run_.fix_indexes(were_fixed);
    return is_written;
  }

  static void write_later(const shim_host* host, const shim_file* given) {
    shielded(host, [given](ProcessStage& stage) {
      const shim_file file = copy_sized(given);
      if (file.format == nullptr || file.path == nullptr || *file.path == '\0') {
        throw Error("write_later needs a format and a path");
      }
      const bool has_window = file.window != 0;
      stage.requests_.push_back(
          {file.format,
           file.path,
           {(file.flags & SHIM_FILE_HOST) != 0, (file.flags & SHIM_FILE_DEVICE) != 0, file.process,
            file.window, has_window ? file.from_ns : 0, has_window ? file.to_ns : 0},
           (file.flags & SHIM_FILE_RAW) != 0,
           {file.attachments, file.attachments + file.attachment_count}});
      stage.requests_.back().by_plugin = stage.formats_.exporter(file.format, stage.occasion_);
    });
  }

  void write_requested_files() {
    constexpr size_t kMostFailuresTold = 5;
    size_t failures = 0;
    for (ExportOutcome& outcome : export_many(run_, requests_)) {
      if (outcome.failure.empty()) {
        report_.json.member("written_files").append(outcome.path);
        report_.files.push_back(std::move(outcome));
        continue;
      }
      report_.json.member("unwritten_files")
          .append(Json::Object{{"path", outcome.path}, {"error", outcome.failure}});
      if (++failures <= kMostFailuresTold) {
        report_.failures.push_back(printable(outcome.failure));
      }
    }
    if (failures > kMostFailuresTold) {
      report_.failures.push_back(
          format("cannot write {} more files", failures - kMostFailuresTold));
    }
  }

  void offer_events() {
    static constexpr shim_events kEvents{
        .size = sizeof(shim_events),
        .run = [](const shim_host* host) { return of(host).description_.get(); },
        .read =
            [](const shim_host* host, bool (*visit)(void*, const shim_event*), void* data) {
              shielded(host, [=](ProcessStage& stage) { stage.run_.read({visit, data}); });
            },
        .add =
            [](const shim_host* host, const char* lane, const char* name, const shim_event* event) {
              of(host).run_.add_derived(host->instance_name, lane, name, copy_sized(event));
            },
        .export_to = export_to,
        .write_later = write_later,
        .read_grouped =
            [](const shim_host* host, bool (*visit)(void*, const shim_event*), void* data) {
              shielded(host, [=](ProcessStage& stage) { stage.run_.read({visit, data, true}); });
            },
        .analyse =
            [](const shim_host* host, const shim_analysis* analysis) {
              if (Instance::of(host).may_set_up("analyse")) {
                shielded(host, [=](ProcessStage& stage) {
                  stage.pass_.add(Instance::of(host), copy_sized(analysis));
                });
              }
            }};
    offer_extension(SHIM_EXTENSION_EVENTS, &kEvents);
  }

  template <class Type>
  static Type whole(Type value) {
    return value;
  }

  // A plugin's struct may be of another size than ours.
  template <class Sized>
  requires requires(Sized sized) { sized.size; }
  static Sized whole(const Sized* sized) { return copy_sized(sized); }

  template <auto Member, class... Arguments>
  static auto to_builder(const shim_host* host, Arguments... arguments) {
    return shielded(
        host, [=](ProcessStage& stage) { return (stage.builder_.*Member)(whole(arguments)...); });
  }

  template <class Container>
  static void begin(const shim_host* host, const char* key) {
    to_builder<&report::Builder::begin>(host, key, Json(Container()));
  }

  static void add_unseen(const shim_host* host, const shim_unseen* given) {
    shielded(host, [given](ProcessStage& stage) {
      if (given->kind == nullptr || given->what == nullptr || given->why == nullptr ||
          given->remedy == nullptr) {
        throw Error("add_unseen needs all four texts");
      }
      stage.run_.facts().add_unseen({given->kind, given->what, given->why, given->remedy});
    });
  }

  static bool noted(const shim_host* host, const char* question, bool answer) {
    of(host).saved_.note_answer(Instance::of(host), question, answer);
    return answer;
  }

  void offer_report() {
    using report::Builder;
    static constexpr shim_report kReport{
        .size = sizeof(shim_report),
        .add_line = to_builder<&Builder::add_line, const char*>,
        .begin_object = begin<Json::Object>,
        .begin_list = begin<Json::Array>,
        .end = to_builder<&Builder::end>,
        .add_string = to_builder<&Builder::add, const char*, const char*>,
        .add_integer = to_builder<&Builder::add, const char*, int64_t>,
        .add_number = to_builder<&Builder::add, const char*, double>,
        .add_boolean = to_builder<&Builder::add, const char*, bool>,
        .wants =
            [](const shim_host* host, const shim_section* section) {
              const bool is_wanted = to_builder<&Builder::wants>(host, section);
              return noted(host, section->id != nullptr ? section->id : "", is_wanted);
            },
        .begin_section = to_builder<&Builder::begin_section, const shim_section*>,
        .begin_table = to_builder<&Builder::begin_table, const shim_table*>,
        .begin_row = to_builder<&Builder::begin_row>,
        .add_value = to_builder<&Builder::add_value, const shim_value*>,
        .add_note = to_builder<&Builder::add_note, const char*, uint32_t>,
        .add_finding = to_builder<&Builder::add_finding, const shim_finding*>,
        .warn = to_builder<&Builder::warn, const char*>,
        .add_unseen = add_unseen,
        .prefer =
            [](const shim_host* host, const char* sections, uint32_t rows) {
              of(host).builder_.prefer({split(sections, ','), rows != 0 ? rows : SIZE_MAX});
            },
        .wants_all_rows =
            [](const shim_host* host) {
              return noted(host, "all rows", of(host).builder_.view().rows == SIZE_MAX);
            }};
    offer_extension(SHIM_EXTENSION_REPORT, &kReport);
  }

  RunReader& run_;
  shim_occasion occasion_;
  report::Purpose purpose_;
  report::Builder builder_;
  SharedPass pass_;
  std::vector<ExportRequest> requests_;
  Report report_;
  std::mutex failures_mutex_;  // an analysis may fail on any thread
  RunDescription description_{run_, occasion_};
  PluginFormats formats_;
  SavedParts saved_;
};

}  // namespace

Report process_run(RunReader& run, const Plan& plan, shim_occasion occasion,
                   const report::Demand& demand) {
  return ProcessStage(run, plan, occasion, demand).process(plan.plugins);
}

void open_early_stage(RunReader& run, const Plan& plan,
                      const std::function<void(SharedPass&, SavedParts&)>& work) {
  ProcessStage(run, plan, static_cast<shim_occasion>(SHIM_OCCASION_EARLY), {})
      .lend(plan.plugins, work);
}

}  // namespace shim
