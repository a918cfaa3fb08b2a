#include "gresly/collect/remote_shell.hpp"

#include "gresly/base/hostlist.hpp"
#include "gresly/base/process.hpp"
#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/collect/live_slurm.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <unordered_map>

namespace gresly {
namespace {

constexpr std::size_t hosts_at_once = 64;

/// Adds a piece of a stream to `pending`, and hands on each line that is then whole.
template <typename Take> void take_whole_lines(std::string& pending, std::string_view piece, Take take) {
    for (std::size_t end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
        take(pending.append(piece.substr(0, end)));
        pending.clear();
        piece.remove_prefix(end + 1);
    }
    pending += piece;
}

/// The text after "host: " on a line of clush's, and that host.
std::pair<std::string, std::string_view> split_label(std::string_view line) {
    const std::size_t colon = std::min(line.find(": "), line.size());
    return {std::string(line.substr(0, colon)), line.substr(std::min(colon + 2, line.size()))};
}

class HostAsker {
public:
    HostAsker(const std::vector<std::string>& hosts, const std::string& script, const RemoteShell& shell)
        : hosts_(hosts), script_(script), shell_(shell), command_(trim(shell.command)) {
        if (command_.empty()) {
            command_ = programs_named("clush").empty() ? "ssh" : "clush";
        }
        program_ = base_name(split_words(command_).front());
        for (const std::string& host : hosts) {
            index_of_host_.emplace(host, answers_.size());
            answers_.push_back({.host = host});
        }
    }

    std::vector<HostAnswer> ask(const SlurmState& controller) && {
        if (program_ == "clush") {
            ask_through_clush();
        } else if (program_ == "srun") {
            ask_through_srun(controller);
        } else {
            ask_each([&](HostAnswer& answer) {
                std::vector<std::string> words{answer.host, "sh"};
                if (program_ == "ssh") {
                    words.insert(words.begin(), {"-T", "-oBatchMode=yes", "-oForwardAgent=no", "-oForwardX11=no"});
                }
                return words;
            });
        }
        return std::move(answers_);
    }

private:
    /// Only the user's own text is shell code: the rest are its arguments.
    [[nodiscard]] ProgramCall call_with(const std::vector<std::string>& arguments) const {
        ProgramCall call{{"/bin/sh", "-c", command_ + " \"$@\"", "sh"}, script_};
        call.words.insert(call.words.end(), arguments.begin(), arguments.end());
        return call;
    }

    void count_one_more() {
        if (++finished_; shell_.on_progress) {
            shell_.on_progress(finished_);
        }
    }

    /// One program a host. No arguments: the host is not to be asked.
    template <typename Arguments> void ask_each(Arguments arguments_for) {
        std::vector<ProgramCall> calls;
        std::vector<HostAnswer*> asked;
        for (HostAnswer& answer : answers_) {
            if (const std::vector<std::string> arguments = arguments_for(answer); arguments.empty()) {
                count_one_more();
            } else {
                calls.push_back(call_with(arguments));
                asked.push_back(&answer);
            }
        }
        std::vector<std::string> pending(calls.size());
        const auto read = [&](std::size_t call, std::string_view piece) {
            take_whole_lines(pending[call], piece, [&](std::string_view line) { asked[call]->reply.read_line(line); });
        };
        const std::vector<ProgramResult> results = run_programs(
            calls, {.timeout = shell_.timeout, .at_once = hosts_at_once, .on_output = read, .on_end = [&](auto) {
                        count_one_more();
                    }});
        for (std::size_t call = 0; call < calls.size(); ++call) {
            if (!asked[call]->reply.is_complete()) {
                asked[call]->failure = why_it_failed(results[call], shell_.timeout);
            }
        }
    }

