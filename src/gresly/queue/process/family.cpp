#include "gresly/queue/process/family.hpp"

#include "gresly/base/file.hpp"
#include "gresly/base/text.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <map>
#include <random>
#include <set>
#include <thread>

namespace gresly {
namespace {

/// The top bits tell a mark from a limit that somebody meant.
constexpr unsigned mark_random_bits = 48;
constexpr std::uint64_t mark_signature = 0x6772;

struct LiveProcess {
    pid_t id = 0;
    Mark mark = 0;
};

Mark mark_in_environment(pid_t process) {
    const std::string prefix = fmt::format("{}=", mark_variable);
    const std::string items = read_file(fmt::format("/proc/{}/environ", process)).value_or("");
    for (const std::string_view item : split(items, '\0')) {
        if (item.starts_with(prefix)) {
            return parse_integer<Mark>(item.substr(prefix.size())).value_or(0);
        }
    }
    return 0;
}

/// Nothing if it has ended.
std::optional<pid_t> parent_of_live(pid_t process) {
    const std::string stat = read_file(fmt::format("/proc/{}/stat", process)).value_or("");
    // The name in brackets may hold anything.
    const auto fields = split_words(std::string_view(stat).substr(stat.rfind(')') + 1));
    constexpr std::size_t threads = 17;
    if (fields.size() <= threads || ((fields[0] == "Z" || fields[0] == "X") && parse_integer(fields[threads]) <= 1)) {
        return std::nullopt;
    }
    return parse_integer<pid_t>(fields[1]);
}

/// Adds the processes that are not in `listed` yet. False if one of them ended before it could be looked at.
bool add_new_processes(std::set<pid_t>& listed, std::multimap<pid_t, LiveProcess>& children) {
    bool saw_all = true;
    std::error_code error;
    for (std::filesystem::directory_iterator entry("/proc", error), end; !error && entry != end;
         entry.increment(error)) {
        const auto id = parse_integer<pid_t>(entry->path().filename().native());
        if (!id || !listed.insert(*id).second || (::kill(*id, 0) != 0 && errno == EPERM)) {
            continue;
        }
        // In this order, since a process that has ended seems to have no mark.
        const Mark mark = mark_of(*id);
        if (const auto parent = parent_of_live(*id)) {
            children.emplace(*parent, LiveProcess{*id, mark});
        } else {
            saw_all = false;
        }
    }
    return saw_all;
}

/// The processes that this one may signal, by their parents. One that forks and exits while /proc is read, as a daemon
/// does, leaves a child that the listing misses. So /proc is listed again until none has slipped through.
std::multimap<pid_t, LiveProcess> live_processes() {
    constexpr int most_listings = 1000;
    std::set<pid_t> listed;
    std::multimap<pid_t, LiveProcess> children;
    add_new_processes(listed, children);
    for (int listings = 1; listings < most_listings && !add_new_processes(listed, children); ++listings) {
    }
    return children;
}

}  // namespace

Mark new_mark() {
    std::random_device entropy;
    std::uniform_int_distribution<Mark> offset(1, (Mark{1} << mark_random_bits) - 1);
    return background_mark() + offset(entropy);
}

Mark background_mark() {
    return static_cast<Mark>(mark_signature << mark_random_bits);
}

void take_mark(Mark mark) {
    const rlimit limit{static_cast<rlim_t>(mark), RLIM_INFINITY};
    ::setrlimit(RLIMIT_LOCKS, &limit);
}

Mark mark_of(pid_t process) {
    rlimit limit{};
    if (::prlimit(process, RLIMIT_LOCKS, nullptr, &limit) != 0 || limit.rlim_max != RLIM_INFINITY) {
        return mark_in_environment(process);
    }
    return limit.rlim_cur >> mark_random_bits == mark_signature ? static_cast<Mark>(limit.rlim_cur) : 0;
}

std::vector<pid_t> Family::members() const {
    const pid_t self = ::getpid();
    auto children = live_processes();
    std::vector<pid_t> found;
    if (has_descendants) {
        found.push_back(self);
    }
    if (has_all_marked && mark != 0) {
        std::erase_if(children, [&](const auto& entry) {
            if (entry.second.mark == mark) {
                found.push_back(entry.second.id);
            }
            return entry.second.mark == mark;
        });
    }
    for (std::size_t i = 0; i < found.size(); ++i) {
        const auto [first, last] = children.equal_range(found[i]);
        for (auto child = first; child != last; ++child) {
            if (child->second.mark == 0 || child->second.mark == mark) {
                found.push_back(child->second.id);
            }
        }
        children.erase(first, last);
    }
    std::erase(found, self);
    return found;
}

void Family::signal(std::initializer_list<int> numbers) const {
    for (const pid_t member : members()) {
        for (const int number : numbers) {
            ::kill(member, number);
        }
    }
}

bool Family::end(std::chrono::milliseconds patience) const {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (auto pause = 1ms;; pause = std::min(2 * pause, 200ms)) {
        const std::vector<pid_t> left = members();
        for (const pid_t member : left) {
            ::kill(member, SIGKILL);
        }
        if (left.empty() || std::chrono::steady_clock::now() >= deadline) {
            return left.empty();
        }
        std::this_thread::sleep_for(pause);
    }
}

}  // namespace gresly
