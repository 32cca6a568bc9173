#include "loader/idle_hooks.hpp"

#include <shim/annotate.h>
#include <shim/plugin.h>

#include <algorithm>
#include <optional>
#include <shim/support/function_globs.hpp>
#include <span>

#include "base/function_name.hpp"
#include "loader/catalog.hpp"
#include "loader/library.hpp"

namespace shim {
namespace {

using SeenFunctions = std::vector<std::pair<std::string, std::string>>;

// What some adapters have for one subscription.
struct Offer {
  void add(const PlannedAdapter& planned, const HookUse::Hook& hook) {
    const FunctionGlobs wanted(hook.functions);
    const shim_adapter adapter = load_adapter(planned.path);
    may_grow = may_grow || adapter.binding_count == 0;
    for (const shim_binding& binding : std::span(adapter.bindings, adapter.binding_count)) {
      names.emplace_back(binding.function->name);
      may_grow = may_grow || binding.call_real == nullptr;
      names_are_callbacks = names_are_callbacks && binding.call_real == nullptr;
      if (wanted.matches(*binding.function)) {
        has_name = true;
        fits = fits || may_hook(hook.flags, binding);
      }
    }
  }

  Strings names;
  bool has_name = false;
  bool fits = false;
  bool names_are_callbacks = true;
  bool may_grow = false;  // the program's own names are functions too
};

class IdleHookFinder {
 public:
  IdleHookFinder(const Plan& plan, const HookUse& use, Scrutiny scrutiny, const SeenFunctions& seen)
      : plan_(plan), use_(use), scrutiny_(scrutiny), seen_(seen), present_(use.apis) {
    for (const auto& [api, name] : seen) {
      if (!contains(present_, api)) {
        present_.push_back(api);
      }
    }
  }

  std::vector<IdleHook> find() {
    for (const PlannedPlugin& plugin : plan_.plugins) {
      for (const std::string& api : plugin.absent_apis) {
        add({plugin.name, IdleHook::kNoAdapter,
             format("{} requests the API '{}', which has no adapter{}", plugin.name, api,
                    how_to_add(api))});
      }
      // One that no process has loaded has only its scheme to speak for it.
      if (const HookUse::Hook awaited{plugin.name, join(plugin.only_with_apis, ","), ""};
          plugin.may_wait() && (plugin.stages & SHIM_STAGE_CALLS) != 0 &&
          std::ranges::count(use_.hooks, plugin.name, &HookUse::Hook::plugin) == 0 &&
          !has_api(awaited)) {
        check_apis(plugin, awaited);
      }
      for (const HookUse::Hook& hook : use_.hooks) {
        if (hook.plugin != plugin.name || hook.has_matched) {
          continue;
        }
        try {
          has_api(hook) ? check_functions(hook) : check_apis(plugin, hook);
        } catch (const Error&) {
          // An adapter that cannot be loaded is reported by the processes that need it.
        }
      }
    }
    return std::move(found_);
  }

 private:
  void add(IdleHook idle) {
    if (std::ranges::count(found_, idle.sentence, &IdleHook::sentence) == 0) {
      found_.push_back(std::move(idle));
    }
  }

  std::vector<const PlannedAdapter*> adapters_for(const HookUse::Hook& hook) const {
    const Strings globs = split(hook.apis, ',');
    const GlobList apis(globs);
    std::vector<const PlannedAdapter*> adapters;
    for (const PlannedAdapter& adapter : plan_.adapters) {
      if (apis.matches(adapter.name.c_str()) &&
          (!adapter.is_reserved || contains(globs, adapter.name))) {
        adapters.push_back(&adapter);
      }
    }
    return adapters;
  }

  bool has_api(const HookUse::Hook& hook) const {
    const GlobList apis(split(hook.apis, ','));
    return apis.matches(SHIM_ANNOTATION_API) || apis.matches_any(present_) ||
           !adapters_for(hook).empty() ||
           (apis.matches(kProgramApi) && wants_program_functions(plan_.general));
  }

  const std::vector<AdapterFile>& installed() {
    return (catalog_ ? *catalog_ : catalog_.emplace()).adapters;
  }

  std::string how_to_add(const std::string& api) {
    if (api == kProgramApi) {
      return "; -t functions turns it on";
    }
    Strings known{SHIM_ANNOTATION_API};
    for (const AdapterFile& file : installed()) {
      known.push_back(file.adapter.name);
    }
    for (const PlannedAdapter& adapter : plan_.adapters) {
      known.push_back(adapter.name);
    }
    const std::string hint = suggestion(api, known);
    return hint.empty() ? "; 'shim_ctl wrap' makes one, for --adapter or 'shim_ctl install'" : hint;
  }

  std::string how_to_turn_on(const std::string& api) const {
    Strings apis = plan_.general["apis"].strings();
    if (apis.empty()) {
      apis.emplace_back("default");
    }
    return format("turn it on with --api {},{} or GeneralSettings.apis", join(apis, ","), api);
  }

