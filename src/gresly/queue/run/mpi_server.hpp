#pragma once

#include "gresly/base/result.hpp"
#include "gresly/model/environment.hpp"

#include <memory>
#include <string>
#include <vector>

namespace gresly {

/// Where the ranks of a step are.
struct MpiWorld {
    std::string name;
    std::vector<std::string> nodes;
    /// Each rank's place in `nodes`.
    std::vector<std::size_t> node_of_rank;
    /// For the server's files.
    std::string folder;
};

/// The PMIx server through which a step's ranks find each other. One serves all nodes, since all are this machine.
/// A process may have one at a time.
class MpiServer {
public:
    /// Fails if OpenPMIx is not installed.
    static Result<std::unique_ptr<MpiServer>> start(MpiWorld world);

    MpiServer() = default;
    MpiServer(const MpiServer&) = delete;
    MpiServer& operator=(const MpiServer&) = delete;
    virtual ~MpiServer() = default;

    /// Lets a rank connect, and adds the variables that lead it here.
    virtual Result<> admit(int rank, Environment& environment) = 0;

    /// Whether a rank that has ended had connected and not finalized, as after an abort. The others would wait for
    /// ever.
    [[nodiscard]] virtual bool has_left_early(int rank) const = 0;
};

}  // namespace gresly
