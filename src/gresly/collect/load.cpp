#include "gresly/collect/load.hpp"

#include "gresly/base/limits.hpp"
#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/collect/load_text.hpp"
#include "gresly/model/evidence_folder.hpp"
#include "gresly/read/config/recognise.hpp"

#include <fcntl.h>

#include "gresly/collect/load_content.hpp"
#include <algorithm>
#include <filesystem>
#include <set>
#include <unordered_set>

namespace gresly {
namespace {

namespace fs = std::filesystem;

Result<Descriptor> open_evidence(const std::string& path) {
    // A shell's <(command) is a pipe that has a writer, unlike a FIFO that lies in a folder.
    if (path == "-" || path == "/dev/stdin" || path.starts_with("/dev/fd/")) {
        const int number = path.starts_with("/dev/fd/") ? parse_integer(base_name(path)).value_or(-1) : 0;
        Descriptor pipe(::fcntl(number, F_DUPFD_CLOEXEC, 0));
        return pipe ? Result<Descriptor>(std::move(pipe)) : fail("{}", system_error_text());
    }
    return open_regular_file(path);
}

Result<> add_document(Inputs& inputs, const std::string& path, const Document& document,
                      Archives archives = Archives::leave) {
    return open_evidence(path).and_then([&](const Descriptor& file) {
        InputStream stream = InputStream::of_file(file);
        return load_content(inputs, stream, path, document, archives);
    });
}

/// The end of a path that says whose file it is: "hosts/gpu01/gres.conf", else the last name alone.
fs::path telling_tail(const fs::path& path) {
    const fs::path host = path.parent_path();
    return host.parent_path().filename() == "hosts" ? "hosts" / host.filename() / path.filename() : path.filename();
}

/// Lets the folders "hosts" and "hosts/gpu01" be named by themselves, as `check evidence/*` does.
fs::path telling_prefix(const fs::path& folder) {
    if (folder.filename() == "hosts") {
        return "hosts";
    }
    return folder.parent_path().filename() == "hosts" ? "hosts" / folder.filename() : "";
}

bool lies_within(const fs::path& path, const fs::path& root) {
    return std::mismatch(root.begin(), root.end(), path.begin(), path.end()).first == root.end();
}

class FolderLoader {
public:
    FolderLoader(Inputs& inputs, const std::string& given, fs::path root, const std::function<void()>& on_file)
        : inputs_(inputs), given_(given == "." ? "" : given), root_(std::move(root)), on_file_(on_file) {}

    Result<> load(const fs::path& relative) {
        std::error_code error;
        std::vector<fs::path> names;
        for (fs::directory_iterator entry(root_ / relative, error); !error && entry != fs::directory_iterator();
             entry.increment(error)) {
            names.push_back(entry->path().filename());
        }
        if (error) {
            return fail("{}", error.message());
        }
        std::ranges::sort(names);
        for (const fs::path& name : names) {
            if (inputs_.documents.size() + inputs_.skipped.size() >= limits::files) {
                return fail("it holds more than {} files", limits::files);
            }
            if (const auto loaded = load_entry(relative / name); !loaded) {
                inputs_.skipped.push_back(
                    {given_ / relative / name, loaded.error().message, loaded.error().message == binary_file_error});
            }
        }
        return {};
    }

private:
    Result<> load_entry(const fs::path& relative) {
        std::error_code error;
        const fs::path path = root_ / relative;
        const fs::file_status status = fs::symlink_status(path, error);
        if (fs::is_directory(status)) {
            return relative.filename().string().starts_with('.') ? Result<>() : load(relative);
        }
        if (fs::is_symlink(status)) {
            const fs::path target = fs::canonical(path, error);
            if (error || !lies_within(target, root_)) {
                return fail("it is a link that leads {}", error ? "nowhere" : "out of the folder");
            }
        }
        on_file_();
        const std::string shown = given_ / relative;
        return add_document(inputs_, shown == "-" ? "./-" : shown,
                            document_at((telling_prefix(root_) / relative).string()));
    }

