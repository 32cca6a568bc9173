// What spares the shared pass some of its reading: parts that the run's folder has kept, parts that
// the other members of a team have read, and parts that were made while the program ran.
#pragma once

#include <map>
#include <set>

#include "process/early_parts.hpp"

namespace shim {

class SavedParts {
 public:
  using Entries = std::vector<PassEntry*>;

  // `failures` are those of the plugins so far.
  SavedParts(RunReader& run, const Plan& plan, const Strings& failures)
      : run_(run), plan_(plan), failures_(failures) {}

  // Something that the instance has asked about the report, and that its analyses may depend on.
  void note_answer(const Instance& instance, std::string_view question, bool answer);

  // Loads what is kept. Returns the analyses that this process has to read for.
  Entries before_reading(std::span<PassEntry> entries);

  // The processes to read, if that is not all.
  std::optional<std::span<const uint32_t>> share() const;

  // Gives the leader what the team has read, and keeps it for the next time.
  void after_reading(const Entries& read);

  // What an early part must have been made with. Ask for the entries in their order.
  std::string early_key_of(const PassEntry& entry);

 private:
  Json settings_of(const PassEntry& entry) const;
  bool may_keep(const PassEntry& entry) const;
  std::string identify(const PassEntry& entry);
  std::string key_of(const PassEntry& entry);
  std::vector<BlockSource> find_kept(const Entries& all);
  Entries agree_on_reading(const Entries& all, const std::vector<BlockSource>& kept);
  void merge_up(PassEntry& entry);
  void keep(PassEntry& entry, const Strings& warnings);
  void throw_failures() const;

  RunReader& run_;
  const Plan& plan_;
  const Strings& failures_;
  std::map<const Instance*, std::map<std::string, bool>> answers_;
  std::map<const Instance*, int> counts_;  // of analyses
  std::map<const PassEntry*, std::string> identities_;
  std::optional<EarlyShare> early_;
  std::set<std::string> of_reading_;  // the warnings that came with what was kept
  size_t earlier_warnings_ = 0;
  size_t earlier_failures_ = 0;
};

}  // namespace shim
