#include "gresly/report/plan_table.hpp"

#include "gresly/base/hostlist.hpp"
#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>

namespace gresly {
namespace {

constexpr std::size_t most_columns = 16;
constexpr std::size_t most_rows = 16;
constexpr std::size_t longest_label = 19;

struct GpuMark {
    std::string_view sign;
    std::string_view meaning;
    Tone tone;
};

constexpr GpuMark held_mark{"■", "allocated", Tone::strong};
constexpr GpuMark part_mark{"◧", "a share of it", Tone::strong};
constexpr GpuMark opened_mark{"●", "opens", Tone::good};
constexpr GpuMark seen_mark{"○", "sees", Tone::note};
constexpr GpuMark unknown_mark{"?", "cannot be told", Tone::frame};
constexpr GpuMark other_mark{"·", "", Tone::frame};

bool has_index(const Indexes& indexes, int index) {
    return std::ranges::binary_search(indexes, index);
}

std::string padded(std::string_view text, std::size_t width) {
    return std::string(text) + std::string(width - std::min(width, count_characters(text)), ' ');
}

std::string rule_of(std::size_t width) {
    return replace_all(std::string(width, '-'), "-", "─");
}

/// Neighbouring GPUs of one type on one socket.
struct GpuColumns {
    std::string heading;
    Indexes gpus;
    /// Between the frame's lines.
    std::size_t width = 0;
};

/// Of a node with very many, those that the job holds.
Indexes gpus_to_draw(const std::vector<Device>& devices, const NodeGrant& grant) {
    Indexes gpus = devices.size() > most_columns && !grant.gpus.empty()
                       ? grant.gpus
                       : index_range(0, static_cast<int>(devices.size()));
    gpus.resize(std::min(gpus.size(), most_columns));
    return gpus;
}

/// Of a MIG instance's type, such as "nvidia_a100_1g.5gb", the profile is what tells it from its neighbours.
std::string_view heading_for(std::string_view type) {
    const std::size_t profile = type.rfind("g.");
    const std::size_t start = profile == std::string_view::npos ? profile : type.find_last_of("_-", profile);
    return start == std::string_view::npos ? type : type.substr(start + 1);
}

std::vector<GpuColumns> columns_of(const NodeKind& kind, const NodeGrant& grant) {
    const std::vector<Device>& devices = kind.gpus.or_empty();
    const Indexes gpus = gpus_to_draw(devices, grant);
    const auto heading_of = [&](const Device& device) {
        const bool is_mixed = std::ranges::count(devices, device.type, &Device::type) < std::ssize(devices);
        const std::string type = is_mixed ? printable(heading_for(device.type)) : "";
        if (device.sockets.size() != 1) {
            return type.empty() ? "GPU" : type;
        }
        return is_mixed ? fmt::format("S{} {}", device.sockets.front(), type)
                        : fmt::format("socket {}", device.sockets.front());
    };
    std::vector<GpuColumns> groups;
    for (const int gpu : gpus) {
        const std::string heading = heading_of(devices[static_cast<std::size_t>(gpu)]);
        if (groups.empty() || groups.back().heading != heading) {
            groups.push_back({.heading = heading});
        }
        groups.back().gpus.push_back(gpu);
    }
    if (groups.size() > 8) {
        groups = {{.heading = "GPU", .gpus = gpus}};
    }
    const bool is_tight = groups.size() > 2 || gpus.size() > 8;
    for (GpuColumns& group : groups) {
        const std::size_t cells = 3 * group.gpus.size();
        group.heading = shortened(is_tight ? replace_all(group.heading, "socket ", "S") : group.heading, 24);
        group.width = std::max(cells, count_characters(group.heading) + 2);
    }
    return groups;
}

std::string ranks_label(RowKind kind, const Indexes& ranks) {
    if (kind == RowKind::script) {
        return "script";
    }
    const std::string word = std::string(kind == RowKind::run ? "run" : "rank") + (ranks.size() > 1 ? "s " : " ");
    const std::string all = format_indexes(ranks);
    if (word.size() + all.size() <= longest_label) {
        return word + all;
    }
    const std::vector<std::string_view> runs = split(all, ',');
    const std::string two =
        fmt::format("{}{},{},…,{}", word, runs.front(), runs[std::min<std::size_t>(1, runs.size() - 1)], runs.back());
    return shortened(count_characters(two) <= longest_label ? two : fmt::format("{}{},…", word, runs.front()),
                     longest_label);
}

std::string remark_on(const RankRow& row, bool is_sure) {
    const std::string_view ending = row.ranks.size() > 1 ? "" : "s";
    const auto does = [&](std::string_view sign, std::string_view verb) {
        return is_sure ? fmt::format("{} {}{}", sign, verb, ending) : fmt::format("? may {}", verb);
    };
    switch (row.trouble) {
    case RankTrouble::none: break;
    case RankTrouble::crowded:
        return row.launcher.empty() ? does("!", "share") + " a GPU while others idle"
                                    : does("!", "put") + " several workers on one GPU";
    case RankTrouble::blind: return does("✗", "see") + " no GPU";
    case RankTrouble::out_of_range:
        return fmt::format("{} {} {}, see{} only {}", does("✗", "open"), row.lacks.size() > 1 ? "devices" : "device",
                           shortened(format_indexes(row.lacks), 12), ending,
                           counted(std::ssize(row.sees.value_or(Indexes())), "GPU"));
    }
    return printable(row.launcher);
}

std::string gpus_described(const std::vector<Device>& devices) {
    std::vector<std::string> parts;
    for (auto device = devices.begin(); device != devices.end(); ++device) {
        if (std::ranges::find(devices, device->type, &Device::type) == device) {
            const auto count = std::ranges::count(devices, device->type, &Device::type);
            parts.push_back(device->type.empty() ? counted(count, "GPU") : fmt::format("{} {}", count, device->type));
        }
    }
    return parts.empty() ? "no GPU" : listed(parts);
}

std::string holdings_of(const NodeGrant& grant) {
    std::vector<std::string> parts;
    parts.reserve(grant.shares.size() + 2);
    for (const DeviceShare& share : grant.shares) {
        parts.push_back(share.name == "mps" ? fmt::format("{} mps", share.count) : counted(share.count, share.name));
    }
    parts.push_back(counted(std::ssize(grant.cpus), "CPU"));
    if (grant.memory_mb > 0) {
        parts.push_back(grant.memory_mb >= 10'240 || grant.memory_mb % 1024 == 0
                            ? fmt::format("{}G", grant.memory_mb / 1024)
                            : fmt::format("{}M", grant.memory_mb));
    }
    return join(parts, ", ");
}

/// The lines of one table.
class Grid {
public:
    Grid(std::vector<GpuColumns> groups, std::size_t label_width, Style style)
        : groups_(std::move(groups)), label_width_(label_width), style_(style) {}

