// A plugin that only processes captures: it adds the files with the most bytes to the report.
#include <algorithm>
#include <map>
#include <shim/plugin.hpp>

class BusiestFiles {
 public:
  explicit BusiestFiles(const shim::Host& host) : most_(host.setting<size_t>("count")) {}

  void process(const shim::Run& run) const {
    std::map<std::string, int64_t> bytes_by_file;
    run.for_each_event([&](const shim_event& event) {
      const shim_attribute* file = shim::find_attribute(event, "file");
      const shim_attribute* bytes = shim::find_attribute(event, "bytes");
      if (file != nullptr && file->text != nullptr && bytes != nullptr) {
        bytes_by_file[file->text] += bytes->number;
      }
    });

    using Entry = std::pair<std::string, int64_t>;
    std::vector<Entry> files(bytes_by_file.begin(), bytes_by_file.end());
    std::sort(files.begin(), files.end(),
              [](const Entry& a, const Entry& b) { return a.second > b.second; });
    files.resize(std::min(files.size(), most_));

    const shim::Report& report = run.report();
    report.object("busiest_files", [&] {
      for (const Entry& file : files) {
        report.add(file.first.c_str(), file.second);
        report.line(std::to_string(file.second) + " bytes: " + file.first);
      }
    });
  }

 private:
  size_t most_;
};

SHIM_PROCESS_PLUGIN(BusiestFiles);