  void check_apis(const PlannedPlugin& plugin, const HookUse::Hook& hook) {
    for (const std::string& api : split(hook.apis, ',')) {
      if (api.starts_with('!') || contains(plugin.absent_apis, api) ||
          (!plugin.spared_apis.empty() && GlobList(plugin.spared_apis).matches(api.c_str()))) {
        continue;
      }
      const auto file = std::ranges::find_if(installed(), [&api](const AdapterFile& each) {
        return GlobList({api}).matches(each.adapter.name.c_str());
      });
      const auto has_other_work = [&](const HookUse::Hook& other) {
        return other.plugin == hook.plugin && has_api(other);
      };
      if (file == installed().end()) {
        add({hook.plugin, IdleHook::kNoAdapter,
             format("{} hooks the API '{}', which has no adapter{}", hook.plugin, api,
                    how_to_add(api))});
      } else if (!file->on_by_default || std::ranges::none_of(use_.hooks, has_other_work)) {
        add({hook.plugin, IdleHook::kAdapterOff,
             format("{} hooks the API '{}', whose adapter is off; {}", hook.plugin,
                    file->adapter.name, how_to_turn_on(file->adapter.name))});
      }
    }
  }

  // Names the adapter if it is one that is off that has the function.
  bool blames_other_adapter(const HookUse::Hook& hook, const std::string& subject) {
    for (const AdapterFile& file : installed()) {
      Offer offer;
      if (GlobList(split(hook.apis, ',')).matches(file.adapter.name.c_str())) {
        offer.add(file.adapter, hook);
      }
      if (offer.fits) {
        add({hook.plugin, IdleHook::kAdapterOff,
             format("{} of the API '{}', whose adapter is off; {}", subject, file.adapter.name,
                    how_to_turn_on(file.adapter.name))});
        return true;
      }
    }
    return false;
  }

  void check_functions(const HookUse::Hook& hook) {
    const GlobList apis(split(hook.apis, ','));
    const std::vector<const PlannedAdapter*> adapters = adapters_for(hook);
    const auto is_present = [this](const PlannedAdapter* adapter) {
      return contains(present_, adapter->name);
    };
    if ((scrutiny_ != Scrutiny::kAllApis && !apis.matches_any(present_)) ||
        (scrutiny_ == Scrutiny::kAtStart && !std::ranges::all_of(adapters, is_present))) {
      return;
    }
    Offer offer;
    offer.may_grow = adapters.empty() || apis.matches(SHIM_ANNOTATION_API) ||
                     (apis.matches(kProgramApi) && wants_program_functions(plan_.general));
    for (const PlannedAdapter* adapter : adapters) {
      // Stubs may have any function. Where their API has a header too, that says which there are.
      if (!adapter->is_headerless || std::ranges::none_of(adapters, [adapter](const auto* other) {
            return !other->is_headerless && other->name == adapter->name;
          })) {
        offer.add(*adapter, hook);
      }
    }
    const FunctionGlobs functions(hook.functions);
    for (const auto& [api, name] : seen_) {
      if (apis.matches(api.c_str())) {
        offer.names.push_back(name);
        offer.has_name = offer.has_name || functions.matches_name(name);
      }
    }
    judge(hook, offer);
  }

  void judge(const HookUse::Hook& hook, const Offer& offer) {
    const bool wraps = (hook.flags & SHIM_WRAP) != 0;
    if (offer.fits ||
        (offer.may_grow && !wraps && (offer.has_name || scrutiny_ == Scrutiny::kAtStart))) {
      return;
    }
    const std::string subject =
        format("{} {} '{}{}{}'", hook.plugin, wraps ? "wraps" : "hooks", hook.apis,
               hook.apis.empty() ? "" : ":", hook.functions.empty() ? "*" : hook.functions);
    if (offer.has_name || (wraps && offer.names_are_callbacks)) {
      add({hook.plugin, IdleHook::kImpossible,
           subject + (wraps ? ", which cannot be wrapped, as such calls cannot be changed; use "
                              "enter and exit hooks"
                            : ", which only its library calls; that needs SHIM_INTERNAL_CALLS")});
    } else if (scrutiny_ == Scrutiny::kAtStart || !blames_other_adapter(hook, subject)) {
      add({hook.plugin, offer.may_grow ? IdleHook::kNotMet : IdleHook::kImpossible,
           format("{}, which matches no function{}", subject,
                  suggestion(hook.functions.substr(0, hook.functions.find(',')), offer.names))});
    }
  }

  const Plan& plan_;
  const HookUse& use_;
  Scrutiny scrutiny_;
  const SeenFunctions& seen_;
  Strings present_;
  std::optional<AdapterCatalog> catalog_;
  std::vector<IdleHook> found_;
};

}  // namespace

std::vector<IdleHook> find_idle_hooks(const Plan& plan, const HookUse& use, Scrutiny scrutiny,
                                      const SeenFunctions& seen) {
  return IdleHookFinder(plan, use, scrutiny, seen).find();
}

}  // namespace shim
