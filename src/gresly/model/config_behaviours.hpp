#pragma once

#include "gresly/model/release.hpp"

// The rows of the release table that are about the configuration. Keys have their own table.
namespace gresly::behaviour {

/// A value that is no number, time or yes or no is fatal. Before, it was logged and ignored.
inline constexpr SeriesSet refuses_bad_values = since(Series::v22_05);
/// AutoDetect may stand on a NodeName line of gres.conf.
inline constexpr SeriesSet detector_per_node = since(Series::v20_11);

/// job_container/tmpfs without PrologFlags=Contain is fatal.
inline constexpr SeriesSet tmpfs_needs_contain = since(Series::v22_05);

/// A switch with both nodes and switches is fatal. Before, its line was dropped.
inline constexpr SeriesSet refuses_mixed_switch = since(Series::v22_05);

/// It reads the saved state of the three releases before it. Earlier ones read that of two.
inline constexpr SeriesSet upgrades_from_three_releases = since(Series::v24_11);

/// `scontrol reconfigure` starts the daemons anew, and so takes nearly any change.
inline constexpr SeriesSet reconfigure_restarts_daemons = since(Series::v23_11);

/// A job is killed when its node no longer has the type of GPU that it holds. 22.05 lets it run, and for the releases
/// between that and 24.11 the worse is assumed.
inline constexpr SeriesSet lost_type_kills_jobs = since(Series::v23_02);

/// A pending job loses a resource that is taken out of GresTypes, and starts without it. On 22.05 it goes on pending.
inline constexpr SeriesSet pending_job_loses_unlisted_gres = since(Series::v23_02);

/// A node whose registration is refused is marked INVALID_REG until one is accepted.
inline constexpr SeriesSet marks_invalid_registration = since(Series::v21_08);

}  // namespace gresly::behaviour
