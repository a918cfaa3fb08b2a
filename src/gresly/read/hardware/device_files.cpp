#include "gresly/base/text.hpp"
#include "gresly/read/hardware/formats.hpp"
#include "gresly/read/hardware/gpu_list.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace gresly {
namespace {

/// "/dev/dri/renderD128" for that path or for its last part. Empty for any other word.
std::string gpu_device_path(std::string_view word) {
    static const LazyRE2 name = {
        R"((?:/dev/(?:dri/|nvidia-caps/)?)?)"
        R"((nvidia(?:\d{1,5}|ctl|-uvm|-uvm-tools|-modeset|-cap\d{1,5})|renderD\d{1,5}|card\d{1,5}|kfd))"};
    std::string file;
    if (!RE2::FullMatch(word, *name, &file)) {
        return "";
    }
    const bool is_drm = file.starts_with("render") || file.starts_with("card");
    const std::string_view other_folder = file.starts_with("nvidia-cap") ? "/dev/nvidia-caps/" : "/dev/";
    return std::string(is_drm ? "/dev/dri/" : other_folder) + file;
}

/// The files on a line of `ls -l`, or on one that holds nothing but names.
std::vector<std::string_view> listed_files(std::string_view line) {
    const std::vector<std::string_view> words = split_words(line);
    if (words.size() > 4 && words.front().starts_with("cr")) {
        return {words.back()};
    }
    const auto is_name = [](std::string_view word) {
        return (word.starts_with("/dev/") && !contains(word, "=")) || !gpu_device_path(word).empty();
    };
    return std::ranges::all_of(words, is_name) ? words : std::vector<std::string_view>();
}

}  // namespace

std::optional<Listing> read_device_files(const ListingText& text) {
    static const LazyRE2 refusal = {R"(ls: (?:cannot access )?[^/]{0,3}(/dev/[\w/*?\[\]-]+).{0,3}: No such file)",
                                    RE2::Latin1};
    static const LazyRE2 wide_request = {R"(/dev/(?:nv\w*\*|nvidia\?|nvidia\[0-9\])|/dev/?\s*(?:$|\|))"};
    Listing listing;
    ListedDevices& files = listing.devices;
    for (const std::string_view line : text.lines) {
        if (re2::StringPiece path; RE2::PartialMatch(line, *refusal, &path)) {
            files.at = text.span_of(trim(line));
            if (RE2::PartialMatch(path, *wide_request)) {
                files.has_all_of_nvidia = true;
            } else {
                listing.machine.missing_devices.push_back({std::string(path), files.at});
            }
        }
        for (const std::string_view word : listed_files(line)) {
            if (std::string path = gpu_device_path(word); !path.empty()) {
                files.at = files.at.has_text() ? files.at : text.span_of(word);
                files.has_all_of_nvidia |= path == "/dev/nvidiactl" && text.command.empty();
                files.present.push_back({std::move(path), text.span_of(word)});
            }
        }
    }
    files.has_all_of_nvidia |= RE2::PartialMatch(text.command, *wide_request);
    return files.at.has_text() ? std::optional(listing) : std::nullopt;
}

}  // namespace gresly