    void add_border(std::string_view left, std::string_view between, std::string_view right, bool with_headings) {
        std::string line;
        for (const GpuColumns& group : groups_) {
            const std::string heading = with_headings ? " " + group.heading + " " : "";
            line +=
                std::string(line.empty() ? left : between) + heading + rule_of(group.width - count_characters(heading));
        }
        if (!groups_.empty()) {
            text += padded("", label_width_ + 3) + style_.paint(Tone::frame, line + std::string(right)) + "\n";
        }
    }

    /// Each cell is three columns wide. A remark that does not fit goes below.
    void add_row(std::string_view label, const std::function<std::string(int)>& cell, std::string_view remark,
                 std::optional<Tone> tone = {}) {
        const auto painted = [&](std::string_view words) {
            return tone ? style_.paint(*tone, words) : std::string(words);
        };
        const std::string bar = style_.paint(Tone::frame, "│");
        std::size_t used = label_width_ + 3;
        text += "  " + painted(padded(label, label_width_)) + " ";
        for (const GpuColumns& group : groups_) {
            const std::size_t spare = group.width - 3 * group.gpus.size();
            text += bar + padded("", spare / 2);
            for (const int gpu : group.gpus) {
                text += cell(gpu);
            }
            text += padded("", spare - spare / 2);
            used += group.width + 1;
        }
        text += groups_.empty() ? "" : bar;
        if (!remark.empty()) {
            const bool fits = used + 2 + count_characters(remark) <= picture_width;
            text += (fits ? " " : "\n    ") + painted(remark);
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += "\n";
    }

    std::string text;

private:
    std::vector<GpuColumns> groups_;
    std::size_t label_width_;
    Style style_;
};

const GpuMark& job_mark(const NodeGrant& grant, int gpu) {
    if (std::ranges::count(grant.shares, gpu, &DeviceShare::device) > 0) {
        return part_mark;
    }
    return has_index(grant.gpus, gpu) ? held_mark : other_mark;
}

const GpuMark& rank_mark(const RankRow& row, int gpu) {
    if (!row.sees) {
        return unknown_mark;
    }
    if (has_index(row.opens, gpu)) {
        return opened_mark;
    }
    return has_index(*row.sees, gpu) ? seen_mark : other_mark;
}

std::optional<Tone> tone_of_row(const RankRow& row) {
    if (row.trouble == RankTrouble::none) {
        return std::nullopt;
    }
    return row.trouble == RankTrouble::crowded ? Tone::warning : Tone::error;
}

std::string caption_of(const NodeTable& table, const Cluster& cluster, Style style) {
    std::vector<std::string> names;
    names.reserve(table.nodes.size());
    for (const std::size_t node : table.nodes) {
        names.push_back(cluster.nodes[node].name);
    }
    const NodeKind& kind = cluster.kind_of(table.nodes.front());
    const std::string hosts = shortened(printable(fold_hosts(std::move(names))), 30);
    std::string about = gpus_described(kind.gpus.or_empty());
    about = table.nodes.size() > 1 ? fmt::format("{} nodes alike, each with {}", table.nodes.size(), about) : about;
    about += kind.gpus.is_assumed() ? " (assumed)" : "";
    return "  " + style.paint(Tone::strong, hosts) + "  " +
           shortened(printable(about), picture_width - 4 - count_characters(hosts)) + "\n";
}

}  // namespace

std::string TablePainter::paint(const NodeTable& table) {
    const NodeGrant& grant = *table.grant;
    const auto is_troubled = [](const RankRow& row) { return row.trouble != RankTrouble::none; };
    std::vector<GpuColumns> columns = columns_of(cluster_.kind_of(grant.node), grant);
    const bool has_gpus = !columns.empty();
    if (!has_gpus && std::ranges::none_of(table.rows, is_troubled)) {
        return caption_of(table, cluster_, style_) + "  job  " + holdings_of(grant) + "\n";
    }
    const std::span rows = std::span(table.rows).first(std::min(table.rows.size(), most_rows));
    std::size_t label_width = 6;
    for (const RankRow& row : rows) {
        label_width = std::max(label_width, count_characters(ranks_label(table.kind, row.ranks)));
    }
    const auto cell = [&](const GpuMark& mark) {
        marks_used_.insert(mark.sign);
        return " " + style_.paint(mark.tone, mark.sign) + " ";
    };
    Grid grid(std::move(columns), label_width, style_);
    grid.add_border("┌", "┬", "┐", true);
    if (has_gpus) {
        grid.add_row("", [](int gpu) { return fmt::format("{:>2} ", gpu % 100); }, "");
    }
    grid.add_row("job", [&](int gpu) { return cell(job_mark(grant, gpu)); }, holdings_of(grant));
    if (!rows.empty()) {
        grid.add_border("├", "┼", "┤", false);
    }
    for (const RankRow& row : rows) {
        grid.add_row(
            ranks_label(table.kind, row.ranks), [&](int gpu) { return cell(rank_mark(row, gpu)); },
            remark_on(row, faults_are_found_), faults_are_found_ ? tone_of_row(row) : std::nullopt);
    }
    grid.add_border("└", "┴", "┘", false);
    if (table.rows.size() > rows.size()) {
        grid.text += fmt::format("  and {}, which --format json has\n",
                                 counted(std::ssize(table.rows) - std::ssize(rows), "more row"));
    }
    return caption_of(table, cluster_, style_) + grid.text;
}

std::string TablePainter::legend() const {
    std::string line;
    for (const GpuMark& mark : std::array{held_mark, part_mark, opened_mark, seen_mark, unknown_mark}) {
        if (marks_used_.contains(mark.sign)) {
            line +=
                fmt::format("{}{} {}", line.empty() ? "  " : "   ", style_.paint(mark.tone, mark.sign), mark.meaning);
        }
    }
    return line.empty() ? line : line + "\n";
}

std::string shortened(std::string_view text, std::size_t most) {
    if (count_characters(text) <= most) {
        return std::string(text);
    }
    std::size_t end = 0;
    while (count_characters(text.substr(0, end + 1)) < most) {
        ++end;
    }
    return std::string(text.substr(0, end)) + "…";
}

std::string wrapped(std::string_view lead, std::string_view text) {
    const std::size_t indent = count_characters(lead);
    std::string lines(lead);
    std::size_t column = indent;
    for (const std::string_view word : split_words(text)) {
        if (column > indent && column + 1 + count_characters(word) > picture_width) {
            lines += "\n" + std::string(indent, ' ');
            column = indent;
        }
        lines += (column > indent ? " " : "") + printable(word);
        column += static_cast<std::size_t>(column > indent) + count_characters(word);
    }
    return lines + "\n";
}

}  // namespace gresly
