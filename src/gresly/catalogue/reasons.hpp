#pragma once

#include "gresly/model/accounting.hpp"

#include <string>
#include <string_view>

namespace gresly {

// The Reasons of a job that only has to wait, and those that name a limit.

namespace reason {

inline constexpr std::string_view resources = "Resources";
inline constexpr std::string_view priority = "Priority";
inline constexpr std::string_view dependency = "Dependency";
inline constexpr std::string_view held = "JobHeldUser";
inline constexpr std::string_view begin_time = "BeginTime";
inline constexpr std::string_view reservation = "Reservation";
inline constexpr std::string_view maintenance = "ReqNodeNotAvail, Reserved for maintenance";
inline constexpr std::string_view reserved = "ReqNodeNotAvail, May be reserved for other job";
/// The nodes follow.
inline constexpr std::string_view unavailable = "ReqNodeNotAvail, UnavailableNodes:";
inline constexpr std::string_view topology = "No suitable topology unit found";

}  // namespace reason

/// "QOSMaxGRESPerUser".
std::string reason_for(const Breach& breach);
}  // namespace gresly
