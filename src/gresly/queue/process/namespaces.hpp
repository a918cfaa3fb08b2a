#pragma once

#include "gresly/base/file.hpp"

#include <string>
#include <vector>

namespace gresly {

/// A file that a process finds in the place of another.
struct FileCover {
    std::string file;
    std::string covered;
};

/// Gives processes a host name and some files of their own, under their user's own id.
class Namespaces {
public:
    /// Tries it once, and fails where the system forbids it.
    static Result<Namespaces> make(std::vector<FileCover> covers);

    /// In a child, before it runs its program. An empty name keeps this machine's. False with `errno` set.
    [[nodiscard]] bool enter(const std::string& host_name) const;

private:
    /// All share one, or the ranks of an MPI program could not read each other's memory. Root needs none.
    Descriptor user_;
    std::vector<FileCover> covers_;
};

}  // namespace gresly
