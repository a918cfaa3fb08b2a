#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/programs/python_code.hpp"

#include <re2/re2.h>

namespace gresly {
namespace {

/// One of what the calls name. Its place is that of the first that names a GPU.
Formula choice_of_calls(const PythonCode& code, const RE2& calls) {
    static const Pattern adapts(R"(device_count|VISIBLE_DEVICES|(?i:n(?:um)?_?gpus?)\b)");
    static const Pattern follows_data(R"(\w\.device$)");
    Formula all{.kind = Formula::Kind::one_of};
    for (const std::string_view call : code.find_all(calls)) {
        const std::string_view arguments = code.arguments_after(call);
        const std::optional<std::string_view> device = argument_of(arguments, "device", 0);
        Formula choice = device ? formula_of(code, *device) : Formula{.kind = Formula::Kind::current_device};
        const bool names_none = device ? choice.kind == Formula::Kind::unknown && follows_data.occurs_in(*device) &&
                                             !contains(*device, "args")
                                       : call == ".to(";
        if (names_none || choice.kind == Formula::Kind::no_choice) {
            continue;
        }
        if (adapts.occurs_in(code.conditions_of(call)) ||
            (choice.kind == Formula::Kind::number && code.is_optional(call))) {
            choice = {};
        }
        choice.at =
            code.span_of(code.text().substr(text_before(code.text(), call).size(), call.size() + arguments.size() + 1));
        all.at = all.operands.empty() ? choice.at : all.at;
        all.operands.push_back(std::move(choice));
    }
    return all;
}

std::optional<Spreading> spreading_in(const PythonCode& code) {
    static const LazyRE2 spreads{
        R"(\b(?:nn\.)?DataParallel\(|\b(?:mp|multiprocessing)\.spawn\(|MirroredStrategy\(|\bLLM\(|)"
        R"(\bpmap\(|\b(?:make_mesh|create_device_mesh)\(|device_map *= *["'](?:auto|balanced))"};
    static const LazyRE2 trainer{R"(\b(?:Seq2Seq|SFT|DPO|GRPO|Reward)?Trainer\()"};
    static const LazyRE2 hugging_face{R"((?:import|from) +(?:transformers|trl)\b)"};
    const std::optional<std::string_view> found = code.find(*spreads);
    if (!found) {
        const std::optional<Span> at = code.find(*hugging_face) ? code.place_of(*trainer) : std::nullopt;
        return at ? std::optional(Spreading{.at = *at, .is_optional = true}) : std::nullopt;
    }
    Spreading result{.at = code.span_of(*found), .is_optional = code.is_optional(*found) || !found->ends_with('(')};
    const std::string_view arguments = found->ends_with('(') ? code.arguments_after(*found) : "";
    if (const auto count = keyword_argument(arguments, *found == "LLM(" ? "tensor_parallel_size" : "nprocs")) {
        result.count = formula_of(code, *count);
    } else if (*found == "LLM(") {
        result.count =
            Formula{.kind = contains(arguments, "**") ? Formula::Kind::unknown : Formula::Kind::number, .number = 1};
    }
    result.is_optional = result.is_optional || contains(arguments, "device") || contains(arguments, "gpu");
    return result;
}

}  // namespace

void read_device_choice(const PythonCode& code, ProgramSource& source) {
    static const LazyRE2 selects{
        R"((?:torch\.)?(?:cuda|accelerator)\.set_device(?:_index)?\(|cuda\.select_device\(|cuda\.Device\()"};
    static const LazyRE2 moves{R"(\.to\(|\.cuda\()"};
    static const LazyRE2 selects_from_list{R"(set_visible_devices\(\s*\w+\[)"};
    static const LazyRE2 takes_first{
        R"(\bAccelerator\(|(?m:^[ \t]*(?:import|from) +(?:tensorflow|keras|jax|flax|cupy)\b))"};
    static const LazyRE2 gpu_library{
        R"(\bcuda\b|(?:import|from) +(?:transformers|diffusers|vllm|(?:pytorch_)?lightning|deepspeed|ultralytics|cudf|cuml|pycuda)\b)"};
    static const LazyRE2 chooses_elsewhere{
        R"(accelerate|deepspeed|horovod|ignite|transformers|device_map|device_ids|cuda\.device\(|VISIBLE_DEVICES|)"
        R"(set_default_device|device_mesh|fully_shard|FSDP)"};
    source.selects = choice_of_calls(code, *selects);
    if (const std::optional<std::string_view> index = code.find(*selects_from_list)) {
        source.selects.operands.push_back(formula_of(code, code.arguments_after(*index)));
        source.selects.at = code.span_of(*index);
    }
    source.moves_to = choice_of_calls(code, *moves);
    source.spreads = spreading_in(code);
    source.takes_first_gpu = code.place_of(*takes_first);
    source.has_gpu_library = source.takes_first_gpu || code.find(*gpu_library);
    source.has_own_imports = source.has_own_imports || code.find(*chooses_elsewhere);
}

}  // namespace gresly
