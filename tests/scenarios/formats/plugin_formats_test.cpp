// Exporters and importers that plugins offer.
#include <csignal>

#include "config/scheme.hpp"
#include "config/scheme_formats.hpp"
#include "support/profile.hpp"

namespace shim::test {
namespace {

struct FormatPlugins : Profile {
  FormatPlugins() {
    write("a.rows", "heading\ncall inner 1010 20\ncall outer 1000 100\nmark m 1050 0\n");
  }

  void install(const std::string& library) const {
    make_directories(*this / ".habana/plugins");
    std::filesystem::copy(fixture(library), *this / ".habana/plugins");
  }

  // FormatProbe is given by its path.
  Outcome probed(const Strings& words) const {
    return ctl(words + Strings{"-p", fixture("libformat_probe.so")});
  }

  const Strings to_names{"export", "a.rows", "--format", "names", "-o", "-"};
};

}  // namespace

TEST_CASE_FIXTURE(FormatPlugins, "a plugin's importer gets nesting, and its exporter all events") {
  const char* expected = "lost 0\ninner 10 1 20 5\nouter 0 0 80 5\nderived 0 0 0 0\n";
  CHECK(probed(to_names).out == expected);
  CHECK(probed(to_names + Strings{"--name", "inner", "--set", "FormatProbe.prefix=>"}).out ==
        "lost 0\n>inner 10 1 20 5\n>derived 0 0 0 0\n");
  CHECK(
      probed({"export", "a.rows", "--format", "names", "-o", "a.gz", "--json"}).json()["events"] ==
      Json(3));
  CHECK(shell("zcat a.gz").out == expected);

  CHECK(shell("tr '\\n' '\\r' < a.rows > cr.rows; mv cr.rows a.rows").exit_code() == 0);
  CHECK(probed(to_names).out == expected);

  write("b.rows", "\ncall a 0 10\ncall b 5 10\ncall c 20 -1\nwork k 0 30\ncounter n 3 9\nlost\n");
  const Json report = probed({"report", "b.rows", "--json"}).json();
  CHECK(report["trust"]["lost_events"] == Json(3));
  CHECK(report["trust"]["calls"] == Json(3));
  CHECK_HAS(to_json(report["trust"]["warnings"]), "b.rows: calls that do not nest");
  CHECK_HAS(to_json(report["trust"]["warnings"]), "b.rows: slices that have no end");
  CHECK_HAS(probed({"report", "b.rows"}).out, "GPU");
  const Outcome exported = probed({"export", "b.rows", "--format", "names", "-o", "-"});
  CHECK_HAS(exported.out, "lost 3\n");
  CHECK_HAS(exported.err, "warning: b.rows: slices that have no end");
  CHECK(probed({"diff", "a.rows", "a.rows"}).exit_code() == 0);
}

TEST_CASE_FIXTURE(FormatPlugins, "an installed format needs no flag, and takes its settings") {
  install("libformat_probe.so");
  CHECK(ctl(to_names).out == "lost 0\ninner 10 1 20 5\nouter 0 0 80 5\n");
  const Outcome set = ctl(to_names + Strings{"--set", "FormatProbe.prefix=>"});
  CHECK_HAS(set.out, ">inner");
  CHECK(set.err == "");
  write("c.json", R"({"Plugins": [{"name": "FormatProbe", "values": {"prefix": "+"}}]})");
  CHECK_HAS(ctl(to_names + Strings{"-c", "c.json"}).out, "+inner");
  CHECK_HAS(ctl(to_names + Strings{"--set", "FormatProbe.act=x"}).err, "FormatProbe.act");
  const Outcome unknown = ctl({"export", "a.rows", "--format", "xml", "-o", "-"});
  CHECK(unknown.exit_code() == 2);
  CHECK_HAS(unknown.err, "hltv, names, absent");
}

TEST_CASE_FIXTURE(FormatPlugins, "an importer is chosen by first bytes, by name, or by a flag") {
  install("libformat_probe.so");
  const auto report_on = [this](const char* name, const std::string& text, const Strings& more) {
    const Outcome outcome = ctl(Strings{"report", write(name, text)} + more);
    return outcome.out + outcome.err;
  };
  CHECK_HAS(report_on("binary", "\x89rows\ncall found 0 1\n", {}), "found");
  CHECK_HAS(report_on("like.json", "{rows\ncall found 0 1\n", {}), "found");
  CHECK_HAS(report_on("plain", "\ncall found 0 1\n", {}), "but --input-format rows tries one");
  CHECK_HAS(report_on("plain", "\ncall found 0 1\n", {"--input-format", "rows"}), "found");
  CHECK_HAS(report_on("plain", "x", {"--input-format", "r"}), "no importer 'r'; there are rows");
  CHECK_HAS(report_on("chrome.rows", R"([{"ph":"X","name":"ours","ts":0,"dur":1}])", {}), "ours");
  CHECK_HAS(shell("gzip -c a.rows > A.ROWS.gz; shim_ctl report A.ROWS.gz").out, "outer");

  install("libloud_format.so");
  CHECK_HAS(ctl({"report", "a.rows"}).err, "choose with --input-format rows or loud");
  CHECK_HAS(probed({"report", "a.rows"}).out, "outer");
  CHECK_HAS(report_on("binary.loud", "\x89rows\ncall found 0 1\n", {}), "found");
}

TEST_CASE_FIXTURE(FormatPlugins, "formats are listed without loading, and a taken name is told") {
  install("libformat_probe.so");
  install("libloud_format.so");
  const std::string list = ctl({"plugins"}).out;
  CHECK_HAS(lines_with(list, "exporter  csv").at(0), "not used, as Shim itself has that name");
  CHECK_HAS(lines_with(list, "exporter  names").at(1), "not used, as FormatProbe (");
  CHECK_HAS(ctl({"export", "--help"}).out, "loud: Never written");
  CHECK_HAS(ctl({"check", "--help"}).out, "loud: Never read");
  CHECK_HAS(ctl({"scheme", "LoudFormat"}).out, "Imports 'loud': Never read");

  const Outcome ours = probed({"export", "a.rows", "--format", "csv", "-o", "-"});
  CHECK(ours.out.starts_with("type,"));
  CHECK_HAS(ours.err, "the exporter 'csv' of FormatProbe (");
  const Outcome first = probed(to_names);
  CHECK_HAS(first.out, "inner");
  CHECK_HAS(first.err, "the exporter 'names' of LoudFormat (");
  CHECK_HAS(probed({"export", "a.rows", "--format", "loud", "-o", "-"}).err,
            "the plugin LoudFormat crashed with SIGABRT while it wrote /dev/stdout");
}

TEST_CASE_FIXTURE(FormatPlugins, "a format that fails or crashes is named, and writes nothing") {
  write("a.json", R"([{"ph":"X","name":"f","ts":0,"dur":1}])");
  write("files/old", "old");
  for (const char* output : {"files/old", "-"}) {
    const Strings words{"export", "a.json", "--format", "names", "-o", output, "--set"};
    const Outcome thrown = probed(words + Strings{"FormatProbe.act=throw"});
    CHECK(thrown.exit_code() == 1);
    CHECK_HAS(thrown.err, ": the plugin FormatProbe failed: as asked");
    const Outcome crashed = probed(words + Strings{"FormatProbe.act=crash"});
    CHECK(crashed.signal() == SIGABRT);
    CHECK_HAS(crashed.err, "the plugin FormatProbe crashed with SIGABRT while it wrote");
    CHECK(thrown.out + crashed.out == "");
  }
  CHECK(shell("ls files; cat files/old").out == "old\nold");
  CHECK_HAS(probed({"export", "a.json", "--format", "absent", "-o", "b"}).err,
            "declares the exporter 'absent', which it does not offer");

  CHECK(probed({"report", "a.rows", "--set", "FormatProbe.act=throw"}).err ==
        "shim: a.rows:2: the plugin FormatProbe cannot read it: as asked\n");
  CHECK_HAS(probed({"report", "a.rows", "--set", "FormatProbe.act=crash"}).err,
            "the plugin FormatProbe crashed with SIGABRT while it read a.rows");
  const auto refusal = [this](const std::string& text) {
    write("b.rows", text);
    return probed({"report", "b.rows"}).err;
  };
  CHECK_HAS(refusal("\ncall f 0 1\ncall f -5 1\n"), "b.rows:3: the plugin FormatProbe cannot read");
  CHECK_HAS(refusal("\nstray f 0 1\n"), "it gave a track that is not from add_track");
  CHECK_HAS(refusal("heading\n"), "b.rows: the plugin FormatProbe finds no events in it");
  CHECK_HAS(refusal(std::string(17 << 20, 'x')), "the line is longer than the limit of 16 MiB");
}

TEST_CASE_FIXTURE(FormatPlugins, "export_to and write_later take a plugin's format") {
  const Outcome outcome = probed({"report", "a.rows", "--set", "FormatProbe.act=export"});
  CHECK_HAS(read_text(*this / "now.txt"), "outer 0 0 80");
  CHECK(read_text(*this / "later.txt") == read_text(*this / "now.txt"));
  CHECK_HAS(outcome.err, "cannot write nope.txt: there is no format 'nope'");
  const Outcome crashed = probed({"report", "a.rows", "--set", "FormatProbe.act=export",
                                  "--input-format", "rows", "-p", fixture("libloud_format.so")});
  CHECK(crashed.signal() == SIGABRT);
  CHECK(crashed.err == "shim: the plugin LoudFormat crashed with SIGABRT while it wrote now.txt\n");
}

TEST_CASE_FIXTURE(FormatPlugins, "a stored run lends no format by a path that it names") {
  REQUIRE(ctl({"run", "-o", "out", "-p", fixture("libformat_probe.so"), "-p", "HostProfiler", "--",
               "cat", "a.rows"})
              .exit_code() == 0);
  const Outcome outcome = ctl({"export", "out", "--format", "names", "-o", "-"});
  CHECK(outcome.exit_code() == 2);
  CHECK_HAS(outcome.err, "there is no format 'names'");

  // A plugin that has only formats leaves the run's own in the chain.
  install("libformat_probe.so");
  CHECK_HAS(ctl({"export", "out", "--format", "names", "-o", "-", "-p",
                 built("examples/plugins/libstrace.so")})
                .out,
            "derived");
}

TEST_CASE("a scheme's formats are checked") {
  const auto problem = [](const std::string& members) -> std::string {
    try {
      Scheme::parse(R"({"scheme": 1, "name": "A", "version": "1", "description": "",)" + members,
                    "a.json");
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  };
  const std::string importer = R"("importers": [{"name": "a", "description": "")";
  CHECK(problem(importer + "}]}") == "");
  CHECK_HAS(problem(importer + R"(, "begins": "("}]})"), "begins: not a regular expression");
  CHECK_HAS(problem(importer + R"(, "begins": "(a)\\1"}]})"), "a back-reference is not supported");
  // A matcher that backtracks would take days.
  CHECK_FALSE(knows_content(Json::Object{{"begins", R"((\w+ ?)+: )"}}, std::string(60, 'a')));
  CHECK(knows_content(Json::Object{{"begins", R"(\x89é)"}}, "\x89é and so on"));
  CHECK_HAS(problem(importer + R"(, "begins": "a*"}]})"), "it fits an empty file");
  CHECK_HAS(problem(importer + R"(, "extensions": ["*.a"]}]})"), "extensions[0]");
  CHECK_HAS(problem(importer + R"(}, {"name": "a", "description": ""}]})"), "appears twice");
  CHECK_HAS(problem(R"("exporters": [{"name": "A b", "description": ""}]})"), "exporters[0].name");
}

}  // namespace shim::test