    Inputs& inputs_;
    fs::path given_;
    fs::path root_;
    const std::function<void()>& on_file_;
};

class IncludeLoader {
public:
    IncludeLoader(Inputs& inputs, MissingInclude missing) : inputs_(inputs), missing_(missing) {}

    /// Follows the includes of the document that was added last.
    void follow(int depth) {
        const Document includer = inputs_.documents.back();
        const fs::path path = (*inputs_.sources)[includer.source].path;
        std::error_code error;
        seen_.insert(fs::weakly_canonical(path, error));
        static const Pattern cluster(R"((?im)^[ \t]*ClusterName[ \t]*=[ \t]*"?([\w.-]+))");
        if (const std::string_view named = cluster.group_in(inputs_.view(includer).text); !named.empty()) {
            cluster_name_ = to_lower(named);
        }
        for (const auto& target : include_targets(inputs_.view(includer))) {
            const std::string name = replace_all(target.value, "%c", cluster_name_);
            const fs::path included = path.parent_path() / name;
            if (depth >= limits::include_depth || seen_.contains(fs::weakly_canonical(included, error))) {
                continue;
            }
            Document document{.name = (fs::path(includer.name).parent_path() / name).lexically_normal(),
                              .host = includer.host};
            if (missing_ == MissingInclude::absent && !fs::exists(included, error) && !error) {
                document.source = inputs_.sources->add(included, "");
                document.extent = Extent::absent;
                inputs_.documents.push_back(std::move(document));
            } else if (const auto added = add_included(included, document); added) {
                follow(depth + 1);
            } else {
                inputs_.skipped.push_back({included, added.error().message});
            }
        }
    }

private:
    Result<> add_included(const fs::path& path, const Document& document) {
        // Only the user may name a pipe.
        return open_regular_file(path).and_then(
            [&](const Descriptor&) { return add_document(inputs_, path, document); });
    }

    Inputs& inputs_;
    MissingInclude missing_;
    std::set<fs::path> seen_;
    /// What %c in a path stands for.
    std::string cluster_name_;
};

}  // namespace

Result<> load_file(Inputs& inputs, const std::string& path, const Document& document, MissingInclude missing) {
    const std::size_t before = inputs.documents.size();
    if (auto added = add_document(inputs, path, document, Archives::open);
        !added || inputs.documents.size() == before) {
        return added;
    }
    const std::string_view text = inputs.view(inputs.documents.back()).text;
    // A member of an archive includes no file of this host.
    const bool is_own = (*inputs.sources)[inputs.documents.back().source].path == path;
    if (is_own && !document.name.empty() && config_kind_of(text, document.name) != DocumentKind::unrecognised) {
        IncludeLoader(inputs, missing).follow(0);
    }
    return {};
}

Result<> load_paths(Inputs& inputs, std::span<const std::string> paths, const std::function<void()>& on_file) {
    // A file may be named twice, or be included by one that was named before it.
    std::unordered_set<std::string_view> loaded_files;
    for (const std::string& path : paths) {
        const std::size_t before = inputs.documents.size();
        std::error_code error;
        Result<> loaded;
        if (path == "-") {
            loaded = add_document(inputs, path, {}, Archives::open);
        } else if (fs::is_directory(path, error)) {
            loaded = FolderLoader(inputs, path, fs::canonical(path, error), on_file).load("");
        } else if (!loaded_files.contains(path)) {
            loaded = load_file(inputs, path, document_at(telling_tail(path).string()), MissingInclude::unknown);
        }
        if (!loaded && paths.size() > 1 && loaded.error().message == binary_file_error) {
            // A glob names all that a folder holds.
            inputs.skipped.push_back({path, loaded.error().message, true});
        } else if (!loaded) {
            return fail("cannot read {}: {}", path == "-" ? "standard input" : path, loaded.error().message);
        }
        for (const Document& document : std::span(inputs.documents).subspan(before)) {
            loaded_files.insert((*inputs.sources)[document.source].path);
        }
    }
    return {};
}

}  // namespace gresly
