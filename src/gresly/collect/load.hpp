#pragma once

#include "gresly/base/result.hpp"
#include "gresly/model/inputs.hpp"

#include <functional>
#include <span>
#include <string>

// Loading only reads. The documents are still unrecognised: see `recognise_documents`.
namespace gresly {

/// Adds files, folders, archives, or standard input for "-". Fails if such a path itself cannot be read;
/// what cannot be read below it is added to `inputs.skipped`.
/// `on_file` is told of each file in a folder before it is read.
Result<> load_paths(Inputs& inputs, std::span<const std::string> paths, const std::function<void()>& on_file = [] {});

enum class MissingInclude : std::uint8_t {
    /// The file may be a copy from another host.
    unknown,
    /// It is this host's own configuration.
    absent,
};

/// Adds one file as `document` and, if it is a configuration, what it includes, wherever that is.
Result<> load_file(Inputs& inputs, const std::string& path, const Document& document, MissingInclude missing);

}  // namespace gresly
