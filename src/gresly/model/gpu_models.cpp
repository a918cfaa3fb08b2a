#include "gresly/model/gpu_models.hpp"

#include "gresly/base/text.hpp"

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

}  // namespace gresly
