#include "trace_settings.hpp"

namespace hw_trace {

TraceSettings::TraceSettings(const shim::Host& host)
    : phase_name(host.setting<std::string>("generalOptions.profilePhase")),
      ranges_text(host.setting<std::string>("generalOptions.invocationsRange")),
      phases(phase_name, ranges_text),
      buffer_bytes(
          shim::parse_byte_size(host.setting<std::string>("generalOptions.traceBufferSize"))),
      is_per_recipe(host.setting<bool>("generalOptions.perRecipe")),
      adds_pci(host.setting<bool>("generalOptions.addPci")),
      is_raw(host.setting<bool>("parseOptions.skipParse")) {}

void tell_idle_settings(const shim::Host& host, const TraceSettings& settings) {
  const auto is_on = [&host](const std::string& field) {
    return host.setting<bool>(("parseOptions." + field).c_str());
  };
  const auto tell = [&host](bool applies, const std::string& message) {
    if (applies) {
      host.log(message);
    }
  };
  const shim::Phases& phases = settings.phases;
  const std::string in_phase = " has no effect in the phase " + settings.phase_name;
  const bool writes_nodes =
      is_on("traceAnalyzer.traceAnalyzerCsv") || is_on("traceAnalyzer.traceAnalyzerXlsx");
  tell(settings.is_per_recipe && !phases.counts_launches(), "perRecipe" + in_phase);
  tell(settings.ranges_text != "1-2" && !phases.counts_launches() && !phases.counts_copies(),
       "invocationsRange" + in_phase);
  tell(writes_nodes && phases.counts_copies(),
       "traceAnalyzer" + in_phase + ", which traces no node");
  tell(writes_nodes && settings.is_raw,
       "with skipParse, the table of nodes is left to 'shim_ctl report --trace-analyzer-csv'");
  tell(is_on("addEnqueuesFlow") && !is_on("mergeWithHost"),
       "without mergeWithHost, enqueue arrows are only in the run's timeline and in hltvWithHost");
}

}  // namespace hw_trace
