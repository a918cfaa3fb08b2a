#include "gresly/read/slurm_output/recognise.hpp"

namespace gresly {

bool looks_like_slurm_output(std::string_view text) {
    return text.find("CPUTot=") != std::string_view::npos;
}

}  // namespace gresly
