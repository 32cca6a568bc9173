#include "formats/files/whole_folder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <optional>
#include <shim/support/blocked_signals.hpp>
#include <shim/support/scratch.hpp>

#include "base/text.hpp"
#include "formats/files/unpacked_file.hpp"

namespace shim {
namespace {

namespace fs = std::filesystem;

// All of them or, as far as renaming back can see to it, none.
void rename_all(const std::vector<std::pair<Path, Path>>& moves) {
  for (size_t done = 0; done < moves.size(); ++done) {
    std::error_code failure;
    fs::rename(moves[done].first, moves[done].second, failure);
    if (failure) {
      const Path stuck = moves[done].first.filename();
      for (std::error_code ignored; done-- > 0;) {
        fs::rename(moves[done].second, moves[done].first, ignored);
      }
      throw Error("{}: {}", stuck.string(), failure.message());
    }
  }
}

}  // namespace

// The draft is inside the folder, which may be a mount point or someone's working directory.
void write_whole_folder(const Path& path, FindEarlierExport find_earlier,
                        const std::function<void(const Path& folder)>& write) {
  const bool is_new = mkdir(path.c_str(), 0777) == 0;
  if (!is_new && errno != EEXIST) {
    throw Error("cannot write {}: {}", path.string(), std::strerror(errno));
  }
  std::optional<Transient> own_folder;
  if (is_new) {
    own_folder.emplace(path);
  }
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) {
    throw Error("cannot write {}: this format is a folder, and that is a file", path.string());
  }
  std::string draft = path / ".shim-XXXXXX";
  if (mkdtemp(draft.data()) == nullptr) {
    throw Error("cannot write {}: {}", path.string(), std::strerror(errno));
  }
  const Transient transient(draft);
  const Path fresh = Path(draft) / "new";
  try {
    find_earlier(path);  // so that a refusal comes before the work
    make_directories(fresh);
    write(fresh);
    std::vector<std::pair<Path, Path>> moves;
    for (const Path& earlier : find_earlier(path)) {
      moves.emplace_back(earlier, draft / earlier.filename());
    }
    for (const Path& entry : list_directory(fresh, "")) {
      moves.emplace_back(entry, path / entry.filename());
    }
    const BlockedSignals blocked;
    rename_all(moves);
    if (own_folder) {
      own_folder->keep();
    }
  } catch (const std::exception& error) {
    std::string_view cause = error.what();
    if (cause.starts_with(fresh.native() + "/")) {
      cause.remove_prefix(fresh.native().size() + 1);
    }
    throw Error("cannot write {}: {}", path.string(), cause);
  }
}

bool has_mark(const Path& path, std::string_view mark) {
  constexpr size_t kHeadBytes = 4096;
  return fs::is_regular_file(fs::symlink_status(path)) && read_head(path).find(mark) < kHeadBytes;
}

void refuse_foreign(const Path& path) {
  throw Error("{} is not from an earlier export; move it, or choose another folder", path.string());
}

}  // namespace shim
