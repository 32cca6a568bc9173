#include <sys/stat.h>

#include <optional>
#include <shim/support/scratch.hpp>

#include "capture/format/format.hpp"
#include "capture/reader/capture_copy.hpp"
#include "capture/reader/journal.hpp"
#include "capture/reader/pinned_clock.hpp"
#include "capture/symbols/symbol_file.hpp"
#include "config/plan.hpp"
#include "config/scheme.hpp"
#include "formats/hltv/hltv.hpp"
#include "formats/hltv/zip.hpp"
#include "formats/timeline/analyzed_nodes.hpp"

namespace shim {
namespace {

Json as_values(const Json& settings) {
  Json values = Json::Object();
  for (const Json::Member& setting : settings.members()) {
    if (!setting.value.is_null()) {
      configure_value(values, setting.key, setting.value);
    }
  }
  return values;
}

Json as_config(const Plan& plan) {
  Json plugins = Json::Array();
  for (const PlannedPlugin& plugin : plan.plugins) {
    plugins.append(Json::Object{{"name", plugin.name},
                                {"lib", plugin.path.filename()},
                                {"enable", true},
                                {"values", as_values(plugin.settings)}});
  }
  return Json::Object{{"GeneralSettings", Json::Object{{"values", as_values(plan.general)}}},
                      {"Plugins", std::move(plugins)}};
}

class HltvSink : public EventSink {
 public:
  explicit HltvSink(const SinkContext& context) : context_(context), originals_(find_originals()) {
    if (!context.request.is_raw) {
      timeline_file_.emplace(File::create(timeline_path()));
      timeline_ = open_gaudi_json_sink({context.run, context.request, *timeline_file_});
    }
  }

  // Derived events stay out of the captures, since reading the archive derives them again.
  bool add(const shim_event& event) override {
    if (timeline_ != nullptr) {
      timeline_->add(event);
    }
    nodes_.add(event);
    if (originals_.empty() && !RunReader::is_derived(event)) {
      copy_of(*event.track->process).add(event);
    }
    is_simulated_ = is_simulated_ || is_simulated(*event.track);
    has_stacks_ = has_stacks_ || event.stack != nullptr;
    return true;
  }

  void finish() override {
    if (struct stat status{}; fstat(context_.file.descriptor(), &status) == 0 &&
                              S_ISREG(status.st_mode) && context_.request.path != "/dev/stdout") {
      // It holds captures, so it is as private as they are.
      const Json& general = context_.run.folder().manifest["plan"]["general"];
      fchmod(context_.file.descriptor(), status.st_mode & file_mode(general));
    }
    ZipWriter zip(context_.file);
    zip.add_text(capture::kManifestName, to_raw_json(manifest()));
    zip.add_text(
        kHltvConfig,
        to_pretty_json(as_config(Plan::from_json(context_.run.folder().manifest["plan"]))));
    for (const Path& path : originals_.empty() ? finish_copies() : originals_) {
      zip.add_file(Path(path.filename()).replace_extension(capture::kExtension), path);
    }
    for (const auto& [host, text] :
         context_.run.programs().journals(context_.request.selection.process)) {
      zip.add_text(std::string(file_name_of(host)) + capture::kJournalExtension, text);
    }
    if (const Path path = context_.run.folder().directory / symbols::kSymbolFileName;
        has_stacks_ && is_present(path)) {
      zip.add_file(symbols::kSymbolFileName, path);
    }
    if (timeline_ != nullptr) {
      timeline_->finish();
      zip.add_file(kHltvTimeline, timeline_path());
    }
    if (!nodes_.is_empty()) {
      zip.add_text(kHltvNodes,
                   format("{{\"simulated\":{},{}}}\n", is_simulated_, nodes_.as_member()));
    }
    for (const Path& attachment : context_.request.attachments) {
      const Path path = std::filesystem::absolute(attachment).lexically_normal();
      zip.add_file(path.parent_path().filename() / path.filename(), path);
    }
    zip.finish();
  }

 private:
  Path timeline_path() const { return scratch_.path() / "timeline.json"; }

  // Empty unless whole processes are wanted, and their captures are at hand.
  std::vector<Path> find_originals() const {
    const Selection& selection = context_.request.selection;
    if (!selection.has_host || !selection.has_device || selection.window != 0) {
      return {};
    }
    std::vector<Path> paths;
    for (const shim_process& process : context_.run.tables().processes()) {
      if (selection.process == nullptr || selection.process == &process) {
        paths.push_back(context_.run.source().capture_of(process));
      }
    }
    std::erase(paths, Path());
    return paths;
  }

  capture::CaptureCopy& copy_of(const shim_process& process) {
    if (const auto found = copies_.find(process.index); found != copies_.end()) {
      return found->second;
    }
    const Path path =
        scratch_.path() / format("{}-{}{}", process.pid, process.index, capture::kExtension);
    return copies_
        .try_emplace(process.index, path, process, context_.run.start_unix_ns(),
                     copies_.empty() ? context_.run.lost_events() : 0)
        .first->second;
  }

  std::vector<Path> finish_copies() {
    // Without any capture, it would not be known as ours.
    if (copies_.empty()) {
      const shim_process* process = context_.request.selection.process;
      const shim_process nobody{sizeof nobody, 0, 1,  0,  "", "", nullptr, 0, -1, 0, 0, 0, 0, 0,
                                nullptr,       0, -1, -1, -1, -1, "",      0};
      copy_of(process != nullptr ? *process : nobody);
    }
    std::vector<Path> paths;
    for (auto& [index, copy] : copies_) {
      paths.push_back(copy.finish());
    }
    return paths;
  }

  Json manifest() const {
    const RunReader& run = context_.run;
    Json manifest = run.folder().manifest;
    manifest.member("simulated") = is_simulated_;
    manifest.member(kUndatedKey) = !run.is_dated();
    run.facts().store_filter(manifest);
    // The rest of the journals stays behind.
    manifest.member(kWindowsKey) = windows_json(run.windows(), run.start_unix_ns());
    manifest.member("unseen") = json_of(run.unseen());
    manifest.member("warnings") =
        originals_.empty() ? run.warnings() : Journal(run.folder()).warnings;
    for (const std::string& warning : run.folder().manifest["warnings"].strings()) {
      manifest.member("warnings").append(warning);
    }
    if (originals_.size() != run.folder().captures.size()) {
      manifest.erase(capture::kPinnedClockKey);  // it has the start of the whole run
    }
    Json& launched = manifest.member("launched");
    launched.member("ending") = run.ending();
    if (originals_.empty()) {
      launched.member("ended_unix_ns") = 0;  // a selection ends with its events
    }
    // Format 1 stored the arguments with their secrets. The captures have them without.
    if (Strings program = launched["command"].strings(); !program.empty()) {
      program.resize(1);
      launched.member("command") = program;
    }
    // Nobody is left to finish the run, wherever it is unpacked.
    if (manifest.has("plan")) {
      manifest.member("plan").member("finishing_pid") = 0;
    }
    return manifest;
  }

  SinkContext context_;
  ScratchFolder scratch_;
  std::vector<Path> originals_;
  std::map<uint32_t, capture::CaptureCopy> copies_;  // by process
  std::optional<File> timeline_file_;
  std::unique_ptr<EventSink> timeline_;
  AnalyzedNodes nodes_;
  bool is_simulated_ = false;
  bool has_stacks_ = false;
};

}  // namespace

std::unique_ptr<EventSink> open_hltv_sink(const SinkContext& context) {
  return std::make_unique<HltvSink>(context);
}

}  // namespace shim
