// The forms of the per-node table that the settings ask for.
#pragma once

#include <shim/saving.hpp>

#include "nodes/files.hpp"
#include "profiler/trace_files.hpp"

namespace trace_analyzer {

class NodeOutputs {
 public:
  explicit NodeOutputs(const shim::Host& host);

  bool is_wanted() const;

  // Takes the devices' events.
  void add(const shim_event& event);
  void merge(NodeOutputs&& other);

  // Throws if a file cannot be written, after writing all that can.
  void report(const shim::Run& run, const DeviceWork& work) const;

 private:
  struct Target {
    NodeWriter* write;
    std::string name;  // a path, or the ending of one
  };

  struct File {
    Target target;
    std::span<const NodeRow> rows;
  };

  std::vector<File> trace_files(const shim::Run& run, const NodeTable& table) const;
  static void write(const shim::Report& report, std::span<const File> files, int64_t origin_ns);

  const shim::Host& host_;
  bool prints_;
  bool adds_json_;
  bool has_node_spans_ = false;  // as an archive that was written with them has
  std::vector<Target> trace_formats_;
  std::vector<Target> run_files_;
  gaudi::TraceFiles traces_;

  SHIM_SAVED_EXCEPT((host_, prints_, adds_json_, trace_formats_, run_files_), has_node_spans_,
                    traces_);
};

}  // namespace trace_analyzer
