#pragma once

#include "gresly/queue/site/site.hpp"
#include "gresly/queue/store/folder.hpp"
#include "gresly/queue/store/store.hpp"

#include <functional>

namespace gresly {

/// What the queue needs from the layers beside and above it.
struct QueueServices {
    std::function<Result<Inputs>(const std::vector<std::string>& paths)> load_evidence;
    /// What is wrong with a command line (and its script) on a site, as text. It may be empty.
    std::function<std::string(const Site&, const std::vector<std::string>& command, std::optional<Source> script)>
        explain;
};

struct Rehearsal {
    /// Of the evidence. None: this machine's own queue.
    std::vector<std::string> paths;
    std::optional<Release> release;
    std::string user;
};

/// One command's handle on a queue.
class Queue {
public:
    static Result<Queue> open(QueueFolder folder, QueueServices services);

    [[nodiscard]] const QueueFolder& folder() const { return folder_; }
    [[nodiscard]] const QueueServices& services() const { return services_; }
    Store& store() { return store_; }

    /// Loaded on first use, which must be outside a transaction. This machine is detected once a boot.
    Result<const Site*> site();
    /// For a process that has waited: the cluster may have changed meanwhile. What `site` gave before is gone.
    void forget_site() { site_.reset(); }
    /// Detects this machine again, unless jobs are running on it as it was.
    Result<> detect_again();
    /// Says which cluster a rehearsal's queue pretends to be. It is read anew by each command.
    Result<> rehearse(const Rehearsal& rehearsal);

private:
    Queue(QueueFolder folder, QueueServices services, Store store)
        : folder_(std::move(folder)), services_(std::move(services)), store_(std::move(store)) {}

    Result<Site> load_machine();
    Result<Site> load_rehearsal();
    std::optional<LocalMachine> remembered_machine();
    void remember(const LocalMachine& machine);

    QueueFolder folder_;
    QueueServices services_;
    Store store_;
    std::optional<Site> site_;
};

}  // namespace gresly
