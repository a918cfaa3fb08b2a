#pragma once

#include "gresly/diagnose/context.hpp"
#include "gresly/model/submission.hpp"

#include <span>
#include <vector>

namespace gresly {

/// The symptoms that no finding has accounted for yet.
using OpenSymptoms = std::vector<const Symptom*>;

std::vector<const Symptom*> of_kind(const OpenSymptoms& symptoms, SymptomKind kind);

void find_driver_mismatch(const Context& context, const OpenSymptoms& open, Findings& findings);
void find_process_outside_job(const Context& context, const OpenSymptoms& open, std::span<const Submission> jobs,
                              Findings& findings);
void find_refusing_submit_host(const Context& context, const OpenSymptoms& open, std::span<const Submission> jobs,
                               Findings& findings);
/// Messages whose own words leave one of the causes that their kind has.
void find_faults_in_words(const Context& context, const OpenSymptoms& open, std::span<const Submission> jobs,
                          Findings& findings);
/// The cause that the text around a message leaves, where too little is shown to simulate it.
std::optional<Finding> circumstantial_cause(const Context& context, const Symptom& symptom);
/// As `circumstantial_cause`, for what a job or its program shows.
std::optional<Finding> circumstantial_job_cause(const Context& context, const Symptom& symptom);
Finding likely_cause(const Symptom& symptom, RuleId rule, std::string message, std::string fix);
/// The setting or option that a message with one cause is about. Nowhere if the evidence does not show it.
Span setting_named_by(const Context& context, const Symptom& symptom);

/// Messages that have one cause, whatever the files that are not at hand hold.
void find_self_evident_faults(const Context& context, const OpenSymptoms& open, Findings& findings);

}  // namespace gresly
