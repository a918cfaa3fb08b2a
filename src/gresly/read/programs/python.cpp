#include "gresly/read/programs/python.hpp"

#include "gresly/base/text.hpp"
#include "gresly/read/programs/python_code.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace gresly {
namespace {

/// A literal, a list of literals, or a name that is given one once. Absent for "auto" and -1.
Fact<int> count_in(const PythonCode& code, std::string_view value) {
    static const LazyRE2 list{R"(\[[\d,\s]*\d[,\s]*\])"};
    if (code.assigned_to(value).size() == 1) {
        value = code.assigned_to(value)[0];
    }
    const Span at = code.span_of(value);
    if (value == "-1" || contains(value, "auto") || value == "torch.cuda.device_count()") {
        return Fact<int>::absent(at);
    }
    if (RE2::FullMatch(std::string(value), *list)) {
        return Fact<int>::known(
            static_cast<int>(split_words(replace_all(value.substr(1, value.size() - 2), ",", " ")).size()), at);
    }
    const std::optional<int> number = parse_integer(value);
    return number ? Fact<int>::known(*number, at) : Fact<int>();
}

/// An excerpt has no imports, and there the module's usual short names tell Lightning's Trainer from others.
bool uses_lightning(const PythonCode& code) {
    static const LazyRE2 imports{R"((?:import|from) +(?:pytorch_)?lightning)"};
    static const LazyRE2 short_name{R"(\b(?:pl|L)\.Trainer\()"};
    if (contains(code.text(), "import ")) {
        return contains(code.text(), "lightning") && code.find(*imports);
    }
    return code.find(*short_name).has_value();
}

std::optional<Trainer> trainer_in(const PythonCode& code) {
    if (!uses_lightning(code)) {
        return std::nullopt;
    }
    static const LazyRE2 call{R"(\b(?:Trainer|Fabric)\()"};
    static const LazyRE2 opts_out{
        R"(LightningEnvironment|SLURMEnvironment\.detect|SLURM_JOB_NAME|(?:del |pop\().*SLURM_NTASKS)"};
    const std::vector<std::string_view> calls = code.find_all(*call);
    if (calls.empty()) {
        return std::nullopt;
    }
    const std::string_view arguments = code.arguments_after(calls[0]);
    if (contains(keyword_argument(arguments, "accelerator").value_or(""), "cpu")) {
        return std::nullopt;
    }
    const Span at = code.span_of(calls[0].substr(0, calls[0].size() - 1));
    Trainer result{.at = at, .detects_slurm = !code.find(*opts_out)};
    if (calls.size() > 1) {
        return result;
    }
    const bool has_more = contains(arguments, "**");
    std::optional<std::string_view> devices = keyword_argument(arguments, "devices");
    devices = devices ? devices : keyword_argument(arguments, "gpus");
    if (devices || !has_more) {
        result.devices = devices ? count_in(code, *devices) : Fact<int>::absent(at);
    }
    if (const std::optional<std::string_view> nodes = keyword_argument(arguments, "num_nodes"); nodes || !has_more) {
        result.nodes = nodes ? count_in(code, *nodes) : Fact<int>::assumed(1, at);
    }
    return result;
}

std::optional<DeviceOverride> override_in(const PythonCode& code) {
    if (!contains(code.text(), "_VISIBLE_DEVICES")) {
        return std::nullopt;
    }
    static const LazyRE2 assignment{
        R"((?:os\.)?environ\[["']((?:CUDA|HIP|ROCR)_VISIBLE_DEVICES)["']\] *= *(?:["']([\d, -]*)["'] *(?m:$|;)|[^=\n;][^\n;]*))"};
    const std::vector<std::string_view> found = code.find_all(*assignment);
    if (found.empty()) {
        return std::nullopt;
    }
    static const LazyRE2 from_option{R"(\] *=.*\b(?:args|opts?|cfg|config|FLAGS)\b)"};
    DeviceOverride result{.at = code.span_of(trim(found[0])),
                          .is_from_argument = RE2::PartialMatch(std::string(found[0]), *from_option)};
    std::string value;
    RE2::FullMatch(std::string(found[0]), *assignment, &result.variable, &value);
    if (contains(code.conditions_of(found[0]), "VISIBLE_DEVICES")) {
        // It only fills in for a list that is missing.
        return std::nullopt;
    }
    if (found.size() == 1 && !value.empty() && !code.is_optional(found[0])) {
        result.value = replace_all(value, " ", "");
    }
    return result;
}

/// The first match that is sure to run.
std::optional<Span> place_of_certain(const PythonCode& code, const RE2& pattern) {
    for (const std::string_view found : code.find_all(pattern)) {
        if (!code.is_optional(found)) {
            return code.span_of(found);
        }
    }
    return std::nullopt;
}

/// The first of these calls, unless its arguments mention `word`.
std::optional<Span> call_without(const PythonCode& code, const RE2& call, std::string_view word) {
    const std::optional<std::string_view> found = code.find(call);
    if (!found || contains(code.arguments_after(*found), word)) {
        return std::nullopt;
    }
    return code.span_of(found->substr(0, found->size() - 1));
}

bool imports_own_modules(const PythonCode& code) {
    static const LazyRE2 import{R"((?m)(?:^|;)[ \t]*(?:import|from) +[\w.]+)"};
    static const LazyRE2 common{
        R"(\b(?:import|from) +(?:os|sys|re|time|math|json|random|socket|argparse|logging|pathlib|typing|datetime|)"
        R"(collections|itertools|functools|dataclasses|numpy|scipy|pandas|tqdm|torch|torchvision)\b)"};
    return std::ranges::any_of(code.find_all(*import),
                               [](std::string_view line) { return !RE2::PartialMatch(std::string(line), *common); });
}

}  // namespace

ProgramSource read_python(const ShellText& text) {
    static const LazyRE2 uses_gpu{R"(\.cuda\(|cuda\.set_device|["']cuda(?::[^"']*)?["']|["']nccl["']|)"
                                  R"(accelerator *= *["']gpu["']|import cupy)"};
    static const LazyRE2 can_do_without{R"(is_available\(|["']cpu["']|["']gloo["'])"};
    static const LazyRE2 group{R"(init_process_group|DistributedDataParallel|hvd\.init|nccl\.\w+)"};
    static const LazyRE2 jax{R"(jax\.distributed\.initialize\()"};
    static const LazyRE2 submitit{R"(TorchDistributedEnvironment\(\)\.export\()"};
    const PythonCode code(text);
    return {.device = device_in(code),
            .has_own_imports = imports_own_modules(code),
            .needs_gpu = code.find(*can_do_without) ? std::nullopt : place_of_certain(code, *uses_gpu),
            .joins_group = code.place_of(*group),
            .sets_devices = override_in(code),
            .trainer = trainer_in(code),
            .jax_initialize = call_without(code, *jax, "local_device_ids"),
            .jax_is_optional = !place_of_certain(code, *jax),
            .submitit_export = call_without(code, *submitit, "False")};
}

}  // namespace gresly
