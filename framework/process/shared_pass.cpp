#include "process/shared_pass.hpp"

#include "process/blame.hpp"

namespace shim {

// Gives one thread's events to one part of each analysis. No two share a line of the cache.
class alignas(64) SharedPass::Feed {
 public:
  void add(const Entry& entry, size_t share) {
    takers_.push_back({entry.instance, &entry.analysis, entry.parts[share]});
  }

  EventVisitor visitor() {
    const bool takes_groups = std::ranges::any_of(
        takers_, [](const Taker& taker) { return taker.analysis->add_groups != nullptr; });
    return {give_to<&Feed::takers_>, this, true, takes_groups ? offer_groups : nullptr};
  }

  // So that less is left for the one thread that merges.
  void settle() const {
    for (const Taker& taker : takers_) {
      if (taker.analysis->settle != nullptr && !taker.instance->has_failed()) {
        Blame::point_at(taker.instance);
        taker.analysis->settle(taker.part, false);
      }
    }
    Blame::point_at(nullptr);
  }

  struct Taker {
    const Instance* instance;
    const shim_analysis* analysis;
    void* part;
  };

  static void give(const Taker& taker, const shim_event& event) {
    if (taker.instance->has_failed()) {
      return;
    }
    Blame::point_at(taker.instance);
    if (event.repeat_count == 0 || (taker.analysis->flags & SHIM_ANALYSIS_GROUPED) != 0) {
      taker.analysis->add(taker.part, &event);
    } else {
      give_singly(taker, event);
    }
    Blame::point_at(nullptr);
  }

 private:
  template <std::vector<Taker> Feed::*Takers>
  static bool give_to(void* feed, const shim_event* event) {
    for (const Taker& taker : static_cast<Feed*>(feed)->*Takers) {
      give(taker, *event);
    }
    return true;
  }

  static const EventVisitor* offer_groups(void* data, std::span<const shim_event* const> groups) {
    Feed& feed = *static_cast<Feed*>(data);
    feed.refusers_.clear();
    for (const Taker& taker : feed.takers_) {
      Blame::point_at(taker.instance);
      if (!taker.instance->has_failed() &&
          (taker.analysis->add_groups == nullptr ||
           !taker.analysis->add_groups(taker.part, groups.data(), groups.size()))) {
        feed.refusers_.push_back(taker);
      }
    }
    Blame::point_at(nullptr);
    feed.to_refusers_ = {give_to<&Feed::refusers_>, data, true};
    return feed.refusers_.empty() ? nullptr : &feed.to_refusers_;
  }

  [[gnu::noinline]] static void give_singly(const Taker& taker, const shim_event& event) {
    shim_event single = event;
    single.repeats = nullptr;
    single.repeat_count = 0;
    taker.analysis->add(taker.part, &single);
    for (size_t index = 0; index < event.repeat_count && !taker.instance->has_failed(); ++index) {
      single.start_ns = event.repeats[index].start_ns;
      single.self_ns = single.duration_ns = event.repeats[index].duration_ns;
      taker.analysis->add(taker.part, &single);
    }
  }

  std::vector<Taker> takers_;
  std::vector<Taker> refusers_;  // of the latest groups
  EventVisitor to_refusers_{};
};

SharedPass::Parts::Parts(const SharedPass& pass)
    : entries_(pass.entries_), feed_(std::make_unique<Feed>()) {
  for (PassEntry& entry : entries_) {
    entry.parts = {entry.begin_part()};
    feed_->add(entry, 0);
  }
}

SharedPass::Parts::~Parts() = default;

EventVisitor SharedPass::Parts::visitor() { return feed_->visitor(); }

void SharedPass::Parts::merge() {
  for (const PassEntry& entry : entries_) {
    entry.merge(entry.parts.front());
  }
}

void SharedPass::add(const Instance& instance, const shim_analysis& analysis) {
  if (analysis.add == nullptr || (analysis.begin_part == nullptr) != (analysis.merge == nullptr)) {
    throw Error("an analysis needs add, and both or neither of begin_part and merge");
  }
  if ((analysis.save == nullptr) != (analysis.load == nullptr) ||
      (analysis.save != nullptr && analysis.merge == nullptr)) {
    throw Error("an analysis needs both or neither of save and load, and with them merge");
  }
  entries_.push_back({&instance, analysis, {analysis.whole}});
}

bool SharedPass::has(const Instance& instance) const {
  return std::ranges::count(entries_, &instance, &Entry::instance) != 0;
}

void SharedPass::read(RunReader& run, SavedParts& saved) {
  const std::vector<Entry*> unread = saved.before_reading(entries_);
  const Dealing dealing = run.deal(Cores::wanted(), saved.share());
  share_of_.resize(run.tables().processes().size());
  for (uint32_t share = 0; share < dealing.shares.size(); ++share) {
    for (const uint32_t process : dealing.shares[share]) {
      share_of_[process] = share;
    }
  }
  std::vector<Entry*> divided;
  std::vector<Entry*> undivided;
  for (Entry* entry : unread) {
    const bool is_divided = entry->analysis.merge != nullptr || dealing.shares.size() == 1;
    (is_divided ? divided : undivided).push_back(entry);
  }
  read_into(run, dealing, divided);
  if (!undivided.empty()) {
    read_into(run, run.deal(Cores()), undivided);
  }
  saved.after_reading(unread);
}

void SharedPass::read_into(RunReader& run, const Dealing& dealing,
                           const std::vector<Entry*>& entries) {
  std::vector<Feed> feeds(dealing.shares.size());
  for (Entry* entry : entries) {
    while (entry->parts.size() < feeds.size() && !entry->instance->has_failed()) {
      entry->parts.push_back(entry->begin_part());
    }
    for (size_t share = 0; share < entry->parts.size(); ++share) {
      feeds[share].add(*entry, share);
    }
  }
  if (!entries.empty()) {
    run.read_shares(
        dealing,
        [&feeds](size_t share) {
          Blame::watch_thread();
          return feeds[share].visitor();
        },
        [&feeds](size_t share) { feeds[share].settle(); });
  }
}

void SharedPass::merge(const Instance& instance, RunReader& run) {
  for (const Entry& entry : entries_) {
    if (entry.instance != &instance) {
      continue;
    }
    auto give = [&](const shim_event& event) {
      const uint32_t process = event.track->process->index;
      const size_t share = process < share_of_.size() ? share_of_[process] : 0;
      Feed::give({&instance, &entry.analysis, entry.parts[share < entry.parts.size() ? share : 0]},
                 event);
      return true;
    };
    run.read_derived({[](void* data, const shim_event* event) {
                        return (*static_cast<decltype(give)*>(data))(*event);
                      },
                      &give});
    Blame::point_at(&instance);
    for (size_t part = 1; part < entry.parts.size() && !instance.has_failed(); ++part) {
      entry.analysis.merge(entry.analysis.whole, entry.parts[part]);
    }
  }
}

}  // namespace shim
