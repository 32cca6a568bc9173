// The two promises: what was written or stored with a release works with every later one.
#include <algorithm>

#include "support/profile.hpp"

namespace shim::test {
namespace {

const Path kRelease = source("tests/released/1");
const Path kSecond = source("tests/released/2");

// Adds the paths at which `now` lacks something of `then`. Objects may have gained keys.
void find_losses(const Json& then, const Json& now, const std::string& path, Strings& losses) {
  if (then.is_object() && now.is_object()) {
    for (const Json::Member& member : then.members()) {
      find_losses(member.value, now[member.key], path + "." + member.key, losses);
    }
  } else if (then.is_array() && now.is_array() && then.items().size() == now.items().size()) {
    for (size_t index = 0; index < then.items().size(); ++index) {
      find_losses(then.items()[index], now.items()[index], format("{}[{}]", path, index), losses);
    }
  } else if (then.is_number() && now.is_number()
                 ? now.number() != doctest::Approx(then.number()).epsilon(1e-12)
                 : then != now) {
    losses.push_back(format("{} was {} and is {}", path, to_json(then), to_json(now)));
  }
}

Json without_late_receivers(Json value) {
  if (value.is_array()) {
    Json::Array items;
    for (const Json& item : value.items()) {
      items.push_back(without_late_receivers(item));
    }
    return items;
  }
  if (value.has("late_receiver_ns")) {
    value.member("total_ns") = value["total_ns"].integer() - value["late_receiver_ns"].integer();
    value.member("late_receiver_ns") = 0;
  }
  for (const char* key : {"mpi", "jobs", "ranks", "functions", "waits", "caused_waits"}) {
    if (value.has(key)) {
      value.member(key) = without_late_receivers(value[key]);
    }
  }
  return value;
}

// Its runs, in "runs".
class SecondRelease : public Profile {
 protected:
  SecondRelease() { REQUIRE(run({"tar", "xzf", kSecond / "runs.tar.gz"}).exit_code() == 0); }

