#include "gresly/queue/process/identity.hpp"

#include "gresly/base/file.hpp"
#include "gresly/base/text.hpp"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <filesystem>

namespace gresly {

const User& current_user() {
    static const User user = [] {
        User found{::geteuid(), ::getegid(), std::to_string(::geteuid()), "/", "/bin/sh"};
        if (const passwd* const entry = ::getpwuid(found.id)) {
            found.name = entry->pw_name;
            found.home = entry->pw_dir;
            found.shell = entry->pw_shell;
        }
        return found;
    }();
    return user;
}

const std::string& current_group_name() {
    static const std::string name = [] {
        const group* const entry = ::getgrgid(::getegid());
        return entry != nullptr ? entry->gr_name : std::to_string(::getegid());
    }();
    return name;
}

std::string boot_id() {
    return std::string(trim(read_file("/proc/sys/kernel/random/boot_id").value_or("")));
}

std::string own_program() {
    // After an upgrade the link says this of the old file, and the new one is at the same path.
    constexpr std::string_view replaced = " (deleted)";
    std::error_code ignored;
    const std::string path = std::filesystem::read_symlink("/proc/self/exe", ignored);
    return path.ends_with(replaced) ? path.substr(0, path.size() - replaced.size()) : path;
}

Environment own_environment() {
    std::vector<std::string> items;
    for (char** item = environ; *item != nullptr; ++item) {
        items.emplace_back(*item);
    }
    return environment_of(items);
}

Environment environment_of(const std::vector<std::string>& items) {
    Environment environment;
    for (const std::string& item : items) {
        if (const std::size_t equals = item.find('='); equals != std::string::npos) {
            environment[item.substr(0, equals)] = {item.substr(equals + 1)};
        }
    }
    return environment;
}

std::vector<std::string> items_of(const Environment& environment) {
    std::vector<std::string> items;
    items.reserve(environment.size());
    for (const auto& [name, value] : environment) {
        items.push_back(name + '=' + value.text);
    }
    return items;
}

std::string value_in(const Environment& environment, std::string_view name) {
    const auto found = environment.find(name);
    return found == environment.end() ? std::string() : found->second.text;
}

}  // namespace gresly
