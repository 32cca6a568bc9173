// shim_ctl config
#include "config/commands.hpp"
#include "console/output.hpp"
#include "editing/config_editor.hpp"
#include "editing/config_file.hpp"

namespace shim::ctl {
namespace {

template <class Change>
int edit(const ConfigOptions& options, Change change) {
  const Path file = ConfigEditor::file_of(options.request);
  const File lock = lock_for_editing(file);

  ConfigEditor editor(options.request);
  change(editor);
  const Path backup = editor.save();
  if (!backup.empty()) {
    tell(format("shim: comments cannot be kept, so the old file is now {}\n", backup.string()));
  }

  // Read back, so that problems have the lines of the new file.
  const std::unique_ptr<Planner> planner = ConfigEditor(options.request).plan();
  advise_on_order(planner->resolved(), planner->problems());
  tell_problems(planner->problems());
  const Strings chain = planner->resolved().enabled_names();
  if (options.json) {
    print_json(Json::Object{{"file", file}, {"chain", chain}});
  } else {
    print_saved_chain(file, chain);
  }
  return 0;
}

int edit_each(const ConfigOptions& options, void (ConfigEditor::*change)(const std::string&)) {
  return edit(options, [&](ConfigEditor& editor) {
    for (const std::string& target : options.targets) {
      (editor.*change)(target);
    }
  });
}

int assign_each(const ConfigOptions& options,
                void (ConfigEditor::*change)(const std::string&, const std::string&)) {
  return edit(options, [&words = options.targets, change](ConfigEditor& editor) {
    for (size_t index = 0; index < words.size(); ++index) {
      const std::string& word = words[index];
      if (const size_t equals = word.find('='); equals != std::string::npos) {
        (editor.*change)(word.substr(0, equals), word.substr(equals + 1));
      } else if (++index < words.size()) {
        (editor.*change)(word, words[index]);
      } else {
        throw Error("expected NAME.FIELD=VALUE, found '{}'", word);
      }
    }
  });
}

// As "set" takes it.
std::string plain_text(const Json& value) {
  if (value.is_array()) {
    return join(value.strings(), ",");
  }
  return value.is_string() ? value.string() : to_json(value);
}

}  // namespace

int config_enable(const ConfigOptions& options) {
  return edit_each(options, &ConfigEditor::enable);
}
int config_disable(const ConfigOptions& options) {
  return edit_each(options, &ConfigEditor::disable);
}
int config_reset(const ConfigOptions& options) { return edit_each(options, &ConfigEditor::reset); }

int config_move(const ConfigOptions& options) {
  using Side = ConfigEditor::Side;
  Side side = options.first ? Side::kFirst : Side::kLast;
  if (!options.first && !options.last) {
    side = options.before.empty() ? Side::kAfter : Side::kBefore;
  }
  return edit(options, [&](ConfigEditor& editor) {
    editor.move(options.target, side, options.before + options.after);
  });
}

int config_remove(const ConfigOptions& options) {
  const int status = edit_each(options, &ConfigEditor::remove);
  const Strings chain = ConfigEditor(options.request).plan()->resolved().enabled_names();
  for (const std::string& name : options.targets) {
    if (contains(chain, name)) {
      tell(format(
          "shim: {0} is on without that entry; to turn it off: shim_ctl config disable {0}\n",
          name));
    }
  }
  return status;
}

int config_rename(const ConfigOptions& options) {
  return edit(options,
              [&](ConfigEditor& editor) { editor.rename(options.target, options.new_name); });
}

int config_set(const ConfigOptions& options) { return assign_each(options, &ConfigEditor::set); }
int config_add(const ConfigOptions& options) { return assign_each(options, &ConfigEditor::add); }
int config_drop(const ConfigOptions& options) { return assign_each(options, &ConfigEditor::drop); }

int config_get(const ConfigOptions& options) {
  const Json value = ConfigEditor(options.request).get(options.target);
  if (options.json) {
    print_json(value);
  } else if (value.is_object()) {
    for (const Json::Member& field : value.members()) {
      print_line(format("{}={}", field.key, plain_text(field.value)));
    }
  } else {
    print_line(plain_text(value));
  }
  return 0;
}

}  // namespace shim::ctl
