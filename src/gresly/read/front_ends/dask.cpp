#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/front_ends/front_ends.hpp"
#include "gresly/read/front_ends/job_words.hpp"
#include "gresly/read/front_ends/yaml.hpp"

#include <cmath>

namespace gresly {
namespace {

/// Dask reads "64GB" in decimal units and "64GiB" in binary ones, and gives Slurm binary units rounded up.
std::string slurm_memory(std::string_view size) {
    static const Pattern form(R"((?i)^\s*(\d{1,9}(?:\.\d{1,9})?)\s*([kmgt])(i?)b?\s*$)");
    const auto parts = form.find(size);
    if (!parts) {
        return {Datum::hole};
    }
    const auto power = static_cast<double>(std::string_view("kmgt").find(to_lower((*parts)[2].front())) + 1);
    const double mebibytes =
        std::stod(std::string((*parts)[1])) * std::pow((*parts)[3].empty() ? 1000 : 1024, power) / 1024 / 1024;
    return mebibytes >= 1024 ? fmt::format("{:.0f}G", std::ceil(mebibytes / 1024))
                             : fmt::format("{:.0f}M", std::ceil(mebibytes));
}

/// A call's arguments over the defaults from Dask's YAML, which spells the same names with hyphens.
struct DaskParameters {
    const Datum& call;
    const Datum& settings;

    const Datum& operator[](std::string_view name) const {
        const Datum& in_yaml = settings[name] ? settings[name] : settings[replace_all(name, "_", "-")];
        return call[name] ? call[name] : in_yaml;
    }
    [[nodiscard]] const Datum& either(std::string_view name, std::string_view fallback) const {
        const Datum& first = (*this)[name];
        return first && (first.kind != Datum::Kind::list || !first.items.empty()) ? first : (*this)[fallback];
    }
};

}  // namespace

Result<Datum> read_dask_settings(SourceView source) {
    return read_yaml(source).map([](const Datum& root) { return root["jobqueue"]["slurm"]; });
}

Submission dask_job(const SourceSet& sources, const Datum& call, const Datum& settings) {
    const DaskParameters parameters{call, settings};
    JobWords words(sources, SubmissionForm::dask, call ? call.at : settings.key_at);
    const Datum& skipped = parameters.either("job_directives_skip", "header_skip");
    const bool may_skip_any = skipped.is_computed() || std::ranges::any_of(skipped.items, &Datum::is_computed);
    const auto is_kept = [&](std::string_view line) {
        return !may_skip_any &&
               std::ranges::none_of(skipped.items, [&](const Datum& part) { return contains(line, part.text); });
    };
    if (const Datum& queue = parameters["queue"]; is_kept("#SBATCH -p " + queue.text)) {
        words.add_member("partition", queue);
    }
    if (is_kept("#SBATCH -n 1")) {
        words.add_default("ntasks", "1");
    }
    if (const Datum& cpus = parameters.either("job_cpu", "cores"); is_kept("#SBATCH --cpus-per-task=" + cpus.text)) {
        words.add_required("cpus-per-task", cpus);
    }
    const Datum& memory = parameters.either("job_mem", "memory");
    if (const std::string size = parameters["job_mem"] ? memory.text : slurm_memory(memory.text);
        is_kept("#SBATCH --mem=" + size)) {
        words.add_required("mem", memory, size);
    }
    if (const Datum& time = parameters["walltime"]; is_kept("#SBATCH -t " + time.text)) {
        words.add_member("time", time);
    }
    words.add_directives(parameters.either("job_extra_directives", "job_extra"));
    // `**settings` may add anything, and so may a jobqueue.yaml or a call that is not in the evidence.
    const auto is_unnamed = [](const Datum& argument) { return argument.key.empty(); };
    if (may_skip_any || !call || !parameters["queue"] || std::ranges::any_of(call.items, is_unnamed)) {
        words.note_unknown_options();
    }
    return std::move(words).finish();
}

}  // namespace gresly
