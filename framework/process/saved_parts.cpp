#include "process/saved_parts.hpp"

#include "capture/reader/packing.hpp"

namespace shim {

void SavedParts::note_answer(const Instance& instance, std::string_view question, bool answer) {
  answers_[&instance][std::string(question)] = answer;
}

Json SavedParts::settings_of(const PassEntry& entry) const {
  return std::ranges::find(plan_.plugins, entry.instance->name(), &PlannedPlugin::name)
      ->parsed_settings();
}

// An analysis may save what it was told, so that must hold no secret.
bool SavedParts::may_keep(const PassEntry& entry) const {
  if (!run_.facts().cache || entry.analysis.save == nullptr || entry.instance->has_failed()) {
    return false;
  }
  const Json settings = settings_of(entry);
  return without_secret_values("", settings) == settings;
}

// The same on every host.
std::string SavedParts::identify(const PassEntry& entry) {
  std::string& identity = identities_[&entry];
  if (identity.empty()) {
    const Instance& instance = *entry.instance;
    const std::hash<std::string> hash;
    identity = pack(instance.name(), counts_[&instance]++,
                    hash(File::open(instance.library()).read_all(SIZE_MAX)),
                    hash(to_raw_json(settings_of(entry))), run_.filter_text());
  }
  return identity;
}

std::string SavedParts::key_of(const PassEntry& entry) {
  return identify(entry) + (entry.analysis.contents == 0 ? pack(answers_[entry.instance]) : "");
}

std::string SavedParts::early_key_of(const PassEntry& entry) {
  return identify(entry) + (entry.analysis.contents == 0 ? pack(answers_[entry.instance])
                                                         : pack(entry.analysis.contents));
}

std::vector<BlockSource> SavedParts::find_kept(const Entries& all) {
  std::vector<BlockSource> kept(all.size());
  for (size_t index = 0; index < all.size(); ++index) {
    if (const PassEntry& entry = *all[index]; may_keep(entry)) {
      kept[index] = run_.facts().cache->find(key_of(entry), entry.analysis.contents);
    }
  }
  return kept;
}

SavedParts::Entries SavedParts::before_reading(std::span<PassEntry> entries) {
  Entries all;
  for (PassEntry& entry : entries) {
    all.push_back(&entry);
  }
  const std::vector<BlockSource> kept = find_kept(all);
  Entries unread = agree_on_reading(all, kept);
  earlier_warnings_ = run_.warnings().size();
  earlier_failures_ = failures_.size();
  for (size_t index = 0; index < all.size(); ++index) {
    if (kept[index]) {
      Strings warnings;
      unpack(kept[index](), warnings);
      of_reading_.insert(warnings.begin(), warnings.end());
      all[index]->load(run_, kept[index]);
    }
  }
  if (!run_.facts().early_parts.empty()) {
    Strings keys;
    for (const PassEntry* entry : unread) {
      keys.push_back(early_key_of(*entry));
    }
    early_.emplace(run_, unread, keys);
  }
  return unread;
}

SavedParts::Entries SavedParts::agree_on_reading(const Entries& all,
                                                 const std::vector<BlockSource>& kept) {
  Team* team = run_.folder().team_at_work();
  std::vector<uint32_t> unread;
  for (uint32_t index = 0; index < all.size(); ++index) {
    if (!kept[index]) {
      unread.push_back(index);
    }
  }
  if (team != nullptr) {
    throw_failures();
    std::string own;
    for (const PassEntry* entry : all) {
      own += identify(*entry) + pack(entry->analysis.contents);
    }
    std::string leaders;
    unpack(team->from_leader(pack(own, unread)), leaders, unread);
    if (leaders != own) {
      throw Error("its plugins, their builds or its options are not those of rank 0");
    }
  }
  Entries entries;
  for (const uint32_t index : unread) {
    entries.push_back(all[index]);
  }
  if (team == nullptr) {
    return entries;
  }
  const auto unable = std::ranges::find_if(
      entries, [](const PassEntry* entry) { return entry->analysis.save == nullptr; });
  if (unable != entries.end()) {
    team->note_alone(format("the analysis of {} cannot be saved", (*unable)->instance->name()));
    team->disband();
    return team->leads() ? entries : Entries();
  }
  // An analysis that bounds what it keeps must know beforehand that there will be parts.
  for (const PassEntry* entry : entries) {
    entry->merge(entry->begin_part());
  }
  return entries;
}

std::optional<std::span<const uint32_t>> SavedParts::share() const {
  return early_ ? early_->rest() : run_.facts().share_in(run_.folder().team_at_work());
}

void SavedParts::after_reading(const Entries& read) {
  if (early_) {
    early_->merge();
  }
  Team* team = run_.folder().team_at_work();
  RunFacts& facts = run_.facts();
  if (team == nullptr && !facts.cache) {
    return;
  }
  if (team != nullptr) {
    for (PassEntry* entry : read) {
      entry->merge_parts();
      entry->settle(false);
    }
    throw_failures();
    facts.gather_warnings(*team, earlier_warnings_);
    for (PassEntry* entry : read) {
      merge_up(*entry);
    }
    team->disband();
  }
  for (const std::string& warning : of_reading_) {
    facts.warn(warning);
  }
  const Strings warnings = facts.sort_warnings(earlier_warnings_);
  for (PassEntry* entry : read) {
    if (may_keep(*entry)) {
      keep(*entry, warnings);
    }
  }
}

void SavedParts::merge_up(PassEntry& entry) {
  Team& team = *run_.folder().team;
  bool has_merged = false;
  team.merge_up(
      [&](size_t from) {
        entry.load(run_, [&] { return team.receive(from); });
        throw_failures();
        has_merged = true;
      },
      [&](size_t to) {
        if (has_merged) {
          entry.settle(false);
        }
        entry.save(run_, [&](std::string_view block) { team.send(to, block); });
        throw_failures();
        team.send(to, "");
      });
}

void SavedParts::keep(PassEntry& entry, const Strings& warnings) {
  // Any plugin's failure is among the warnings.
  const auto has_failures = [this] { return failures_.size() != earlier_failures_; };
  if (has_failures()) {
    return;
  }
  run_.facts().cache->keep(key_of(entry), entry.analysis.contents, [&](const BlockSink& sink) {
    entry.merge_parts();
    entry.settle(true);
    sink(pack(warnings));
    entry.save(run_, sink);
    if (has_failures()) {
      throw Error("it is not whole");
    }
  });
}

void SavedParts::throw_failures() const {
  if (!failures_.empty()) {
    throw Error("{}", failures_.front());
  }
}

}  // namespace shim
