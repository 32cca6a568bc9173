// Holds the tree to the table of parts in docs/architecture.md.
#include <algorithm>
#include <set>

#include "support/profile.hpp"

namespace shim::test {
namespace {

using Folders = std::set<std::string>;
using Sources = std::map<std::string, std::string>;  // each file's text, by its path

Strings quoted_in(const std::string& cell) {
  Strings words;
  for (const std::string& piece : split(cell, '`')) {
    if (piece != ",") {
      words.push_back(piece);
    }
  }
  return words;
}

class Rules {
 public:
  explicit Rules(const std::string& page) {
    const size_t start = page.find("| Folder | Job | May include |");
    REQUIRE(start != std::string::npos);
    for (std::string row : split(page.substr(start, page.find("\n\n", start) - start), '\n')) {
      if (row.starts_with("| `")) {
        std::ranges::replace(row, ' ', '\t');  // which keeps the empty cells
        const Strings cells = split(row, '|');
        add(cells.at(0), cells.at(2));
      }
    }
  }

  Strings violations(const Sources& sources) const {
    std::multimap<std::string, std::string> by_name;
    for (const auto& [path, text] : sources) {
      // These would stand for the SDK's headers, and for an MPI's.
      if (!path.starts_with("tests/released/") && !path.ends_with("/declared/mpi.h")) {
        by_name.emplace(Path(path).filename(), path);
      }
    }
    Strings found;
    for (const auto& [path, text] : sources) {
      if (part_of(path).row.empty()) {
        found.push_back(path + " is in no folder of the table");
        continue;
      }
      for (const std::string& name : includes_of(text)) {
        const Strings targets = targets_of(path, name, by_name);
        const auto is_allowed = [&, &from = path](auto& target) { return allows(from, target); };
        if (!targets.empty() && std::ranges::none_of(targets, is_allowed)) {
          found.push_back(format("{} may not include {}", path, targets.front()));
        }
      }
    }
    return found;
  }

 private:
  struct Part {
    std::string row;     // as "plugins/*/"
    std::string folder;  // as "plugins/sampler/"
  };

  void add(std::string row, std::string named) {
    std::erase(row, '\t');
    std::erase(named, '\t');
    Folders reach;
    for (const std::string& folder : quoted_in(named)) {
      REQUIRE_MESSAGE(reach_.contains(folder), folder, " has no row above that of ", row);
      reach.insert(folder);
      reach.insert(reach_.at(folder).begin(), reach_.at(folder).end());
    }
    reach_[quoted_in(row).at(0)] = reach;
  }

  // The innermost folder that has a row.
  Part part_of(const Path& path) const {
    for (Path folder = path.parent_path(); !folder.empty(); folder = folder.parent_path()) {
      for (const Path& row : {folder / "", folder.parent_path() / "*/"}) {
        if (reach_.contains(row)) {
          return {row, folder / ""};
        }
      }
    }
    return {};
  }

  bool allows(const std::string& path, const std::string& target) const {
    const Part from = part_of(path);
    const Part to = part_of(target);
    const bool is_test = path.ends_with("_test.cpp");
    return from.folder == to.folder || reach_.at(from.row).contains(to.row) ||
           (is_test && (to.row == "tests/" || reach_.at("tests/").contains(to.row)));
  }

  static Strings includes_of(const std::string& text) {
    Strings names;
    for (const std::string& line : split(text, '\n')) {
      if (line.starts_with("#include")) {
        const size_t start = line.find_first_of("<\"") + 1;
        names.push_back(line.substr(start, line.find_first_of(">\"", start) - start));
      }
    }
    return names;
  }

  // The file beside `path`, or else those that some include path would find.
  static Strings targets_of(const Path& path, const std::string& name,
                            const std::multimap<std::string, std::string>& by_name) {
    const std::string beside = (path.parent_path() / name).lexically_normal();
    Strings targets;
    for (auto [each, end] = by_name.equal_range(Path(name).filename()); each != end; ++each) {
      if (each->second == beside) {
        return {beside};
      }
      if (("/" + each->second).ends_with("/" + name)) {
        targets.push_back(each->second);
      }
    }
    return targets;
  }

