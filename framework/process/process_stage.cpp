#include "process/process_stage.hpp"

#include "capture/reader/journal.hpp"

namespace shim {
namespace {

class ProcessStage : public Stage {
 public:
  ProcessStage(RunReader& run, const Json& general, shim_occasion occasion)
      : Stage(SHIM_STAGE_PROCESS, run.folder().directory, general), run_(run), occasion_(occasion) {
    offer_events();
    offer_report();
  }

  Report process(const std::vector<PlannedPlugin>& plugins) {
    load(plugins);
    for (Instance& instance : instances()) {
      open_ = {&report_.json};
      instance.notify(&shim_plugin::process);
    }
    write_requested_files();
    destroy_instances();
    return std::move(report_);
  }

  void on_failure(Instance& instance, const std::string& message) override {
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
  static void shielded(const shim_host* host, Body body) {
    try {
      body(of(host));
    } catch (const std::exception& error) {
      Instance::of(host).fail(error.what());
    }
  }

  const shim_run* describe_run() {
    warning_texts_ = run_.warnings();
    warnings_.clear();
    for (const std::string& warning : warning_texts_) {
      warnings_.push_back(warning.c_str());
    }
    processes_.reserve(run_.tables().processes().size());
    for (size_t index = processes_.size(); index < run_.tables().processes().size(); ++index) {
      processes_.push_back(&run_.tables().processes()[index]);
    }
    unseen_.clear();
    for (const Unseen& each : run_.unseen()) {
      unseen_.push_back(
          {each.kind.c_str(), each.what.c_str(), each.why.c_str(), each.remedy.c_str()});
    }
    description_ = {sizeof description_,
                    static_cast<uint32_t>(processes_.size()),
                    run_.start_unix_ns(),
                    run_.lost_events(),
                    warnings_.data(),
                    warnings_.size(),
                    processes_.data(),
                    occasion_,
                    run_.clock_count(),
                    run_.clock_error_ns(),
                    run_.filter_text().c_str(),
                    run_.from_ns(),
                    run_.to_ns(),
                    run_.has_holes(),
                    status_in(run_.ending()),
                    signal_.c_str(),
                    unseen_.data(),
                    unseen_.size(),
                    run_.totals_from_ns()};
    return &description_;
  }

  static bool export_to(const shim_host* host, const char* format_name, const char* path) {
    try {
      export_run(of(host).run_, format_name, path);
      return true;
    } catch (const std::exception& error) {
      host->log(host, error.what());
      return false;
    }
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
        .run = [](const shim_host* host) { return of(host).describe_run(); },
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
            }};
    offer_extension(SHIM_EXTENSION_EVENTS, &kEvents);
  }

  Json& add(const char* key, Json value) {
    Json& parent = *open_.back();
    if (parent.is_array()) {
      return parent.append(std::move(value));
    }
    return parent.member(key == nullptr ? "" : key) = std::move(value);
  }

  template <class Value>
  static void add_value(const shim_host* host, const char* key, Value value) {
    of(host).add(key, value);
  }

  template <class Container>
  static void begin(const shim_host* host, const char* key) {
    of(host).open_.push_back(&of(host).add(key, Container()));
  }

  void offer_report() {
    static constexpr shim_report kReport{
        .size = sizeof(shim_report),
        .add_line = [](const shim_host* host,
                       const char* text) { of(host).report_.lines.push_back(printable(text)); },
        .begin_object = begin<Json::Object>,
        .begin_list = begin<Json::Array>,
        .end =
            [](const shim_host* host) {
              if (of(host).open_.size() > 1) {
                of(host).open_.pop_back();
              }
            },
        .add_string = add_value<const char*>,
        .add_integer = add_value<int64_t>,
        .add_number = add_value<double>,
        .add_boolean = add_value<bool>};
    offer_extension(SHIM_EXTENSION_REPORT, &kReport);
  }

  RunReader& run_;
  shim_occasion occasion_;
  std::vector<const shim_process*> processes_;
  std::vector<ExportRequest> requests_;
  Report report_;
  std::vector<Json*> open_{&report_.json};
  shim_run description_{};
  std::string signal_ = signal_in(run_.ending());
  std::vector<shim_unseen> unseen_;
  Strings warning_texts_;
  std::vector<const char*> warnings_;
};

}  // namespace

Report process_run(RunReader& run, const Plan& plan, shim_occasion occasion) {
  return ProcessStage(run, plan.general, occasion).process(plan.plugins);
}

}  // namespace shim
