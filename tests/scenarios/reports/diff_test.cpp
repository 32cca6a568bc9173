// shim_ctl diff.
#include "support/saved_reports.hpp"

namespace shim::test {
namespace {

Json row_named(const Json& rows, const std::string& name) {
  const auto found = std::ranges::find_if(
      rows.items(), [&name](const Json& row) { return row["name"].string() == name; });
  REQUIRE_MESSAGE(found != rows.items().end(), name);
  return *found;
}

Strings names_that_are(const Json& rows, const std::string& status) {
  Strings names;
  for (const Json& row : rows.items()) {
    if (row["status"].string() == status) {
      names.push_back(row["name"].string());
    }
  }
  std::ranges::sort(names);
  return names;
}

// With one space between words.
Strings lines_of(const std::string& text) {
  Strings lines = split(text, '\n');
  for (std::string& line : lines) {
    line = join(split(line, ' '), " ");
  }
  return lines;
}

constexpr const char* kDeviceAndMpi = R"({
  "trust": {"device_events": 2, "simulated_events": 2}, "elapsed_ns": 9000,
  "device": {"simulated": true, "busy_ns": 4000, "idle_ns": 3000, "unobserved_ns": 1000,
    "operations": [{"name": "gemm", "unit": "MME", "simulated": true, "runs": 2, "active_ns": 4000}]},
  "mpi": {"jobs": [{"elapsed_ns": 1, "load_balance": 1.0},
    {"elapsed_ns": 8000, "in_mpi": {"mean_ns": 500}, "waits": {"total_ns": 0}, "load_balance": 0.5}]}})";

}  // namespace

TEST_CASE_FIXTURE(Comparing, "diff opens with trust, and puts the largest change in time first") {
  save("a", report_of({function_row("same", 1, 9000), function_row("slower", 2, 1000),
                       function_row("gone", 1, 700), function_row("step", 1, 0, "user"),
                       function_row("faster", 4, 8000)},
                      R"({"elapsed_ns": 20000})"));
  save("b", report_of({function_row("same", 1, 9000), function_row("slower", 3, 1500),
                       function_row("new", 1, 600), function_row("step", 1, 5, "user"),
                       function_row("faster", 4, 2000)},
                      R"({"elapsed_ns": 15000, "trust": {"lost_events": 3, "warnings": ["w"]}})"));
  const Outcome outcome = ctl({"diff", "a", "b"});
  CHECK(outcome.exit_code() == 0);
  CHECK(lines_of(outcome.out) ==
        Strings{"before: a: 9 calls in 1 process; 0 lost, 0 unfinished",
                "after: b: 9 calls in 1 process; 3 lost, 0 unfinished", "warning: w",
                "before after change %", "elapsed 20.0 us 15.0 us -5.00 us -25.0%",
                "function api calls before after time before after change %",
                "faster posix 4 4 8.00 us 2.00 us -6.00 us -75.0%",
                "gone posix 1 - 700 ns - -700 ns removed", "new posix - 1 - 600 ns +600 ns added",
                "slower posix 2 3 1.00 us 1.50 us +500 ns +50.0%",
                "step user 1 1 0 ns 5 ns +5 ns n/a", "and 1 the same; --all shows them"});
  CHECK_HAS(ctl({"diff", "a", "b", "--all"}).out, "\nsame ");
  CHECK_HAS(ctl({"diff", "a", "a"}).out, "no function changed, of 5");

  const Json json = ctl({"diff", "a", "b", "--json"}).json();
  CHECK(row_named(json["functions"], "step")["change_percent"].is_null());
  CHECK(to_json(row_named(json["functions"], "slower")) ==
        R"({"name":"slower","api":"posix","status":"changed","simulated":false,)"
        R"("before":{"calls":2,"time_ns":1000},"after":{"calls":3,"time_ns":1500},)"
        R"("change":{"calls":1,"time_ns":500},"change_percent":50})");
  CHECK(json["after"]["trust"]["lost_events"].integer() == 3);
}

TEST_CASE_FIXTURE(Comparing, "diff labels what is simulated, and stays on one screen") {
  Json::Array functions;
  for (int index = 0; index < 100; ++index) {
    functions.push_back(function_row(format("f{}\n{}", index, std::string(200, 'x')), 1, index));
  }
  save("a", report_of({}));
  save("b", report_of(functions, kDeviceAndMpi));
  const std::string text = ctl({"diff", "a", "b"}).out;
  CHECK(std::ranges::count(text, '\n') <= 24);
  for (const char* line :
       {"warning: only one side is simulated: after", "device idle (simulated) n/a 2.00 us n/a n/a",
        "load balance n/a 50.0% n/a n/a", "gemm MME - 2 - 4.00 us +4.00 us added"}) {
    CHECK_MESSAGE(contains(lines_of(text), line), text);
  }
  CHECK_HAS(text, "2 device events (simulated)");
  CHECK_HAS(text, "\noperation (simulated)");
  CHECK_HAS(text, "f99\\x0axxx");
  CHECK(lines_with(ctl({"diff", "a", "b", "--all"}).out, std::string(200, 'x')).size() == 100);
  CHECK(contains(lines_of(ctl({"diff", "b", "b"}).out), "waiting, all ranks 0 ns 0 ns 0 n/a"));
}