  std::map<std::string, Folders> reach_;
};

Rules documented_rules() { return Rules(read_text(source("docs/architecture.md"))); }

// Empty, and the test is skipped, outside a git checkout.
Sources read_sources(const Sandbox& sandbox) {
  const Outcome listed = sandbox.run({"git", "-c", "safe.directory=*", "-C", source(""), "ls-files",
                                      "*.[ch]", "*.[ch]pp", "*.cu"});
  if (listed.out.empty()) {
    skip("the sources are not a git checkout");
  }
  Sources sources;
  for (const std::string& path : split(listed.out, '\n')) {
    sources[path] = is_present(source(path)) ? read_text(source(path)) : "";
  }
  return sources;
}

}  // namespace

TEST_CASE_FIXTURE(Sandbox, "each folder includes only what the architecture allows") {
  CHECK(join(documented_rules().violations(read_sources(*this)), "\n") == "");
}

TEST_CASE_FIXTURE(Sandbox, "only framework/arch and two inline headers of the SDK know x86") {
  const Strings marks{"__builtin_ia32", "intrin.h", "cpuid.h", "X86", "__x86_64__",
                      "REG_R",          "%rip",     "%rsp",    "%fs", "user_regs_struct",
                      "__jmpbuf"};
  Strings knowing;
  const Sources sources = read_sources(*this);
  for (const auto& [path, text] : sources) {
    const auto is_in_text = [&, &code = text](auto& mark) { return code.find(mark) != code.npos; };
    if (!path.starts_with("tests/") && !path.starts_with("framework/arch/") &&
        std::ranges::any_of(marks, is_in_text)) {
      knowing.push_back(path);
    }
  }
  if (!sources.empty()) {
    CHECK(knowing == Strings{"sdk/include/shim/annotate.h", "sdk/include/shim/writer.h"});
  }
}

TEST_CASE("an include that the architecture forbids is found") {
  const Strings found = documented_rules().violations(
      {{"framework/base/text.hpp", "#include <shim/base.h>\n#include \"config/plan.hpp\""},
       {"framework/config/plan.hpp", "#include <vector>\n#include <shim/base.h>"},
       {"plugins/one/own.hpp", "#include <base/text.hpp>"},
       {"plugins/one/own_test.cpp", "#include <base/text.hpp>"},
       {"plugins/one/deep/one.cpp", "#include \"own.hpp\""},
       {"plugins/two/two.cpp", "#include \"../one/own.hpp\""},
       {"sdk/include/shim/base.h", ""},
       {"shim_ctl/main.cpp", "#include \"plugins/one/own.hpp\"\n#include \"base/text.hpp\""},
       {"stray/file.c", ""}});
  CHECK(join(found, "\n") ==
        "framework/base/text.hpp may not include framework/config/plan.hpp\n"
        "plugins/one/own.hpp may not include framework/base/text.hpp\n"
        "plugins/two/two.cpp may not include plugins/one/own.hpp\n"
        "shim_ctl/main.cpp may not include plugins/one/own.hpp\n"
        "stray/file.c is in no folder of the table");
}

TEST_CASE_FIXTURE(Sandbox, "what is loaded into a program links only glibc and libgcc") {
  const GlobList allowed({"libc.so.*", "libm.so.*", "ld-linux-*", "libpthread.so.*", "libdl.so.*",
                          "librt.so.*", "libgcc_s.so.*", "lib*san.so.*"});
  const auto others_of = [&](const Path& library) {
    Strings needed = split(
        shell(format("objdump -p '{}' | sed -n 's/ *NEEDED//p'", library.string())).out, '\n');
    std::erase_if(needed, [&](const std::string& name) { return allowed.matches(name.c_str()); });
    return join(needed, " ");
  };
  const Path analyzer = built("lib/shim/plugins/libtrace_analyzer.so");
  CHECK_HAS(others_of(analyzer), "libstdc++");
  CHECK(others_of(built("lib/libshim.so")) == "");
  CHECK(others_of(built("lib/libshim_planning.so")) == "");
  for (const char* folder : {"lib/shim/adapters", "lib/shim/plugins"}) {
    for (const Path& library : list_directory(built(folder), ".so")) {
      CHECK_MESSAGE((library == analyzer || others_of(library).empty()), library.string(),
                    " links ", others_of(library));
    }
  }
}

}  // namespace shim::test
