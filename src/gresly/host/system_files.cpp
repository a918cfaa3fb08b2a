#include "gresly/host/system_files.hpp"

#include "gresly/base/file.hpp"
#include "gresly/base/text.hpp"

#include <algorithm>
#include <filesystem>

namespace gresly {

std::string read_attribute(const std::string& path) {
    constexpr std::size_t most_bytes = 16384;
    const Result<Descriptor> file = open_regular_file(path);
    return file ? std::string(trim(read_up_to(file->get(), most_bytes).value_or(""))) : "";
}

std::vector<std::string> names_in(const std::string& folder) {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
        names.push_back(entry->path().filename());
    }
    std::ranges::sort(names);
    return names;
}

bool path_exists(const std::string& path) {
    std::error_code error;
    return std::filesystem::exists(path, error);
}

}  // namespace gresly
