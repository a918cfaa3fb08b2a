#pragma once

#include "gresly/model/environment.hpp"

#include <string>
#include <vector>

// Who and where this process is.
namespace gresly {

struct User {
    unsigned id = 0;
    unsigned group_id = 0;
    std::string name;
    std::string home;
    std::string shell;
};

const User& current_user();
const std::string& current_group_name();
/// Differs after each boot.
std::string boot_id();
/// The path of gresly itself.
std::string own_program();

Environment own_environment();
/// Between an environment and its NAME=VALUE items.
Environment environment_of(const std::vector<std::string>& items);
std::vector<std::string> items_of(const Environment& environment);
/// Empty if it is not set.
std::string value_in(const Environment& environment, std::string_view name);

}  // namespace gresly
