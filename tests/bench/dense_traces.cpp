#include "dense_traces.hpp"

#include <fmt/format.h>

#include <array>
#include <random>
#include <utility>

namespace shim::test {
namespace {

// Kineto writes all operators first, then all frames, and then what CUPTI has seen.
enum Section : uint8_t { kOperators, kFrames, kActivities, kSections };

class DenseWriter {
 public:
  // With no file, it only counts.
  DenseWriter(File* file, Section section) : file_(file), section_(section) {}

  void add_step(Dense kind) {
    const int64_t start_ns = now_ns_;
    for (int count = 0; count < 200; ++count) {
      kind == Dense::kTraining ? add_layer(count >= 100) : add_graph();
    }
    launch("ncclDevKernel_AllReduce_Sum_bf16_RING_LL", now_ns_, 4515);
    now_ns_ += 20'000;
    call(kOperators, "user_annotation", format("ProfilerStep#{}", ++steps_), start_ns,
         now_ns_ - start_ns, 4515, format(R"("External id":{})", ++id_));
    if (file_ != nullptr) {
      file_->write(text_);
    }
    bytes += std::exchange(text_, {}).size();
  }

  uint64_t bytes = 0;
  int64_t calls = 0;
  int64_t kernels = 0;

 private:
  template <class... Arguments>
  void add(Section section, fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    if (section == section_ || file_ == nullptr) {
      fmt::format_to(std::back_inserter(text_), pattern, std::forward<Arguments>(arguments)...);
    }
  }

  void slice(Section section, const char* category, std::string_view name, int64_t start_ns,
             int64_t duration_ns, int tid, std::string_view arguments) {
    add(section,
        R"({{"ph":"X","cat":"{}","name":"{}","pid":{},"tid":{},"ts":{}.{:03},"dur":{}.{:03},"args":{{{}}}}},)",
        category, name, tid == kStream ? 0 : 4515, tid, start_ns / 1000, start_ns % 1000,
        duration_ns / 1000, duration_ns % 1000, arguments);
  }

  void call(Section section, const char* category, std::string_view name, int64_t start_ns,
            int64_t duration_ns, int tid, std::string_view arguments) {
    ++calls;
    slice(section, category, name, start_ns, duration_ns, tid, arguments);
  }

  void arrow(Section section, const char* name, char phase, int64_t id, int tid, int64_t time_ns) {
    add(section,
        R"({{"ph":"{}","id":{},"pid":{},"tid":{},"ts":{}.{:03},"cat":"{}","name":"{}"{}}},)", phase,
        id, tid == kStream ? 0 : 4515, tid, time_ns / 1000, time_ns % 1000, name, name,
        phase == 'f' ? R"(,"bp":"e")" : "");
  }

  void work(const char* category, std::string_view name, int64_t called_ns,
            std::string_view arguments) {
    ++kernels;
    const int64_t start_ns = std::max(free_ns_, called_ns + 6000) + 900;
    free_ns_ = start_ns + 1500 + pick(5000);
    slice(kActivities, category, name, start_ns, free_ns_ - start_ns, kStream,
          format(R"("device":0,"stream":7,"correlation":{},{})", correlation_, arguments));
    arrow(kActivities, "ac2g", 'f', correlation_, kStream, start_ns);
  }

  void enqueue(const char* name, int64_t start_ns, int tid) {
    call(kActivities, "cuda_runtime", name, start_ns, 4000, tid,
         format(R"("External id":{},"cbid":211,"correlation":{})", id_, correlation_ += 7));
    arrow(kActivities, "ac2g", 's', correlation_, tid, start_ns);
  }

  void launch(std::string_view kernel, int64_t start_ns, int tid) {
    enqueue("cudaLaunchKernel", start_ns, tid);
    const int64_t blocks = 1 + pick(4000);
    work("kernel", kernel, start_ns,
         format(R"("External id":{},"queued":0,"context":1,"registers per thread":24,)"
                R"("shared memory":0,"blocks per SM":{:.6f},"warps per SM":{:.6f},)"
                R"("grid":[{},1,1],"block":[128,1,1],"est. achieved occupancy %":{})",
                id_, static_cast<double>(blocks) / 132, static_cast<double>(blocks) / 33, blocks,
                blocks % 100));
  }

  // The rate is a new text each time.
  void copy(int64_t start_ns, int tid) {
    enqueue("cudaMemcpyAsync", start_ns, tid);
    work("gpu_memcpy", "Memcpy DtoD (Device -> Device)", start_ns,
         format(R"x("External id":{},"context":1,"bytes":{},"memory bandwidth (GB/s)":{})x", id_,
                512 * pick(999), static_cast<double>(random_()) / 7e6));
  }

  void add_frames() {
    for (int64_t depth = 0; depth < 12; ++depth) {
      const int64_t function = pick(2000);
      ++frame_id_;
      call(kFrames, "python_function",
           depth < 11 ? format("torch/nn/m{}.py({}): forward", function % 40, function)
                      : format("<built-in method view of Tensor object at {:#x}>",
                               0x7f3a'0000'0000 + 80 * pick(1'000'000)),
           now_ns_ + 50 * depth, 30'000 - 100 * depth, 4515,
           format(R"("Python parent id":{},"Python id":{},"Ev Idx":{})", frame_id_ - 1, frame_id_,
                  ++id_));
    }
  }