  std::string output_of(const Strings& words, const Strings& variables = {}) const {
    const Outcome outcome = ctl(words, variables);
    REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.err);
    return outcome.out;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Profile, "a plugin, a program and a config of release 1 still work") {
  const Outcome outcome =
      ctl({"run", "-c", kRelease / "config.json", "--", built("tests/released/released_program")},
          {"HABANA_PLUGINS_LIB_PATH=" + built("tests/released").string()});
  REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.err);
  CHECK(read_text(*this / "saved.txt") == "chilpare");
  CHECK_HAS(outcome.err, "cut 5 bytes in save, in 2 processes");
  CHECK_HAS(run_directory().filename(), "released");
  CHECK(events("save").size() == 2);
  CHECK(events("write").size() == 2);
  CHECK(events("close").empty());
}

TEST_CASE_FIXTURE(Profile, "a C++ plugin of release 1 works as it was built, and built again") {
  for (const char* name : {"libmarker.so", "libmarker_rebuilt.so"}) {
    CAPTURE(name);
    const std::string plugin = built("tests/released/cpp") / name;
    std::filesystem::remove(*this / "saved.txt");
    succeed({"-p", plugin, "--set", "Shortener.limits.bytes=4"},
            {built("tests/released/released_program")});
    CHECK(read_text(*this / "saved.txt") == "chilpare");
    CHECK(ctl({"report", "out", "-p", plugin, "--json"}).json()["excess_bytes"] == Json(5));
  }
}

TEST_CASE_FIXTURE(Sandbox, "the headers of each release are still there, with their public names") {
  for (const Path& release : {kRelease, kSecond}) {
    const Outcome outcome =
        shell(R"(
    names() { cat "$@" | grep -oE '\b(shim_|SHIM_|syn[A-Z])\w+|^(class|struct) \w+' | sort -u; }
    cd "$old"
    for header in */*.*; do test -f "$new/$header"; done
    comm -23 <(names */*.*) <(cd "$new"; names */*.*))",
              {"old=" + (release / "include").string(), "new=" + built("include").string()});
    CHECK_MESSAGE(outcome.exit_code() == 0, outcome.err);
    CHECK(outcome.out == "");
  }
}

// A typed hook is refused if its function's signature is not the one that it was built for.
TEST_CASE_FIXTURE(Sandbox, "the functions of each release keep their signatures") {
  const auto signatures_in = [this](const Path& header) {
    return split(shell(R"(grep -E ' shim_(name|signature) = ' "$header" | paste - -)",
                       {"header=" + header.string()})
                     .out,
                 '\n');
  };
  std::vector<Path> headers = list_directory(kRelease / "generated/shim/api", ".h");
  std::ranges::copy(list_directory(kSecond / "signatures", ".txt"), std::back_inserter(headers));
  for (const Path& header : headers) {
    Strings lost = signatures_in(header);
    REQUIRE_FALSE(lost.empty());
    const Strings now =
        signatures_in(built("include/shim/api") / header.filename().replace_extension(".h"));
    std::erase_if(lost, [&now](const std::string& line) {
      // Khronos changes its extensions from one release of the headers to the next.
      return contains(now, line) || line.find("KHR\"") != std::string::npos;
    });
    CHECK(lost == Strings{});
  }
}

TEST_CASE_FIXTURE(Profile, "the captures of release 1 give the reports that they gave") {
  std::filesystem::copy(kRelease / "runs", *this / "runs",
                        std::filesystem::copy_options::recursive);
  const std::vector<Path> runs = list_directory(*this / "runs", "");
  REQUIRE(runs.size() == 3);
  for (const Path& run : runs) {
    const Outcome outcome = ctl({"report", run, "--json"});
    REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.err);
    const std::string name = run.stem();
    Strings losses;
    const Json saved = read_json(kRelease / "reports" / (name + ".json"));
    const Json now = outcome.json();
    // That release took a receive's wait for its posting. Such time is now unknown.
    if (saved.has("mpi")) {
      CHECK(now["mpi"]["jobs"].items().at(0)["unknown_wait_ns"].integer() >=
            saved["mpi"]["jobs"].items().at(0)["waits"]["late_receiver_ns"].integer());
    }
    find_losses(without_late_receivers(saved), now, name, losses);
    CHECK(losses == Strings{});
  }
}

TEST_CASE_FIXTURE(SecondRelease, "the runs of release 2 give the reports that they gave") {
  const std::vector<Path> runs = list_directory(*this / "runs", "");
  REQUIRE(runs.size() == 9);
  for (const Path& run : runs) {
    const std::string name = run.stem();
    const Json saved = read_json(kSecond / "reports" / (name + ".json"));
    const Json now = parse_json(output_of({"report", run, "--json"}), name);
    REQUIRE(saved["trust"]["calls"].integer() > 0);
    Strings losses;
    for (const auto& [key, value] : saved.members()) {
      if (key != "advice" && key != "layout") {  // whose words may improve
        find_losses(value, now[key], format("{}.{}", name, key), losses);
      }
    }
    CHECK(losses == Strings{});
  }
}

TEST_CASE_FIXTURE(SecondRelease,
                  "a saved report and rules of release 2 are shown, compared and checked") {
  const std::string saved = kSecond / "reports/program.json";
  CHECK_HAS(output_of({"report", saved, "--show", "functions"}), "shelf_put");
  CHECK_HAS(output_of({"diff", saved, "runs/recorder", "--all"}), "shelf_room");
  CHECK_HAS(output_of({"check", "runs/program", kSecond / "rules.json"}), "steps: 4 count\n");
}

TEST_CASE_FIXTURE(SecondRelease,
                  "a plugin, an adapter and a config of release 2 work, as built and built again") {
  for (const char* name : {"as_built", "rebuilt"}) {
    CAPTURE(name);
    const Path folder = built("tests/released") / name;
    const Strings variables{"HABANA_PLUGINS_LIB_PATH=" + folder.string()};
    shell("rm -rf out shelf.txt");
    output_of({"run", "-c", kSecond / "config.json", "--adapter", folder / "libshim_shelf.so", "--",
               built("tests/released/shelf_program")},
              variables);
    CHECK(read_text(*this / "shelf.txt") == "overoveroverlongover");
    CHECK(events("compute").size() == 2);  // the window has two of the four steps
    CHECK(events("store").size() == 2);
    const std::string text = output_of({"report", "out", "--show", "owners,advice"}, variables);
    CHECK_HAS(text, "Robert");
    CHECK_HAS(text, "The shelf has several owners");
    CHECK_LACKS(output_of({"report", "out", "--least-calls", "2"}, variables), "several owners");
    CHECK_HAS(ctl({"report", "out", "--least-calls=-1"}, variables).err, "no owner has so few");
    CHECK(output_of({"export", "out", "--format", "owners", "-o", "-"}, variables) == "ann\nbob\n");
  }
}

}  // namespace shim::test
