#pragma once

#include <cstddef>

// Bounds on input, all far above real use. docs/limits.md lists them.
namespace gresly::limits {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20U;

/// Of a file that is held whole. Logs and outputs are streamed.
inline constexpr std::size_t file_bytes = 128 * mebibyte;

/// Of what one of Slurm's commands prints: some 700,000 jobs.
inline constexpr std::size_t listing_bytes = 1024 * mebibyte;
inline constexpr std::size_t line_bytes = 16 * mebibyte;
/// A larger text is read as one file, and not split into parts.
inline constexpr std::size_t paste_bytes = 4 * mebibyte;
inline constexpr std::size_t files = 1'000'000;
/// How many times its own size an archive or a compressed file may grow to.
inline constexpr std::size_t expansion = 500;
/// Of archives and mails inside each other.
inline constexpr int packing_depth = 4;
inline constexpr std::size_t hosts = 1'000'000;
inline constexpr int include_depth = 64;
/// Of shell, YAML, JSON and XML.
inline constexpr int nesting = 100;
inline constexpr int yaml_nodes = 100'000;
/// The largest number in a list of cores, CPUs or devices.
inline constexpr int index = 65'535;
inline constexpr int ranks = 1'000'000;

}  // namespace gresly::limits
