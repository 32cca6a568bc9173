// TraceAnalyzer's figures for devices.
#include <bitset>
#include <random>

#include "support/device_script.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(ScriptedDevice, "device figures equal a count of each nanosecond") {
  constexpr size_t kLengthNs = 4000;
  using Moments = std::bitset<kLengthNs>;
  std::mt19937 random(7);  // NOLINT(cert-msc51-cpp)
  std::map<std::string, std::array<Moments, 4>> by_device;
  std::map<std::string, Moments> by_name;  // of a unit with its device, or an operation
  for (int index = 0; index < 150; ++index) {
    device = format("accel{}", random() % 2);
    const size_t kind = random() % 4;
    const size_t start = random() % (kLengthNs - 100);
    const size_t end = start + random() % 100;
    const std::string name = format("kernel{}", random() % 3);
    const std::string unit = format("U{}", random() % 2);
    span(format("{} {}", unit, random() % 3), static_cast<shim_kind>(kind), name,
         static_cast<int64_t>(start), static_cast<int64_t>(end));
    for (size_t moment = start; moment < end; ++moment) {
      by_device[device].at(kind).set(moment);
      by_device["all"].at(kind).set(moment);
      by_name[device + unit].set(moment);
      by_name[name + unit].set(moment);
    }
  }
  const std::string summary = play();
  CHECK_HAS(summary, "2 devices, simulated: some busy ");
  const auto check = [](const Json& figures, const std::array<Moments, 4>& kinds) {
    const auto& [other, compute, copy, communication] = kinds;
    const size_t busy = (other | compute | copy | communication).count();
    CHECK(figures["busy_ns"].integer() == busy);
    CHECK(figures["span_ns"].integer() - figures["idle_ns"].integer() == busy);
    CHECK(figures["compute_ns"].integer() == compute.count());
    CHECK(figures["copy_ns"].integer() == copy.count());
    CHECK(figures["copy_overlap_ns"].integer() == (copy & compute).count());
    CHECK(figures["communication_ns"].integer() == communication.count());
    CHECK(figures["communication_overlap_ns"].integer() == (communication & compute).count());
    CHECK(figures["unobserved_ns"].integer() == 0);
  };
  const Json figures = report()["device"];
  CHECK(figures["events"].integer() == 150);
  check(figures, by_device["all"]);
  REQUIRE(figures["devices"].items().size() == 2);
  for (const Json& each : figures["devices"].items()) {
    check(each, by_device[each["name"].string()]);
    for (const Json& unit : each["units"].items()) {
      CHECK(unit["active_ns"].integer() ==
            by_name[each["name"].string() + unit["name"].string()].count());
    }
  }
  REQUIRE(figures["operations"].items().size() == 6);
  for (const Json& each : figures["operations"].items()) {
    CHECK(each["active_ns"].integer() ==
          by_name[each["name"].string() + each["unit"].string()].count());
  }
}

TEST_CASE_FIXTURE(ScriptedDevice, "time between trace windows is not shown as idle") {
  span("TPC 0", SHIM_KIND_COMPUTE, "a", 0, 100, {"window=1", "launch=1", "node id=0", "op=add"});
  span("TPC 1", SHIM_KIND_COMPUTE, "a", 50, 200, {"window=1", "launch=1", "node id=0", "op=add"});
  span("DMA 0", SHIM_KIND_COPY, "copy", 300, 400, {"window=1", "launch=2"});
  span("TPC 0", SHIM_KIND_COMPUTE, "a", 900, 1000, {"window=2", "launch=3", "node id=0", "op=add"});
  const std::string summary = play();
  CHECK_HAS(summary, "1 call and 4 device events (simulated) recorded");
  CHECK_HAS(summary, "accel0 (Model), simulated: busy 400 ns (80%) and idle 100 ns, of 500 ns");
  CHECK_HAS(summary, "another 500 ns between its 2 trace windows was not observed");
  CHECK_HAS(summary, "operation (simulated)");
  const Json figures = report()["device"];
  CHECK(figures["simulated"].boolean());
  CHECK(figures["span_ns"].integer() == 1000);
  CHECK(figures["idle_ns"].integer() == 600);
  CHECK(figures["unobserved_ns"].integer() == 500);
  CHECK(to_json(figures["operations"].items().at(0)) ==
        R"({"name":"add","unit":"TPC","simulated":true,"runs":2,"active_ns":300,)"
        R"("min_ns":100,"mean_ns":150,"p50_ns":100,"p90_ns":200,"p99_ns":200,"max_ns":200})");
}

TEST_CASE_FIXTURE(ScriptedDevice, "the device summary stays short, and absent without a device") {
  const std::string plain = play();
  CHECK_LACKS(plain, "device event");
  CHECK_LACKS(plain, "busy");
  CHECK_FALSE(report().has("device"));
  for (int64_t index = 0; index < 40; ++index) {
    device = format("gpu{}", index);
    span("Queue 0", SHIM_KIND_COMPUTE, std::string(500, 'k') + device, index, index + 1);
  }
  const Strings lines = split(play(), '\n');
  CHECK(lines.size() < split(plain, '\n').size() + 20);
  for (const std::string& line : lines) {
    CHECK_MESSAGE(line.size() < 150, line);
  }
  CHECK(lines_with(ctl({"report", "out", "--all"}).out, "gpu").size() == 80);
}

}  // namespace shim::test
