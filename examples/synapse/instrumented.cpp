// A program that chooses what is profiled. Run it with HABANA_PROFILE=profile_api.
#include <cstdio>
#include <span>

#include "synapse_kit.hpp"

namespace {

void print_busy_engines(synDeviceId device) {
  size_t size = 0;
  size_t count = 0;
  KIT_CALL(synProfilerGetTrace, synTraceDevice, device, synTraceFormatTEF, nullptr, &size, &count);
  std::vector<synTraceEvent> events(size / sizeof(synTraceEvent) + 1);  // their strings follow them
  KIT_CALL(synProfilerGetTrace, synTraceDevice, device, synTraceFormatTEF, events.data(), &size,
           &count);

  std::map<uint32_t, std::string> names;
  std::map<std::string, long double> busy_us;
  for (const synTraceEvent& event : std::span(events).first(count)) {
    if (event.type == 'M' && std::string(event.name) == "thread_name") {
      names[event.engineIndex] = event.arguments.name;
    } else if (event.type == 'B' || event.type == 'E') {
      busy_us[names[event.engineIndex]] += event.type == 'E' ? event.timestamp : -event.timestamp;
    }
  }
  for (const auto& [engine, microseconds] : busy_us) {
    std::printf("%-12s %8.3Lf us\n", engine.c_str(), microseconds);
  }
}

void run() {
  const kit::Library library;
  const kit::Device device;
  kit::Graph graph;
  const kit::Tensor input = graph.tensor("x", {32, 32});
  graph.op("relu_fwd_f32", "y",
           {graph.op("gemm", "square", {input, input}, {32, 32}, synGEMMParams{})});
  kit::Runner runner(device, graph.compile("square"));
  runner.set("x", kit::Floats(size_t{32} * 32, 1));
  runner.run();  // a warm-up, which is not traced

  KIT_CALL(synProfilerStart, synTraceDevice, device.id);
  runner.run();
  KIT_CALL(synProfilerStop, synTraceDevice, device.id);

  KIT_CALL(synProfilerGetTrace, synTraceDevice, device.id, synTraceFormatTEF, nullptr,
           nullptr);  // to a file
  print_busy_engines(device.id);
}

}  // namespace

int main() {
  try {
    run();
    return 0;
  } catch (const std::exception& error) {
    std::printf("%s\n", error.what());
    return 1;
  }
}
