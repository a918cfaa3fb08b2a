#include "gresly/base/text.hpp"
#include "gresly/diagnose/checks.hpp"
#include "gresly/diagnose/context.hpp"
#include "gresly/evidence/cluster.hpp"

#include <algorithm>
#include <fmt/format.h>

namespace gresly {
namespace {

/// The value is sound as far as gresly knows, and yet the daemon names it as it exits.
std::optional<Finding> find_refused_setting(const Context& context) {
    for (const Symptom& symptom : context.symptoms) {
        if (symptom.kind != SymptomKind::setting_refused || symptom.subject.empty()) {
            continue;
        }
        const SlurmConf& conf = *context.cluster.config.on_host(symptom.host).slurm;
        const bool is_plugin = contains(symptom.subject, "/");
        const std::string_view bare = std::string_view(symptom.subject).substr(symptom.subject.find('/') + 1);
        const auto named = std::ranges::find_if(conf.settings, [&](const Setting& setting) {
            // Lists of plugins leave out the prefix, which starts as their key does.
            return conf.lists(setting.key, symptom.subject) || equal_ignoring_case(setting.key, symptom.subject) ||
                   (conf.lists(setting.key, bare) &&
                    starts_with_ignoring_case(setting.key, symptom.subject.substr(0, 3)));
        });
        if (named != conf.settings.end()) {
            using enum SymptomKind;
            return Finding{.message =
                               is_plugin
                                   ? fmt::format("the plugin {} is not installed or does not load, so the daemon exits",
                                                 symptom.subject)
                                   : fmt::format("the daemon refuses the value of {}, and exits", named->key),
                           .at = {{named->at, "set here"}, {symptom.at, "the daemon names it"}},
                           .predicts = {setting_refused, daemon_failed, config_refused},
                           .fix = Fix{is_plugin ? "if PluginDir lacks its file, install the package that has it or "
                                                  "name another; if not, the lines before this one say why it fails"
                                                : "correct the value from this release's manual of slurm.conf"}};
        }
    }
    return std::nullopt;
}

const Check<Context> refused_setting_check{RuleId::plugin_or_flag_unknown, find_refused_setting};

}  // namespace

}  // namespace gresly
