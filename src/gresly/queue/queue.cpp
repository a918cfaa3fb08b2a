#include "gresly/queue/queue.hpp"

#include "gresly/base/text.hpp"
#include "gresly/queue/process/identity.hpp"

namespace gresly {
namespace {

// The names of settings in the database.
constexpr std::string_view machine_setting = "machine";
constexpr std::string_view boot_setting = "machine-boot";
constexpr std::string_view paths_setting = "cluster-paths";
constexpr std::string_view release_setting = "cluster-release";
constexpr std::string_view user_setting = "cluster-user";

}  // namespace

Result<Queue> Queue::open(QueueFolder folder, QueueServices services) {
    auto store = Store::open(folder.database(), folder.journal());
    if (!store) {
        return pass_on(store);
    }
    return Queue(std::move(folder), std::move(services), std::move(*store));
}

Result<const Site*> Queue::site() {
    if (!site_) {
        auto loaded = folder_.is_rehearsal() ? load_rehearsal() : load_machine();
        if (!loaded) {
            return pass_on(loaded);
        }
        site_ = std::move(*loaded);
    }
    return &*site_;
}

std::optional<LocalMachine> Queue::remembered_machine() {
    const bool is_current = store_.setting(boot_setting) == std::vector{boot_id()};
    return is_current ? unpack_machine(store_.setting(machine_setting)) : std::nullopt;
}

void Queue::remember(const LocalMachine& machine) {
    store_.set_setting(boot_setting, {boot_id()});
    store_.set_setting(machine_setting, pack_machine(machine));
}

Result<Site> Queue::load_machine() {
    std::optional<LocalMachine> machine;
    Result<> done = store_.read([&] { machine = remembered_machine(); });
    if (done && !machine) {
        const LocalMachine detected = local_machine(detect_machine());
        // Of commands that detect at once the first wins, so that all number the GPUs alike.
        done = store_.write([&] {
            machine = remembered_machine().value_or(detected);
            remember(*machine);
            return Result<>();
        });
    }
    if (!done) {
        return pass_on(done);
    }
    return Site::of_machine(std::move(*machine));
}

Result<> Queue::detect_again() {
    const LocalMachine detected = local_machine(detect_machine());
    forget_site();
    return store_.write([&] {
        if (store_.active_jobs().empty()) {
            remember(detected);
        }
        return Result<>();
    });
}

Result<Site> Queue::load_rehearsal() {
    std::vector<std::string> paths;
    std::vector<std::string> release;
    std::string user;
    const Result<> done = store_.read([&] {
        paths = store_.setting(paths_setting);
        release = store_.setting(release_setting);
        user = join(store_.setting(user_setting), "");
    });
    if (!done) {
        return pass_on(done);
    }
    if (paths.empty()) {
        return fail("{} names a rehearsal that is gone; run 'eval \"$(gresly env --cluster PATH)\"' again",
                    queue_variable);
    }
    return services_.load_evidence(paths).and_then([&](Inputs evidence) {
        return Site::of_evidence(std::move(evidence), release.empty() ? std::nullopt : Release::parse(release.front()),
                                 user);
    });
}

Result<> Queue::rehearse(const Rehearsal& rehearsal) {
    forget_site();
    return store_.write([&] {
        store_.set_setting(paths_setting, rehearsal.paths);
        store_.set_setting(release_setting,
                           rehearsal.release ? std::vector{rehearsal.release->name()} : std::vector<std::string>());
        store_.set_setting(user_setting, {rehearsal.user});
        return Result<>();
    });
}

}  // namespace gresly
