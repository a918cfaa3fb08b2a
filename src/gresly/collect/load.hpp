#pragma once

#include "gresly/base/result.hpp"
#include "gresly/model/inputs.hpp"

#include <string>

// Loading only reads. The documents are still unrecognised: see `recognise_documents`.
namespace gresly {

/// Adds a file, a folder, or standard input for "-". Fails if that path itself cannot be read;
/// what cannot be read below it is added to `inputs.skipped`.
Result<> load_path(Inputs& inputs, const std::string& path);

enum class MissingInclude : std::uint8_t {
    /// The file may be a copy from another host.
    unknown,
    /// It is this host's own configuration.
    absent,
};

/// Adds one file as `document` and, if it is a configuration, what it includes, wherever that is.
Result<> load_file(Inputs& inputs, const std::string& path, const Document& document, MissingInclude missing);

}  // namespace gresly
