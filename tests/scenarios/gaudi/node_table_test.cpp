// TraceAnalyzer's per-node table.
#include "support/device_script.hpp"

namespace shim::test {
namespace {

class Nodes : public ScriptedDevice {
 public:
  void node(const std::string& engine, const std::string& name, int launch, int id,
            int64_t start_ns, int64_t end_ns, const Strings& more = {"window=1"}) {
    span(engine, engine.starts_with("DMA") ? SHIM_KIND_COPY : SHIM_KIND_COMPUTE, name, start_ns,
         end_ns, Strings{format("launch={}", launch), format("node id={}", id)} + more);
  }

  Json::Array rows() const {
    const Json document = ctl({"report", "out", "--json", "--trace-analyzer"}).json();
    return {document["nodes"].items().begin(), document["nodes"].items().end()};
  }

  std::string python(const std::string& program) const {
    const Outcome outcome = run({"/usr/bin/python3", "-c", "import csv, openpyxl\n" + program});
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
    return outcome.out;
  }
};

Strings column(const Json::Array& rows, const char* heading) {
  Strings cells;
  for (const Json& row : rows) {
    cells.push_back(!row.has(heading)          ? "-"
                    : row[heading].is_string() ? row[heading].string()
                                               : format("{}", row[heading].number()));
  }
  return cells;
}

}  // namespace

TEST_CASE_FIXTURE(Nodes, "the node table of a real Gaudi trace is the vendor's, cell for cell") {
  const Path folder = shared_file("data/gaudi-trace");
  if (folder.empty()) {
    return;
  }
  const Outcome outcome = ctl({"report", folder / "events.csv", "--trace-analyzer-csv", "n.csv"});
  REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
  CHECK(outcome.out.starts_with("56 device events recorded in 1 process; 0 lost"));
  CHECK_LACKS(outcome.out, "HostProfiler");
  CHECK_LACKS(outcome.out, "simulated");
  CHECK(shell("cut -d, -f-52 n.csv").out == read_text(folder / "analyzed_nodes.csv"));
  CHECK(shell("cut -d, -f53,54 n.csv | uniq").out == "Graph Name,Simulated\nrecipes/debug.g_1,0\n");

  write("events.csv", read_text(folder / "events.csv"));
  CHECK_HAS(ctl({"report", "events.csv", "--trace-analyzer-csv", "./events.csv"}).err,
            "is the input");
  CHECK(read_text(*this / "events.csv") == read_text(folder / "events.csv"));
}

TEST_CASE_FIXTURE(Nodes, "a node's row measures its engines, its overlap and its graph data") {
  node("TPC 0", "relu", 1, 2, 0, 1000,
       {"input placement=[SRAM, SRAM]", "input shapes=[[2, 3]]", "ideal input ns=1000",
        "ideal output ns=500", "ideal compute ns=9"});
  node("TPC 1", "relu", 1, 2, 500, 1500);
  node("TPC 0", "relu", 1, 2, 2500, 4000);
  node("MME 0", "gemm", 1, 1, 1000, 3000);
  node("MME 1", "gemm", 1, 1, 1000, 3000,
       {"input placement=[SRAM, DRAM]", "ideal compute ns=1500"});
  node("DMA 0", "move", 1, 3, 3500, 5000);
  span("DMA 1", SHIM_KIND_COPY, "host copy", 0, 9000, {"launch=2", "bytes=8"});
  device = "accel1";
  node("MME 0", "gemm", 1, 1, 0, 9000);
  const std::string summary = play({"nodes.text=true"});
  CHECK_HAS(summary, "Unit (simulated)  Node Name");
  const Json::Array table = rows();
  CHECK(column(table, "Node Name") == Strings{"move", "gemm", "relu", "gemm"});
  CHECK(column(table, "Device") == Strings{"accel0", "accel0", "accel0", "accel1"});
  CHECK(column(table, "Duration (us)") == Strings{"1.5", "2", "4", "9"});
  CHECK(column(table, "Active (us)") == Strings{"1.5", "2", "3", "9"});
  CHECK(column(table, "Num activations") == Strings{"1", "2", "3", "1"});
  CHECK(column(table, "Parallel Engines") == Strings{"1", "2", "2", "1"});
  CHECK(column(table, "Avg single engine (us)") == Strings{"1.5", "2", "2.5", "9"});
  CHECK(column(table, "Avg single engine active (us)") == Strings{"1.5", "2", "1.75", "9"});
  CHECK(column(table, "Variance single engine (us²)") == Strings{"0", "0", "2.25", "0"});
  CHECK(column(table, "Unexposed tpc (us)") == Strings{"-", "-", "1", "-"});
  CHECK(column(table, "Exposed tpc (us)") == Strings{"-", "-", "2", "-"});
  CHECK(column(table, "Exposed mme (us)") == Strings{"-", "1", "-", "9"});
  CHECK(column(table, "Exposed dma (us)") == Strings{"1", "-", "-", "-"});
  CHECK(column(table, "TPC Parallel Execution (%)") == Strings{"-", "-", "75", "-"});
  CHECK(column(table, "MME Compute Utilization (%)") == Strings{"-", "75", "-", "-"});
  CHECK(column(table, "TPC Input BW Utilization (%)") == Strings{"-", "-", "33.333", "-"});
  CHECK(column(table, "TPC Output BW Utilization (%)") == Strings{"-", "-", "16.667", "-"});
  CHECK(column(table, "All inputs in sram") == Strings{"-", "0", "1", "-"});
  CHECK(column(table, "Input shapes") == Strings{"-", "-", "[[2, 3]]", "-"});
  CHECK(column(table, "Simulated") == Strings(4, "1"));
}

TEST_CASE_FIXTURE(Nodes, "without launches, a node on few engines still has a row for each run") {
  for (int64_t start = 0; start < 300; start += 100) {
    span("MME 0", SHIM_KIND_COMPUTE, "gemm", start, start + 20, {"node id=0"});
    span("MME 1", SHIM_KIND_COMPUTE, "gemm", start + 30, start + 50, {"node id=0"});
  }
  play();
  CHECK(column(rows(), "Node Name") == Strings{"gemm", "gemm iter 2", "gemm iter 3"});
  CHECK(column(rows(), "Duration (us)") == Strings(3, "0.05"));
}

TEST_CASE_FIXTURE(Nodes, "each trace gets its own node files, which a later report leaves alone") {
  for (int launch = 0; launch < 10; ++launch) {
    node("TPC 0", "relu", launch, 1, launch * 100L, launch * 100L + 10,
         {format("window={}", launch / 2 + 1)});
  }
  for (int window = 1; window <= 4; ++window) {
    mark_file(window, window == 4);
  }
  const std::string summary = play(
      {"nodes.csv=true", "nodes.xlsx=true", "nodes.json=true", "nodes.csv_file=whole run.csv"});
  CHECK_HAS(summary, "Nodes:    out/default_profiling_accel0_001_analyzed_nodes.csv");
  CHECK_HAS(summary, "and 3 more files");
  CHECK_HAS(summary, "No node table for 1 trace that is raw");
  CHECK(shell("ls out | grep -c analyzed_nodes").out == "6\n");
  const std::string second = "out/default_profiling_accel0_002_analyzed_nodes.csv";
  CHECK(shell("cut -d, -f3,57 " + second).out == "Node Name,Window\nrelu,2\nrelu iter 2,2\n");
  CHECK_HAS(read_text(*this / "whole run.csv"), "relu iter 10");

  write(second, "edited");
  write("whole run.csv", "edited");
  CHECK_HAS(ctl({"report", "out"}).out, "written only by the run itself");
  const Outcome exported = ctl({"export", "out", "--format", "csv", "-o", "-"});
  CHECK(read_text(*this / second) == "edited");
  CHECK(read_text(*this / "whole run.csv") == "edited");
  const Strings spans = lines_with(exported.out, "Analyzed nodes: TPC");
  REQUIRE(spans.size() == 10);
  CHECK_HAS(spans[3], R"x(""Node Name"":""relu iter 2"")x");
  CHECK_HAS(spans[3], R"x(""Active (us)"":""0.010000"")x");
  CHECK_HAS(spans[3], R"x(""window"":2)x");
}

TEST_CASE_FIXTURE(Nodes, "node files keep numbers as numbers and names as text") {
  const Strings names{"=1+1", "a,\"b\"", "<r><x</r>", "bad\xFF\x01\xEF\xBF\xBF"};
  for (int index = 0; index < 4; ++index) {
    node("TPC 0", names.at(static_cast<size_t>(index)), 1, index, index * 2000L,
         index * 2000L + 1250, {"op=@op"});
  }
  play();
  const Outcome outcome = ctl({"report", "out", "--trace-analyzer-csv", "new/n.csv",
                               "--trace-analyzer-xlsx", "new/n.xlsx"});
  REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
  CHECK(python(R"(
text = list(csv.reader(open('new/n.csv', encoding='utf-8')))
book = openpyxl.load_workbook('new/n.xlsx')
nodes = book['Nodes']
print(book.sheetnames, nodes.freeze_panes, [cell.value for cell in nodes[1]] == text[0])
print(ascii([row[2] for row in text[1:]]), {len(row) for row in text})
print(ascii([cell.value for cell in nodes['C'][1:4]]), {cell.data_type for cell in nodes['C']})
print(nodes['G2'].value + nodes['P2'].value, nodes['M2'].value)
print([cell.value for cell in book['Operations'][2]]))") ==
        R"(['Nodes', 'Operations'] A2 True
["'=1+1", 'a,"b"', '<r><x</r>', 'bad\ufffd\x01\uffff'] {57}
['=1+1', 'a,"b"', '<r><x</r> '] {'s'}
2.25 None
['@op', 'TPC', 4, 5, 1.25, 1.25, 1.25, 1]
)");
}

TEST_CASE_FIXTURE(Nodes, "a name that looks like a workbook's escape stays as it is") {
  node("TPC 0", "_x0041_x0042_", 1, 0, 0, 1250, {"op=add"});
  play();
  REQUIRE(ctl({"report", "out", "--trace-analyzer-xlsx", "n.xlsx"}).wait_status == 0);
  CHECK(python(R"(
import zipfile
from openpyxl.utils.escape import unescape
book = zipfile.ZipFile('n.xlsx')
text = ''.join(book.read(name).decode() for name in book.namelist() if name.endswith('.xml'))
print('>_x0041_x0042_<' in unescape(text)))") == "True\n");
}

TEST_CASE_FIXTURE(Nodes, "a node file that cannot be written is explained, and the old one kept") {
  const std::string summary = play({"nodes.csv=true"});
  CHECK_HAS(summary, "No node table: no graph node ran");
  write("old.csv", "old");
  const Outcome empty = ctl({"report", "out", "--trace-analyzer-csv", "old.csv"});
  CHECK(empty.exit_code() == 1);
  CHECK_HAS(empty.err, "old.csv was not written: no graph node ran");

  for (int launch = 0; launch < 100; ++launch) {
    node("TPC 0", "relu", launch, 1, launch, launch + 1);
  }
  play();
  for (const char* type : {"csv", "xlsx"}) {
    const Outcome full = shell(
        format("trap '' XFSZ; ulimit -f 4; shim_ctl report out --trace-analyzer-{} old.csv", type));
    CHECK(full.exit_code() == 1);
    CHECK_HAS(full.err, format("cannot write {}: ", (*this / "old.csv").string()));
  }
  CHECK(shell("cat old.csv*").out == "old");
  const Outcome folder =
      ctl({"report", "out", "--trace-analyzer-csv", ".", "--trace-analyzer-xlsx", "n.xlsx"});
  CHECK_HAS(folder.err, ": Is a directory");
  CHECK_HAS(folder.out, "Nodes:    n.xlsx");
}

}  // namespace shim::test