    void ask_through_srun(const SlurmState& controller) {
        if (const std::string srun = slurm_program("srun"); command_.starts_with("srun") && !srun.empty()) {
            command_.replace(0, program_.size(), shell_quoted(srun));
        }
        std::unordered_map<std::string_view, const ReportedNode*> shown;
        for (const ReportedNode& node : controller.nodes) {
            shown.emplace(node.name, &node);
        }
        const bool names_partition = contains(command_, " -p") || contains(command_, " --partition");
        ask_each([&](HostAnswer& answer) -> std::vector<std::string> {
            const auto node = shown.find(answer.host);
            if (node != shown.end() && !node->second->state.value_or(node_in_service).takes_jobs()) {
                answer.failure = "srun cannot reach a node that is drained or down";
                return {};
            }
            std::vector<std::string> words{"--nodes=1",
                                           "--ntasks=1",
                                           "--nodelist=" + answer.host,
                                           "--job-name=gresly",
                                           "--chdir=/",
                                           fmt::format("--time={}", shell_.timeout.count() / 60 + 1),
                                           fmt::format("--immediate={}", shell_.timeout.count())};
            if (node != shown.end() && !node->second->partitions.empty() && !names_partition) {
                words.push_back("--partition=" + join(node->second->partitions, ","));
            }
            words.emplace_back("/bin/sh");
            return words;
        });
    }

    HostAnswer* answer_of(const std::string& host) {
        const auto found = index_of_host_.find(host);
        return found == index_of_host_.end() ? nullptr : &answers_[found->second];
    }

    void read_clush_line(std::string_view line) {
        const auto [host, text] = split_label(line);
        if (HostAnswer* const answer = answer_of(host); answer != nullptr && !answer->reply.is_complete()) {
            answer->reply.read_line(text);
            if (answer->reply.is_complete()) {
                count_one_more();
            }
        }
    }

    /// ssh's words stand after the host's name, and clush's own after "clush: " and a list of hosts.
    void read_clush_errors(std::string_view errors) {
        const std::string too_late = why_it_failed({.end = ProgramResult::End::timed_out}, shell_.timeout);
        for (const std::string_view line : split_lines(errors)) {
            const bool is_own = line.starts_with("clush: ");
            const auto [list, text] = split_label(without_prefix(line, "clush: "));
            const std::string names = list.substr(0, list.find(" ("));
            for (const std::string& host : expand_hostlist(names).value_or(std::vector<std::string>())) {
                if (HostAnswer* const answer = answer_of(host); answer != nullptr && text == "command timeout") {
                    answer->failure = too_late;
                } else if (answer != nullptr && (!is_own || answer->failure.empty())) {
                    answer->failure = text;
                }
            }
        }
    }

    /// One clush for all, so that a site's gateways are used. It times each host itself.
    void ask_through_clush() {
        const std::string seconds = std::to_string(shell_.timeout.count());
        const ProgramCall call = call_with({"--color=never", "-f", std::to_string(hosts_at_once), "-t", seconds, "-u",
                                            seconds, "-w", fold_hosts(hosts_), "sh"});
        const auto rounds = static_cast<std::int64_t>((hosts_.size() + hosts_at_once - 1) / hosts_at_once);
        std::string pending;
        const auto read = [&](std::size_t, std::string_view piece) {
            take_whole_lines(pending, piece, [&](std::string_view line) { read_clush_line(line); });
        };
        const ProgramResult result =
            run_programs({&call, 1}, {.timeout = shell_.timeout * rounds + std::chrono::seconds(10),
                                      .most_output = std::numeric_limits<std::size_t>::max(),
                                      .on_output = read})
                .front();
        read_clush_errors(result.errors);
        for (HostAnswer& answer : answers_) {
            if (answer.reply.is_complete()) {
                answer.failure.clear();
            } else if (answer.failure.empty()) {
                answer.failure = why_it_failed(result, shell_.timeout);
            }
        }
    }

    const std::vector<std::string>& hosts_;
    const std::string& script_;
    const RemoteShell& shell_;
    std::string command_;
    std::string program_;
    std::vector<HostAnswer> answers_;
    std::unordered_map<std::string, std::size_t> index_of_host_;
    std::size_t finished_ = 0;
};

}  // namespace

std::vector<HostAnswer> ask_hosts(const std::vector<std::string>& hosts, const std::string& script,
                                  const RemoteShell& shell, const SlurmState& controller) {
    return HostAsker(hosts, script, shell).ask(controller);
}

}  // namespace gresly