TEST_CASE_FIXTURE(Comparing, "diff takes runs and saved reports alike") {
  record_adds("three", 3);
  record_adds("five", 5);
  const std::string saved = ctl({"report", "three", "--json"}).out;
  write("saved", saved);
  python(
      R"(text = json.dumps(json.load(open("saved")) | {"a": "x" * 5_000_000}, indent=1, sort_keys=True)
open("large.csv", "w", encoding="utf-8-sig", newline="\r\n").write(text))");
  const Json functions = ctl({"diff", "three", "five", "--json"}).json()["functions"];
  CHECK(row_named(functions, "sample_add")["change"]["calls"].integer() == 2);
  CHECK(ctl({"diff", "saved", "five", "--json"}).json()["functions"] == functions);
  CHECK(ctl({"diff", "large.csv", "five", "--json"}).json()["functions"] == functions);

  CHECK_HAS(ctl({"export", "saved", "--format", "csv", "-o", "-"}).err,
            "a saved report has no events");

  const Outcome filtered = ctl({"diff", "saved", "five", "--name", "sample_*"});
  CHECK_HAS(filtered.out, "the filters differ: before has none, after has --name 'sample_*'");
  CHECK_HAS(filtered.err, "saved is a saved report");
  CHECK(ctl({"diff", "saved", "saved", "--to", "1s"}).exit_code() == 1);
  CHECK(ctl({"diff", "saved"}).exit_code() == 2);

  write("cut", saved.substr(0, saved.size() - 4));
  CHECK_HAS(ctl({"diff", "cut", "five"}).err, "the text is cut short");
  write("deep", R"({"trust": )" + std::string(100'000, '[') + std::string(100'000, ']') + "}");
  CHECK_HAS(ctl({"diff", "deep", "five"}).err, "deep:1:75: nested deeper than the limit of 64");
  write("partial", R"({"trust": {"lost_events": 0}})");
  const std::string partial = ctl({"diff", "partial", "five"}).out;
  CHECK_HAS(partial, "the functions are not compared");
  CHECK_LACKS(partial, "added");
}

// HTA compares the step ProfilerStep#1010 alone, which begins 100,398 us into these traces.
TEST_CASE_FIXTURE(Comparing, "diff finds what HTA does in its pair of traces") {
  const Path base = shared_file("data/traces/diff_base.json.gz");
  const Path test = shared_file("data/traces/diff_test.json.gz");
  if (base.empty() || test.empty()) {
    return;
  }
  const Strings added{"AddmmBackward0", "All2All_Pooled_Req", "CatBackward0"};
  const Json step =
      ctl({"diff", base, test, "--json", "--from", "100398us", "--to", "222547us"}).json();
  CHECK(names_that_are(step["functions"], "added") == added);
  CHECK(names_that_are(step["functions"], "removed") == Strings{"nccl:all_reduce"});
  CHECK(names_that_are(step["functions"], "changed").empty());
  CHECK(names_that_are(step["functions"], "same").size() == 5);
  for (const auto& [name, microseconds] : {std::pair("ProfilerStep#1010", 122'149),
                                           {"nccl:all_reduce", 67},
                                           {"cudaEventQuery", 4},
                                           {"cudaLaunchKernel", 4},
                                           {"aten::as_strided", 0},
                                           {"aten::empty", 0}}) {
    CHECK(row_named(step["functions"], name)["before"] ==
          Json(Json::Object{{"calls", 1}, {"time_ns", microseconds * 1000}}));
  }

  // In the whole traces, the two names that HTA finds removed each ran once less.
  const Json whole = ctl({"diff", base, test, "--json"}).json();
  CHECK(names_that_are(whole["functions"], "added") == added);
  CHECK(names_that_are(whole["functions"], "changed") == Strings{"nccl:all_reduce"});
  CHECK(to_json(row_named(whole["functions"], "nccl:all_reduce")["change"]) ==
        R"({"calls":-1,"time_ns":-67000})");
  CHECK(to_json(whole["operations"].items().at(0)["change"]) == R"({"runs":-1,"time_ns":-4000})");
  CHECK(names_that_are(whole["operations"], "same").size() + 1 ==
        whole["operations"].items().size());
}

}  // namespace shim::test
