#include "gresly/queue/run/container.hpp"

#include "gresly/base/process.hpp"
#include "gresly/base/staged_file.hpp"
#include "gresly/base/text.hpp"

#include <algorithm>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace gresly {
namespace {

/// Empty if it is given without one.
std::optional<std::string> pyxis_option(const Request& request, std::string_view name) {
    const GivenOption* const found = request.find(name);
    return found == nullptr ? std::nullopt : std::optional(found->value.text);
}

Result<std::string> run_enroot(std::vector<std::string> words) {
    constexpr std::chrono::hours patience(2);
    words.insert(words.begin(), "enroot");
    ProgramResult result = run_program({words}, patience);
    if (!result.succeeded()) {
        return fail("enroot {} failed: {}", words[1], why_it_failed(result, patience));
    }
    return std::move(result.output);
}

/// The name of the image's container in enroot.
Result<std::string> unpack_image(const std::string& image, const QueueFolder& folder) {
    const bool is_file = image.starts_with('/') || image.starts_with('.');
    struct stat status{};
    if (is_file && ::stat(image.c_str(), &status) != 0) {
        return fail("cannot read the container image {}: {}", image, system_error_text());
    }
    std::string name = "gresly-" + stable_digest(fmt::format("{} {} {}", image, status.st_ino, status.st_mtime));
    const Descriptor lock(::open((folder.path() / "enroot.lock").c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, S_IRUSR));
    ::flock(lock.get(), LOCK_EX);
    const Result<std::string> present = run_enroot({"list"});
    if (!present || std::ranges::count(split_words(*present), name) > 0) {
        return present.map([&](const std::string&) { return name; });
    }
    const std::string fetched = folder.path() / (name + ".sqsh");
    const Result<std::string> made =
        (is_file ? Result<std::string>()
                 : run_enroot({"import", "--output", fetched, (contains(image, "://") ? "" : "docker://") + image}))
            .and_then([&](const std::string&) {
                return run_enroot({"create", "--name", name, "--", is_file ? image : fetched});
            });
    std::error_code ignored;
    std::filesystem::remove(fetched, ignored);
    return made.map([&](const std::string&) { return name; });
}

/// "SOURCE:TARGET:ro+rprivate" as the fields of an fstab line.
std::string fstab_entry(std::string_view mount) {
    const std::vector<std::string_view> parts = split(mount, ':');
    return fmt::format("{}:{}:none:x-create=auto,rbind{}", parts.at(0), parts.at(parts.size() > 1 ? 1 : 0),
                       parts.size() > 2 ? "," + replace_all(parts[2], "+", ",") : "");
}

/// These describe the host's own system.
bool stays_outside(std::string_view variable) {
    constexpr auto names =
        std::to_array<std::string_view>({"LANG", "LANGUAGE", "LC_ALL", "LD_LIBRARY_PATH", "PATH", "TERM", "TMPDIR"});
    return std::ranges::count(names, variable) > 0 || variable.starts_with("BASH_FUNC_");
}

std::vector<std::string> start_words(const Request& request, const std::string& script) {
    std::vector<std::string> words{"enroot", "start", "--rc", script};
    if (pyxis_option(request, "container-remap-root")) {
        words.emplace_back("--root");
    }
    if (pyxis_option(request, "container-writable")) {
        words.emplace_back("--rw");
    }
    const std::string mounts = pyxis_option(request, "container-mounts").value_or("");
    for (const std::string_view mount : split(mounts, ',')) {
        if (!split(mount, ':').empty()) {
            words.insert(words.end(), {"--mount", fstab_entry(mount)});
        }
    }
    return words;
}

}  // namespace

bool enroot_takes(const GivenOption& option, SlurmCommand command) {
    constexpr auto names = std::to_array<std::string_view>(
        {"container-env", "container-image", "container-mount-home", "container-mounts", "container-readonly",
         "container-remap-root", "container-workdir", "container-writable", "no-container-entrypoint",
         "no-container-mount-home", "no-container-remap-root"});
    return command == SlurmCommand::srun && std::ranges::count(names, option.name) > 0 &&
           !programs_named("enroot").empty();
}

Result<> enter_container(const Request& request, const QueueFolder& folder, std::vector<ProcessStart>& tasks) {
    const GivenOption* const image = request.find("container-image");
    if (image == nullptr || !enroot_takes(*image, request.command)) {
        return {};
    }
    // It stands in for the image's entry point, which pyxis does not run either.
    const std::string script = folder.path() / "container-start";
    const auto name = replace_file(script, "cd \"${1:-.}\" && shift && exec \"$@\"\n").and_then([&] {
        return unpack_image(image->value.text, folder);
    });
    if (!name) {
        return pass_on(name);
    }
    const std::string forced = pyxis_option(request, "container-env").value_or("");
    for (ProcessStart& task : tasks) {
        std::vector<std::string> words = start_words(request, script);
        for (const auto& [variable, value] : task.environment) {
            if (!stays_outside(variable) || std::ranges::count(split(forced, ','), variable) > 0) {
                words.insert(words.end(), {"--env", variable});
            }
        }
        if (folder.is_rehearsal()) {
            // Or enroot's hook would look for the GPUs that a rehearsal hides.
            words.insert(words.end(), {"--env", "NVIDIA_VISIBLE_DEVICES=void"});
        }
        if (pyxis_option(request, "container-mount-home") || pyxis_option(request, "no-container-mount-home")) {
            task.environment["ENROOT_MOUNT_HOME"] = {pyxis_option(request, "container-mount-home") ? "y" : "n"};
        }
        words.insert(words.end(), {"--", *name, pyxis_option(request, "container-workdir").value_or(".")});
        task.command.insert(task.command.begin(), words.begin(), words.end());
    }
    return {};
}

}  // namespace gresly
