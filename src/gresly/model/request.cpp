#include "gresly/model/request.hpp"

#include <algorithm>
#include <array>

namespace gresly {

std::string GivenOption::spelling() const {
    return "--" + name + (value.text.empty() ? "" : "=" + value.text);
}

const GivenOption* Request::find(Option option) const {
    const auto found = std::ranges::find(settings, option, &GivenOption::option);
    return found == settings.end() ? nullptr : &*found;
}

const GivenOption* Request::find(std::string_view name) const {
    const auto found = std::ranges::find(settings, name, &GivenOption::name);
    return found == settings.end() ? nullptr : &*found;
}

void Request::set(GivenOption setting) {
    const auto earlier = std::ranges::find(settings, setting.name, &GivenOption::name);
    if (earlier != settings.end()) {
        replaced.push_back({std::move(*earlier), setting});
        settings.erase(earlier);
    }
    settings.push_back(std::move(setting));
}

void Request::remove(Option option) {
    std::erase_if(settings, [option](const GivenOption& setting) { return setting.option == option; });
}

std::string value_of(const Request& request, Option option) {
    const GivenOption* const given = request.find(option);
    return given != nullptr ? given->value.text : std::string();
}

std::string_view name_of(SlurmCommand command) {
    static constexpr std::array<std::string_view, 3> names{"sbatch", "srun", "salloc"};
    return names.at(static_cast<std::size_t>(command));
}

std::optional<SlurmCommand> slurm_command_named(std::string_view name) {
    for (const SlurmCommand command : {SlurmCommand::sbatch, SlurmCommand::srun, SlurmCommand::salloc}) {
        if (name_of(command) == name) {
            return command;
        }
    }
    return std::nullopt;
}

}  // namespace gresly
