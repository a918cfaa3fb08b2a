#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/model/slurm_values.hpp"
#include "gresly/read/front_ends/code.hpp"
#include "gresly/read/front_ends/erb.hpp"
#include "gresly/read/front_ends/front_ends.hpp"
#include "gresly/read/front_ends/job_words.hpp"
#include "gresly/read/front_ends/yaml.hpp"

#include <set>

namespace gresly {
namespace {

constexpr std::size_t most_portal_jobs = 24;

/// The keys of the `script:` map come first, so `native` wins where both set an option.
Submission portal_job(const SourceSet& sources, SubmissionForm form, const Datum& script, const Datum& more_words,
                      Span at) {
    JobWords words(sources, form, at);
    words.add_member("reservation", script["reservation_id"]);
    words.add_member("partition", script["queue_name"]);
    const auto seconds = parse_integer(script["wall_time"].text);
    words.add_member("time", script["wall_time"],
                     seconds > 0 ? format_minutes((std::int64_t{*seconds} + 59) / 60) : std::string{Datum::hole});
    words.add_member("array", script["job_array_request"]);
    words.add_member("qos", script["qos"]);
    words.add_member("gpus-per-node", script["gpus_per_node"]);
    words.add_member("ntasks", script["cores"]);
    words.add_words(script["native"]);
    words.add_words(more_words);
    Submission job = std::move(words).finish();
    // The form's own fields are merged in, and the script that is submitted may have directives.
    job.partial = true;
    return job;
}

/// Templates often build the options as a Ruby array, and print it in a loop.
std::vector<Datum> option_arrays_in(SourceView source, const std::vector<std::string_view>& code) {
    static const Pattern array_of_options(R"((\[\s*["']-[^\]]*\]))");
    std::vector<Datum> arrays;
    for (std::string_view rest : code) {
        for (auto found = array_of_options.find(rest); found && arrays.size() < most_portal_jobs;
             found = array_of_options.find(rest)) {
            const std::string_view array = found->front();
            if (auto list = read_list_literal(source, array)) {
                arrays.push_back(std::move(*list));
            }
            rest.remove_prefix(static_cast<std::size_t>(array.data() - rest.data()) + array.size());
        }
    }
    return arrays;
}

std::optional<Submission> logged_job(const SourceSet& sources, SourceView log, std::string_view array) {
    auto call = read_list_literal(log, array);
    const auto is_sbatch = [](const Datum& word) { return base_name(word.text) == "sbatch"; };
    if (!call || std::ranges::none_of(call->items, is_sbatch)) {
        return std::nullopt;
    }
    const auto sbatch = std::ranges::find_if(call->items, is_sbatch);
    JobWords words(sources, SubmissionForm::open_ondemand_record, sbatch->at);
    call->items.erase(call->items.begin(), sbatch + 1);
    words.add_words(*call);
    words.note_unknown_options();
    return std::move(words).finish();
}

}  // namespace

Result<std::vector<Submission>> read_portal_settings(const SourceSet& sources, SourceId source) {
    const SourceView file(sources, source);
    const Template erb = read_template(file.text);
    const bool is_json = trim(file.text).starts_with('{');
    const SubmissionForm form = is_json ? SubmissionForm::open_ondemand_record : SubmissionForm::open_ondemand;
    std::vector<Submission> jobs;
    std::optional<Error> first_error;
    for (const std::string& variant : erb.variants) {
        SourceView masked = file;
        masked.text = variant;
        const auto root = read_yaml(masked);
        if (!root) {
            first_error = first_error.value_or(root.error());
            continue;
        }
        const Datum& script = is_json && !(*root)["script"] ? *root : (*root)["script"];
        const Span at = script.key_at.has_text() ? script.key_at : sources.line_of(file.span_of(file.text));
        for (const Datum& array : jobs.empty() ? option_arrays_in(file, erb.code) : std::vector<Datum>()) {
            jobs.push_back(portal_job(sources, form, script, array, at));
        }
        jobs.push_back(portal_job(sources, form, script, {}, at));
    }
    if (jobs.empty()) {
        return tl::unexpected(*first_error);
    }
    return jobs;
}

std::vector<Submission> read_portal_log(const SourceSet& sources, SourceId source) {
    static const Pattern execve(R"(execve = (\[.*sbatch.*))");
    const SourceView log(sources, source);
    const std::vector<std::string_view> lines = split_lines(log.text);
    std::vector<Submission> jobs;
    std::set<std::string_view> seen;
    for (std::size_t index = lines.size(); index-- > 0 && seen.size() < most_portal_jobs;) {
        const std::string_view array = execve.group_in(lines[index].substr(0, most_front_end_bytes));
        auto job = !array.empty() && seen.insert(array).second ? logged_job(sources, log, array) : std::nullopt;
        if (!job) {
            continue;
        }
        if (index + 1 < lines.size() && contains(lines[index + 1], "sbatch: ")) {
            job->result = SubmitResult::refused;
            job->output = {log.span_of(lines[index + 1])};
        }
        jobs.push_back(std::move(*job));
    }
    return jobs;
}

}  // namespace gresly
