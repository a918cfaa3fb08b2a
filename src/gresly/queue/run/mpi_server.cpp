#include "gresly/queue/run/mpi_server.hpp"

#include "gresly/base/shared_library.hpp"
#include "gresly/base/text.hpp"
#include "gresly/queue/process/identity.hpp"

#include <csignal>
#include <cstring>
#include <deque>
#include <fmt/format.h>
#include <mutex>
#include <pmix.h>
#include <pmix_server.h>
#include <set>
#include <unistd.h>

namespace gresly {
namespace {

/// PMIx's keys and values, with the storage that they point into.
class InfoList {
public:
    void add_count(const char* key, std::size_t count) {
        value_for(key, PMIX_UINT32).data.uint32 = static_cast<std::uint32_t>(count);
    }
    void add_local_rank(const char* key, std::size_t rank) {
        value_for(key, PMIX_UINT16).data.uint16 = static_cast<std::uint16_t>(rank);
    }
    void add_rank(const char* key, std::size_t rank) {
        value_for(key, PMIX_PROC_RANK).data.rank = static_cast<pmix_rank_t>(rank);
    }
    void add_text(const char* key, std::string text) {
        value_for(key, PMIX_STRING).data.string = texts_.emplace_back(std::move(text)).data();
    }

    /// `fill` adds the members of a list within this one.
    template <typename Fill> void add_list(const char* key, const Fill& fill) {
        InfoList& list = *lists_.emplace_back(std::make_unique<InfoList>());
        fill(list);
        list.whole_ = {.type = PMIX_INFO, .size = list.items.size(), .array = list.items.data()};
        value_for(key, PMIX_DATA_ARRAY).data.darray = &list.whole_;
    }

    std::vector<pmix_info_t> items;

private:
    pmix_value_t& value_for(std::string_view key, pmix_data_type_t type) {
        pmix_info_t& info = items.emplace_back();
        key.copy(info.key, PMIX_MAX_KEYLEN);
        info.value.type = type;
        return info.value;
    }

    std::deque<std::string> texts_;
    std::vector<std::unique_ptr<InfoList>> lists_;
    pmix_data_array_t whole_{};
};

InfoList describe_world(const MpiWorld& world) {
    std::vector<std::vector<std::size_t>> ranks_on(world.nodes.size());
    InfoList job;
    for (const char* const key : {PMIX_JOB_SIZE, PMIX_UNIV_SIZE, PMIX_MAX_PROCS, PMIX_APP_SIZE}) {
        job.add_count(key, world.node_of_rank.size());
    }
    job.add_text(PMIX_JOBID, world.name);
    job.add_count(PMIX_NUM_NODES, world.nodes.size());
    job.add_count(PMIX_JOB_NUM_APPS, 1);
    job.add_text(PMIX_TMPDIR, world.folder);
    job.add_text(PMIX_NSDIR, world.folder);
    for (std::size_t rank = 0; const std::size_t node : world.node_of_rank) {
        job.add_list(PMIX_PROC_DATA, [&](InfoList& process) {
            for (const char* const key : {PMIX_RANK, PMIX_GLOBAL_RANK, PMIX_APP_RANK}) {
                process.add_rank(key, rank);
            }
            process.add_count(PMIX_APPNUM, 0);
            process.add_local_rank(PMIX_LOCAL_RANK, ranks_on[node].size());
            process.add_local_rank(PMIX_NODE_RANK, ranks_on[node].size());
            process.add_text(PMIX_HOSTNAME, world.nodes[node]);
            process.add_count(PMIX_NODEID, node);
        });
        ranks_on[node].push_back(rank++);
    }
    for (std::size_t node = 0; node < world.nodes.size(); ++node) {
        job.add_list(PMIX_NODE_INFO_ARRAY, [&](InfoList& host) {
            host.add_text(PMIX_HOSTNAME, world.nodes[node]);
            host.add_count(PMIX_NODEID, node);
            host.add_count(PMIX_LOCAL_SIZE, ranks_on[node].size());
            host.add_count(PMIX_NODE_SIZE, ranks_on[node].size());
            host.add_text(PMIX_LOCAL_PEERS, fmt::format("{}", fmt::join(ranks_on[node], ",")));
            host.add_rank(PMIX_LOCALLDR, ranks_on[node].empty() ? 0 : ranks_on[node].front());
        });
    }
    return job;
}

class OpenPmixServer final : public MpiServer {
public:
    OpenPmixServer(SharedLibrary library, MpiWorld world) : library_(library), world_(std::move(world)) {}
    OpenPmixServer(const OpenPmixServer&) = delete;
    OpenPmixServer& operator=(const OpenPmixServer&) = delete;

    ~OpenPmixServer() override {
        if (is_started_) {
            library_.function<decltype(PMIx_server_finalize)>("PMIx_server_finalize")();
        }
    }

