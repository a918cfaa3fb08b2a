#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// A Ruby template, taken apart without running it.
struct Template {
    /// Texts as long as the template, with its code blanked out and holes for what it prints. The first has nothing
    /// that stands under a condition or in a loop, and each of the others has one such branch.
    std::vector<std::string> variants;
    /// The code of the tags that stand alone on their lines, as views into the template.
    std::vector<std::string_view> code;
};

Template read_template(std::string_view text);

}  // namespace gresly
