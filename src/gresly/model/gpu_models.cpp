#include "gresly/model/gpu_models.hpp"

#include "gresly/base/text.hpp"

#include <map>
#include <re2/re2.h>

namespace gresly {

std::string model_in(std::string_view text) {
    // The longer of two models that start alike comes first.
    static const LazyRE2 model = {"(?:^|[^a-z0-9]|nvidia|tesla|quadro|geforce|rtx|gtx|gpu|amd)"
                                  "(a[1-6][05]00|a800|a100|a10|a16|a30|a40|a2|h[128]00|h20|b[123]00|l40|l20|l4|t4|v100|"
                                  "p100|p40|p4|k80|k40|k20|m60|m40|"
                                  "mi[1-3][0-9][05]|mi[56]0|[1-5]0[5-9]0|[4568]000)(?:$|[^0-9])"};
    std::string found;
    RE2::PartialMatch(to_lower(text), *model, &found);
    return found;
}

std::string short_type(const std::string& detected) {
    static const LazyRE2 profile = {R"((\d+g\.\d+gb\S*)$)"};
    std::string name;
    if (!RE2::PartialMatch(detected, *profile, &name)) {
        name = model_in(detected);
    }
    return name.empty() || !contains(detected, name) ? detected : name;
}

std::optional<ModelFacts> facts_of_model(std::string_view text) {
    // "6000" and its like are left out, since each names cards of three generations.
    static const std::map<std::string_view, ModelFacts> models{
        {"k20", {35, 5}},    {"k40", {35, 12}},   {"k80", {37, 12}},   {"m40", {52, 12}},    {"m60", {52, 8}},
        {"p100", {60, 12}},  {"p4", {61, 8}},     {"p40", {61, 24}},   {"1080", {61, 8}},    {"v100", {70, 16}},
        {"t4", {75, 16}},    {"2080", {75, 8}},   {"a100", {80, 40}},  {"a800", {80, 40}},   {"a30", {80, 24}},
        {"a2", {86, 16}},    {"a10", {86, 24}},   {"a16", {86, 16}},   {"a40", {86, 48}},    {"a4000", {86, 16}},
        {"a5000", {86, 24}}, {"a6000", {86, 48}}, {"3080", {86, 10}},  {"3090", {86, 24}},   {"l4", {89, 24}},
        {"l20", {89, 48}},   {"l40", {89, 48}},   {"4080", {89, 16}},  {"4090", {89, 24}},   {"h100", {90, 80}},
        {"h800", {90, 80}},  {"h20", {90, 96}},   {"h200", {90, 141}}, {"b200", {100, 180}}, {"b300", {103, 288}},
        {"5080", {120, 16}}, {"5090", {120, 32}}, {"mi50", {0, 16}},   {"mi100", {0, 32}},   {"mi210", {0, 64}},
        {"mi250", {0, 64}},  {"mi300", {0, 128}}};
    static const LazyRE2 size{R"((\d{1,3})gb)"};
    const auto found = models.find(model_in(text));
    if (found == models.end()) {
        return std::nullopt;
    }
    ModelFacts facts = found->second;
    RE2::PartialMatch(to_lower(text), *size, &facts.memory_gb);
    return facts;
}

}  // namespace gresly
