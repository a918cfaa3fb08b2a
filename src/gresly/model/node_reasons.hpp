#pragma once

#include "gresly/base/indexes.hpp"
#include "gresly/model/hardware.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// Why a node registered as it did. A reason points at text by its place in the node's `NodeSetup`, so that
// it holds for all nodes with equal values, and each of them finds its own line.
namespace gresly {

/// An index into `NodeSetup::gres_lines`.
using LineIndex = std::size_t;
/// An index into the `Gres=` list of `NodeSetup::definition`.
using EntryIndex = std::size_t;

enum class Detector : std::uint8_t { off, nvml, nvidia, rsmi, oneapi, nrt, full };

namespace node_reason {

// Reading the files

/// Slurm refuses the node's copy of a file, whichever node the line is for.
struct FileRefused {
    Span at;
};
/// The node's own slurm.conf has no line for it.
struct NotDefined {};
/// `GresTypes` lacks this entry's name, so the entry is dropped.
struct EntryNotInGresTypes {
    EntryIndex entry;
};
/// `GresTypes` lacks this line's `Name`, or it has none, so the line is dropped.
struct LineNotInGresTypes {
    LineIndex line;
};
struct CountDiffersFromFiles {
    LineIndex line;
    int files;
};
struct FileAndMultipleFiles {
    LineIndex line;
};
struct FileListInvalid {
    LineIndex line;
};
struct FileMissing {
    LineIndex line;
    std::string path;
};
/// `line` may equal `first`.
struct FileRepeated {
    LineIndex line;
    LineIndex first;
    std::string path;
};
struct TypeOnSomeLines {
    LineIndex without;
    LineIndex with;
};
struct FileOnSomeLines {
    LineIndex without;
    LineIndex with;
};
/// Two lines for one resource, with neither `Type` nor `File` to tell them apart.
struct LineRepeated {
    LineIndex line;
    LineIndex first;
};
struct FlagUnknown {
    LineIndex line;
    std::string flag;
};
/// `no_gpu_env` beside a vendor's flag.
struct FlagsConflict {
    LineIndex line;
};
struct FlagsDiffer {
    LineIndex line;
    LineIndex first;
};
/// `Cores` is no list of numbers.
struct CoresInvalid {
    LineIndex line;
};
/// `Cores` passes the node's last core; as a rule it holds thread ids.
struct CoresOutOfRange {
    LineIndex line;
    int cores;
};
/// `Links` is no list of counts with exactly one -1, and is ignored.
struct LinksInvalid {
    LineIndex line;
};

// Detection. `NodeSetup::autodetect()` is the setting.

/// No release knows the value.
struct DetectorUnknown {};
/// A later release knows the value.
struct DetectorTooNew {
    Detector detector;
};
struct DetectorUnavailable {
    Detector detector;
    Nvml cause;
};
/// The machine has GPUs, and none is of the detector's vendor.
struct DetectorForOtherVendor {
    Detector detector;
    Vendor present;
};
/// An index into `Machine::gpus`, here and below.
struct GpuLost {
    int gpu;
};
/// The detector sees a partitioned GPU as a whole one.
struct MigNotDetected {
    int gpu;
};
struct MigWithoutInstances {
    int gpu;
};

// Merging slurm.conf, gres.conf and what was detected

/// The node's `Gres=` has no entry for this line's name, or none of its type.
struct LineNotDeclared {
    LineIndex line;
    bool name_is_declared;
};
/// The entries were full before these files, or this part of the count, were reached.
struct LineBeyondCount {
    LineIndex line;
    std::vector<std::string> files;
};
/// So many GPUs of an entry got a file from neither gres.conf nor detection.
struct GpusWithoutFile {
    EntryIndex entry;
    std::uint64_t count;
    /// The line that counts them and names no file, if there is one.
    std::optional<LineIndex> line;
};
/// gres.conf counts less than slurm.conf of a resource that needs no file, and Slurm fills in the rest.
struct CountFilledIn {
    EntryIndex entry;
    LineIndex line;
    std::uint64_t listed;
};
/// Indexes into `Registration::detected` that no entry took.
struct DetectedIgnored {
    std::vector<std::size_t> detected;
};
/// A line's `Cores` or `Links` disagree with detection, so its GPU is dropped.
struct DetectionMismatch {
    LineIndex line;
    /// An index into `Registration::detected`.
    std::size_t detected;
    bool cores_differ;
    bool links_differ;
};
/// shard or mps, on a node that has no GPU to share.
struct SharedWithoutGpu {
    std::string name;
};
/// A shard or mps line names a file that is none of the node's GPUs.
struct SharedFileUnknown {
    LineIndex line;
    std::string path;
};
/// The shard or mps lines do not add up to the entry, in a way that slurmd cannot merge.
struct SharedCountDiffers {
    EntryIndex entry;
    LineIndex line;
    std::uint64_t listed;
};

// The controller's checks, against `NodeSetup::controller_definition`

struct CountLow {
    std::string name;
    std::uint64_t reported;
    std::uint64_t configured;
};
/// The node reports more devices than the controller's line has, or a type that it lacks.
struct CountHigh {
    std::string name;
    std::string type;
    std::uint64_t reported;
    std::uint64_t configured;
};
/// Without a line, the cores are those that were detected.
struct CoresSplitSocket {
    std::optional<LineIndex> line;
    Indexes cores;
    CpuLayout layout;
};
/// `Links` has more numbers than the node has GPUs. Without a line, more were detected than declared.
struct LinksTooLong {
    std::optional<LineIndex> line;
    int links;
    int devices;
};
struct TooFewCpus {
    CpuLayout found;
    int configured;
};
struct TooLittleMemory {
    std::int64_t found_mb;
    std::int64_t configured_mb;
};

using Cause =
    std::variant<FileRefused, NotDefined, EntryNotInGresTypes, LineNotInGresTypes, CountDiffersFromFiles,
                 FileAndMultipleFiles, FileListInvalid, FileMissing, FileRepeated, TypeOnSomeLines, FileOnSomeLines,
                 LineRepeated, FlagUnknown, FlagsConflict, FlagsDiffer, CoresInvalid, CoresOutOfRange, LinksInvalid,
                 DetectorUnknown, DetectorTooNew, DetectorUnavailable, DetectorForOtherVendor, GpuLost, MigNotDetected,
                 MigWithoutInstances, LineNotDeclared, LineBeyondCount, GpusWithoutFile, CountFilledIn, DetectedIgnored,
                 DetectionMismatch, SharedWithoutGpu, SharedFileUnknown, SharedCountDiffers, CountLow, CountHigh,
                 CoresSplitSocket, LinksTooLong, TooFewCpus, TooLittleMemory>;

}  // namespace node_reason

enum class NodeEffect : std::uint8_t {
    /// Slurm goes on, perhaps with less than was meant.
    none,
    drains,
    stops_slurmd,
};

struct NodeReason {
    node_reason::Cause cause;
    NodeEffect effect = NodeEffect::none;
};

}  // namespace gresly
