// Runs a plugin's exporter.
#include <shim/support/scratch.hpp>

#include "formats/files/text_output.hpp"
#include "process/format_stage.hpp"
#include "process/run_description.hpp"

namespace shim {
namespace {

// The bytes wait in a file without a name, so that a plugin which fails or crashes leaves nothing,
// not even in a pipe.
class ExportStage : public FormatStage<ExportStage, shim_export> {
 public:
  ExportStage(const PluginFormat& exporter, const RunReader& run, shim_occasion occasion,
              const Path& path, const FeedEvents& feed)
      : FormatStage(exporter, run.folder().directory, "while it wrote " + path.string()),
        path_(path),
        feed_(feed),
        description_(run, occasion) {}

  Exported run() {
    run_plugin(SHIM_EXPORTER, &shim_exporter::write_file,
               {.size = sizeof(shim_export),
                .run = [](const shim_export* file) { return of(file).describe_run(); },
                .read = serve<&ExportStage::read, Take, void*>,
                .write = serve<&ExportStage::write, const void*, size_t>});
    return exported_;
  }

  void copy_to(TextOutput& output) const {
    std::string block;
    for (uint64_t offset = 0; offset < spool_.size(); offset += block.size()) {
      block.resize(std::min<uint64_t>(kBlockBytes, spool_.size() - offset));
      spool_.read(offset, std::as_writable_bytes(std::span(block)));
      (output << block).end_event();
    }
    (output << pending_).finish();
  }

  const shim_run* describe_run() { return description_.get(); }

  std::string describe_failure(const std::string& cause) const {
    return format("cannot write {}: the plugin {} failed: {}", path_.string(), plugin_name(),
                  cause);
  }

 private:
  using Take = bool (*)(void* data, const shim_event* event);
  static constexpr size_t kBlockBytes = 1 << 20;

  void read(Take take, void* data) {
    exported_ = {};
    feed_([&](const shim_event& event) {
      if (!has_failed() && take(data, &event)) {
        ++exported_.events;
        exported_.is_simulated = exported_.is_simulated || is_simulated(*event.track);
      }
    });
  }

  void write(const void* bytes, size_t count) {
    pending_.append(static_cast<const char*>(bytes), count);
    if (pending_.size() >= kBlockBytes) {
      spool_.append(std::as_bytes(std::span(pending_)));
      pending_.clear();
    }
  }

  const Path& path_;
  const FeedEvents& feed_;
  RunDescription description_;
  Exported exported_;
  ScratchFile spool_;
  std::string pending_;
};

}  // namespace

Exported export_by_plugin(const PluginFormat& exporter, const RunReader& run,
                          shim_occasion occasion, const ExportRequest& request,
                          const FeedEvents& feed) {
  ExportStage stage(exporter, run, occasion, request.path, feed);
  const Exported exported = stage.run();
  write_whole_file(request.path, [&](const File& file) {
    TextOutput output({run, request, file}, nullptr);
    stage.copy_to(output);
  });
  return exported;
}

}  // namespace shim
