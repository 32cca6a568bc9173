// Kineto traces whose calls and device work a test spells out. Times are in microseconds.
#pragma once

#include "support/profile.hpp"

namespace shim::test {

class CudaScript : public Sandbox {
 public:
  struct Time {
    int64_t start;
    int64_t end;
  };

  void call(const std::string& name, Time time) { slice("cuda_runtime", name, 100, thread, time); }
  void sync(Time time) { call("cudaStreamSynchronize", time); }
  void range(const std::string& name, Time time) {
    slice("user_annotation", name, 100, thread, time);
  }

  // Work whose call is not in the trace.
  void work(const std::string& name, Time time, int64_t bytes = 0) {
    const char* category = name.starts_with("Memcpy")   ? "gpu_memcpy"
                           : name.starts_with("Memset") ? "gpu_memset"
                                                        : "kernel";
    slice(category, name, device, stream, time,
          format(R"("stream":{},"device":{},"bytes":{},"correlation":{})", stream, device, bytes,
                 ++correlation_));
  }

  void launch(Time called, const std::string& name, Time time,
              const std::string& function = "cudaLaunchKernel", int64_t bytes = 0) {
    work(name, time, bytes);
    slice("cuda_runtime", function, 100, thread, called,
          format(R"("correlation":{})", correlation_));
  }

  // `way` is as in "HtoD (Pinned -> Device)".
  void copy(Time called, const std::string& way, Time time, int64_t bytes = 64,
            const std::string& function = "cudaMemcpyAsync") {
    launch(called, "Memcpy " + way, time, function, bytes);
  }

  std::string text(const Strings& flags) {
    write("trace.json", R"({"traceEvents":[)" + join(events_, ",\n") + "]}");
    const Outcome outcome = ctl(Strings{"report", "trace.json"} + flags);
    REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.err);
    return outcome.out;
  }

  Json report(const Strings& flags = {}) {
    return parse_json(text(flags + Strings{"--json"}), "the report");
  }

  void clear() { events_.clear(); }

  int thread = 100;
  int device = 0;
  int stream = 7;

 private:
  void slice(const char* category, const std::string& name, int pid, int tid, Time time,
             const std::string& args = "") {
    events_.push_back(format(
        R"({{"ph":"X","cat":"{}","name":"{}","pid":{},"tid":{},"ts":{},"dur":{},"args":{{{}}}}})",
        category, name, pid, tid, time.start, time.end - time.start, args));
  }

  Strings events_;
  int correlation_ = 0;
};

// The values of those keys, with a space between them, and "-" for one that is absent.
inline std::string values_of(const Json& object, const std::string& keys) {
  Strings values;
  for (const std::string& key : split(keys, ' ')) {
    const std::string text = object[key].string();
    values.push_back(!object.has(key) ? "-" : text.empty() ? to_json(object[key]) : text);
  }
  return join(values, " ");
}

inline Strings rows_of(const Json& list, const std::string& keys) {
  Strings rows;
  for (const Json& object : list.items()) {
    rows.push_back(values_of(object, keys));
  }
  return rows;
}

}  // namespace shim::test
