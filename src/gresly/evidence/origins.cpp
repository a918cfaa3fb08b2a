#include "gresly/evidence/origins.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/catalogue/symptoms.hpp"

#include <map>

namespace gresly {

namespace {

/// A file's name with "#" for each number, and for each mark of Slurm's that stands for one.
std::string shape_of_name(std::string_view path) {
    static const Pattern number(R"((?:%\d*[AaJjnst]|\d)+)");
    std::string shape;
    std::string_view rest = base_name(path);
    while (const auto found = number.find(rest)) {
        shape.append(text_before(rest, (*found)[0])).append("#");
        rest = text_after(rest, (*found)[0]);
    }
    return shape.append(rest);
}

/// A key that several jobs share leads to none of them.
template <typename Key> class JobIndex {
public:
    void add(Key key, const Submission& job) {
        const auto [entry, is_new] = jobs_.try_emplace(std::move(key), &job);
        entry->second = entry->second == &job ? &job : nullptr;
    }

    [[nodiscard]] const Submission* find(const Key& key) const {
        const auto found = jobs_.find(key);
        return found == jobs_.end() ? nullptr : found->second;
    }

private:
    std::map<Key, const Submission*> jobs_;
};

class OriginFinder {
public:
    explicit OriginFinder(std::span<const Submission> jobs) {
        for (const Submission& job : jobs) {
            for (const Span output : job.form == SubmissionForm::job_record ? std::vector<Span>() : job.output) {
                by_output_.add(output.source, job);
            }
            for (const SourceId output : job.session_output) {
                by_output_.add(output, job);
            }
            if (!job.id.empty()) {
                by_id_.add(job.id, job);
            }
            for (const Option stream : {Option::output, Option::error}) {
                const std::string name =
                    replace_all(value_of(job.request, stream), "%x", value_of(job.request, Option::job_name));
                by_name_.add(std::string(base_name(name)), job);
                by_shape_.add(shape_of_name(name), job);
            }
        }
    }

    [[nodiscard]] const Submission* job_of(const Symptom& symptom, const Document& document) const {
        const bool is_named_output = document.kind == DocumentKind::output && !document.name.empty();
        for (const Submission* job : {by_output_.find(document.source), by_id_.find(symptom.job_id),
                                      is_named_output ? by_name_.find(std::string(base_name(document.name))) : nullptr,
                                      is_named_output ? by_shape_.find(shape_of_name(document.name)) : nullptr}) {
            if (job != nullptr) {
                return job;
            }
        }
        return nullptr;
    }

private:
    JobIndex<SourceId> by_output_;
    JobIndex<std::string> by_id_;
    JobIndex<std::string> by_name_;
    JobIndex<std::string> by_shape_;
};

std::string_view job_id_beside(const Symptom& symptom, const Document& document, const SourceSet& sources) {
    static const Pattern in_message(R"((?:[Jj]ob(?:Id=| )|JOB |STEP |StepId=)(\d+))");
    static const Pattern in_name(R"(slurm-(\d+)[\d_]*\.(?:out|err)$)");
    const std::string_view id = in_message.group_in(sources.text(symptom.at));
    return id.empty() ? in_name.group_in(document.name) : id;
}

}  // namespace

void trace_origins(const Inputs& inputs, std::span<const Submission> jobs, std::span<Symptom> symptoms) {
    const OriginFinder finder(symptoms.empty() ? jobs.first(0) : jobs);
    for (Symptom& symptom : symptoms) {
        const Document* const document = inputs.document_of(symptom.at);
        symptom.seen_in = document == nullptr ? DocumentKind::unrecognised : document->kind;
        if (document == nullptr || phase_of(symptom) == Phase::daemon) {
            continue;
        }
        symptom.job_id = symptom.job_id.empty() ? job_id_beside(symptom, *document, *inputs.sources) : symptom.job_id;
        if (const Submission* const job = finder.job_of(symptom, *document)) {
            symptom.job = job->number;
            symptom.job_id = symptom.job_id.empty() ? job->id : symptom.job_id;
        }
    }
}

}  // namespace gresly
