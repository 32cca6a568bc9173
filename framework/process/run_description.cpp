#include "process/run_description.hpp"

#include "capture/reader/journal.hpp"

namespace shim {

const shim_run* RunDescription::get() {
  signal_ = signal_in(run_.ending());
  warning_texts_ = run_.warnings();
  warnings_.clear();
  for (const std::string& warning : warning_texts_) {
    warnings_.push_back(warning.c_str());
  }
  processes_.reserve(run_.tables().processes().size());
  for (size_t index = processes_.size(); index < run_.tables().processes().size(); ++index) {
    processes_.push_back(&run_.tables().processes()[index]);
  }
  if (all_processes_.empty()) {
    all_processes_ = processes_;
    for (const shim_process& process : run_.programs().without_capture()) {
      all_processes_.push_back(&process);
    }
  }
  for (size_t index = windows_.size(); index < run_.windows().size(); ++index) {
    windows_.push_back(&run_.windows()[index]);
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
                  run_.totals_from_ns(),
                  all_processes_.data(),
                  all_processes_.size(),
                  windows_.data(),
                  windows_.size()};
  return &description_;
}

}  // namespace shim
