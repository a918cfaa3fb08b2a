#include "gresly/engine/job/devices.hpp"

#include "gresly/engine/job/arithmetic.hpp"
#include "gresly/model/job_behaviours.hpp"

#include <algorithm>
#include <numeric>

namespace gresly {
namespace {

/// Draws GPUs from a pool: the lowest index, unless another has more links to those already drawn.
class GpuDraw {
public:
    GpuDraw(const FreeResources& room, const GresRequest& gres, std::int64_t wanted)
        : room_(room), pool_(room.gpus_for(gres)), wanted_(wanted) {}

    template <typename Test> void draw(std::int64_t most, Test is_eligible) {
        for (; most > 0 && std::ssize(drawn_) < wanted_; --most) {
            const auto best = std::ranges::max_element(
                pool_, {}, [&](int index) { return is_eligible(room_.devices[index]) ? links_to_drawn(index) : -1; });
            if (best == pool_.end() || !is_eligible(room_.devices[*best])) {
                return;
            }
            drawn_.push_back(*best);
            pool_.erase(best);
        }
    }

    void draw_on_socket(std::int64_t most, int socket) {
        draw(most, [&](const Device& device) { return !device.sockets.empty() && is_near(device, socket); });
    }

    [[nodiscard]] const Indexes& drawn() const { return drawn_; }

private:
    [[nodiscard]] std::int64_t links_to_drawn(int index) const {
        const std::vector<int>& links = room_.devices[index].links;
        std::int64_t sum = 0;
        for (const int other : drawn_) {
            sum += static_cast<std::size_t>(other) < links.size() ? std::max(links[other], 0) : 0;
        }
        return sum;
    }

    const FreeResources& room_;
    Indexes pool_;
    std::int64_t wanted_;
    Indexes drawn_;
};

/// So many on each socket that has cores, and on further sockets until there are --sockets-per-node.
Indexes gpus_by_socket(const FreeResources& room, std::span<const int> cores, const GresRequest& gres,
                       const EffectiveRequest& needs) {
    GpuDraw draw(room, gres, unlimited);
    for (const bool with_cores : {true, false}) {
        for (int socket = 0; socket < std::ssize(cores); ++socket) {
            if (with_cores && cores[socket] > 0) {
                draw.draw(gres.per_socket, [&](const Device& device) { return is_near(device, socket); });
            } else if (!with_cores && cores[socket] == 0 && std::ssize(draw.drawn()) < needs.least_of(gres)) {
                draw.draw_on_socket(gres.per_socket, socket);
            }
        }
    }
    return draw.drawn();
}

/// A part from each socket that has cores, then any others beside those cores, then the rest.
Indexes gpus_by_nearness(const FreeResources& room, std::span<const int> cores, const GresRequest& gres,
                         std::int64_t count, const EffectiveRequest& needs) {
    GpuDraw draw(room, gres, count);
    if (needs.resources.enforce_binding && needs.has(behaviour::enforced_binding_drops_far_gpus)) {
        const auto first =
            static_cast<int>(std::ranges::find_if(cores, [](int each) { return each > 0; }) - cores.begin());
        draw.draw(count, [&](const Device& device) { return is_near(device, first); });
        return draw.drawn();
    }
    const std::int64_t all_cores = std::max(std::accumulate(cores.begin(), cores.end(), 0), 1);
    for (int socket = 0; socket < std::ssize(cores); ++socket) {
        if (needs.has(behaviour::gpus_in_proportion_to_cores)) {
            const std::int64_t unit = given_or(gres.per_task, 1);
            draw.draw_on_socket(times(count / unit, cores[socket]) / all_cores * unit, socket);
        } else if (gres.per_node > 0) {
            draw.draw_on_socket(std::min(cores[socket], 1), socket);
        } else if (gres.per_task > 0 && needs.has(behaviour::cores_follow_gpus)) {
            draw.draw_on_socket(
                times(gres.per_task, divide_up(times(cores[socket], room.usable_per_core), needs.cpus_per_task)),
                socket);
        }
    }
    draw.draw(count, [&](const Device& device) { return is_beside(device, cores); });
    draw.draw(count, [](const Device&) { return true; });
    return draw.drawn();
}

void grant_shares(const FreeResources& room, const GresRequest& gres, std::int64_t count, NodeGrant& grant) {
    const Indexes devices = index_range(0, static_cast<int>(room.devices.size()));
    const auto whole = std::ranges::find_if(devices, [&](int index) { return room.shares_on(index, gres) >= count; });
    for (const int index : whole == devices.end() ? devices : Indexes{*whole}) {
        if (const std::int64_t part = std::min(count, room.shares_on(index, gres)); part > 0) {
            grant.shares.push_back({gres.name, index, part});
            count -= part;
        }
    }
}

void grant_counted(const FreeResources& room, const GresRequest& gres, std::int64_t count, NodeGrant& grant) {
    for (const CountedGres& stock : room.other_gres) {
        const std::int64_t part = std::min(count, stock.count);
        if (is_stock_of(stock, gres) && part > 0) {
            grant.other_gres.push_back({stock.name, stock.type, part});
            count -= part;
        }
    }
}

}  // namespace

bool is_beside(const Device& device, std::span<const int> cores) {
    return device.sockets.empty() || std::ranges::any_of(device.sockets, [&](int socket) {
               return socket < std::ssize(cores) && cores[socket] > 0;
           });
}

void grant_gres(const FreeResources& room, std::span<const int> cores, std::span<const std::int64_t> counts,
                const EffectiveRequest& needs, NodeGrant& grant) {
    // select/linear checks that a node has the GRES, and then hands none out.
    if (needs.cluster.gres.select.value_or(SelectPlugin::cons_tres) == SelectPlugin::linear) {
        return;
    }
    for (std::size_t index = 0; index < counts.size(); ++index) {
        const GresRequest& gres = needs.resources.gres[index];
        if (gres.is_share()) {
            grant_shares(room, gres, counts[index], grant);
        } else if (!gres.is_gpu()) {
            grant_counted(room, gres, counts[index], grant);
        } else {
            const Indexes gpus = gres.per_socket > 0 && gres.per_node == 0
                                     ? gpus_by_socket(room, cores, gres, needs)
                                     : gpus_by_nearness(room, cores, gres, counts[index], needs);
            grant.gpus.insert(grant.gpus.end(), gpus.begin(), gpus.end());
        }
    }
    if (needs.whole_nodes && grant.shares.empty() &&
        (!grant.gpus.empty() || !needs.cluster.kind_of(grant.node).has_explicit_gpus)) {
        grant.gpus = room.idle_devices;
    }
    std::ranges::sort(grant.gpus);
}

}  // namespace gresly
