#pragma once

// The part of the PMIx Standard's ABI that the queue's server uses, so that no build needs OpenPMIx's headers.

#include <array>
#include <cstddef>
#include <cstdint>

namespace gresly::pmix {

using Status = int;
inline constexpr Status success = 0;
/// Done at once, so that no callback follows.
inline constexpr Status operation_succeeded = -157;

// NOLINTNEXTLINE(performance-enum-size): the ABI gives its size
enum class Type : std::uint16_t { none = 0, text = 3, uint16 = 13, uint32 = 14, info = 24, array = 39, rank = 40 };

struct Array {
    Type type = Type::none;
    std::size_t size = 0;
    void* items = nullptr;
};

struct Info {
    std::array<char, 512> key{};
    std::uint32_t flags = 0;
    alignas(void*) Type type = Type::none;
    union {
        std::array<void*, 3> largest{};
        std::uint16_t uint16;
        std::uint32_t uint32;
        char* text;
        Array* array;
    } value;
};

struct Client {
    std::array<char, 256> job{};
    std::uint32_t rank = 0;
};

using Reply = void (*)(Status, void* request);
using DataReply = void (*)(Status, const char* data, std::size_t size, void* request, void* release, void* released);

/// What the library asks of its host. It copies as many members as its version has.
struct Module {
    Status (*client_connected)(const Client*, void* server, Reply, void* request) = nullptr;
    Status (*client_finalized)(const Client*, void* server, Reply, void* request) = nullptr;
    Status (*abort)(const Client*, void* server, int status, const char* message, Client* victims, std::size_t count,
                    Reply, void* request) = nullptr;
    Status (*fence)(const Client*, std::size_t count, const Info*, std::size_t info_count, char* data, std::size_t size,
                    DataReply, void* request) = nullptr;
    std::array<void*, 124> unsupported{};
};

using ServerInit = Status(Module*, Info*, std::size_t count);
using ServerFinalize = Status();
using RegisterJob = Status(const char* job, int local_ranks, Info*, std::size_t count, Reply, void* request);
using RegisterClient = Status(const Client*, unsigned user, unsigned group, void* server, Reply, void* request);
using SetupFork = Status(const Client*, char*** environment);
using ErrorString = const char*(Status);

namespace key {
inline constexpr const char* job_size = "pmix.job.size";
inline constexpr const char* univ_size = "pmix.univ.size";
inline constexpr const char* max_procs = "pmix.max.size";
inline constexpr const char* app_size = "pmix.app.size";
inline constexpr const char* job_id = "pmix.jobid";
inline constexpr const char* num_nodes = "pmix.num.nodes";
inline constexpr const char* job_num_apps = "pmix.job.napps";
inline constexpr const char* session_folder = "pmix.tmpdir";
inline constexpr const char* namespace_folder = "pmix.nsdir";
inline constexpr const char* proc_data = "pmix.pdata";
inline constexpr const char* rank = "pmix.rank";
inline constexpr const char* global_rank = "pmix.grank";
inline constexpr const char* app_rank = "pmix.apprank";
inline constexpr const char* app_number = "pmix.appnum";
inline constexpr const char* local_rank = "pmix.lrank";
inline constexpr const char* node_rank = "pmix.nrank";
inline constexpr const char* hostname = "pmix.hname";
inline constexpr const char* node_id = "pmix.nodeid";
inline constexpr const char* node_info_array = "pmix.node.arr";
inline constexpr const char* local_size = "pmix.local.size";
inline constexpr const char* node_size = "pmix.node.size";
inline constexpr const char* local_peers = "pmix.lpeers";
inline constexpr const char* local_leader = "pmix.lldr";
inline constexpr const char* server_folder = "pmix.srvr.tmpdir";
}  // namespace key

}  // namespace gresly::pmix
