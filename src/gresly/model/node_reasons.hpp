#pragma once

#include "gresly/base/indexes.hpp"
#include "gresly/model/hardware.hpp"

#include "gresly/model/controller.hpp"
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
struct SettingRefused {
    StartFault fault;
};
/// The node fetches its files, and the controller does not serve them all.
struct NotServed {
    /// The path on an Include line. Nothing if the controller serves no file at all.
    std::optional<Span> include;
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
/// One resource has entries with a type and entries without.
struct TypeOnSomeEntries {
    EntryIndex without;
    EntryIndex with;
};
/// `GresTypes` has shard or mps, and no gpu.
struct GresTypesLackGpu {};
/// `Count` is no number.
struct CountInvalid {
    LineIndex line;
};
struct CountDiffersFromFiles {
    LineIndex line;
    int files;
};
struct FileAndMultipleFiles {
    LineIndex line;
};
struct MultipleFilesOfOne {
    LineIndex line;
};
struct FileListInvalid {
    LineIndex line;
};
struct FileMissing {
    LineIndex line;
    std::string path;
};
/// The file lies outside /dev, so jobs are not told of the device.
struct FileIsNoDevice {
    LineIndex line;
    std::string path;
};
/// `line` may equal `first`. It does where detection found the other use of the file.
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
/// Two lines for the node name different detectors.
struct DetectorsDiffer {
    LineIndex line;
    LineIndex first;
};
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
/// gres.conf is not seen whole, and is taken to give these GPUs of an entry their files.
struct GpusAssumed {
    EntryIndex entry;
    std::uint64_t count;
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
/// With shard or mps in `GresTypes`, each file of a MIG instance or of `MultipleFiles` counts as a GPU.
struct FilesCountedApart {};
/// A shard or mps line names a file that is none of the node's GPUs.
struct SharedFileUnknown {
    LineIndex line;
    std::string path;
};
/// slurmd cannot spread shard or mps over the GPUs: the lines count less than the entries, or
/// there are several types and no files.
struct SharedCountDiffers {
    EntryIndex entry;
    /// The last line for the resource.
    std::optional<LineIndex> line;
    std::uint64_t listed;
};

// The controller's checks, against `NodeSetup::controller_definition`

struct CountLow {
    std::string name;
    std::uint64_t reported;
    std::uint64_t configured;
};
/// The node reports more devices than the controller's line has, or a type that it lacks (`configured` is 0).
struct CountHigh {
    std::string name;
    std::string type;
    std::uint64_t reported;
    std::uint64_t configured;
};
/// The node reports too few of one type. Case counts.
struct TypeCountLow {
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
/// `RestrictedCoresPerGPU` cannot be met.
struct RestrictedCoresLacking {
    /// How many are left near the first GPU that is short. Nothing if no GPU has cores.
    std::optional<int> found;
};

/// The node's line has `State=DRAIN`, which is no failure.
struct DrainedByDefinition {};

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
                 DetectionMismatch, SharedWithoutGpu, SharedFileUnknown, SharedCountDiffers, TypeOnSomeEntries,
                 GresTypesLackGpu, CountInvalid, MultipleFilesOfOne, FileIsNoDevice, DetectorsDiffer, GpusAssumed,
                 FilesCountedApart, TypeCountLow, CountLow, CountHigh, CoresSplitSocket, LinksTooLong, TooFewCpus,
                 TooLittleMemory, RestrictedCoresLacking, DrainedByDefinition, NotServed, SettingRefused>;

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