  void add_memory(int64_t time_ns, int tid, int64_t change) {
    add(kOperators,
        R"({{"ph":"i","cat":"cpu_instant_event","s":"t","name":"[memory]","pid":4515,"tid":{},)"
        R"("ts":{}.{:03},"args":{{"Total Reserved":42949672960,"Total Allocated":{},"Bytes":{},)"
        R"("Addr":{},"Device Id":0,"Device Type":1,"Ev Idx":{}}}}},)",
        tid, time_ns / 1000, time_ns % 1000, allocated_ += change, change,
        128'180'985'266'176 + 512 * (layers_ % 5000), ++id_);
  }

  void add_layer(bool is_backward) {
    constexpr std::array kNames{"aten::linear", "aten::matmul", "aten::mm", "aten::empty"};
    const int tid = is_backward ? 4600 : 4515;
    const int64_t rows = 1 + pick(300);
    ++layers_;
    add_frames();
    for (int64_t depth = 0; depth < 4; ++depth) {
      ++id_;
      call(kOperators, "cpu_op",
           is_backward && depth == 0 ? "autograd::engine::evaluate_function: MmBackward0"
                                     : kNames.at(static_cast<size_t>(depth)),
           now_ns_ + 1000 + 500 * depth, depth < 3 ? 25'000 - 1000 * depth : 800, tid,
           format(R"("External id":{0},"Record function id":0,"Concrete Inputs":["",""],)"
                  R"("Input type":["float","float"],"Input Strides":[[512,1],[64,1]],)"
                  R"("Input Dims":[[{1},512],[512,64]],"Ev Idx":{0})",
                  id_, rows));
    }
    arrow(kOperators, "fwdbwd", is_backward ? 'f' : 's', layers_ - (is_backward ? 100 : 0), tid,
          now_ns_ + 1000);
    add_memory(now_ns_ + 2800, tid, 256 * rows);
    add_memory(now_ns_ + 20'000, tid, -256 * rows);
    layers_ % 5 == 0
        ? copy(now_ns_ + 5000, tid)
        : launch(format("sm90_xmma_gemm_f32_tilesize{}x64x32", rows % 90), now_ns_ + 5000, tid);
    now_ns_ += 31'000;
  }

  void add_graph() {
    enqueue("hipGraphLaunch", now_ns_, 4515);
    for (int node = 0; node < 30; ++node) {
      work("kernel",
           format(
               "_ZN5aiter24add_rmsnorm_quant_kernelIDF16bDF16bLi{}ELi16ELb1ELb0ELb1ELi1EEEvPT0_PT_"
               "PfS4_S4_S4_diiiiiiibPKN3c108BFloat16EPKfRKNS_12KernelParamsILi4ELi128EEEN2at6"
               "detail5ArrayIPcLi3EEE16OffsetCalculatorILi2EjLb0EE6LoadWithoutCast16StoreWithout"
               "CastN2at6native12_GLOBAL__N_125CatArrInputTensorMetadataIS3_jLi64ELi64EEE",
               pick(300)),
           now_ns_, R"("kind":"Dispatch Task")");
    }
    now_ns_ = free_ns_;
  }

  int64_t pick(uint32_t count) { return static_cast<int64_t>(random_() % count); }

  static constexpr int kStream = 7;

  File* file_;
  Section section_;
  std::string text_;
  std::minstd_rand random_{1};
  int64_t now_ns_ = 1'419'247'335'000'000;
  int64_t free_ns_ = 0;
  int64_t id_ = 0;
  int64_t frame_id_ = 0;
  int64_t correlation_ = 0;
  int64_t layers_ = 0;
  int64_t steps_ = 0;
  int64_t allocated_ = int64_t{30} << 30;
};

}  // namespace

std::string write_dense_trace(const Path& path, Dense kind, uint64_t bytes, int rank, int ranks) {
  DenseWriter sample(nullptr, kSections);
  sample.add_step(kind);
  File file = File::create(path);
  file.write(
      format(R"({{"distributedInfo":{{"rank":{},"world_size":{}}},"traceEvents":[)", rank, ranks));
  // Each section's writer goes through the same steps, and keeps its own part of them.
  const auto steps = static_cast<int64_t>(bytes / sample.bytes + 1);
  for (const Section section : {kOperators, kFrames, kActivities}) {
    DenseWriter writer(&file, section);
    for (int64_t step = 0; step < steps; ++step) {
      writer.add_step(kind);
    }
  }
  file.write(R"({"ph":"M","name":"process_name","pid":4515,"args":{"name":"python"}}]})");
  return format("{} calls and {} device events", ranks * steps * sample.calls,
                ranks * steps * sample.kernels);
}

}  // namespace shim::test
