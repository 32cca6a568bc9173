// Runs a plugin's importer.
#include "formats/files/line_reader.hpp"
#include "formats/imported/trace_builder.hpp"
#include "process/format_stage.hpp"

namespace shim {
namespace {

class ImportStage : public FormatStage<ImportStage, shim_import> {
 public:
  ImportStage(const PluginFormat& importer, const Path& path, RunFacts& facts)
      : FormatStage(importer, std::filesystem::absolute(path).parent_path(),
                    "while it read " + path.string()),
        path_(path),
        facts_(facts),
        builder_(path.string(), importer.name(), facts) {}

  std::unique_ptr<EventSource> run() {
    using Self = ImportStage;
    run_plugin(SHIM_IMPORTER, &shim_importer::read_file,
               {.size = sizeof(shim_import),
                .path = path_.c_str(),
                .read = serve<&Self::read, void*, size_t>,
                .read_line = serve<&Self::read_line, shim_line*>,
                .set_line = [](const shim_import* file, uint64_t line) { of(file).line_ = line; },
                .warn = serve<&Self::warn, const char*>,
                .add_lost = serve<&Self::add_lost, uint64_t>,
                .add_process = serve<&Self::add_process, uint32_t, const char*>,
                .update_process = serve<&Self::update_process, const shim_process*>,
                .add_track = serve<&Self::add_track, const shim_track*>,
                .add_name = serve<&Self::add_name, const char*, const char*, uint64_t>,
                .add_event = serve<&Self::add_event, const shim_event*>});
    if (reader_ && reader_->is_gzip_cut_short()) {
      warn("the gzip data is cut short");
    }
    if (builder_.is_empty()) {
      throw Error("{}: the plugin {} finds no events in it", path_.string(), plugin_name());
    }
    return builder_.finish();
  }

  // There is none yet.
  static const shim_run* describe_run() {
    static const shim_run empty_run = [] {
      shim_run run{};
      run.size = sizeof run;
      run.filter = run.exit_signal = "";
      run.totals_from_ns = run.exit_status = -1;
      return run;
    }();
    return &empty_run;
  }

  std::string describe_failure(const std::string& cause) const {
    std::string_view bare = cause;
    if (const std::string said = path_.string() + ": "; bare.starts_with(said)) {
      bare.remove_prefix(said.size());
    }
    return format("{}{}: the plugin {} cannot read it: {}", path_.string(),
                  line_ != 0 ? format(":{}", line_) : "", plugin_name(), bare);
  }

 private:
  // An importer that opens the path itself may take a folder.
  LineReader& reader() { return reader_ ? *reader_ : reader_.emplace(path_); }

  size_t read(void* bytes, size_t count) { return reader().read(static_cast<char*>(bytes), count); }

  bool read_line(shim_line* line) {
    LineReader& lines = reader();
    line_ = ++lines_read_;
    const std::optional<LineReader::Line> next = lines.read_line();
    if (next) {
      *line = {next->text.data(), next->text.size(), next->is_ended};
    } else {
      line_ = 0;
    }
    return next.has_value();
  }

  void warn(const char* message) { builder_.warn(message != nullptr ? message : ""); }
  void add_lost(uint64_t count) { facts_.lost_events += count; }

  const shim_process* add_process(uint32_t pid, const char* command) {
    return builder_.add_process(pid, command);
  }
  void update_process(const shim_process* changed) { builder_.update_process(copy_sized(changed)); }
  const shim_track* add_track(const shim_track* like) {
    return builder_.add_track(copy_sized(like));
  }
  const shim_name* add_name(const char* api, const char* name, uint64_t traits) {
    return builder_.add_name(api, name, traits);
  }
  void add_event(const shim_event* event) { builder_.add_event(copy_sized(event)); }

  const Path& path_;
  RunFacts& facts_;
  imported::TraceBuilder builder_;
  std::optional<LineReader> reader_;
  uint64_t lines_read_ = 0;
  uint64_t line_ = 0;
};

}  // namespace

std::unique_ptr<EventSource> import_by_plugin(const PluginFormat& importer, const Path& input,
                                              RunFacts& facts) {
  return ImportStage(importer, input, facts).run();
}

}  // namespace shim