    Result<> begin() {
        module_.client_connected = note_rank<true>;
        module_.client_finalized = note_rank<false>;
        module_.abort = let_abort;
        module_.fence_nb = end_fence;
        InfoList options;
        options.add_text(PMIX_SERVER_TMPDIR, world_.folder);
        options.add_text(PMIX_HOSTNAME, world_.nodes.front());
        // The other stores share memory, in layouts that differ between this library and a container's.
        ::setenv("PMIX_MCA_gds", "hash", 1);
        // Its threads must leave all signals to the one that polls for them.
        sigset_t all{};
        sigset_t before{};
        sigfillset(&all);
        ::pthread_sigmask(SIG_SETMASK, &all, &before);
        const pmix_status_t status = library_.function<decltype(PMIx_server_init)>("PMIx_server_init")(
            &module_, options.items.data(), options.items.size());
        ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
        is_started_ = status == PMIX_SUCCESS;
        return checked(status).and_then([&] {
            InfoList job = describe_world(world_);
            return checked(library_.function<decltype(PMIx_server_register_nspace)>("PMIx_server_register_nspace")(
                process_of(0).nspace, static_cast<int>(world_.node_of_rank.size()), job.items.data(), job.items.size(),
                nullptr, nullptr));
        });
    }

    Result<> admit(int rank, Environment& environment) override {
        const pmix_proc_t process = process_of(rank);
        char** items = nullptr;
        const Result<> done =
            checked(library_.function<decltype(PMIx_server_register_client)>("PMIx_server_register_client")(
                        &process, ::geteuid(), ::getegid(), this, nullptr, nullptr))
                .and_then([&] {
                    return checked(library_.function<decltype(PMIx_server_setup_fork)>("PMIx_server_setup_fork")(
                        &process, &items));
                });
        for (char** item = items; item != nullptr && *item != nullptr; ++item) {
            for (auto& [name, value] : environment_of({*item})) {
                environment[name] = std::move(value);
            }
            std::free(*item);
        }
        std::free(static_cast<void*>(items));
        environment["PMIX_HOSTNAME"] = {world_.nodes[world_.node_of_rank[static_cast<std::size_t>(rank)]]};
        return done;
    }

    [[nodiscard]] bool has_left_early(int rank) const override {
        const std::scoped_lock lock(mutex_);
        return connected_.contains(static_cast<pmix_rank_t>(rank));
    }

private:
    [[nodiscard]] Result<> checked(pmix_status_t status) const {
        if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED) {
            return {};
        }
        return fail("the PMIx server failed: {}",
                    library_.function<decltype(PMIx_Error_string)>("PMIx_Error_string")(status));
    }

    [[nodiscard]] pmix_proc_t process_of(int rank) const {
        pmix_proc_t process{.rank = static_cast<pmix_rank_t>(rank)};
        world_.name.copy(process.nspace, PMIX_MAX_NSLEN);
        return process;
    }

    template <bool is_connected>
    static pmix_status_t note_rank(const pmix_proc_t* process, void* server, pmix_op_cbfunc_t /*reply*/,
                                   void* /*request*/) {
        auto& self = *static_cast<OpenPmixServer*>(server);
        const std::scoped_lock lock(self.mutex_);
        if (is_connected) {
            self.connected_.insert(process->rank);
        } else {
            self.connected_.erase(process->rank);
        }
        return PMIX_OPERATION_SUCCEEDED;
    }

    /// The rank exits when it has the answer, and that ends the step.
    static pmix_status_t let_abort(const pmix_proc_t* /*process*/, void* /*server*/, int /*status*/,
                                   const char* /*message*/, pmix_proc_t* /*victims*/, std::size_t /*count*/,
                                   pmix_op_cbfunc_t reply, void* request) {
        reply(PMIX_SUCCESS, request);
        return PMIX_SUCCESS;
    }

    /// What this server's ranks have put is all that there is, and it has that already.
    static pmix_status_t end_fence(const pmix_proc_t* /*processes*/, std::size_t /*count*/,
                                   const pmix_info_t* /*options*/, std::size_t /*option_count*/, char* /*data*/,
                                   std::size_t /*size*/, pmix_modex_cbfunc_t reply, void* request) {
        reply(PMIX_SUCCESS, nullptr, 0, request, nullptr, nullptr);
        return PMIX_SUCCESS;
    }

    SharedLibrary library_;
    MpiWorld world_;
    pmix_server_module_t module_{};
    bool is_started_ = false;
    mutable std::mutex mutex_;
    std::set<pmix_rank_t> connected_;
};

}  // namespace

Result<std::unique_ptr<MpiServer>> MpiServer::start(MpiWorld world) {
    const auto library = SharedLibrary::open("libpmix.so.2");
    if (!library) {
        return fail("PMIx needs libpmix.so.2 of OpenPMIx 4 or later; install it, or add its folder to LD_LIBRARY_PATH");
    }
    auto server = std::make_unique<OpenPmixServer>(*library, std::move(world));
    return server->begin().map([&] { return std::unique_ptr<MpiServer>(std::move(server)); });
}

}  // namespace gresly
