// A C++ plugin built on the headers of release 1: a typed hook, a writer, and a process hook.
#include <shim/api/posix.h>

#include <shim/plugin.hpp>
#include <shim/writer.hpp>

class Marker {
 public:
  explicit Marker(shim::Host& host) {
    if (!host.in_program()) {
      return;
    }
    const shim::PerThread<shim::Writer> writers(host);
    host.on_enter<shim::posix::write>([writers, most = host.setting<size_t>("limits.bytes"),
                                       mark = shim::name_id(host, "cut"),
                                       key = shim::name_id(host, "excess")](auto& call) {
      if (call.args().count > most && writers.of(call).instant(mark)) {
        writers.of(call).attribute(key, static_cast<int64_t>(call.args().count - most));
        call.args().count = most;
      }
    });
  }

  void process(const shim::Run& run) const {
    int64_t excess = 0;
    run.for_each_event(
        [&excess](const shim_event& event) { excess += shim::number_attribute(event, "excess"); });
    run.report().add("excess_bytes", excess);
  }
};

SHIM_PLUGIN(Marker);
